//! One scenario's corner of a control plane.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Api, Exporter, eventually};

/// Resources go by their plural names, such as `cronjobs`.
pub struct Namespace {
    pub name: String,
    pub api: Api,
    /// The administrator's.
    pub kubeconfig: PathBuf,
}

fn api_group(resource: &str) -> &'static str {
    match resource {
        "cronjobs" | "jobs" => "batch",
        "deployments" => "apps",
        "roles" | "rolebindings" => "rbac.authorization.k8s.io",
        _ => "",
    }
}

impl Namespace {
    pub fn path(&self, resource: &str) -> String {
        match api_group(resource) {
            "" => format!("/api/v1/namespaces/{}/{resource}", self.name),
            group => format!("/apis/{group}/v1/namespaces/{}/{resource}", self.name),
        }
    }

    /// Creates an object of the `kind` that it states.
    #[track_caller]
    pub fn create(&self, object: &Value) -> Value {
        let resource = object["kind"].as_str().unwrap().to_lowercase() + "s";
        self.api.create(&self.path(&resource), object)
    }

    #[track_caller]
    pub fn get(&self, resource: &str, name: &str) -> Value {
        self.api.get(&format!("{}/{name}", self.path(resource)))
    }

    #[track_caller]
    pub fn list(&self, resource: &str) -> Vec<Value> {
        self.api.list(&self.path(resource))
    }

    /// A merge patch. `name` may go on to a subresource, as in `backup/status`.
    #[track_caller]
    pub fn patch(&self, resource: &str, name: &str, patch: &Value) -> Value {
        let path = format!("{}/{name}", self.path(resource));
        self.api.patch(&path, patch)
    }

    #[track_caller]
    pub fn delete(&self, resource: &str, name: &str) {
        self.api.delete(&format!("{}/{name}", self.path(resource)));
    }

    /// The Jobs that a CronJob owns, by name: scheduled ones come oldest first.
    pub fn jobs_of(&self, cronjob: &str) -> Vec<Value> {
        let mut jobs = self.list("jobs");
        jobs.retain(|job| job["metadata"]["ownerReferences"][0]["name"] == cronjob);
        jobs
    }

    /// Creates the Job that `kubectl create job --from=cronjob/…` would.
    pub fn run_manually(&self, cronjob: &str, job: &str) -> Value {
        let owner = self.get("cronjobs", cronjob);
        self.create(&json!({
            "kind": "Job",
            "metadata": {
                "name": job,
                "annotations": {"cronjob.kubernetes.io/instantiate": "manual"},
                "ownerReferences": [{
                    "apiVersion": "batch/v1",
                    "kind": "CronJob",
                    "name": cronjob,
                    "uid": owner["metadata"]["uid"],
                    "controller": true,
                }],
            },
            "spec": owner["spec"]["jobTemplate"]["spec"],
        }))
    }

    /// Sets the hard limits of the ResourceQuota `quota`, and waits until they are in force.
    pub fn limit(&self, hard: &Value) {
        let spec = json!({"hard": hard});
        self.create(&json!({"kind": "ResourceQuota", "metadata": {"name": "quota"}, "spec": spec}));
        eventually("the quota is in force", 60, || {
            self.get("resourcequotas", "quota")["status"]["used"].is_object()
        });
    }

    /// A new token of an existing ServiceAccount.
    pub fn token(&self, account: &str) -> String {
        let path = format!("{}/{account}/token", self.path("serviceaccounts"));
        let answer = self.api.create(&path, &json!({"spec": {}}));
        answer["status"]["token"].as_str().unwrap().to_owned()
    }

    /// Creates a ServiceAccount that may list and watch `resources` here, and returns its token.
    pub fn reader(&self, account: &str, resources: &[&str]) -> String {
        let metadata = json!({"name": account});
        self.create(&json!({"kind": "ServiceAccount", "metadata": metadata}));
        self.create(&json!({"kind": "Role", "metadata": metadata}));
        self.permit(account, resources);
        self.create(&json!({
            "kind": "RoleBinding",
            "metadata": metadata,
            "roleRef": {"kind": "Role", "name": account},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": self.name}],
        }));
        self.token(account)
    }

    /// Replaces what a [`Self::reader`] may list and watch.
    pub fn permit(&self, account: &str, resources: &[&str]) {
        let rule = |resource: &&str| {
            let group = api_group(resource);
            json!({"apiGroups": [group], "resources": [resource], "verbs": ["list", "watch"]})
        };
        let rules: Vec<Value> = resources.iter().map(rule).collect();
        self.patch("roles", account, &json!({"rules": rules}));
    }

    /// A ready exporter that watches this namespace alone, as the administrator.
    pub fn exporter(&self, flags: &[&str]) -> Exporter {
        let scope = format!("--namespaces={}", self.name);
        Exporter::start(&self.kubeconfig, &[&[scope.as_str()], flags].concat())
    }
}
