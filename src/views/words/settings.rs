//! Each setting of a CronJob, and where it came from.

use strum::VariantArray;

use crate::core::annotations::Annotations;
use crate::core::duration::brief;
use crate::core::facts::CronJob;
use crate::core::policy::Settings;
use crate::core::risk::Risk;
use crate::core::text::printable;

#[derive(Debug, PartialEq)]
pub struct Setting {
    /// An annotation without its prefix, or `label KEY`.
    pub name: String,
    pub value: String,
    /// `CronJob`, `Namespace`, `flag` or `default`.
    pub source: &'static str,
}

/// In the order of [`NAMES`].
fn values(set: &Annotations) -> [Option<String>; 9] {
    [
        set.importance.map(|it| <&str>::from(it).into()),
        set.grace.map(brief),
        set.pod_start_grace.map(brief),
        set.min_duration.map(brief),
        set.max_duration.map(brief),
        set.max_success_age.map(brief),
        set.failure_threshold.map(|it| it.to_string()),
        (set.ignore || set.heed).then(|| set.ignore.to_string()),
        set.ignored_risks.map(|set| {
            let risks = Risk::VARIANTS.iter().filter(|&&it| set.has(it));
            Vec::from_iter(risks.map(<&str>::from)).join(",")
        }),
    ]
}

const NAMES: [&str; 9] = [
    "importance",
    "grace",
    "pod-start-grace",
    "min-duration",
    "max-duration",
    "max-success-age",
    "failure-threshold",
    "ignore",
    "ignore-risks",
];

/// The annotations, then the allow-listed labels.
pub fn settings(cronjob: &CronJob, flags: &Settings) -> Vec<Setting> {
    let defaults = Settings::default();
    let of_flag = |given, default| {
        (
            brief(given),
            if given == default { "default" } else { "flag" },
        )
    };
    let default = |value: &str| (value.to_owned(), "default");
    let unset = [
        default("normal"),
        of_flag(flags.grace, defaults.grace),
        of_flag(flags.pod_start_grace, defaults.pod_start_grace),
        default("none"),
        default("learned"),
        default("by the schedule"),
        default("1"),
        default("false"),
        default("none"),
    ];
    let own = cronjob.own.as_deref();
    let source = |is_own| if is_own { "CronJob" } else { "Namespace" };
    let own_values = values(own.map_or(&cronjob.annotations, |it| &it.annotations));
    let set = values(&cronjob.annotations).into_iter().zip(own_values);
    let annotations = NAMES
        .iter()
        .zip(set)
        .zip(unset)
        .map(|((name, (value, own)), unset)| {
            let (value, source) = value.map_or(unset, |value| (value, source(own.is_some())));
            Setting {
                name: (*name).into(),
                value,
                source,
            }
        });
    let labels = cronjob.labels.iter().map(|label| Setting {
        name: format!("label {}", printable(&label.0)),
        value: printable(&label.1),
        source: source(own.is_none_or(|it| it.labels.contains(label))),
    });
    annotations.chain(labels).collect()
}
