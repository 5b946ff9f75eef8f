//! Writes a snapshot in the two text formats.

mod attention;
pub mod catalogue;
mod process;
mod view_health;

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeCounterValue, EncodeGaugeValue, EncodeLabel, EncodeLabelSet,
    LabelSetEncoder, MetricEncoder, NoLabelSet, prometheus_text, text,
};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use crate::core::attention::Alert;
use crate::core::facts::{AllowedLabels, CronJob, Id};
use crate::core::fleet::Delays;
use crate::core::verdict::Verdict;
use catalogue::{METRICS, Metric, Source};
pub use process::Process;
pub use view_health::{Replica, StateHealth, ViewHealth};

/// The API server takes a schedule of any length; a label that long could fail the whole scrape.
const LONGEST_LABEL: usize = 256;

/// Everything in one scrape, so that no lock is held while a client reads it.
#[derive(Debug)]
pub struct Snapshot {
    pub verdicts: Vec<Verdict>,
    pub alerts: Vec<Alert>,
    /// `None` until the alerts are known.
    pub replica: Option<Replica>,
    pub views: Vec<ViewHealth>,
    /// Each of `--namespaces`, and whether it is fresh.
    pub namespaces: Vec<(String, bool)>,
    pub delays: Delays,
    pub state: Option<StateHealth>,
    pub process: Option<Process>,
}

/// The text format of a scrape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Prometheus,
    OpenMetrics,
}

pub fn write(snapshot: Snapshot, format: Format, mut out: &mut dyn fmt::Write) -> fmt::Result {
    let mut registry = Registry::default();
    registry.register_collector(Box::new(snapshot));
    match format {
        Format::Prometheus => prometheus_text::encode(&mut out, &registry),
        Format::OpenMetrics => text::encode(&mut out, &registry),
    }
}

/// The Prometheus label for a Kubernetes label key.
pub fn label_name(key: &str) -> String {
    format!(
        "label_{}",
        key.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    )
}

impl Collector for Snapshot {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        // Each metric is a pass over all the names, which lie scattered in memory until copied.
        let ids = Vec::from_iter(self.verdicts.iter().map(|v| v.cronjob.id.clone()));
        for metric in METRICS {
            // The library adds a counter's suffix itself.
            let name = metric.name.trim_end_matches("_total");
            let kind = metric.kind();
            let encoder = encoder.encode_descriptor(name, metric.help, None, kind)?;
            self.encode_series(
                metric,
                &ids,
                &mut Family {
                    encoder,
                    counts: matches!(kind, MetricType::Counter),
                },
            )?;
        }
        Ok(())
    }
}

impl Snapshot {
    fn encode_series(&self, metric: &Metric, ids: &[Id], family: &mut Family) -> fmt::Result {
        let mut verdicts = self.verdicts.iter().zip(ids);
        let mut emit = |id: Option<&Id>, values: &[&str], sample: i64| {
            family.sample(
                &Labels {
                    id,
                    names: metric.labels,
                    values,
                },
                sample,
                sample as u64,
            )
        };
        match metric.source {
            Source::CronJob(read) => verdicts.try_for_each(|(v, id)| {
                read(v).map_or(Ok(()), |sample| emit(Some(id), &[], sample))
            }),
            Source::Labelled(read) => verdicts.try_for_each(|(v, id)| {
                read(v, &mut |values, sample| emit(Some(id), values, sample))
            }),
            Source::Info => verdicts.try_for_each(|(v, _)| family.info(metric, &v.cronjob)),
            Source::Attention => self.alerts.iter().try_for_each(|alert| {
                let (own, allowed, count) = attention::series(alert);
                family.with_allowed(own, allowed, count as i64)
            }),
            Source::Precedence => (self.replica.iter())
                .try_for_each(|it| emit(None, &[&it.selection], it.precedence())),
            Source::Build => emit(None, &[env!("CARGO_PKG_VERSION")], 1),
            Source::View(read) => self
                .views
                .iter()
                .try_for_each(|view| emit(None, &[view.resource.into()], read(view) as i64)),
            Source::Namespaces => (self.namespaces.iter())
                .try_for_each(|(name, fresh)| emit(None, &[name], (*fresh).into())),
            Source::State(read) => {
                (self.state.iter()).try_for_each(|it| emit(None, &[], read(it) as i64))
            }
            Source::StartDelays => {
                let bounds = Delays::BOUNDS
                    .iter()
                    .map(|&bound| bound as f64)
                    .chain([f64::INFINITY]);
                let buckets: Vec<(f64, u64)> = bounds.zip(self.delays.buckets).collect();
                let count = self.delays.buckets.iter().sum();
                family.encoder.encode_histogram::<NoLabelSet>(
                    self.delays.sum as f64,
                    count,
                    &buckets,
                    None,
                )
            }
            Source::Process(read) => match self.process.as_ref().and_then(read) {
                Some(sample) => family.sample(
                    &Labels {
                        id: None,
                        names: &[],
                        values: &[],
                    },
                    sample,
                    sample,
                ),
                None => Ok(()),
            },
        }
    }
}

struct Family<'a> {
    encoder: MetricEncoder<'a>,
    counts: bool,
}

impl Family<'_> {
    /// The library takes different number types for a gauge and a counter.
    fn sample(
        &mut self,
        labels: &impl EncodeLabelSet,
        as_gauge: impl EncodeGaugeValue,
        as_counter: impl EncodeCounterValue,
    ) -> fmt::Result {
        let mut series = self.encoder.encode_family(labels)?;
        if self.counts {
            series.encode_counter::<NoLabelSet, _, f64>(&as_counter, None)
        } else {
            series.encode_gauge(&as_gauge)
        }
    }

    fn info(&mut self, metric: &Metric, cronjob: &CronJob) -> fmt::Result {
        let zone = cronjob.time_zone.as_deref().unwrap_or_default();
        let values = [&cronjob.schedule, zone, cronjob.concurrency.into()]
            .map(|text: &str| &text[..text.floor_char_boundary(LONGEST_LABEL)]);
        let own = Labels {
            id: Some(&cronjob.id),
            names: metric.labels,
            values: &values,
        };
        self.with_allowed(own, &cronjob.labels, 1)
    }

    fn with_allowed(
        &mut self,
        own: impl EncodeLabelSet,
        allowed: &AllowedLabels,
        sample: i64,
    ) -> fmt::Result {
        let allowed = Vec::from_iter(
            allowed
                .iter()
                .map(|(key, value)| (label_name(key), value.as_str())),
        );
        self.encoder
            .encode_family(&(own, allowed))?
            .encode_gauge(&sample)
    }
}

struct Labels<'a> {
    id: Option<&'a Id>,
    names: &'a [&'a str],
    values: &'a [&'a str],
}

impl EncodeLabelSet for Labels<'_> {
    fn encode(&self, encoder: &mut LabelSetEncoder) -> fmt::Result {
        if let Some(id) = self.id {
            ("namespace", id.namespace.as_str()).encode(encoder.encode_label())?;
            ("cronjob", id.name.as_str()).encode(encoder.encode_label())?;
        }
        let mut pairs = self.names.iter().zip(self.values);
        pairs.try_for_each(|(&name, &value)| (name, value).encode(encoder.encode_label()))
    }
}
