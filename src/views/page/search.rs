//! Finds CronJobs by the words that their rows show.

use crate::core::verdict::Verdict;
use crate::views::words::{self, problems, risks};

/// Each word is looked for in every CronJob.
pub const MOST_WORDS: usize = 12;

pub struct Search<'a> {
    words: Vec<&'a str>,
    /// Of the CronJob in hand. One buffer serves them all.
    text: String,
}

/// How many words are not in `namespace/name`, and how many not in the name. Less is better.
pub type Distance = (usize, usize);

impl<'a> Search<'a> {
    /// `typed` is in lower case. `None` for too many words.
    pub fn new(typed: &'a str) -> Option<Self> {
        let words = typed
            .split_whitespace()
            .map(|word| word.trim_matches(['"', '“', '”']));
        let (words, text) = (Vec::from_iter(words), String::new());
        (words.len() <= MOST_WORDS).then_some(Self { words, text })
    }

    /// `None` unless every word is found.
    pub fn distance(&mut self, verdict: &Verdict) -> Option<Distance> {
        let Self { words, text } = self;
        if words.is_empty() {
            return Some((0, 0));
        }
        let id = &verdict.cronjob.id;
        let lacking = |text: &str| words.iter().filter(|&word| !text.contains(word)).count();
        text.clear();
        text.extend([&id.namespace, "/", &id.name]);
        let distance = (lacking(text), lacking(&id.name));
        if distance.0 > 0 {
            describe(verdict, text);
        }
        // As a part of a word, `no_active_deadline` would be found nearly everywhere.
        let is_risk = |word: &str| verdict.risks.iter().any(|risk| word == <&str>::from(risk));
        (words
            .iter()
            .all(|word| text.contains(word) || is_risk(word)))
        .then_some(distance)
    }
}

fn describe(verdict: &Verdict, text: &mut String) {
    let mut add = |part: &str| text.extend([" ", part]);
    add(&verdict.cronjob.schedule);
    words::states(verdict).for_each(&mut add);
    for problem in &verdict.problems {
        add(problem.cause.reason());
        add(&problems::headline(problem, verdict));
    }
    if let Some(root) = verdict.problems.first() {
        add(&problems::effect(root, verdict));
    }
    for risk in words::notable_risks(verdict) {
        [risk.into(), risks::sentence(risk)]
            .into_iter()
            .for_each(&mut add);
    }
    (verdict.cronjob.labels.iter()).for_each(|(_, value)| add(value));
    text.make_ascii_lowercase();
}
