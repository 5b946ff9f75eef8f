//! The HTTP server on loopback, over a made-up site.

mod crowds;
mod pki;
mod requests;
mod support;
mod web_config;
mod web_config_files;
