//! Blocking HTTP, and JSON calls to the API server as its administrator.

use std::time::Duration;

use serde_json::Value;
use tokio_rustls::rustls::crypto::ring;
use ureq::Agent;
use ureq::tls::TlsConfig;

/// A client for the tests' own loopback servers: any status is an answer, any certificate will do.
pub fn http() -> Agent {
    #[allow(deprecated, reason = "ring is the provider that kube builds")]
    let provider = ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider.into())
        .disable_verification(true);
    Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .timeout_global(Some(Duration::from_secs(60)))
        .tls_config(tls.build())
        .build()
        .into()
}

/// The status and body, or `None` if nothing answers.
pub fn http_get(url: &str) -> Option<(u16, String)> {
    http().get(url).call().and_then(read).ok()
}

fn read(mut response: http::Response<ureq::Body>) -> Result<(u16, String), ureq::Error> {
    let body = response.body_mut().with_config().read_to_string()?;
    Ok((response.status().as_u16(), body))
}

/// Paths are the API's own, such as `/apis/batch/v1/cronjobs`.
#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: String,
    agent: Agent,
}

impl Api {
    pub fn new(url: String, token: String) -> Self {
        let agent = http();
        Self { url, token, agent }
    }

    /// The body of a successful answer, or what went wrong. A `PATCH` is a JSON merge patch.
    pub fn request(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, String> {
        let content_type = match method {
            "PATCH" => "application/merge-patch+json",
            _ => "application/json",
        };
        let request = http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", content_type)
            .body(body.map(Value::to_string).unwrap_or_default())
            .unwrap();
        match self.agent.run(request).and_then(read) {
            Ok((200..300, text)) => Ok(serde_json::from_str(&text).unwrap_or(Value::String(text))),
            Ok((status, text)) => Err(format!("{method} {path}: {status} {text}")),
            Err(error) => Err(format!("{method} {path}: {error}")),
        }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.request("GET", path, None).unwrap()
    }

    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.get(path)["items"].take()).unwrap()
    }

    #[track_caller]
    pub fn create(&self, path: &str, object: &Value) -> Value {
        self.request("POST", path, Some(object)).unwrap()
    }

    #[track_caller]
    pub fn patch(&self, path: &str, patch: &Value) -> Value {
        self.request("PATCH", path, Some(patch)).unwrap()
    }

    /// Deletes dependents too, as kubectl does.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        let path = format!("{path}?propagationPolicy=Background");
        self.request("DELETE", &path, None).unwrap();
    }
}
