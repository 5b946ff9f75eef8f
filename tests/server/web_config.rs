//! TLS, passwords and reloading under `--web.config.file`.

use std::{
    fs,
    path::PathBuf,
    sync::{Arc, atomic::Ordering::SeqCst},
    time::Duration,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use futures_util::future::join_all;
use tokio::time::timeout;
use tokio_rustls::{
    TlsConnector,
    rustls::{
        self, ClientConfig, RootCertStore,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use crate::{
    pki::{Authority, Identity},
    support::{Connection, Running, until},
};

pub const TLS: &str = "tls_server_config:\n  cert_file: tls.crt\n  key_file: tls.key\n";

/// A folder with `tls.crt`, `tls.key` and the `ca.crt` that signed them.
pub struct Folder {
    directory: tempfile::TempDir,
    pub authority: Authority,
}

impl Folder {
    pub fn new() -> Self {
        let mut folder = Self {
            directory: tempfile::tempdir().unwrap(),
            authority: Authority::new(),
        };
        folder.rotate();
        folder
    }

    fn rotate(&mut self) {
        self.authority = Authority::new();
        let identity = self.authority.issue();
        self.write("ca.crt", &self.authority.pem());
        self.write("tls.crt", &identity.certificate);
        self.write("tls.key", &identity.key);
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.directory.path().join(name);
        fs::write(&path, text).unwrap();
        path
    }

    pub async fn serve(&self, config: &str) -> Running {
        Running::start(1, Some(&self.write("web.yaml", config))).await
    }

    /// Speaks TLS 1.2, where a refused client certificate fails the handshake itself.
    async fn connect(&self, server: &Running, identity: Option<&Identity>) -> Option<Connection> {
        let certificate = |pem: &str| CertificateDer::from_pem_slice(pem.as_bytes()).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(certificate(&self.authority.pem())).unwrap();
        #[allow(deprecated, reason = "the provider that the server uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&rustls::version::TLS12])
            .unwrap()
            .with_root_certificates(roots);
        let config = match identity {
            None => builder.with_no_client_auth(),
            Some(identity) => {
                let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
                builder
                    .with_client_auth_cert(vec![certificate(&identity.certificate)], key)
                    .unwrap()
            }
        };
        let stream = TlsConnector::from(Arc::new(config))
            .connect(server.address.ip().into(), server.socket().await)
            .await;
        Some(Connection::over(stream.ok()?).await)
    }

    /// `None` when the handshake or the request fails.
    pub async fn status(
        &self,
        server: &Running,
        identity: Option<&Identity>,
        path: &str,
    ) -> Option<u16> {
        let response = self
            .connect(server, identity)
            .await?
            .request("GET", path, &[])
            .await
            .ok()?;
        Some(response.status().as_u16())
    }
}

pub fn client_auth(kind: &str) -> String {
    format!("{TLS}  client_auth_type: {kind}\n  client_ca_file: ca.crt\n")
}

pub fn user(password: &str) -> String {
    format!(
        "basic_auth_users:\n  prometheus: {}\n",
        bcrypt::hash(password, 4).unwrap()
    )
}

async fn log_in(server: &Running, credentials: &str) -> u16 {
    let header = format!("Basic {}", STANDARD.encode(credentials));
    server
        .get("/metrics", &[("authorization", &header)])
        .await
        .status()
        .as_u16()
}

#[tokio::test]
async fn tls_serves_no_plain_text_and_no_version_under_the_minimum() {
    let folder = Folder::new();
    let server = folder.serve(TLS).await;
    assert_eq!(folder.status(&server, None, "/metrics").await, Some(200));
    assert!(
        server
            .connect()
            .await
            .request("GET", "/metrics", &[])
            .await
            .is_err()
    );
    let server = folder.serve(&format!("{TLS}  min_version: TLS13\n")).await;
    assert_eq!(folder.status(&server, None, "/metrics").await, None);
}

#[tokio::test]
async fn a_required_client_certificate_guards_all_but_the_probes() {
    let folder = Folder::new();
    let (trusted, stranger) = (folder.authority.issue(), Authority::new().issue());
    for (kind, without) in [
        ("RequireAndVerifyClientCert", 403),
        ("VerifyClientCertIfGiven", 200),
    ] {
        let server = folder.serve(&client_auth(kind)).await;
        for path in ["/metrics", "/"] {
            assert_eq!(
                folder.status(&server, Some(&trusted), path).await,
                Some(200)
            );
            assert_eq!(folder.status(&server, Some(&stranger), path).await, None);
            assert_eq!(folder.status(&server, None, path).await, Some(without));
        }
        assert_eq!(folder.status(&server, None, "/livez").await, Some(200));
        assert_eq!(folder.status(&server, None, "/readyz").await, Some(503));
    }
}

#[tokio::test]
async fn basic_auth_guards_all_but_the_probes() {
    let folder = Folder::new();
    let server = folder.serve(&user("s:é cret")).await;
    assert_eq!(server.get("/livez", &[]).await.status(), 200);
    for path in ["/metrics", "/", "/elsewhere"] {
        let refusal = server.get(path, &[("authorization", "Basic !!!")]).await;
        assert_eq!(refusal.status(), 401);
        assert!(refusal.headers().contains_key("www-authenticate"));
    }
    // Twice, so that the second round meets the cache.
    for _ in 0..2 {
        for wrong in [
            "prometheus:wrong",
            "prometheus:",
            "prometheus",
            "nobody:s:é cret",
        ] {
            assert_eq!(log_in(&server, wrong).await, 401, "{wrong}");
        }
        assert_eq!(log_in(&server, "prometheus:s:é cret").await, 200);
    }
}

#[tokio::test]
async fn a_flood_of_wrong_passwords_does_not_lock_out_a_known_one() {
    let folder = Folder::new();
    let server = folder.serve(&user("secret")).await;
    assert_eq!(log_in(&server, "prometheus:secret").await, 200);
    let attempts: Vec<_> = (0..200)
        .map(|n| {
            if n % 50 == 0 {
                "prometheus:secret".to_owned()
            } else {
                format!("prometheus:{n}")
            }
        })
        .collect();
    let statuses = join_all(attempts.iter().map(|attempt| log_in(&server, attempt))).await;
    for (attempt, status) in attempts.iter().zip(statuses) {
        let allowed: &[u16] = if attempt.ends_with("secret") {
            &[200]
        } else {
            &[401, 503]
        };
        assert!(allowed.contains(&status), "{attempt}: {status}");
    }
}

#[test]
fn after_a_reload_known_answers_need_no_check() {
    // With one blocking thread, which a page then takes, no password can be checked.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(1)
        .enable_all()
        .build();
    runtime.unwrap().block_on(async {
        let (folder, users) = (Folder::new(), user("secret"));
        let server = folder.serve(&users).await;
        let right = format!("Basic {}", STANDARD.encode("prometheus:secret"));
        let right = [("authorization", right.as_str())];
        assert_eq!(log_in(&server, "prometheus:secret").await, 200);
        assert_eq!(log_in(&server, "prometheus:wrong").await, 401);
        let header = "http_server_config: {headers: {X-Frame-Options: deny}}";
        folder.write("web.yaml", &(users + header));
        until("the file is reloaded", async || {
            let probe = server.get("/livez", &[]).await;
            probe.headers().contains_key("x-frame-options")
        })
        .await;
        let _rendering = server.site.slow_page.lock().await;
        let request = format!(
            "GET /slow HTTP/1.1\r\nauthorization: {}\r\n\r\n",
            right[0].1
        );
        let _page = server.send_raw(&request).await;
        until("the page renders", async || {
            server.site.slow_pages_begun.load(SeqCst) > 0
        })
        .await;
        let answers = async {
            let head = server
                .connect()
                .await
                .request("HEAD", "/metrics", &right)
                .await;
            (
                head.unwrap().status().as_u16(),
                log_in(&server, "prometheus:wrong").await,
            )
        };
        assert_eq!(
            timeout(Duration::from_secs(60), answers).await,
            Ok((200, 401))
        );
    });
}

#[tokio::test]
async fn a_remembered_answer_does_not_outlive_a_change_of_its_user() {
    let folder = Folder::new();
    let hash = bcrypt::hash("secret", 4).unwrap();
    let only = |name| format!("basic_auth_users:\n  {name}: {hash}\n");
    let server = folder.serve(&only("old")).await;
    assert_eq!(log_in(&server, "old:secret").await, 200);
    assert_eq!(log_in(&server, "new:secret").await, 401);
    folder.write("web.yaml", &only("new"));
    until("the new name works", async || {
        log_in(&server, "new:secret").await == 200
    })
    .await;
    assert_eq!(log_in(&server, "old:secret").await, 401);
}

#[tokio::test]
async fn rotation_reaches_new_connections_and_ends_old_ones() {
    let mut folder = Folder::new();
    let server = folder
        .serve(&client_auth("RequireAndVerifyClientCert"))
        .await;
    let old = folder.authority.issue();
    let mut kept = folder.connect(&server, Some(&old)).await.unwrap();
    assert_eq!(
        kept.request("GET", "/metrics", &[]).await.unwrap().status(),
        200
    );
    folder.rotate();
    let new = folder.authority.issue();
    until("the new certificates work", async || {
        folder.status(&server, Some(&new), "/metrics").await == Some(200)
    })
    .await;
    assert_eq!(folder.status(&server, Some(&old), "/metrics").await, None);
    assert!(kept.request("GET", "/metrics", &[]).await.is_err());
}

#[tokio::test]
async fn a_broken_or_emptied_file_keeps_the_last_good_configuration() {
    let (folder, log) = (Folder::new(), tempfile::NamedTempFile::new().unwrap());
    tracing_subscriber::fmt()
        .with_writer(log.reopen().unwrap())
        .init();
    let logged = |text: &str| fs::read_to_string(log.path()).unwrap().contains(text);
    let server = folder.serve(&user("old")).await;
    for (broken, complaint) in [
        ("basic_auth_users: [", "not YAML"),
        ("", "would turn basic auth off"),
    ] {
        folder.write("web.yaml", broken);
        until(complaint, async || logged(complaint)).await;
        assert_eq!(log_in(&server, "prometheus:old").await, 200);
        assert_eq!(server.get("/metrics", &[]).await.status(), 401);
    }
    let path = folder.write("web.yaml", &user("new"));
    until("the file is reloaded", async || {
        logged(&format!("reloaded {}", path.display()))
    })
    .await;
    assert_eq!(log_in(&server, "prometheus:old").await, 401);
    assert_eq!(log_in(&server, "prometheus:new").await, 200);
}
