//! Scenarios against a real Kubernetes control plane. Run them with `scripts/test-cluster`.

mod harness;

mod bad_input;
mod chart;
mod clocks;
mod commands;
mod dashboards;
mod deploy;
mod false_alarms;
mod faults;
mod kubeconfigs;
mod lint;
mod load;
mod output;
mod page;
mod pager;
mod problems;
mod proof;
mod replacements;
mod rules;
mod runbooks;
mod scope;
mod stack;
mod state;
mod tenants;
mod ticks;
mod traces;
mod webhook;
