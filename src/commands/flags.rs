//! The commands' own flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;

use super::judging::Judging;
use crate::cluster::{Access, namespace};
use crate::core::risk::RiskSet;
use crate::core::schedule::Zone;

const EXIT_CODES: &str =
    "Exits with 0 when all is healthy, 1 when there is a problem and 2 on an error.";
const LINT_EXIT_CODES: &str =
    "Exits with 0 when no CronJob has an error, 1 when one has and 2 when a file cannot be read.";
const TIMES: &str =
    "A TIME is like 02:00, 'sun 2am', tomorrow, '2027-01-31 02:00 Europe/Berlin' or 2h.";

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
    Status(StatusFlags),
    /// Tell one CronJob's recent ticks, the cause of its problems and what to run next
    #[command(after_help = EXIT_CODES)]
    Explain(ExplainFlags),
    /// Count the ticks of a period by outcome, and list those that did not succeed
    Report(ReportFlags),
    /// List what will run between two times, or draw it minute by minute
    #[command(after_help = TIMES)]
    Upcoming(UpcomingFlags),
    /// Check the CronJobs in manifests; no cluster is read
    #[command(after_help = LINT_EXIT_CODES)]
    Lint(LintFlags),
    /// Print the script that completes this program's commands and flags in a shell
    #[command(
        alias = "completions",
        after_help = "For example, in ~/.bashrc: source <(cronjob-exporter completion bash)"
    )]
    Completion {
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

#[derive(Debug, Args)]
pub struct LintFlags {
    /// YAML or JSON files, folders of them, or - for standard input
    #[arg(required = true, value_name = "FILE|DIR|-")]
    pub paths: Vec<PathBuf>,
    /// Exit with 1 for a warning too
    #[arg(long)]
    pub strict: bool,
    /// Warnings to turn off; the annotation cronjob-exporter/ignore-risks does so for one CronJob
    #[arg(long, value_name = "A,B", value_parser = RiskSet::parse)]
    pub ignore_risks: Vec<RiskSet>,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", ignore_case = true)]
    pub output: Option<LintOutput>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum LintOutput {
    Github,
    Json,
}

#[derive(Debug, Args)]
pub struct UpcomingFlags {
    /// Namespace [default: that of the context]
    #[arg(short, long, value_parser = namespace, overrides_with = "namespace")]
    pub namespace: Option<String>,
    /// Every namespace; wins over -n
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// From this time [default: now]
    #[arg(long, value_name = "TIME")]
    pub from: Option<String>,
    /// Until this time, or for this long [default: 1h]
    #[arg(long, value_name = "TIME")]
    pub to: Option<String>,
    /// Zone to read and show times in [default: the one that a TIME names, or UTC]
    #[arg(long, alias = "timezone", value_name = "ZONE", value_parser = Zone::typed)]
    pub time_zone: Option<Zone>,
    /// Draw the starts and the active runs of each minute, and name the worst
    #[arg(long)]
    pub by_minute: bool,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", ignore_case = true)]
    pub output: Option<UpcomingOutput>,
    /// Use the simulated cluster; no cluster is read
    #[arg(long)]
    pub demo: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum UpcomingOutput {
    Json,
}

#[derive(Debug, Args)]
pub struct ReportFlags {
    /// One CronJob: NAME, cronjob/NAME or NAMESPACE/NAME [default: all of the namespace]
    #[arg(conflicts_with = "all_namespaces")]
    pub name: Option<String>,
    /// Namespace [default: that of the context]
    #[arg(short, long, value_parser = namespace, overrides_with = "namespace")]
    pub namespace: Option<String>,
    /// Every namespace; wins over -n
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// From this long ago or this date, such as 7d or 2027-01-31 [default: 30d]
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Whole months, such as 2027-01 or 2026-10..2026-12
    #[arg(
        long,
        visible_alias = "months",
        value_name = "MONTHS",
        conflicts_with = "since"
    )]
    pub month: Option<String>,
    /// Sum for each value of this CronJob label
    #[arg(long, value_name = "LABEL", value_parser = |key: &str| Ok::<_, String>(key.trim().to_owned()))]
    pub by: Option<String>,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", ignore_case = true)]
    pub output: Option<ReportOutput>,
    /// Report on the simulated cluster; no cluster is read
    #[arg(long)]
    pub demo: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ReportOutput {
    Csv,
    Json,
    Wide,
}

#[derive(Debug, Args)]
pub struct StatusFlags {
    #[command(flatten)]
    pub common: CommonFlags,
    /// Every namespace; wins over -n
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    /// Only the CronJobs that match this label selector
    #[arg(short = 'l', long)]
    pub selector: Option<String>,
}

#[derive(Debug, Args)]
pub struct ExplainFlags {
    /// The CronJob: NAME, cronjob/NAME or NAMESPACE/NAME; or one of its Jobs: job/NAME
    pub name: String,
    #[command(flatten)]
    pub common: CommonFlags,
}

#[derive(Debug, Args)]
pub struct CommonFlags {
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
