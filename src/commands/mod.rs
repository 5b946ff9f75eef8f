//! `status` and `explain`: one look at the cluster, judged by the same core as the metrics.

mod evidence;
mod explain;
mod flags;
mod json;
mod look;
mod next_steps;
mod screen;
mod status;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::cli::{self, Judging};
use crate::cluster::{Access, Api};
pub use flags::{Command, Plugin, parse};
use screen::{Screen, note, quoted};

/// What both commands start from.
struct Session<'a> {
    /// How the user calls this program.
    program: &'a str,
    access: &'a Access,
    judging: &'a Judging,
    api: Api,
}

struct Report {
    screen: Screen,
    has_problem: bool,
    /// For standard error, after the output.
    footnote: Option<String>,
}

/// Exits with 0 when all is healthy, 1 when there is a problem and 2 on an error.
pub async fn run(program: &str, command: &Command, access: &Access, judging: &Judging) -> ExitCode {
    let warnings = Targets::new().with_target(env!("CARGO_CRATE_NAME"), tracing::Level::WARN);
    let lines = tracing_subscriber::fmt::layer()
        .without_time()
        .with_target(false);
    let lines = lines.with_ansi(false).with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(lines)
        .with(warnings)
        .init();

    let outcome = async {
        let api = Api::new(access, Arc::default()).await?;
        let session = Session {
            program,
            access,
            judging,
            api,
        };
        let report = match command {
            Command::Status(flags) => status::report(&session, flags).await?,
            Command::Explain(flags) => explain::report(&session, flags).await?,
        };
        report.screen.print().context("cannot write the output")?;
        report.footnote.as_deref().map(note);
        anyhow::Ok(report.has_problem)
    };
    match outcome.await {
        Ok(has_problem) => ExitCode::from(u8::from(has_problem)),
        Err(error) => {
            note(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

impl Session<'_> {
    fn namespace(&self, given: Option<&String>) -> anyhow::Result<String> {
        let of_context =
            || cli::namespace(self.api.default_namespace()).context("the kubeconfig's context");
        given.cloned().map_or_else(of_context, Ok)
    }

    /// The flags that take a printed command to the same cluster and namespace.
    fn flags(&self, namespace: &str) -> String {
        let kubeconfig = self
            .access
            .kubeconfig
            .as_ref()
            .map(|path| path.to_string_lossy());
        let flags = [
            ("kubeconfig", kubeconfig.as_deref()),
            ("context", self.access.context.as_deref()),
        ];
        let given =
            flags.map(|(flag, value)| value.map(|value| format!(" --{flag}={}", quoted(value))));
        format!(
            "-n {}{}",
            quoted(namespace),
            String::from_iter(given.into_iter().flatten())
        )
    }
}
