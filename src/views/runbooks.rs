//! The runbooks, as pages.
