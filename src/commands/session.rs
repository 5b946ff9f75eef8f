//! What a command starts from, and what it ends with.

use anyhow::Context;

use super::judging::Judging;
use super::screen::{Screen, quoted};
use crate::cluster::{self, Access, Api};

/// What the commands start from.
pub struct Session<'a> {
    /// How the user calls this program.
    pub program: &'a str,
    pub access: &'a Access,
    pub judging: &'a Judging,
    pub api: Api,
}

pub struct Printout {
    pub screen: Screen,
    pub has_problem: bool,
    /// For standard error, after the output.
    pub footnote: Option<String>,
}

impl Session<'_> {
    pub fn namespace(&self, given: Option<&String>) -> anyhow::Result<String> {
        let of_context =
            || cluster::namespace(self.api.default_namespace()).context("the kubeconfig's context");
        given.cloned().map_or_else(of_context, Ok)
    }

    /// `None` for `-A`, which wins over `-n`.
    pub fn namespace_or_all(
        &self,
        all: bool,
        given: Option<&String>,
    ) -> anyhow::Result<Option<String>> {
        (!all).then(|| self.namespace(given)).transpose()
    }

    /// The flags that take a printed command to the same cluster and namespace.
    pub fn flags(&self, namespace: &str) -> String {
        let given =
            (self.access.choices()).map(|(flag, value)| format!(" --{flag}={}", quoted(&value)));
        format!("-n {}{}", quoted(namespace), String::from_iter(given))
    }

    /// The same for one of our own commands.
    pub fn own_flags(&self, namespace: &str) -> String {
        let state = self
            .judging
            .state
            .iter()
            .map(|it| format!(" --state={}", quoted(&it.to_string())));
        self.flags(namespace) + &String::from_iter(state)
    }
}
