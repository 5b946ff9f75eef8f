//! From trouble in a real cluster to a webhook: the installed chart, its rules in a real Prometheus,
//! and an Alertmanager that is configured as kube-prometheus-stack's is by default.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::chart::{arguments_of, install, pod_of, token_of};
use crate::harness::{
    Alertmanager, Exporter, Namespace, Options, Plane, Play, Prometheus, cronjob, eventually,
    free_port, http_get, now, rfc3339, throughout,
};
use crate::stack::{plain_job, prometheus_config};
use crate::webhook::Webhook;

/// That stack's grouping, waits and inhibitions. Only the receiver is ours.
fn alertmanager(webhook: &Webhook, pace: Option<&str>) -> Alertmanager {
    let inhibit = |source: &str, target: &str, equal: &[&str]| json!({"source_matchers": [source], "target_matchers": [target], "equal": equal});
    let config = json!({
        "route": {
            "receiver": "pager",
            "group_by": ["namespace"],
            "group_wait": pace.unwrap_or("30s"),
            "group_interval": pace.unwrap_or("5m"),
            "repeat_interval": "12h",
        },
        "inhibit_rules": [
            inhibit("severity = critical", "severity =~ warning|info", &["namespace", "alertname"]),
            inhibit("severity = warning", "severity = info", &["namespace", "alertname"]),
            inhibit("alertname = InfoInhibitor", "severity = info", &["namespace"]),
        ],
        "receivers": [{"name": "pager", "webhook_configs": [{"url": webhook.url}]}],
    });
    Alertmanager::start(&config.to_string())
}

fn describe(alert: &Value) -> String {
    let labels = [
        "severity",
        "alertname",
        "namespace",
        "cronjob",
        "reason",
        "label_team",
    ];
    let words = labels
        .iter()
        .filter_map(|key| alert["labels"][key].as_str());
    Vec::from_iter(words).join(" ").replace("CronJob", "")
}

struct Stack {
    exporter: Option<Exporter>,
    port: u16,
    /// The second is as on OpenShift, with `honorLabels` off.
    pagers: [(Prometheus, Alertmanager, Webhook); 2],
    home: Namespace,
    spaces: BTreeMap<String, Namespace>,
    plane: Plane,
}

const NOTICES: [&str; 9] = [
    "info Suspended shop forgotten",
    "warning SharedCause legacy image_pull old",
    "warning Stuck legacy sixth old",
    "warning SharedCause quota create_failed",
    "warning SharedCause image_pull pay",
    "warning SharedCause image_pull web",
    "warning Stuck shop bad-image",
    "warning Failing registry-0 killed pay",
    "warning Failing toys toy",
];
const PAGES: [&str; 7] = [
    "critical SharedCause quota create_failed",
    "critical SharedCause image_pull pay",
    "critical SharedCause image_pull web",
    "critical StaleSuccess shop bad-image",
    "critical StaleSuccess dev backup",
    "critical StaleSuccess payments suspended pay",
    "critical Failing payments backup pay",
];

impl Stack {
    /// Every CronJob is in trouble from the next minute on. Each is stale `age` after its creation.
    fn start(age: &str, pace: Option<&str>) -> Self {
        let plane = Plane::start(&Options::default());
        let mut spaces = BTreeMap::new();
        let mut add = |name: &str, team: Option<&str>, importance: &str| {
            let namespace = plane.namespace(name);
            let annotations = json!({"cronjob-exporter/importance": importance, "cronjob-exporter/max-success-age": age});
            let marks = json!({"metadata": {"labels": {"team": team}, "annotations": annotations}});
            plane
                .api
                .patch(&format!("/api/v1/namespaces/{name}"), &marks);
            spaces.insert(name.to_owned(), namespace);
        };
        for nth in 0..20 {
            add(
                &format!("registry-{nth}"),
                Some(["pay", "web"][nth % 2]),
                "normal",
            );
        }
        for name in ["quota", "shop", "dev", "prod", "scratch-1"] {
            add(name, None, "normal");
        }
        add("legacy", Some("old"), "normal");
        add("toys", None, "low");
        add("payments", Some("pay"), "high");
        spaces["quota"].limit(&json!({"count/jobs.batch": "0"}));

        let home = plane.namespace("exporter");
        let values = json!({
            "labelsAllowlist": ["team"],
            "namespacesDenylist": ["scratch-*"],
            "extraArgs": ["--pod-start-grace=30s", "--grace=30s"],
            "externalUrl": "https://cron.example.com/",
            "grafanaUrl": "https://grafana.example.com",
        });
        install(&home, &values);
        let port = free_port();
        let exporter = run(&plane, &home, port);
        let mut job = plain_job(&home, &exporter);
        job["static_configs"][0]["labels"]["namespace"] = json!(home.name);
        let pagers = [true, false].map(|honors| {
            let (webhook, mut job) = (Webhook::start(), job.clone());
            let alertmanager = alertmanager(&webhook, pace);
            job["honor_labels"] = json!(honors);
            let config = prometheus_config(&values, &[job], &[&alertmanager.address], pace);
            (Prometheus::start(&config), alertmanager, webhook)
        });

        let create = |namespace: &str, name: &str, play, spec: Value, age: Option<&str>| {
            let mut object = cronjob(name, &[play], spec);
            object["metadata"]["annotations"] =
                Value::from_iter(age.map(|it| ("cronjob-exporter/max-success-age", it)));
            spaces[namespace].create(&object);
        };
        let (forbid, seldom) = (
            || json!({"concurrencyPolicy": "Forbid"}),
            || json!({"schedule": "0 0 29 2 *"}),
        );
        create(
            "registry-0",
            "killed",
            Play::OomKilled(1),
            json!({}),
            Some("1d"),
        );
        create("toys", "toy", Play::Fail(1), json!({}), Some("8m"));
        create("payments", "backup", Play::Fail(1), json!({}), Some("1d"));
        create(
            "payments",
            "suspended",
            Play::Succeed(1),
            json!({"suspend": true}),
            None,
        );
        for name in ["deleted", "deployed"] {
            create("payments", name, Play::Succeed(1), seldom(), Some("1d"));
        }
        create("shop", "bad-image", Play::ImagePullBackOff, forbid(), None);
        create("dev", "backup", Play::Succeed(1), seldom(), None);
        create("prod", "backup", Play::Succeed(1), seldom(), Some("1d"));
        create("scratch-1", "denied", Play::Succeed(1), seldom(), None);
        let backdate = |namespace: &str, name: &str, field: &str, days: i64| {
            let status = json!({"status": {field: rfc3339(now() / 60 * 60 - days * 86_400)}});
            spaces[namespace].patch("cronjobs", &format!("{name}/status"), &status);
        };
        for name in ["a", "b", "c", "d", "e", "sixth"] {
            create(
                "legacy",
                name,
                Play::ImagePullBackOff,
                forbid(),
                Some("30d"),
            );
            if name != "sixth" {
                backdate("legacy", name, "lastSuccessfulTime", 3);
            }
        }
        for name in ["forgotten", "ignored", "template"] {
            create(
                "shop",
                name,
                Play::Succeed(1),
                json!({"suspend": true}),
                None,
            );
            if name != "template" {
                let marks = json!({"metadata": {"annotations": {"cronjob-exporter/ignore": (name == "ignored").to_string()}}});
                spaces["shop"].patch("cronjobs", name, &marks);
                backdate("shop", name, "lastScheduleTime", 45);
            }
        }
        for nth in 0..30 {
            create(
                "quota",
                &format!("refused-{nth}"),
                Play::Succeed(1),
                json!({}),
                None,
            );
        }
        for nth in 0..80 {
            let namespace = format!("registry-{}", nth % 20);
            create(
                &namespace,
                &format!("pull-{nth}"),
                Play::ImagePullBackOff,
                forbid(),
                None,
            );
        }
        Self {
            exporter: Some(exporter),
            port,
            pagers,
            home,
            spaces,
            plane,
        }
    }

    /// What has been delivered with this status. Two alerts that read alike are there twice.
    fn delivered(webhook: &Webhook, status: &str) -> Vec<String> {
        let alerts = webhook.received();
        let alerts = alerts.iter().filter(|alert| alert["status"] == status);
        let distinct =
            BTreeSet::from_iter(alerts.map(|it| (describe(it), it["fingerprint"].to_string())));
        Vec::from_iter(distinct.into_iter().map(|it| it.0))
    }

    /// Until both pagers have had all of `expected`, and never anything else.
    #[track_caller]
    fn wait_for(&self, status: &str, expected: &[&str], limit: i64) {
        eventually(&format!("{status}: {expected:?}"), limit, || {
            self.has_had(status, expected)
        });
    }

    #[track_caller]
    fn has_had(&self, status: &str, expected: &[&str]) -> bool {
        let all = self.pagers.each_ref().map(|(.., webhook)| {
            let delivered = Self::delivered(webhook, status);
            let is_right = delivered.iter().all(|it| expected.contains(&&**it))
                && delivered.is_sorted_by(|a, b| a < b);
            assert!(is_right, "{status}: {delivered:#?}");
            delivered.len() == expected.len()
        });
        all == [true; 2]
    }

    fn alert(&self, description: &str) -> Value {
        let mut alerts = self.pagers[0].2.received().into_iter();
        alerts.rfind(|it| describe(it) == description).unwrap()
    }
}

fn run(plane: &Plane, home: &Namespace, port: u16) -> Exporter {
    let pod = pod_of(home);
    let kubeconfig = plane.kubeconfig_with_token(&token_of(home, &pod));
    let exporter = Exporter::spawn_at(
        Exporter::command(&kubeconfig).args(arguments_of(&pod)),
        port,
    );
    exporter.wait_until_ready();
    exporter
}

#[test]
fn each_cause_is_told_once_to_its_owner() {
    let mut stack = Stack::start("300s", Some("5s"));
    let expected = [&NOTICES[..], &PAGES].concat();
    stack.wait_for("firing", &expected, 600);
    check_texts(&stack);

    // The alerts outlast a restart of the exporter, and one of Prometheus.
    stack.exporter = None;
    eventually("Prometheus has noticed", 60, || {
        stack.pagers[0].0.query("cronjob_attention").0.is_empty()
    });
    stack.pagers[0].0.restart(|| ());
    stack.exporter = Some(run(&stack.plane, &stack.home, stack.port));
    throughout(now() + 25, || {
        assert!(stack.has_had("firing", &expected) && stack.has_had("resolved", &[]))
    });
}

fn check_texts(stack: &Stack) {
    let page = stack.alert("critical StaleSuccess shop bad-image");
    assert_eq!(
        page["labels"],
        json!({"alertname": "CronJobStaleSuccess", "severity": "critical", "problem": "stale", "namespace": "shop", "cronjob": "bad-image"})
    );
    let quota = stack.alert(PAGES[0]);
    let text = |alert: &Value, key: &str| alert["annotations"][key].as_str().unwrap().to_owned();
    assert_eq!(
        text(&page, "summary"),
        "The image cannot be pulled: CronJob shop/bad-image has not succeeded in time."
    );
    assert!(
        text(&quota, "summary").ends_with(": 30 CronJobs in namespace quota."),
        "{quota}"
    );
    assert!(
        text(&quota, "description").ends_with("cronjob-exporter status -n quota"),
        "{quota}"
    );
    assert!(text(&stack.alert(PAGES[1]), "summary").ends_with(": 40 CronJobs in 10 namespaces."));
    assert_eq!(
        text(&page, "dashboard_url"),
        "https://grafana.example.com/d/cronjob-exporter-cronjob?var-namespace=shop&var-cronjob=bad-image"
    );
    let own = format!("http://{}", stack.exporter.as_ref().unwrap().address);
    for (alert, link, shown) in [
        (&page, "page_url", "The image cannot be pulled"),
        (&page, "runbook_url", "<h1>CronJobStaleSuccess</h1>"),
        (&quota, "page_url", "refused-29"),
    ] {
        let (status, body) =
            http_get(&text(alert, link).replace("https://cron.example.com", &own)).unwrap();
        assert!(
            status == 200 && body.contains(shown) && !body.contains("pull-7"),
            "{link}: {body}"
        );
    }
}

/// With no interval or wait shortened, and so for 45 minutes.
#[test]
#[ignore = "run it with scripts/test-cluster --ignored"]
fn in_real_time_outages_resolve_nothing_and_what_stays_broken_is_heard() {
    let mut stack = Stack::start("12m", None);
    let payments = &stack.spaces["payments"];
    for name in ["deleted", "deployed"] {
        payments.delete("cronjobs", name);
    }
    throughout(now() + 180, || ());
    let mut deployed = cronjob("deployed", &[], json!({"schedule": "0 0 29 2 *"}));
    deployed["metadata"]["annotations"] = json!({"cronjob-exporter/max-success-age": "1d"});
    payments.create(&deployed);
    let mut expected = [
        &NOTICES[..],
        &PAGES,
        &["critical Deleted payments deleted pay"],
    ]
    .concat();
    stack.wait_for("firing", &expected, 1200);
    check_texts(&stack);

    stack.pagers[0].0.restart(|| throughout(now() + 90, || ()));
    stack.exporter = None;
    throughout(now() + 420, || assert!(stack.has_had("resolved", &[])));
    stack.exporter = Some(run(&stack.plane, &stack.home, stack.port));
    expected.push("critical ExporterDown");
    stack.wait_for("firing", &expected, 400);
    assert!(
        stack.alert("critical ExporterDown")["annotations"]["description"]
            .as_str()
            .unwrap()
            .contains("are held")
    );

    // The registry is back, but for one image.
    let works = cronjob("", &[Play::Succeed(1)], json!({}))["spec"]["jobTemplate"].take();
    for nth in 1..80 {
        let (namespace, name) = (
            &stack.spaces[&format!("registry-{}", nth % 20)],
            format!("pull-{nth}"),
        );
        let patch =
            json!({"spec": {"jobTemplate": works, "schedule": format!("{}/5 * * * *", nth % 5)}});
        namespace.patch("cronjobs", &name, &patch);
        let job = &namespace.jobs_of(&name)[0]["metadata"]["name"];
        namespace.delete("jobs", job.as_str().unwrap());
    }
    expected.extend([
        "warning Stuck registry-0 pull-0 pay",
        "critical StaleSuccess registry-0 pull-0 pay",
    ]);
    stack.wait_for("firing", &expected, 1500);
    // Alertmanager does not tell of the end of a warning that its page mutes.
    let resolved = || Stack::delivered(&stack.pagers[0].2, "resolved");
    eventually("the outage is over", 420, || {
        PAGES[1..3]
            .iter()
            .all(|it| resolved().contains(&it.to_string()))
    });
    assert!(
        resolved()
            .iter()
            .all(|it| it.contains("SharedCause image_pull") || it.contains("ExporterDown")),
        "{:?}",
        resolved()
    );
}
