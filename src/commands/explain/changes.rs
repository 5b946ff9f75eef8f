//! How one Job's template differs from another's. Only images and resources show their values:
//! any other field may hold a secret.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::views::words::advice::FieldChange;

/// What Kubernetes or a queue writes differently into each Job of one template.
const OF_EACH_JOB: [&str; 6] = [
    "/selector",
    "/suspend",
    "/template/metadata/labels/controller-uid",
    "/template/metadata/labels/job-name",
    "/template/metadata/labels/batch.kubernetes.io~1controller-uid",
    "/template/metadata/labels/batch.kubernetes.io~1job-name",
];

/// Between the specs of two Jobs.
pub fn between(mut old: Value, mut new: Value) -> Vec<FieldChange> {
    for pointer in OF_EACH_JOB {
        let (parent, key) = pointer.rsplit_once('/').unwrap_or_default();
        for spec in [&mut old, &mut new] {
            let fields = spec.pointer_mut(parent).and_then(Value::as_object_mut);
            fields.map(|fields| fields.remove(&key.replace("~1", "/")));
        }
    }
    let mut changes = Vec::new();
    for (key, old, new) in differing(&old, &new) {
        if key != "template" {
            changes.push(unvalued(key.into()));
            continue;
        }
        let metadata = differing(&old["metadata"], &new["metadata"]);
        changes.extend(metadata.map(|(key, ..)| unvalued(format!("metadata.{key}"))));
        for (key, old, new) in differing(&old["spec"], &new["spec"]) {
            changes.extend(match key {
                "containers" | "initContainers" => of_containers(key, old, new),
                _ => of_field(key.into(), key, old, new),
            });
        }
    }
    changes
}

fn of_containers(list: &str, old: &Value, new: &Value) -> Vec<FieldChange> {
    let by_name = |containers: &Value| {
        let containers = containers.as_array().into_iter().flatten();
        Value::from_iter(containers.filter_map(|it| Some((it["name"].as_str()?, it.clone()))))
    };
    let (old, new) = (by_name(old), by_name(new));
    let mut changes = Vec::new();
    for (name, old, new) in differing(&old, &new) {
        // Of a container that came or went, the image says enough.
        let is_told = |key: &str| key == "image" || !old.is_null() && !new.is_null();
        for (key, old, new) in differing(old, new).filter(|it| is_told(it.0)) {
            changes.extend(of_field(format!("{list}[{name}].{key}"), key, old, new));
        }
    }
    if changes.is_empty() {
        // Only their order differs.
        changes.push(unvalued(list.into()));
    }
    changes
}

fn of_field(field: String, key: &str, old: &Value, new: &Value) -> Vec<FieldChange> {
    let valued = |field, old: &Value, new: &Value| FieldChange {
        field,
        values: Some([old, new].map(|it| it.as_str().map(String::from))),
    };
    let of_resources = |(kind, old, new)| match kind {
        "limits" | "requests" => differing(old, new)
            .map(|(resource, old, new)| valued(format!("{field}.{kind}.{resource}"), old, new))
            .collect(),
        _ => vec![unvalued(format!("{field}.{kind}"))],
    };
    match key {
        "resources" => differing(old, new).flat_map(of_resources).collect(),
        "image" => vec![valued(field, old, new)],
        _ => vec![unvalued(field)],
    }
}

fn unvalued(field: String) -> FieldChange {
    let values = None;
    FieldChange { field, values }
}

/// The fields of two objects whose values differ.
fn differing<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> {
    let objects = [old, new].into_iter().filter_map(Value::as_object);
    let keys = BTreeSet::from_iter(objects.flat_map(|fields| fields.keys()));
    let fields = keys
        .into_iter()
        .map(|key| (key.as_str(), &old[key], &new[key]));
    fields.filter(|(_, old, new)| old != new)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn job(name: &str, pod: Value) -> Value {
        let labels =
            json!({"job-name": name, "batch.kubernetes.io/controller-uid": name, "app": "a"});
        json!({"selector": name, "template": {"metadata": {"labels": labels}, "spec": pod}})
    }

    fn told(old: Value, new: Value) -> Vec<String> {
        let changes = between(job("old", old), job("new", new));
        Vec::from_iter(
            changes
                .iter()
                .map(|it| format!("{} {}", it.field, it.effect())),
        )
    }

    #[test]
    fn only_images_and_resources_show_values() {
        let pod = |secret: &str, image: &str, resources: Value| {
            // Keys that show values elsewhere must not open these.
            let nested =
                json!([{"name": secret, "image": secret, "resources": {"limits": {"x": secret}}}]);
            json!({"volumes": nested, "nodeSelector": {"image": secret}, "containers": [
                {"name": "main", "image": image, "resources": resources, "env": nested, "command": [secret], "args": [secret]}]})
        };
        let mut new = pod(
            "new-secret",
            "app:2",
            json!({"limits": {"memory": "64Mi", "cpu": "1"}}),
        );
        new["initContainers"] = json!([{"name": "wait", "image": "wait:1", "args": ["secret"]}]);
        assert_eq!(
            told(
                pod("old-secret", "app:1", json!({"limits": {"memory": "1Gi"}})),
                new
            ),
            [
                "containers[main].args changed",
                "containers[main].command changed",
                "containers[main].env changed",
                "containers[main].image app:1 -> app:2",
                "containers[main].resources.limits.cpu <none> -> 1",
                "containers[main].resources.limits.memory 1Gi -> 64Mi",
                "initContainers[wait].image <none> -> wait:1",
                "nodeSelector changed",
                "volumes changed",
            ]
        );
    }

    #[test]
    fn two_jobs_of_one_template_do_not_differ_and_an_order_does() {
        let pod = |names: [&str; 2]| json!({"initContainers": names.map(|it| json!({"name": it}))});
        assert_eq!(told(pod(["a", "b"]), pod(["a", "b"])), [""; 0]);
        assert_eq!(
            told(pod(["a", "b"]), pod(["b", "a"])),
            ["initContainers changed"]
        );
    }
}
