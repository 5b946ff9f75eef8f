//! Scenarios against a real Kubernetes control plane. Run them with `scripts/test-cluster`.

mod harness;

mod rules;
mod stand_in;
