//! Scenarios against a real Kubernetes control plane. Run them with `scripts/test-cluster`.

mod harness;

mod chart;
mod deploy;
mod rules;
mod stack;
mod stand_in;
mod webhook;
