//! Stories that the simulator cannot tell, from the API's own JSON to the verdict.

use cronjob_exporter::cluster::decode::{self, Decode};
use cronjob_exporter::core::facts::{EventReason, Id, Object, Resource};
use cronjob_exporter::core::fleet::{Fleet, Update};
use cronjob_exporter::core::policy::Settings;
use cronjob_exporter::core::reasons::{FailReason, MissReason, StuckReason};
use cronjob_exporter::core::risk::Risk;
use cronjob_exporter::core::verdict::{Cause, Verdict};
use cronjob_exporter::views::words::{problems, remedies};
use serde_json::{Value, json};

mod heap;

/// Monday 2027-01-04T10:00:00Z
const START: i64 = 1_799_056_800;
const HOUR: i64 = 3600;

fn at(seconds: i64) -> String {
    jiff::Timestamp::from_second(START + seconds)
        .unwrap()
        .to_string()
}

fn facts<T: Decode>(object: Value) -> Object {
    serde_json::from_value::<T>(object)
        .unwrap()
        .facts(&[])
        .unwrap()
}

fn owner(kind: &str, name: &str) -> Value {
    json!([{"apiVersion": "batch/v1", "kind": kind, "name": name, "uid": name, "controller": true}])
}

fn cronjob(created: i64, spec: Value, status: Value) -> Object {
    facts::<decode::ApiCronJob>(json!({"spec": spec, "status": status, "metadata":
        {"namespace": "n", "name": "c", "uid": "c", "generation": 1, "creationTimestamp": at(created)}}))
}

fn job(uid: &str, tick: i64, created: i64, status: Value) -> Object {
    facts::<decode::ApiJob>(
        json!({"status": status, "metadata": {"namespace": "n", "uid": uid,
        "name": format!("c-{}", (START + tick) / 60), "creationTimestamp": at(created), "ownerReferences": owner("CronJob", "c")}}),
    )
}

fn ended(kind: &str, from: i64, to: i64) -> Value {
    json!({"startTime": at(from), "conditions": [{"type": kind, "status": "True", "reason": "BackoffLimitExceeded", "lastTransitionTime": at(to)}]})
}

fn pod(uid: &str, created: i64, deleted: Option<i64>, status: Value) -> Object {
    facts::<decode::ApiPod>(
        json!({"status": status, "metadata": {"uid": uid, "creationTimestamp": at(created),
        "deletionTimestamp": deleted.map(at), "ownerReferences": owner("Job", "j")}}),
    )
}

/// A fleet, and the seconds since `START`.
struct World(Fleet, i64);

impl World {
    fn new(now: i64, cronjob: Object, jobs: Vec<Object>) -> Self {
        let mut world = Self(Fleet::new(Settings::default(), 1), now);
        world.list(Resource::CronJobs, vec![cronjob]);
        world.list(Resource::Jobs, jobs);
        world.list(Resource::Pods, vec![]);
        world.list(Resource::Namespaces, vec![]);
        world.list(Resource::Events, vec![]);
        world
    }
    fn list(&mut self, resource: Resource, objects: Vec<Object>) {
        self.tell(Update::Listed(resource, objects, START + self.1));
    }
    fn tell(&mut self, update: Update) -> &mut Self {
        self.0.apply(0, update, START + self.1);
        self
    }
    fn change(&mut self, object: Object) -> &mut Self {
        self.tell(Update::Changed(object))
    }
    fn until(&mut self, then: i64) -> &mut Self {
        while self.1 < then {
            self.1 = then.min(self.1 + 10);
            for resource in [Resource::Pods, Resource::CronJobs, Resource::Jobs] {
                self.tell(Update::Proven(resource, START + self.1));
            }
        }
        self
    }
    fn verdict(&self) -> Verdict {
        self.0
            .cronjob(&Id::new("n", "c"), START + self.1)
            .unwrap()
            .verdict()
    }
    /// All that is said of the root cause.
    fn words(&self) -> String {
        let verdict = self.verdict();
        let root = &verdict.problems[0];
        problems::message(root, &verdict) + " " + &remedies::remedy(root, &verdict)
    }
    fn causes(&self) -> Vec<Cause> {
        self.verdict()
            .problems
            .iter()
            .map(|problem| problem.cause)
            .collect()
    }
}

#[test]
fn a_replaced_run_is_replaced_on_a_clock_a_moment_behind() {
    let spec = json!({"schedule": "* * * * *", "concurrencyPolicy": "Replace"});
    let mut w = World::new(-10, cronjob(-20, spec, json!({})), vec![]);
    w.until(0).change(job("a", 0, 0, json!({"active": 1})));
    w.until(59)
        .tell(Update::Deleted(job("a", 0, 0, json!({"active": 1}))));
    w.change(job("b", 60, 60, json!({}))).until(90);
    assert_eq!(w.verdict().counters.runs, [0, 0, 1, 0]);
}

#[test]
fn a_start_among_the_misses_leaves_the_later_ones() {
    let with = |last: i64| {
        cronjob(
            0,
            json!({"schedule": "*/10 * * * *"}),
            json!({"lastScheduleTime": at(last)}),
        )
    };
    let mut w = World::new(10, with(-3 * HOUR), vec![]);
    w.until(20).change(with(-HOUR)).until(40);
    let restarted = World::new(40, with(-HOUR), vec![]);
    let gauges = |w: &World| {
        (
            w.verdict().missed_schedules,
            w.verdict().lateness,
            w.causes().contains(&Cause::Missed(MissReason::Unobserved)),
        )
    };
    assert_eq!(gauges(&w), gauges(&restarted));
}

fn nightly() -> World {
    let status =
        json!({"lastScheduleTime": at(-24 * HOUR), "lastSuccessfulTime": at(-24 * HOUR + 60)});
    let mut w = World::new(
        -10,
        cronjob(-30 * HOUR, json!({"schedule": "0 10 * * *"}), status),
        vec![],
    );
    w.until(0).change(job("j", 0, 0, json!({"active": 1})));
    w
}

#[test]
fn a_proxy_does_not_hide_a_bad_image() {
    let mut w = nightly();
    w.change(pod("p", 0, None, json!({"phase": "Pending",
        "initContainerStatuses": [{"name": "istio-proxy", "state": {"running": {"startedAt": at(2)}}}],
        "containerStatuses": [{"state": {"waiting": {"reason": "ImagePullBackOff"}}}]})));
    assert_eq!(
        w.until(5 * HOUR).causes(),
        [Cause::Stuck(StuckReason::ImagePull)]
    );
}

#[test]
fn a_proxy_does_not_hide_a_crash_loop() {
    let mut w = nightly();
    let crash = json!({"terminated": {"exitCode": 1, "startedAt": at(319), "finishedAt": at(320)}});
    let main = json!({"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": crash, "restartCount": 6});
    let proxy = json!({"state": {"running": {"startedAt": at(2)}}});
    w.until(320).change(pod(
        "p",
        0,
        None,
        json!({"containerStatuses": [proxy, main]}),
    ));
    assert_eq!(
        w.until(400).causes(),
        [Cause::Stuck(StuckReason::CrashLoop)]
    );
}

#[test]
fn a_pod_left_terminating_on_a_dead_node_does_not_work() {
    let mut w = nightly();
    w.until(400).change(pod("p", 0, Some(430), json!({"phase": "Running",
        "conditions": [{"type": "DisruptionTarget", "status": "True", "lastTransitionTime": at(400)}],
        "containerStatuses": [{"state": {"running": {"startedAt": at(2)}}}]})));
    w.change(pod(
        "q",
        400,
        None,
        json!({"phase": "Pending",
        "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}),
    ));
    assert_eq!(
        w.until(5 * HOUR).causes(),
        [Cause::Stuck(StuckReason::Unschedulable)]
    );
}

#[test]
fn a_job_that_ends_in_the_future_silences_nothing() {
    let mut w = World::new(
        -10,
        cronjob(-20, json!({"schedule": "0 * * * *"}), json!({})),
        vec![],
    );
    w.until(5)
        .change(job("a", 0, 0, ended("Complete", 0, 720 * HOUR)));
    for hour in 1..5 {
        let tick = hour * HOUR;
        w.until(tick + 2).change(job(
            &hour.to_string(),
            tick,
            tick,
            ended("Failed", tick, tick + 1),
        ));
    }
    assert_eq!(w.verdict().consecutive_failures, 4, "{:?}", w.causes());
}

#[test]
fn runs_much_slower_than_the_schedule_are_a_risk_and_keep_their_delay() {
    let spec = json!({"schedule": "* * * * *", "concurrencyPolicy": "Forbid"});
    let mut w = World::new(-10, cronjob(-20, spec, json!({})), vec![]);
    for tick in (0..5).map(|run| run * 1500) {
        let uid = tick.to_string();
        w.until(tick + 1)
            .change(job(&uid, tick, tick + 1, json!({"active": 1})));
        w.until(tick + 1490).change(job(
            &uid,
            tick,
            tick + 1,
            ended("Complete", tick, tick + 1490),
        ));
    }
    let verdict = w.verdict();
    assert_eq!(
        (
            verdict.risks.contains(&Risk::SlowerThanSchedule),
            verdict.job_delay
        ),
        (true, Some(1))
    );
}

#[test]
fn a_job_made_again_from_its_yaml_has_no_delay() {
    let mut w = nightly();
    w.until(60).change(job("j", 0, 0, ended("Failed", 0, 60)));
    w.until(3 * HOUR)
        .tell(Update::Deleted(job("j", 0, 0, ended("Failed", 0, 60))));
    w.change(job("again", 0, 3 * HOUR, json!({"active": 1})))
        .until(3 * HOUR + 20);
    assert_eq!((w.verdict().job_delay, w.0.delays().sum), (Some(0), 0));
}

#[test]
fn removing_the_zone_tells_nothing_of_the_controller() {
    // A write that only removes a field leaves every time in managedFields as it was.
    let with = |generation: i64, zone: Option<&str>| {
        facts::<decode::ApiCronJob>(json!({
        "metadata": {"namespace": "n", "name": "c", "uid": "c", "generation": generation, "creationTimestamp": at(-99 * HOUR),
            "managedFields": [{"time": at(-99 * HOUR), "fieldsV1": {"f:spec": {"f:schedule": {}}}}]},
        "spec": {"schedule": "0 2 * * *", "timeZone": zone},
        "status": {"lastScheduleTime": at(-3 * HOUR), "lastSuccessfulTime": at(-3 * HOUR + 9)}}))
    };
    let mut w = World::new(0, with(1, Some("America/New_York")), vec![]);
    let verdict = w.until(20).change(with(2, None)).until(60).verdict();
    assert_eq!(
        (
            verdict.risks.contains(&Risk::ZoneMismatch),
            verdict.next_schedule
        ),
        (false, Some(START + 16 * HOUR))
    );
}

#[test]
fn a_relist_keeps_the_ledger_of_a_deletion_that_was_seen() {
    let mut w = nightly();
    let it = |created| cronjob(created, json!({"schedule": "0 10 * * *"}), json!({}));
    w.until(60).change(job("j", 0, 0, ended("Failed", 0, 60)));
    w.until(100)
        .tell(Update::Deleted(it(0)))
        .tell(Update::Deleted(job("j", 0, 0, ended("Failed", 0, 60))));
    w.until(200).list(Resource::CronJobs, vec![]);
    assert_eq!(
        w.until(300).change(it(300)).verdict().consecutive_failures,
        1
    );
}

#[test]
fn memory_is_bounded_while_only_the_cronjob_view_is_blind() {
    let mut w = World::new(
        -10,
        cronjob(-20, json!({"schedule": "* * * * *"}), json!({})),
        vec![],
    );
    let mut sizes = Vec::new();
    for run in 0..10_000 {
        w.1 = run * 60 + 5;
        let it = job(
            &run.to_string(),
            run * 60,
            run * 60,
            ended("Complete", run * 60, w.1),
        );
        w.change(it.clone())
            .tell(Update::Deleted(it))
            .tell(Update::Proven(Resource::Jobs, START + run * 60 + 5));
        if run % 5000 == 4999 {
            sizes.push(heap::HELD.get());
        }
    }
    assert!(sizes[1] < sizes[0] + 200_000, "{sizes:?}");
}

#[test]
fn a_status_older_than_a_vanished_run_proves_no_failure() {
    let spec = json!({"schedule": "0 * * * *", "failedJobsHistoryLimit": 0});
    let mut w = World(Fleet::new(Settings::default(), 1), 30);
    w.list(Resource::CronJobs, vec![cronjob(-60, spec, json!({}))]);
    w.list(Resource::Jobs, vec![]);
    w.change(job("j", 0, 31, json!({"active": 1}))).1 = 300;
    for resource in [
        Resource::Jobs,
        Resource::Pods,
        Resource::Events,
        Resource::Namespaces,
    ] {
        w.list(resource, vec![]);
    }
    assert_eq!(w.causes(), []);
}

#[test]
fn a_success_time_that_is_set_back_is_followed() {
    let with = |success: i64| {
        cronjob(
            0,
            json!({"schedule": "0 * * * *"}),
            json!({"lastSuccessfulTime": at(success)}),
        )
    };
    let mut w = World::new(10, with(-60), vec![]);
    w.until(20).change(with(-48 * HOUR)).until(40);
    assert_eq!(
        w.causes(),
        World::new(40, with(-48 * HOUR), vec![]).causes()
    );
}

fn running(name: &str, since: i64) -> Value {
    json!({"name": name, "state": {"running": {"startedAt": at(since)}}})
}

fn waiting(reason: &str) -> Value {
    json!({"name": "main", "state": {"waiting": {"reason": reason}}})
}

fn exited(code: i64, from: i64, to: i64) -> Value {
    json!({"name": "main", "state": {"terminated": {"exitCode": code, "startedAt": at(from), "finishedAt": at(to)}}})
}

fn pod_with_native_sidecar(sidecar: Value, main: Value) -> Object {
    facts::<decode::ApiPod>(json!({
        "metadata": {"uid": "p", "creationTimestamp": at(0), "ownerReferences": owner("Job", "j")},
        "spec": {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}]},
        "status": {"initContainerStatuses": [sidecar], "containerStatuses": [main]}}))
}

#[test]
fn a_sidecar_that_runs_alone_is_no_work() {
    let held = json!({"containerStatuses": [running("proxy", 2), waiting("ContainerCreating")]});
    for pod in [
        pod_with_native_sidecar(running("proxy", 2), waiting("PodInitializing")),
        pod("p", 0, None, held),
    ] {
        let mut w = nightly();
        assert_eq!(w.change(pod).until(890).causes(), []);
        assert_eq!(w.until(910).causes(), [Cause::Stuck(StuckReason::Pending)]);
    }
}

#[test]
fn a_native_sidecar_that_crashes_matters_only_before_the_work_starts() {
    let crashing = json!({"name": "proxy", "state": {"waiting": {"reason": "CrashLoopBackOff"}}});
    let causes = |main| {
        nightly()
            .change(pod_with_native_sidecar(crashing.clone(), main))
            .until(HOUR)
            .causes()
    };
    assert_eq!(
        causes(waiting("PodInitializing")),
        [Cause::Stuck(StuckReason::CrashLoop)]
    );
    assert_eq!(causes(running("main", 5)), []);
}

#[test]
fn a_proxy_that_outlives_a_failed_container_is_stuck_after_the_start_grace() {
    let after_exit = |code: i64, until: i64| {
        let status = json!({"containerStatuses": [running("proxy", 2), exited(code, 2, 600)]});
        nightly()
            .until(600)
            .change(pod("p", 0, None, status))
            .until(until)
            .causes()
    };
    assert_eq!(after_exit(1, 890), []);
    assert_eq!(
        after_exit(1, 910),
        [Cause::Stuck(StuckReason::SidecarRunning)]
    );
    // Its neighbour may be the longer half of the work.
    assert_eq!(after_exit(0, HOUR), []);
}

#[test]
fn the_pods_own_deadline_is_a_deadline() {
    let spec = json!({"schedule": "0 10 * * *", "jobTemplate": {"spec": {"template": {"spec": {"activeDeadlineSeconds": 600}}}}});
    let mut w = World::new(
        700,
        cronjob(-HOUR, spec, json!({})),
        vec![job("j", 0, 0, ended("Failed", 0, 610))],
    );
    let status = json!({"phase": "Failed", "reason": "DeadlineExceeded", "containerStatuses": [exited(137, 2, 605)]});
    w.change(pod("p", 0, None, status));
    assert_eq!(w.causes(), [Cause::Failing(FailReason::DeadlineExceeded)]);
    assert_eq!(w.verdict().risks, []);
}

#[test]
fn a_scheduling_gate_and_a_failing_hook_are_named() {
    let gated = json!({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "SchedulingGated"}]});
    let hooked = json!({"containerStatuses": [waiting("PostStartHookError")]});
    for (status, reason) in [
        (gated, StuckReason::SchedulingGated),
        (hooked, StuckReason::HookFailed),
    ] {
        let causes = nightly()
            .change(pod("p", 0, None, status))
            .until(HOUR)
            .causes();
        assert_eq!(causes, [Cause::Stuck(reason)]);
    }
}

#[test]
fn a_wait_between_the_init_and_the_main_container_is_not_learned_as_work() {
    let mut w = nightly();
    let status = json!({"phase": "Succeeded", "initContainerStatuses": [exited(0, 2, 62)],
        "containerStatuses": [exited(0, 9 * HOUR, 9 * HOUR + 60)]});
    w.until(9 * HOUR + 60).change(pod("p", 0, None, status));
    w.change(job("j", 0, 0, ended("Complete", 0, 9 * HOUR + 60)));
    let story =
        w.0.cronjob(&Id::new("n", "c"), START + w.1)
            .unwrap()
            .story();
    assert_eq!(story.allowance, 6 * HOUR);
}

#[test]
fn a_rerun_that_names_the_cronjob_as_a_mere_owner_is_a_repair() {
    let mut w = nightly();
    w.until(60).change(job("j", 0, 0, ended("Failed", 0, 60)));
    assert_eq!(w.until(7 * HOUR).causes().len(), 2);
    let mut owners = owner("CronJob", "c");
    owners[0].as_object_mut().unwrap().remove("controller");
    // Argo CD ends the name with a date.
    w.change(facts::<decode::ApiJob>(json!({"status": ended("Complete", 7 * HOUR - 9, 7 * HOUR), "metadata":
        {"namespace": "n", "name": "c-2701041700", "uid": "r", "creationTimestamp": at(7 * HOUR - 9), "ownerReferences": owners}})));
    assert_eq!((w.causes(), w.verdict().counters.started), (vec![], 1));
}

#[test]
fn events_on_cronjobs_that_do_not_exist_take_bounded_memory() {
    let mut w = nightly();
    let before = heap::HELD.get();
    for nth in 0..50_000 {
        let id = Id::new("n", &format!("ghost-{nth}"));
        w.change(Object::CronJobEvent(id, EventReason::FailedCreate, START));
    }
    assert!(heap::HELD.get() - before < 500_000);
}

#[test]
fn the_container_that_holds_a_pod_up_is_named() {
    let status = |containers: Value| pod("p", 0, None, json!({"containerStatuses": containers}));
    let mut unready = running("proxy", 2);
    unready["started"] = json!(false);
    let migrating = json!({"initContainerStatuses": [running("migrate", 2)], "containerStatuses": [waiting("PodInitializing")]});
    for (pod, expected) in [
        (
            status(json!([running("proxy", 2), waiting("ImagePullBackOff")])),
            Some("main"),
        ),
        (
            status(json!([running("proxy", 2), waiting("CrashLoopBackOff")])),
            Some("main"),
        ),
        (
            status(json!([exited(0, 2, 9), running("proxy", 2)])),
            Some("proxy"),
        ),
        (
            pod_with_native_sidecar(unready, waiting("PodInitializing")),
            Some("proxy"),
        ),
        (pod("p", 0, None, migrating), Some("migrate")),
        // Nothing tells which of these is to blame, and a volume is no container's fault.
        (
            status(json!([running("proxy", 2), running("main", 2)])),
            None,
        ),
        (status(json!([waiting("ContainerCreating")])), None),
    ] {
        let words = nightly().change(pod).until(7 * HOUR).words();
        let named = words
            .split_once("Container ")
            .and_then(|it| it.1.split_once(' '));
        assert_eq!(named.map(|it| it.0), expected, "{words}");
    }
}

#[test]
fn advice_on_a_failure_fits_what_became_of_the_pod() {
    let words = |mut status: Value, is_deleted: bool| {
        let mut w = nightly();
        status["phase"] = json!("Failed");
        w.until(60).change(pod("p", 0, None, status.clone()));
        if is_deleted {
            w.tell(Update::Deleted(pod("p", 0, Some(60), status)));
        }
        w.change(job("j", 0, 0, ended("Failed", 0, 60))).words()
    };
    let crashed = json!({"containerStatuses": [exited(1, 2, 60)]});
    let mut drained = crashed.clone();
    drained["conditions"] = json!([{"type": "DisruptionTarget", "status": "True"}]);
    let mut short = drained.clone();
    short["reason"] = json!("Evicted");
    for (words, expected, unwanted) in [
        (words(crashed.clone(), false), "Read the log", "gone"),
        (words(crashed, true), "Its Pod is gone", "Read the log"),
        (words(drained, true), "A drain", "memory"),
        (words(short, false), "Request the memory", "drain"),
    ] {
        assert!(
            words.contains(expected) && !words.contains(unwanted),
            "{words}"
        );
    }
}

#[test]
fn an_api_server_that_was_down_has_refused_nothing() {
    let words = |errors: &[&str]| {
        let mut w = World::new(
            -10,
            cronjob(-20, json!({"schedule": "0 * * * *"}), json!({})),
            vec![],
        );
        for (nth, error) in (1..).zip(errors) {
            w.until(nth).change(facts::<decode::ApiEvent>(json!({"metadata": {"namespace": "n"},
                "involvedObject": owner("CronJob", "c")[0], "reason": "FailedCreate", "lastTimestamp": at(nth),
                "message": format!("(combined from similar events): Error creating job: {error}")})));
        }
        w.until(70).words()
    };
    let down = r#"Post "https://api:6443/apis/batch/v1/namespaces/n/jobs": dial tcp: connect: connection refused"#;
    let webhook = format!(r#"Internal error occurred: failed calling webhook "w": {down}"#);
    for errors in [
        &[down][..],
        &["etcdserver: request timed out"],
        &[&webhook, down],
    ] {
        let words = words(errors);
        assert!(
            words.contains("could not be reached") && !words.contains("quota"),
            "{words}"
        );
    }
    for errors in [
        &[&*webhook][..],
        &[down, "jobs.batch \"c-1\" is forbidden: exceeded quota"],
    ] {
        assert!(words(errors).contains("refused the Job"), "{errors:?}");
    }
}
