//! A golden scrape, from API objects to text, and the reference page held to the catalogue.
//! `UPDATE=1 cargo test --test metrics` rewrites both.

mod generated;

use std::fs;

use cronjob_exporter::cluster::decode::{self, Decode};
use cronjob_exporter::core::facts::Resource;
use cronjob_exporter::core::fleet::{Fleet, Update};
use cronjob_exporter::core::policy::Settings;
use cronjob_exporter::views::metrics::Format;
use cronjob_exporter::views::metrics::catalogue::{METRICS, Metric};
use cronjob_exporter::views::metrics::{self, Process, Replica, Snapshot, ViewHealth};
use generated::assert_file_holds;
use serde_json::Value;

/// 2027-01-04T13:20:00Z
const NOW: i64 = 1_799_068_800;

fn listed<T: Decode>(cluster: &mut Value) -> Update {
    let items: Vec<T> = serde_json::from_value(cluster[<&str>::from(T::RESOURCE)].take()).unwrap();
    let labels = ["example.com/team".to_owned()];
    let facts = items.into_iter().filter_map(|item| item.facts(&labels));
    Update::Listed(T::RESOURCE, facts.collect(), NOW)
}

fn scrape(format: Format) -> String {
    let mut cluster: Value = serde_saphyr::from_str(include_str!("data/cluster.yaml")).unwrap();
    let mut fleet = Fleet::new(Settings::default(), 1);
    fleet.apply(0, listed::<decode::ApiPod>(&mut cluster), NOW);
    fleet.apply(0, listed::<decode::ApiJob>(&mut cluster), NOW);
    fleet.apply(0, listed::<decode::ApiEvent>(&mut cluster), NOW);
    fleet.apply(0, listed::<decode::ApiNamespace>(&mut cluster), NOW);
    fleet.apply(0, listed::<decode::ApiCronJob>(&mut cluster), NOW);
    let resource = Resource::Jobs;
    let snapshot = Snapshot {
        verdicts: fleet
            .cronjobs(NOW)
            .map(|cronjob| cronjob.verdict())
            .collect(),
        alerts: fleet.attention().alerts(),
        replica: Some(Replica {
            selection: "0a1b2c3d".into(),
            started: NOW,
            fresh_scopes: 1,
        }),
        views: vec![ViewHealth {
            resource,
            fresh: true,
            errors: 2,
            relists: 1,
            objects: fleet.objects(resource),
        }],
        namespaces: vec![("shop".into(), true)],
        delays: fleet.delays().clone(),
        state: Some(metrics::StateHealth {
            healthy: true,
            size: 2048,
            written: 4096,
        }),
        process: Some(Process {
            cpu_seconds: 1.5,
            resident_bytes: 9 << 20,
            virtual_bytes: 90 << 20,
            open_fds: 14,
            max_fds: Some(1024),
            start_time: NOW as u64,
        }),
    };
    let mut text = String::new();
    metrics::write(snapshot, format, &mut text).unwrap();
    text.replace(env!("CARGO_PKG_VERSION"), "VERSION")
}

fn samples(text: &str) -> Vec<&str> {
    text.lines().filter(|line| !line.starts_with('#')).collect()
}

#[test]
fn the_scrape_is_the_golden_one() {
    assert_file_holds("tests/data/scrape.prom", &scrape(Format::Prometheus));
}

#[test]
fn the_golden_scrape_shows_every_metric() {
    let text = scrape(Format::Prometheus);
    for metric in METRICS {
        assert!(
            samples(&text)
                .iter()
                .any(|line| line.starts_with(metric.name)),
            "{}",
            metric.name
        );
    }
}

#[test]
fn openmetrics_has_the_same_samples() {
    let (classic, open) = (scrape(Format::Prometheus), scrape(Format::OpenMetrics));
    // OpenMetrics spells a bucket's bound as a float.
    let open = open.replace(".0\"}", "\"}");
    let (mut classic_samples, mut open_samples) = (samples(&classic), samples(&open));
    classic_samples.sort_unstable();
    open_samples.sort_unstable();
    assert_eq!(classic_samples, open_samples);
    assert!(open.contains("# TYPE cronjob_runs counter\n") && open.ends_with("# EOF\n"));
}

#[test]
fn a_healthy_cronjob_has_at_most_32_series() {
    let text = scrape(Format::Prometheus);
    assert!(text.contains("cronjob_healthy{namespace=\"shop\",cronjob=\"backup\"} 1\n"));
    assert!(text.matches("cronjob=\"backup\"").count() <= 32);
}

#[test]
fn the_reference_page_lists_the_catalogue() {
    let row = |metric: &Metric| {
        let labels: Vec<String> = metric
            .labels
            .iter()
            .map(|label| format!("`{label}`"))
            .collect();
        format!(
            "| `{}` | {} | {} | {} |\n",
            metric.name,
            metric.kind().as_str(),
            labels.join(", "),
            metric.help
        )
    };
    const HEAD: &str = "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n";
    let page = fs::read_to_string("docs/metrics.md").unwrap();
    let [intro, first, second] = page.split(HEAD).collect::<Vec<_>>()[..] else {
        panic!("the page has one table for CronJobs and one for the exporter");
    };
    let mut expected = intro.to_owned();
    for (section, per_cronjob) in [(first, true), (second, false)] {
        expected += HEAD;
        expected.extend(
            METRICS
                .iter()
                .filter(|metric| metric.is_per_cronjob() == per_cronjob)
                .map(row),
        );
        expected.extend(
            section
                .split_inclusive('\n')
                .skip_while(|line| line.starts_with('|')),
        );
    }
    assert_file_holds("docs/metrics.md", &expected);
}
