//! `--web.config.file`, in the format of Prometheus's exporter-toolkit, and its reloading.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, anyhow, bail, ensure};
use http::{HeaderMap, HeaderName, HeaderValue, header};
use serde::Deserialize;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

use super::{
    basic_auth::{self, Users},
    config_file::{Unimplemented, read_text, refuse_unimplemented},
    tls::TlsSettings,
};

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);
const SETTABLE_HEADERS: [HeaderName; 5] = [
    header::CONTENT_SECURITY_POLICY,
    header::STRICT_TRANSPORT_SECURITY,
    header::X_CONTENT_TYPE_OPTIONS,
    header::X_FRAME_OPTIONS,
    header::X_XSS_PROTECTION,
];

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct WebSettings {
    tls_server_config: Option<TlsSettings>,
    http_server_config: Option<HttpSettings>,
    basic_auth_users: Option<BTreeMap<String, Option<String>>>,
    rate_limit: Unimplemented,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct HttpSettings {
    http2: Option<bool>,
    headers: Option<BTreeMap<String, String>>,
}

/// The settings, checked and ready for use. The default is plain HTTP, open to all.
#[derive(Default)]
pub struct WebPolicy {
    pub tls: Option<TlsAcceptor>,
    pub needs_certificate: bool,
    pub users: Users,
    pub headers: HeaderMap,
}

/// The last good configuration, and where it came from.
#[derive(Default)]
pub struct WebConfig {
    path: Option<PathBuf>,
    settings: WebSettings,
    pub policy: Arc<WebPolicy>,
}

impl WebConfig {
    pub fn load(path: Option<&Path>) -> anyhow::Result<Self> {
        let mut config = Self::default();
        if let Some(path) = path.filter(|path| !path.as_os_str().is_empty()) {
            config.path = Some(path.to_owned());
            if let Err(error) = WebSettings::read(path).and_then(|settings| config.adopt(settings))
            {
                bail!("cannot use --web.config.file {}: {error:#}", path.display());
            }
            if config.policy.tls.is_none() && config.policy.users.is_empty() {
                tracing::warn!(
                    "{} sets neither TLS nor a user, so the server is open to all",
                    path.display()
                );
            }
        }
        Ok(config)
    }

    /// Publishes each good change of the file, or of the files that it names. Never completes.
    pub async fn follow(mut self, publish: watch::Sender<Arc<WebPolicy>>) {
        let Some(path) = self.path.clone() else {
            return std::future::pending().await;
        };
        let mut complaint = String::new();
        loop {
            tokio::time::sleep(RELOAD_INTERVAL).await;
            let file = path.clone();
            let read = tokio::task::spawn_blocking(move || WebSettings::read(&file)).await;
            match read
                .unwrap_or_else(|panic| Err(panic.into()))
                .and_then(|settings| self.adopt(settings))
            {
                Ok(changed) => {
                    complaint.clear();
                    if changed {
                        publish.send_replace(self.policy.clone());
                        tracing::info!("reloaded {}", path.display());
                    }
                }
                Err(error) if format!("{error:#}") != complaint => {
                    complaint = format!("{error:#}");
                    tracing::warn!(
                        "cannot reload {}, so the last good configuration stays: {complaint}",
                        path.display()
                    );
                }
                Err(_) => {}
            }
        }
    }

    /// Returns whether anything changed.
    fn adopt(&mut self, settings: WebSettings) -> anyhow::Result<bool> {
        if settings == self.settings {
            return Ok(false);
        }
        let (old, new) = (&self.policy, settings.policy()?);
        // A file caught half written is often valid YAML, and must not open the server.
        for (protection, before, after) in [
            ("TLS", old.tls.is_some(), new.tls.is_some()),
            (
                "client certificates",
                old.needs_certificate,
                new.needs_certificate,
            ),
            ("basic auth", !old.users.is_empty(), !new.users.is_empty()),
        ] {
            ensure!(
                after || !before,
                "it would turn {protection} off; restart the exporter if that is meant"
            );
        }
        self.policy = Arc::new(new);
        self.settings = settings;
        Ok(true)
    }
}

impl WebSettings {
    fn read(path: &Path) -> anyhow::Result<Self> {
        // Text copied from a web page brings no-break spaces.
        let text = read_text(path)?.replace('\u{a0}', " ");
        // A snippet of the file could carry a key or a password into the log.
        let options = serde_saphyr::options! { with_snippet: false };
        let parsed: Option<Self> =
            serde_saphyr::from_str_with_options(&text, options).map_err(|error| {
                anyhow!(
                    "it is not YAML in the exporter-toolkit format: {}",
                    error.render_with_formatter(&serde_saphyr::UserMessageFormatter)
                )
            })?;
        let mut settings = parsed.unwrap_or_default();
        if let Some(tls) = &mut settings.tls_server_config {
            tls.read_files(path.parent().unwrap_or(path))?;
        }
        Ok(settings)
    }

    fn policy(&self) -> anyhow::Result<WebPolicy> {
        refuse_unimplemented(&[("rate_limit", &self.rate_limit)])?;
        let mut policy = WebPolicy::default();
        if let Some(tls) = &self.tls_server_config {
            policy.tls = tls.acceptor()?;
            policy.needs_certificate = tls.needs_certificate();
        }
        if let Some(hashes) = &self.basic_auth_users {
            policy.users = basic_auth::users(hashes)?;
        }
        if let Some(http) = &self.http_server_config {
            ensure!(
                http.http2 != Some(true),
                "http2 is not implemented; remove it or set it to false"
            );
            for (name, value) in http
                .headers
                .iter()
                .flatten()
                .filter(|(_, value)| !value.is_empty())
            {
                let known = SETTABLE_HEADERS
                    .into_iter()
                    .find(|known| name.eq_ignore_ascii_case(known.as_str()));
                let known = known.with_context(|| {
                    format!("the header {name:?} cannot be set; use one of {SETTABLE_HEADERS:?}")
                })?;
                let value = HeaderValue::from_str(value.trim()).with_context(|| {
                    format!("write the value of the header {name:?} on one line")
                })?;
                policy.headers.insert(known, value);
            }
        }
        Ok(policy)
    }
}
