//! Picks the CronJobs out of a document.

use super::admission::{quotation, refusal};
use super::finding::Finding;
use super::yaml::Node;

/// Each with its `apiVersion`, which in a `CronJobList` only the list need have.
pub fn cronjobs<'a>(document: &'a Node<'a>) -> Vec<(&'a Node<'a>, &'a str)> {
    let (mut found, mut left) = (Vec::new(), vec![(document, "", "")]);
    while let Some((node, kind, version)) = left.pop() {
        let field = |name, otherwise| node.get(name).and_then(Node::text).unwrap_or(otherwise);
        let (kind, version) = (field("kind", kind), field("apiVersion", version));
        let is_cronjob = kind
            .trim_matches(|it: char| !it.is_alphabetic())
            .eq_ignore_ascii_case("CronJob");
        // Other APIs have kinds of this name, and their groups have a dot.
        let is_built_in = !version
            .split('/')
            .next()
            .is_some_and(|group| group.contains('.'));
        // Helm values can have a `kind` too.
        let is_manifest =
            !version.is_empty() || node.get("metadata").and(node.get("spec")).is_some();
        if is_cronjob && is_built_in && is_manifest {
            found.push((node, version));
        }
        let items = node
            .get("items")
            .filter(|_| kind.ends_with("List"))
            .unwrap_or(node)
            .items();
        let (kind, version) = if kind == "CronJobList" {
            ("CronJob", version)
        } else {
            ("", "")
        };
        left.extend(items.iter().rev().map(|item| (item, kind, version)));
    }
    found
}

pub fn check_version(manifest: &Node, version: &str) -> Option<Finding> {
    let kind = manifest
        .get("kind")
        .and_then(Node::text)
        .unwrap_or("CronJob");
    let (path, why) = match version {
        "batch/v1" if kind == "CronJob" => return None,
        "batch/v1" => ("kind", format!("it has no kind {}", quotation(kind))),
        "batch/v1beta1" => (
            "apiVersion",
            "batch/v1beta1 was retired in Kubernetes 1.25".into(),
        ),
        _ => (
            "apiVersion",
            format!("apiVersion {} has no CronJob", quotation(version)),
        ),
    };
    let remedy = "Write apiVersion: batch/v1 and kind: CronJob.";
    Some(refusal(
        manifest.position_of(path),
        "api_version",
        &why,
        remedy,
    ))
}
