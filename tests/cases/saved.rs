//! Exporters that carry on from a saved state.

use cronjob_exporter::state::format::{Saved, decode, encode};
use cronjob_exporter::views::report::{Account, Period, Report};

use crate::scenario::*;

impl Scenario {
    pub fn save(&self) -> Saved {
        let bytes = encode(&Saved {
            records: self.fleet.retained(|_| true),
            outlook: self.fleet.outlook(),
            ..Saved::default()
        });
        decode(&bytes).unwrap()
    }

    /// Returns whether the exporter knows more.
    pub fn recall(&mut self, saved: &Saved) -> bool {
        let (now, records) = (self.now, saved.records.iter());
        let answers = Vec::from_iter(records.map(|kept| self.fleet.recall(kept.clone(), now)));
        self.fleet
            .recall_outlook(saved.outlook.clone().unwrap(), now);
        answers.contains(&true)
    }

    pub fn restart_from(&mut self, saved: &Saved) -> &mut Self {
        self.fleet = Fleet::new(self.settings.clone(), 1);
        self.recall(saved);
        self.relist()
    }

    pub fn roll(&mut self) -> &mut Self {
        self.restart_from(&self.save())
    }

    fn account(&self) -> Account {
        let period = Period::parse(None, None, self.now).unwrap();
        let mut report = Report::of(&self.fleet, period, None, |id| *id == it());
        report.accounts.remove(0)
    }

    /// Succeeded, failed, missed, suspended, unknown and manual.
    fn counts(&self) -> [u64; 6] {
        self.account().totals.counts
    }

    fn exceptions(&self) -> Vec<String> {
        let all = self.account().exceptions.into_iter();
        Vec::from_iter(all.map(|it| {
            format!(
                "{} {}",
                it.count,
                it.outcome.reason().unwrap_or(it.outcome.word())
            )
        }))
    }
}

#[test]
fn a_streak_and_its_cause_outlast_their_jobs_and_the_exporter() {
    let manifest = cron(HOURLY)
        .ttl(0)
        .annotated("cronjob-exporter/failure-threshold", "3");
    let mut s = Scenario::new(
        "09:30",
        manifest.work(Work::fails_as(FailReason::OomKilled, 30)),
    );
    let verdict = s.until("12:30").roll().is("failing:oom_killed").verdict();
    assert_eq!(
        (verdict.consecutive_failures, verdict.counters),
        (3, Counters::default())
    );
    assert_eq!(s.until("13:30").roll().exceptions(), ["4 oom_killed"]);
}

#[test]
fn a_cause_outlasts_its_pod_while_the_job_is_kept() {
    let manifest = cron(HOURLY).active_deadline(120);
    let mut s = Scenario::new(
        "09:30",
        manifest.work(Work::never_starts(StuckReason::ImagePull)),
    );
    s.until("10:10").roll().stays("failing:image_pull", "10:50");
}

#[test]
fn a_cronjob_that_a_deploy_creates_again_stays_stale_whenever_the_exporter_restarts() {
    let manifest = cron(NIGHTLY).work(Work::fails(30));
    let both = format!("{FAILING} stale:never_succeeded");
    let mut s = Scenario::new("Mon 01:00", manifest.clone());
    s.until("12:00").create(manifest.clone());
    s.until("12:10").roll().is(&both).delete(&it());
    s.until("12:20")
        .roll()
        .until("12:30")
        .create(manifest.clone());
    let saved = s.until("12:40").is(&both).save();
    s.go_blind().create(manifest);
    s.until("12:50").restart_from(&saved).is(&both);
}

#[test]
fn a_namesake_that_may_have_succeeded_unseen_keeps_only_the_history() {
    let mut s = Scenario::new("Mon 01:00", cron(NIGHTLY).work(Work::fails(30)));
    let saved = s.until("12:00").work(Work::succeeds(30)).save();
    s.go_blind().until("Tue 11:00").create(cron(NIGHTLY));
    s.restart_from(&saved).stays(HEALTHY, "Wed 12:00");
    assert_eq!(s.counts(), [1, 1, 0, 0, 0, 0]);
}

#[test]
fn ticks_while_no_exporter_ran_are_settled_from_the_cluster_and_never_guessed_successes() {
    let mut s = Scenario::new("Mon 00:30", cron(HOURLY));
    let saved = s.until("02:30").save();
    s.go_blind().until("08:30").stop_controller();
    s.until("11:30").restart_from(&saved).until("11:31");
    assert_eq!(s.counts(), [5, 0, 2, 0, 3, 0]);
    assert_eq!(s.exceptions(), ["3 unknown", "2 unobserved"]);
}

#[test]
fn a_new_replica_takes_the_last_word_of_the_old_one_and_counts_nothing_twice() {
    let mut s = Scenario::new("09:59", cron("*/5 * * * *").ttl(0));
    let earlier = s.until("12:02").save();
    s.until("12:07")
        .work(Work::fails_as(FailReason::Evicted, 30));
    let last_word = s.until("12:13").save();
    s.restart_from(&earlier).until("12:14");
    assert_eq!(s.counts(), [25, 1, 0, 0, 1, 0]);
    for _again in 0..2 {
        assert!(!s.recall(&last_word));
        assert_eq!(s.is("failing:evicted").counts(), [26, 1, 0, 0, 0, 0]);
    }
    assert_eq!(s.verdict().consecutive_failures, 1);
    assert!(s.recall(&earlier), "that one lacks the failure");
}

#[test]
fn a_state_that_is_read_late_is_joined_to_what_has_been_seen_since() {
    let mut s = Scenario::new("Mon 00:30", cron(HOURLY).ttl(0));
    let saved = s.until("Tue 12:30").save();
    s.restart()
        .work(Work::fails(30))
        .until("14:30")
        .recall(&saved);
    assert_eq!(
        (s.counts(), s.runs(RunResult::Failed)),
        ([36, 2, 0, 0, 0, 0], 2)
    );
    assert_eq!(
        s.is(&format!("{FAILING} {STALE}"))
            .verdict()
            .consecutive_failures,
        2
    );
}

#[test]
fn what_was_learned_of_lengths_and_the_zone_is_kept() {
    let manifest = cron("0 9-17 * * *")
        .ttl(0)
        .work(Work::succeeds(50 * MINUTE));
    let mut s = Scenario::new("Mon 08:30", manifest);
    let allowance = s.until("Tue 12:55").allowance();
    assert_eq!(s.roll().allowance(), allowance);
    s.stop_controller();
    s.becomes("late:not_attempted", "13:01:10");
}

#[test]
fn runs_that_outlast_the_history_are_each_tallied_once() {
    let mut s = Scenario::new(
        "09:59:30",
        cron("* * * * *").work(Work::succeeds(40 * MINUTE)),
    );
    s.until("10:29:30").work(Work::fails(40 * MINUTE));
    s.until("10:45:30")
        .roll()
        .until("10:59:30")
        .apply(|spec| spec.suspend = true);
    s.until("11:20:30").roll().until("12:00:30");
    assert_eq!(s.counts(), [30, 30, 0, 60, 0, 0]);
}

#[test]
fn exceptions_past_the_hundredth_stay_counted_and_the_cut_is_told() {
    let mut s = Scenario::new("09:59:50", cron("* * * * *"));
    for _pair in 0..130 {
        s.work(Work::fails(10))
            .pass(MINUTE)
            .work(Work::succeeds(10))
            .pass(MINUTE);
    }
    let account = s.roll().account();
    assert_eq!(
        (account.totals.counts[1], account.exceptions.len()),
        (130, 100)
    );
    assert_eq!(
        account.exceptions_cut,
        Some(i64::from(account.exceptions[0].first) - 2 * MINUTE)
    );
}
