//! Which web configuration files load, and what the others are told.

use cronjob_exporter::server::Server;

use crate::web_config::{Folder, TLS, client_auth, user};

#[tokio::test]
async fn the_file_works_as_people_save_it() {
    let folder = Folder::new();
    let identity = folder.authority.issue();
    let indented = |pem: &str| pem.replace('\n', "\n    ");
    let clean = format!("{TLS}{}", user("secret"));
    for config in [
        format!("\u{feff}---\n# web\n{clean}\n\n").replace('\n', "\r\n"),
        clean.replace(' ', "\u{a0}"),
        clean.replace("$2b$", "$2y$").replace('\n', "  \n"),
        clean.replace("tls.key", "tls.key\n  client_ca_file: ''\n  client_auth_type: noclientcert\n  min_version: TLSv1.2"),
        format!("{clean}http_server_config:\n  http2: false\nrate_limit:\n"),
        format!("tls_server_config:\n  cert: |\n    {}\n  key: |\n    {}\n{}", indented(&identity.certificate), indented(&identity.key), user("secret")),
    ] {
        let server = folder.serve(&config).await;
        assert_eq!(folder.status(&server, None, "/metrics").await, Some(401), "{config}");
    }
    for empty in [
        "",
        "# nothing yet\n",
        "{}",
        "tls_server_config:\nbasic_auth_users:\n",
        "tls_server_config: {}",
    ] {
        assert_eq!(
            folder
                .serve(empty)
                .await
                .get("/metrics", &[])
                .await
                .status(),
            200,
            "{empty}"
        );
    }
    let server = folder
        .serve("http_server_config:\n  headers:\n    X-Frame-Options: deny\n")
        .await;
    assert_eq!(
        server.get("/", &[]).await.headers()["x-frame-options"],
        "deny"
    );
}

#[tokio::test]
async fn a_bad_file_is_refused_by_name_without_quoting_secrets() {
    let folder = Folder::new();
    folder.write("other.key", &folder.authority.issue().key);
    folder.write("empty.crt", "");
    let tls = |more: &str| format!("{TLS}  {more}\n");
    for (config, cause) in [
        (
            tls("cipher_suites: [TLS_AES_128_GCM_SHA256]"),
            "cipher_suites is not implemented",
        ),
        (
            tls("curve_preferences: [X25519]"),
            "curve_preferences is not implemented",
        ),
        (
            tls("client_allowed_sans: [prometheus]"),
            "client_allowed_sans is not implemented",
        ),
        (
            "rate_limit: {burst: 1}".into(),
            "rate_limit is not implemented",
        ),
        (
            "http_server_config: {http2: true}".into(),
            "http2 is not implemented",
        ),
        (
            "http_server_config: {headers: {Server: x}}".into(),
            "\"Server\" cannot be set",
        ),
        (
            client_auth("RequireAnyClientCert"),
            "\"RequireAnyClientCert\" is not implemented",
        ),
        (tls("min_version: TLS10"), "min_version \"TLS10\""),
        (
            tls("min_version: TLS13\n  max_version: TLS12"),
            "above max_version",
        ),
        (tls("client_ca_file: ca.crt"), "never used"),
        (
            tls("client_auth_type: RequireAndVerifyClientCert"),
            "set client_ca_file",
        ),
        (tls("key: hunter2"), "both key and key_file"),
        (tls("certfile: hunter2"), "certfile"),
        (TLS.replace("tls.key", "other.key"), "not a usable pair"),
        (TLS.replace("tls.key", "tls.crt"), "holds no private key"),
        (TLS.replace("tls.key", "-----BEGIN hunter2"), "not a path"),
        (TLS.replace("tls.crt", "tls.key"), "holds no certificate"),
        (
            TLS.replace("tls.crt", "missing.crt"),
            "missing.crt: No such file",
        ),
        (TLS.replace("tls.crt", "empty.crt"), "empty.crt is empty"),
        (
            "tls_server_config: {cert_file: tls.crt}".into(),
            "set key_file",
        ),
        (
            "basic_auth_user:\n  prometheus: hunter2".into(),
            "basic_auth_user",
        ),
        (
            "basic_auth_users:\n  prometheus: hunter2".into(),
            "\"prometheus\" is not a bcrypt hash",
        ),
        ("basic_auth_users:\n  prometheus:hunter2".into(), "line 2"),
        (format!("{}{}", user("a"), user("b")), "basic_auth_users"),
        (format!("{TLS}---\n{}", user("a")), "document"),
        ("#".repeat(2 << 20), "larger than 1 MiB"),
    ] {
        let path = folder.write("web.yaml", &config);
        let refusal = Server::bind("127.0.0.1:0", Some(&path)).await;
        let message = format!("{:#}", refusal.err().expect(cause));
        assert!(
            message.contains(cause) && message.contains("web.yaml"),
            "{message}"
        );
        assert!(
            !message.contains("hunter2") && !message.contains('\n'),
            "{message}"
        );
    }
}
