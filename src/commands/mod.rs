//! What the programs do: `serve`, and the commands that read the cluster once.

pub mod cli;
mod command_line;
mod evidence;
mod explain;
pub mod exporter;
mod flags;
mod frame;
mod judging;
mod lint;
mod load_bars;
pub mod log;
mod next_steps;
mod read_cluster;
mod report;
mod run_log;
mod saved;
mod screen;
pub mod serve;
mod session;
mod status;
mod system_zones;
mod upcoming;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use clap::CommandFactory;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::cluster::{Access, Api};
pub use command_line::parse;
pub use flags::{Command, Plugin};
use judging::Judging;
use screen::note;
use session::Session;
pub use system_zones::install_system_zones;

/// Exits with 0 when all is healthy, 1 when there is a problem and 2 on an error.
pub async fn run<Flags: CommandFactory>(
    program: &str,
    command: &Command,
    access: &Access,
    judging: &Judging,
) -> ExitCode {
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
        let connect = async || {
            let api = Api::new(access, Arc::default()).await?;
            anyhow::Ok(Session {
                program,
                access,
                judging,
                api,
            })
        };
        let report = match command {
            Command::Status(flags) => status::report(&connect().await?, flags).await?,
            Command::Explain(flags) => explain::report(&connect().await?, flags).await?,
            Command::Report(flags) if flags.demo => report::demo(flags, judging)?,
            Command::Report(flags) => report::report(&connect().await?, flags).await?,
            Command::Upcoming(flags) if flags.demo => upcoming::demo(flags, judging)?,
            Command::Upcoming(flags) => upcoming::report(&connect().await?, flags).await?,
            Command::Lint(flags) => lint::report(flags, judging)?,
            Command::Completion { shell } => command_line::completion(Flags::command(), *shell),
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
