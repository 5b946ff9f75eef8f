//! The commands' own flags.

use std::ffi::OsString;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::cli::{Judging, namespace};
use crate::cluster::Access;

const EXIT_CODES: &str =
    "Exits with 0 when all is healthy, 1 when there is a problem and 2 on an error.";

/// Says which CronJobs are in trouble, and why.
#[derive(Debug, Parser)]
#[command(name = "kubectl-cronjob_health", bin_name = Self::NAME, version, max_term_width = 100)]
pub struct Plugin {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten, next_help_heading = "Cluster")]
    pub access: Access,
    #[command(flatten, next_help_heading = "Verdicts")]
    pub judging: Judging,
}

impl Plugin {
    pub const NAME: &str = "kubectl cronjob-health";
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List CronJobs with their problems, worst first
    #[command(after_help = EXIT_CODES)]
    Status(Status),
    /// Tell one CronJob's recent ticks, the cause of its problems and what to run next
    #[command(after_help = EXIT_CODES)]
    Explain(Explain),
}

#[derive(Debug, Args)]
pub struct Status {
    #[command(flatten)]
    pub common: Common,
    /// Every namespace; wins over -n
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Only the CronJobs that match this label selector
    #[arg(short = 'l', long)]
    pub selector: Option<String>,
}

#[derive(Debug, Args)]
pub struct Explain {
    /// The CronJob: NAME, cronjob/NAME or NAMESPACE/NAME
    pub name: String,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Args)]
pub struct Common {
    /// Namespace [default: that of the context]
    #[arg(short, long, value_parser = namespace, overrides_with = "namespace")]
    pub namespace: Option<String>,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", ignore_case = true)]
    pub output: Option<Output>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Output {
    Json,
    Wide,
}

/// Reads the command line, or exits. As with kubectl, a command's flags may come before its name.
pub fn parse<T: Parser>() -> T {
    parse_from(&std::env::args_os().collect::<Vec<_>>()).unwrap_or_else(|error| error.exit())
}

fn parse_from<T: Parser>(words: &[OsString]) -> Result<T, clap::Error> {
    let as_typed = T::try_parse_from(words);
    if !as_typed.as_ref().is_err_and(clap::Error::use_stderr) {
        return as_typed;
    }
    // A namespace or a context may be called `status` too, so each such word gets its turn.
    let is_command = |&index: &usize| words[index].to_str().is_some_and(Command::has_subcommand);
    let command_first = |index: usize| {
        let mut words = words.to_vec();
        words[1..=index].rotate_right(1);
        T::try_parse_from(words)
    };
    let attempts = (1..words.len()).filter(is_command).map(command_first);
    attempts.min_by_key(Result::is_err).unwrap_or(as_typed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::Cli;

    fn words(line: &str) -> Vec<OsString> {
        format!("program {line}")
            .split_whitespace()
            .map(OsString::from)
            .collect()
    }

    #[test]
    fn flags_work_before_and_after_the_command() {
        for line in [
            "explain status -n explain --context status",
            "-n explain --context status explain status",
            "--context=status explain -nexplain status",
            "-n other explain status --context status -n Explain",
        ] {
            let cli: Cli = parse_from(&words(line)).expect(line);
            let plugin: Plugin = parse_from(&words(line)).expect(line);
            for (command, access) in [
                (cli.command.unwrap(), cli.access),
                (plugin.command, plugin.access),
            ] {
                let Command::Explain(explain) = command else {
                    panic!("{line}")
                };
                assert_eq!(explain.name, "status", "{line}");
                assert_eq!(explain.common.namespace.unwrap(), "explain", "{line}");
                assert_eq!(access.context.unwrap(), "status", "{line}");
            }
        }
        let exporter: Cli = parse_from(&words("--namespaces status")).unwrap();
        assert!(exporter.command.is_none());
    }

    #[test]
    fn a_flag_that_would_have_no_effect_is_refused_by_name() {
        for (line, flag) in [
            ("--namespaces=shop status", "'--namespaces'"),
            ("status --demo", "'--demo'"),
            ("--demo explain backup", "'--demo'"),
            ("--selector=a=b explain backup", "'--selector'"),
            ("-n shop", "'-n'"),
        ] {
            let message = parse_from::<Cli>(&words(line)).unwrap_err().to_string();
            assert!(message.contains(flag), "{line}: {message}");
        }
    }
}
