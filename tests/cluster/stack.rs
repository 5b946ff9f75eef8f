//! The installed chart under a real Prometheus.

#[path = "../server/pki.rs"]
mod pki;

use std::fs;

use serde_json::{Value, json};

use crate::chart::{NAME, arguments_of, install, of_kind, pod_of, read_yaml, render, token_of};
use crate::harness::{
    Exporter, Namespace, Plane, Prometheus, cronjob, eventually, http_get, scratch_dir,
    scratch_file,
};

/// Debian's Prometheus is built without Kubernetes discovery. This is the target that it would
/// find for `object`, whose `role` is `pod` or `service`, with the address of `exporter`.
fn discovered(role: &str, object: &Value, exporter: &Exporter) -> Value {
    let metadata = &object["metadata"];
    let mut labels = json!({"__meta_kubernetes_namespace": metadata["namespace"]});
    labels[format!("__meta_kubernetes_{role}_name")] = metadata["name"].clone();
    for kind in ["label", "annotation"] {
        for (key, value) in metadata[format!("{kind}s")]
            .as_object()
            .into_iter()
            .flatten()
        {
            let key = key.replace(['.', '/', '-'], "_");
            labels[format!("__meta_kubernetes_{role}_{kind}_{key}")] = value.clone();
        }
    }
    if let Some(port) = object.pointer("/spec/containers/0/ports/0/name") {
        labels["__meta_kubernetes_pod_container_port_name"] = port.clone();
    }
    json!([{"targets": [exporter.address], "labels": labels}])
}

/// The job in `deploy/prometheus.yaml`, aimed at `exporter` as a Pod of the installed Deployment.
pub fn plain_job(namespace: &Namespace, exporter: &Exporter) -> Value {
    let mut job = read_yaml("deploy/prometheus.yaml")["scrape_configs"][0].take();
    let discovery = job
        .as_object_mut()
        .unwrap()
        .remove("kubernetes_sd_configs")
        .unwrap();
    let selector = discovery[0]["selectors"][0]["label"].as_str().unwrap();
    namespace.create(&pod_of(namespace));
    let pods = namespace.api.list(&format!(
        "{}?labelSelector={selector}",
        namespace.path("pods")
    ));
    job["static_configs"] = discovered("pod", &pods[0], exporter);
    job
}

/// With the chart's rules. `pace` takes the place of every interval, and nothing else changes.
pub fn prometheus_config(
    values: &Value,
    jobs: &[Value],
    alertmanagers: &[&str],
    pace: Option<&str>,
) -> String {
    let mut values = values.clone();
    values["prometheusRule"] = json!({"enabled": true});
    let mut rules = of_kind(&render(&values), "PrometheusRule")["spec"].clone();
    if let Some(pace) = pace {
        rules["groups"][0]["interval"] = json!(pace);
    }
    let config = json!({
        "global": {"scrape_interval": pace.unwrap_or("30s")},
        "rule_files": [scratch_file("rules.yaml", rules.to_string())],
        "scrape_configs": jobs,
        "alerting": {"alertmanagers": [{"static_configs": [{"targets": alertmanagers}]}]},
    });
    config.to_string()
}

/// The parts of the community Prometheus chart's job for annotated Services that decide the labels.
fn annotation_job(namespace: &Namespace, exporter: &Exporter) -> Value {
    let meta = |name: &str| [format!("__meta_kubernetes_{name}")];
    json!({
        "job_name": "kubernetes-service-endpoints",
        "honor_labels": true,
        "static_configs": discovered("service", &namespace.get("services", NAME), exporter),
        "relabel_configs": [
            {"source_labels": meta("service_annotation_prometheus_io_scrape"), "regex": "true", "action": "keep"},
            {"source_labels": meta("service_annotation_prometheus_io_scheme"), "target_label": "__scheme__"},
            {"regex": meta("service_label_(.+)")[0], "action": "labelmap"},
            {"source_labels": meta("namespace"), "target_label": "namespace"},
            {"source_labels": meta("service_name"), "target_label": "service"},
        ],
    })
}

#[test]
fn annotation_scraping_alerts_through_tls_a_client_certificate_and_a_password() {
    let plane = Plane::shared();
    let [home, watched] = ["stack-tls", "stack-tls-watched"].map(|name| plane.namespace(name));
    let mut never = cronjob("never", &[], json!({"schedule": "0 0 29 2 *"}));
    never["metadata"]["annotations"] = json!({"cronjob-exporter/max-success-age": "1s"});
    watched.create(&never);
    install(
        &home,
        &json!({"namespaces": [watched.name], "webConfig": {"secretName": "web", "tlsSecretName": "tls"}}),
    );
    let pod = pod_of(&home);
    let container = &pod["spec"]["containers"][0];
    assert_eq!(
        pod["spec"]["volumes"][0]["projected"]["sources"],
        json!([{"secret": {"name": "web"}}, {"secret": {"name": "tls"}}])
    );

    // The folder stands for that volume.
    let (volume, authority) = (scratch_dir(), pki::Authority::new());
    let (server, client) = (authority.issue(), authority.issue());
    let web_config = json!({
        "tls_server_config": {"cert_file": "tls.crt", "key_file": "tls.key", "client_ca_file": "ca.crt", "client_auth_type": "RequireAndVerifyClientCert"},
        "basic_auth_users": {"prometheus": bcrypt::hash("secret", 4).unwrap()},
    });
    for (name, text) in [
        ("web-config.yaml", web_config.to_string()),
        ("tls.crt", server.certificate),
        ("tls.key", server.key),
        ("ca.crt", authority.pem()),
    ] {
        fs::write(volume.join(name), text).unwrap();
    }
    let mount = container["volumeMounts"][0]["mountPath"].as_str().unwrap();
    let flags = arguments_of(&pod)
        .into_iter()
        .map(|flag| flag.replace(mount, volume.to_str().unwrap()));
    let exporter = Exporter::spawn(
        Exporter::command(&plane.kubeconfig_with_token(&token_of(&home, &pod))).args(flags),
    );
    for probe in ["livenessProbe", "readinessProbe"] {
        let [scheme, path] = ["scheme", "path"].map(|key| {
            container[probe]["httpGet"][key]
                .as_str()
                .unwrap()
                .to_lowercase()
        });
        let url = format!("{scheme}://{}{path}", exporter.address);
        eventually(&url, 90, || matches!(http_get(&url), Some((200, _))));
    }

    let mut trusted = annotation_job(&home, &exporter);
    trusted["basic_auth"] = json!({"username": "prometheus", "password": "secret"});
    trusted["tls_config"] = json!({
        "ca_file": volume.join("ca.crt"),
        "cert_file": scratch_file("client.crt", client.certificate),
        "key_file": scratch_file("client.key", client.key),
    });
    let [mut no_certificate, mut wrong_password] = [trusted.clone(), trusted.clone()];
    no_certificate["job_name"] = json!("no-certificate");
    no_certificate["tls_config"] = json!({"ca_file": volume.join("ca.crt")});
    wrong_password["job_name"] = json!("wrong-password");
    wrong_password["basic_auth"]["password"] = json!("guess");
    let prometheus = Prometheus::start(&prometheus_config(
        &json!({}),
        &[trusted, no_certificate, wrong_password],
        &[],
        Some("5s"),
    ));

    for (pool, health, error) in [
        ("kubernetes-service-endpoints", "up", ""),
        ("no-certificate", "down", "403"),
        ("wrong-password", "down", "401"),
    ] {
        eventually(&format!("{pool} is {health} {error}"), 120, || {
            prometheus.api("targets", &[])["activeTargets"]
                .as_array()
                .unwrap()
                .iter()
                .any(|target| {
                    target["scrapePool"] == pool
                        && target["health"] == health
                        && target["labels"]["job"] == NAME
                        && target["lastError"].as_str().unwrap().contains(error)
                })
        });
    }
    let stale = [
        ("alertname", "CronJobStaleSuccess"),
        ("alertstate", "firing"),
        ("namespace", &watched.name),
        ("cronjob", "never"),
    ];
    eventually("the alert names the CronJob's own namespace", 300, || {
        prometheus.query("ALERTS").select("ALERTS", &stale).len() == 1
    });
}
