//! The `cronjob-exporter/…` annotations of a CronJob or a Namespace.

use strum::{EnumString, IntoStaticStr};

use crate::core::duration;
use crate::core::risk::RiskSet;
use crate::core::time::Seconds;

pub const PREFIX: &str = "cronjob-exporter/";

/// Each counted failure is one step of a tick search.
const MAX_FAILURE_THRESHOLD: u32 = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Importance {
    Low,
    #[default]
    Normal,
    High,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    pub importance: Option<Importance>,
    pub grace: Option<Seconds>,
    pub pod_start_grace: Option<Seconds>,
    pub min_duration: Option<Seconds>,
    pub max_duration: Option<Seconds>,
    pub max_success_age: Option<Seconds>,
    pub failure_threshold: Option<u32>,
    pub ignore: bool,
    /// `ignore` is set to false, which outranks a Namespace's true.
    pub heed: bool,
    pub ignored_risks: Option<RiskSet>,
    /// One of ours is unknown or cannot be read.
    pub bad: bool,
}

impl Annotations {
    /// A bad value counts as none.
    pub fn read<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut read = Self::default();
        for (key, value) in pairs {
            read.bad |= read.set(key, value).is_err();
        }
        read
    }

    /// What is wrong with an annotation, if it is one of ours.
    pub fn fault(key: &str, value: &str) -> Option<&'static str> {
        Self::default().set(key, value).err()
    }

    /// These, with the gaps filled from a Namespace's.
    pub fn or(&self, wider: &Self) -> Self {
        Self {
            importance: self.importance.or(wider.importance),
            grace: self.grace.or(wider.grace),
            pod_start_grace: self.pod_start_grace.or(wider.pod_start_grace),
            min_duration: self.min_duration.or(wider.min_duration),
            max_duration: self.max_duration.or(wider.max_duration),
            max_success_age: self.max_success_age.or(wider.max_success_age),
            failure_threshold: self.failure_threshold.or(wider.failure_threshold),
            ignore: self.ignore || wider.ignore && !self.heed,
            heed: self.heed,
            ignored_risks: self.ignored_risks.or(wider.ignored_risks),
            bad: self.bad || wider.bad,
        }
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), &'static str> {
        let (key, value) = (key.to_ascii_lowercase(), value.trim());
        let Some(name) = key.strip_prefix(PREFIX) else {
            return Ok(());
        };
        let length = || duration::parse(value).or(Err("give a duration, such as 90s or 2h"));
        let positive = || match length()? {
            0 => Err("give a duration above zero"),
            seconds => Ok(seconds),
        };
        match name {
            "importance" => {
                self.importance = Some(value.parse().or(Err("give low, normal or high"))?)
            }
            "grace" => self.grace = Some(length()?),
            "pod-start-grace" => self.pod_start_grace = Some(length()?),
            "min-duration" => self.min_duration = Some(length()?),
            "max-duration" => self.max_duration = Some(positive()?),
            "max-success-age" => self.max_success_age = Some(positive()?),
            "failure-threshold" => {
                let count = value.parse().ok();
                let count = count.filter(|count| (1..=MAX_FAILURE_THRESHOLD).contains(count));
                self.failure_threshold = Some(count.ok_or("give a number from 1 to 1000")?);
            }
            "ignore" => match value.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => self.ignore = true,
                "false" | "no" | "off" | "0" => self.heed = true,
                _ => return Err("give true or false"),
            },
            "ignore-risks" => self.ignored_risks = Some(RiskSet::parse(value)?),
            _ => {
                return Err(
                    "the names are importance, grace, pod-start-grace, min-duration, max-duration, \
                     max-success-age, failure-threshold, ignore and ignore-risks",
                );
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_as_people_type_them() {
        let read = Annotations::read([
            ("cronjob-exporter/grace", " 15 min\r\n"),
            ("cronjob-exporter/pod-start-grace", "40m"),
            ("cronjob-exporter/min-duration", "90"),
            ("cronjob-exporter/Max-Duration", "1h30m"),
            ("cronjob-exporter/max-success-age", "2d"),
            ("cronjob-exporter/failure-threshold", "3 "),
            ("cronjob-exporter/ignore", "True"),
            ("cronjob-exporter/importance", "High "),
            ("example.com/grace", "nonsense"),
        ]);
        let expected = Annotations {
            grace: Some(900),
            pod_start_grace: Some(2400),
            min_duration: Some(90),
            max_duration: Some(5400),
            max_success_age: Some(172_800),
            failure_threshold: Some(3),
            ignore: true,
            importance: Some(Importance::High),
            heed: false,
            ignored_risks: None,
            bad: false,
        };
        assert_eq!(read, expected);
    }

    #[test]
    fn a_bad_value_or_name_keeps_the_default() {
        let only_bad = Annotations {
            bad: true,
            ..Annotations::default()
        };
        for pair in [
            ("cronjob-exporter/grace", "soon"),
            ("cronjob-exporter/max-duration", "0"),
            ("cronjob-exporter/failure-threshold", "0"),
            ("cronjob-exporter/failure-threshold", "1001"),
            ("cronjob-exporter/ignore", ""),
            ("cronjob-exporter/importance", "critical"),
            ("cronjob-exporter/grase", "5m"),
        ] {
            assert_eq!(Annotations::read([pair]), only_bad, "{pair:?}");
        }
    }
}
