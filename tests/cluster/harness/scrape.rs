//! Reads the Prometheus text format.

use std::collections::BTreeMap;

#[derive(Debug)]
pub struct Sample {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub value: f64,
}

pub struct Scrape(pub Vec<Sample>);

impl Scrape {
    pub fn parse(text: &str) -> Self {
        let lines = text.lines().filter(|line| !line.starts_with('#'));
        let sample = |line| Sample::parse(line).unwrap_or_else(|| panic!("not a sample: {line}"));
        Self(lines.map(sample).collect())
    }

    /// The samples of a metric that have all of `labels`.
    pub fn select(&self, name: &str, labels: &[(&str, &str)]) -> Vec<&Sample> {
        let matches = |sample: &&Sample| {
            sample.name == name
                && labels
                    .iter()
                    .all(|&(key, value)| sample.label(key) == value)
        };
        self.0.iter().filter(matches).collect()
    }

    /// The sum of [`Self::select`], or `None` if there is no such sample.
    pub fn value(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        let samples = self.select(name, labels);
        samples
            .iter()
            .map(|sample| sample.value)
            .reduce(|a, b| a + b)
    }

    /// One CronJob's [`Self::value`], in whole units.
    pub fn of(&self, cronjob: &str, name: &str) -> Option<i64> {
        let value = self.value(name, &[("cronjob", cronjob)]);
        value.map(|value| value as i64)
    }

    /// As [`Self::of`], narrowed by one more label.
    pub fn labelled(&self, cronjob: &str, name: &str, label: (&str, &str)) -> Option<i64> {
        let value = self.value(name, &[("cronjob", cronjob), label]);
        value.map(|value| value as i64)
    }

    /// One CronJob's problems as `problem/reason`, sorted.
    pub fn problems(&self, cronjob: &str) -> Vec<String> {
        let samples = self.select("cronjob_problem", &[("cronjob", cronjob)]);
        let describe =
            |sample: &Sample| format!("{}/{}", sample.label("problem"), sample.label("reason"));
        let mut problems: Vec<String> = samples.into_iter().map(describe).collect();
        problems.sort();
        problems
    }

    /// Fails the test if any CronJob has a problem or a counted miss.
    #[track_caller]
    pub fn assert_quiet(&self) {
        let problems = self.select("cronjob_problem", &[]);
        assert!(problems.is_empty(), "{problems:?}");
        let misses = self.value("cronjob_schedules_missed_total", &[]);
        assert_eq!(misses.unwrap_or_default(), 0.0, "misses");
    }

    pub fn watch_errors(&self, resource: &str) -> i64 {
        let errors = self.value(
            "cronjob_exporter_watch_errors_total",
            &[("resource", resource)],
        );
        errors.unwrap() as i64
    }

    pub fn view_fresh(&self, resource: &str) -> Option<bool> {
        let value = self.value("cronjob_exporter_view_fresh", &[("resource", resource)]);
        value.map(|value| value == 1.0)
    }
}

impl Sample {
    /// Empty if absent, as in PromQL.
    pub fn label(&self, key: &str) -> &str {
        self.labels.get(key).map_or("", String::as_str)
    }

    fn parse(line: &str) -> Option<Self> {
        let (series, value) = line.rsplit_once(' ')?;
        let (name, mut rest) = series.split_once('{').unwrap_or((series, ""));
        let mut labels = BTreeMap::new();
        while let Some((key, quoted)) = rest.split_once("=\"") {
            let mut characters = quoted.chars();
            let mut text = String::new();
            loop {
                text.push(match characters.next()? {
                    '"' => break,
                    '\\' => match characters.next()? {
                        'n' => '\n',
                        escaped => escaped,
                    },
                    plain => plain,
                });
            }
            labels.insert(key.trim_start_matches(',').to_owned(), text);
            rest = characters.as_str();
        }
        Some(Self {
            name: name.to_owned(),
            labels,
            value: value.parse().ok()?,
        })
    }
}
