//! The exporter's flags.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use clap::builder::BoolishValueParser;
use clap::{Args, Parser};
use wildmatch::WildMatch;

use super::flags::Command;
use super::judging::Judging;
use super::log::{LogFormat, LogLevel};
use super::run_log::LoggedRuns;
use crate::cluster::{Access, Selection, namespace};
use crate::views::metrics::label_name;

/// Accounts for every scheduled run of a Kubernetes CronJob, and says why one was lost.
#[derive(Debug, Parser)]
#[command(version, max_term_width = 100, args_conflicts_with_subcommands = true)]
pub struct Cli {
    /// Without one, the exporter runs.
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub serve: Serve,
    #[command(flatten, next_help_heading = "Cluster")]
    pub access: Access,
    #[command(flatten, next_help_heading = "Verdicts")]
    pub judging: Judging,
}

/// The flags of the exporter itself.
#[derive(Debug, Args)]
pub struct Serve {
    /// Address to serve on; ":9753" is every interface
    #[arg(
        long = "web.listen-address",
        env = "CRONJOB_EXPORTER_WEB_LISTEN_ADDRESS",
        value_name = "HOST:PORT"
    )]
    #[arg(default_value = "127.0.0.1:9753")]
    pub listen_address: String,
    /// TLS and basic auth, in the format of the Prometheus exporter toolkit
    #[arg(
        long = "web.config.file",
        env = "CRONJOB_EXPORTER_WEB_CONFIG_FILE",
        value_name = "FILE"
    )]
    pub web_config: Option<PathBuf>,
    /// Watch only these namespaces, for which Roles are enough [default: all]
    #[arg(long, env = "CRONJOB_EXPORTER_NAMESPACES", value_name = "A,B")]
    namespaces: Vec<String>,
    /// Leave these namespaces out; * and ? make a pattern, as in dev-*
    #[arg(long, env = "CRONJOB_EXPORTER_NAMESPACES_DENYLIST", value_name = "A,B")]
    namespaces_denylist: Vec<String>,
    /// Watch only the CronJobs that match this label selector
    #[arg(long, env = "CRONJOB_EXPORTER_SELECTOR", value_name = "SELECTOR")]
    selector: Option<String>,
    /// Labels of the CronJob, or else of its Namespace, to carry on cronjob_info and on alerts
    #[arg(long, env = "CRONJOB_EXPORTER_LABELS_ALLOWLIST", value_name = "A,B")]
    labels_allowlist: Vec<String>,
    /// Least severe messages to log
    #[arg(
        long = "log.level",
        env = "CRONJOB_EXPORTER_LOG_LEVEL",
        value_name = "LEVEL"
    )]
    #[arg(default_value = "info", ignore_case = true)]
    pub log_level: LogLevel,
    /// Format of the log
    #[arg(
        long = "log.format",
        env = "CRONJOB_EXPORTER_LOG_FORMAT",
        value_name = "FORMAT"
    )]
    #[arg(default_value = "text", ignore_case = true)]
    pub log_format: LogFormat,
    /// Which ticks and manual runs get a JSON line on standard output
    #[arg(
        long = "log.runs",
        env = "CRONJOB_EXPORTER_LOG_RUNS",
        value_name = "WHICH"
    )]
    #[arg(default_value = "exceptions", ignore_case = true)]
    pub log_runs: LoggedRuns,
    /// Serve a simulated cluster with every problem in it; no cluster is read
    #[arg(long, env = "CRONJOB_EXPORTER_DEMO", value_parser = BoolishValueParser::new())]
    pub demo: bool,
}

impl Serve {
    /// One selection for each namespace that is named, or one for the cluster.
    pub fn selections(&self) -> anyhow::Result<Vec<Selection>> {
        let named = words(&self.namespaces).map(|word| namespace(word).context("--namespaces"));
        let named = named.collect::<anyhow::Result<BTreeSet<String>>>()?;
        let mut everywhere = Selection {
            selector: self
                .selector
                .clone()
                .filter(|selector| !selector.trim().is_empty()),
            labels: self.labels()?,
            ..Selection::default()
        };
        for word in BTreeSet::from_iter(words(&self.namespaces_denylist).map(str::to_lowercase)) {
            let as_name = word.replace(['*', '?'], "x");
            ensure!(
                namespace(&as_name).is_ok(),
                "--namespaces-denylist: {word:?} is not a namespace, or a pattern such as dev-*"
            );
            match as_name == word {
                true => everywhere.denied_namespaces.push(word),
                false => everywhere.denied_patterns.push(WildMatch::new(&word)),
            }
        }
        if named.is_empty() {
            return Ok(vec![everywhere]);
        }
        let within = |name: String| Selection {
            namespace: Some(name),
            selector: everywhere.selector.clone(),
            labels: everywhere.labels.clone(),
            ..Selection::default()
        };
        let allowed = named.into_iter().filter(|name| !everywhere.denies(name));
        let selections = Vec::from_iter(allowed.map(within));
        ensure!(
            !selections.is_empty(),
            "--namespaces-denylist leaves none of --namespaces; take one off it"
        );
        Ok(selections)
    }

    pub fn labels(&self) -> anyhow::Result<Vec<String>> {
        let mut keys: BTreeMap<String, &str> = BTreeMap::new();
        for key in words(&self.labels_allowlist) {
            ensure!(
                key.chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)),
                "--labels-allowlist: {key:?} is not a label key; list keys such as team,app.kubernetes.io/name"
            );
            let name = label_name(key);
            if let Some(other) = keys.insert(name.clone(), key).filter(|&other| other != key) {
                bail!(
                    "--labels-allowlist: {other} and {key} would both become {name}; keep one of them"
                );
            }
        }
        Ok(keys.into_values().map(String::from).collect())
    }
}

/// The items of lists that are set apart by commas or spaces.
fn words(values: &[String]) -> impl Iterator<Item = &str> {
    values
        .iter()
        .flat_map(|value| value.split(','))
        .flat_map(str::split_whitespace)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::schedule::Zone;

    fn parse(flags: &[&str]) -> Result<Cli, clap::Error> {
        Cli::try_parse_from(["cronjob-exporter"].iter().chain(flags))
    }

    fn selections(flags: &[&str]) -> Result<Vec<Selection>, String> {
        parse(flags)
            .unwrap()
            .serve
            .selections()
            .map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn values_read_as_people_type_them() {
        let flags = [
            "--grace=2 min",
            "--controller-time-zone= asia/tokyo",
            "--log.level=WARNING",
        ];
        let settings = parse(&flags).unwrap().judging.settings();
        assert_eq!(
            (settings.grace, settings.controller_zone),
            (120, Zone::named("Asia/Tokyo"))
        );

        let flags = [
            "--namespaces=Shop, web,,shop\r",
            "--namespaces=db,dev-1",
            "--namespaces-denylist=web,Dev-*",
        ];
        let names: Vec<_> = selections(&flags)
            .unwrap()
            .into_iter()
            .filter_map(|one| one.namespace)
            .collect();
        assert_eq!(names, ["db", "shop"]);
    }

    #[test]
    fn a_bad_list_is_refused_by_name() {
        for (flags, expected) in [
            (
                &["--namespaces=a/../b"][..],
                "--namespaces: \"a/../b\" is not a namespace",
            ),
            (
                &["--namespaces=a", "--namespaces-denylist=a"],
                "leaves none of --namespaces",
            ),
            (&["--namespaces-denylist=dev-.+"], "a pattern such as dev-*"),
            (
                &["--labels-allowlist=a.b,a/b"],
                "would both become label_a_b",
            ),
            (&["--labels-allowlist=cronjobs=[*]"], "is not a label key"),
        ] {
            let message = selections(flags).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn the_settings_page_names_every_flag() {
        let page = std::fs::read_to_string("docs/settings.md").unwrap();
        for flag in <Cli as clap::CommandFactory>::command()
            .get_arguments()
            .filter_map(|flag| flag.get_long())
        {
            assert!(page.contains(&format!("`--{flag}`")), "--{flag}");
        }
    }
}
