//! One client at a time.

use std::{io::read_to_string, sync::atomic::Ordering::SeqCst};

use cronjob_exporter::server::Server;
use flate2::read::GzDecoder;
use http_body_util::BodyExt;
use tokio::{io::AsyncReadExt, net::TcpStream};

use crate::support::{Running, scrape_of, until};

#[tokio::test]
async fn only_readiness_follows_the_site() {
    let server = Running::start(0, None).await;
    assert_eq!(server.get("/livez", &[]).await.status(), 200);
    assert_eq!(server.get("/metrics", &[]).await.status(), 200);
    assert_eq!(server.get("/readyz", &[]).await.status(), 503);
    server.site.ready.store(true, SeqCst);
    assert_eq!(server.get("/readyz?verbose", &[]).await.status(), 200);
}

#[tokio::test]
async fn accept_chooses_the_format() {
    let server = Running::start(0, None).await;
    let text = ("Prometheus\n", "text/plain; version=0.0.4; charset=utf-8");
    let open = (
        "OpenMetrics\n",
        "application/openmetrics-text; version=1.0.0; charset=utf-8",
    );
    for (accept, (body, content_type)) in [
        ("", text),
        ("*/*", text),
        ("text/html,application/xhtml+xml,*/*;q=0.8", text),
        ("application/json", text),
        (
            "application/openmetrics-text;version=1.0.0,application/openmetrics-text;version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1",
            open,
        ),
        (
            "application/vnd.google.protobuf;encoding=delimited;q=0.6,application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.5,text/plain;version=1.0.0;q=0.3",
            open,
        ),
        ("Application/OpenMetrics-Text ; Version=\"1.0.0\"", open),
        ("application/openmetrics-text;q=0", text),
        ("application/openmetrics-text;q=0.2, text/plain;q=0.9", text),
        (
            "application/openmetrics-text;q=0.2, text/plain;q=0, */*",
            open,
        ),
        ("application/openmetrics-text;version=2.0.0", text),
        ("application/openmetrics-text;q=much", text),
    ] {
        let response = server.get("/metrics", &[("accept", accept)]).await;
        assert_eq!(response.body(), body, "{accept}");
        assert_eq!(response.headers()["content-type"], content_type, "{accept}");
    }
}

#[tokio::test]
async fn a_scrape_of_many_chunks_arrives_whole_and_zipped_only_on_request() {
    let server = Running::start(1000, None).await;
    for (encoding, zipped) in [
        ("", false),
        ("gzip", true),
        ("br, GZIP ;q=0.5", true),
        ("*", true),
        ("gzip;q=0", false),
        ("*, gzip; Q=0.000", false),
        ("gzip;q=0.1, identity", false),
        ("zstd", false),
    ] {
        let response = server
            .get("/metrics", &[("accept-encoding", encoding)])
            .await;
        assert_eq!(
            response.headers().contains_key("content-encoding"),
            zipped,
            "{encoding}"
        );
        let body = &response.body()[..];
        let text = if zipped {
            read_to_string(GzDecoder::new(body))
        } else {
            read_to_string(body)
        };
        assert!(text.unwrap() == scrape_of(1000), "{encoding}");
    }
}

#[tokio::test]
async fn a_failed_render_never_looks_like_a_whole_scrape() {
    let server = Running::start(1000, None).await;
    server.site.fail_at_end.store(true, SeqCst);
    for encoding in ["identity", "gzip"] {
        let answer = server
            .connect()
            .await
            .request("GET", "/metrics", &[("accept-encoding", encoding)])
            .await;
        assert!(answer.is_err(), "{encoding}");
    }
}

#[tokio::test]
async fn head_gives_the_headers_without_a_render() {
    let server = Running::start(10, None).await;
    let mut connection = server.connect().await;
    for (path, status) in [
        ("/metrics", 200),
        ("/livez", 200),
        ("/long", 200),
        ("/gone", 404),
        ("/livez", 200),
    ] {
        let response = connection.request("HEAD", path, &[]).await.unwrap();
        assert_eq!(response.status(), status, "{path}");
        assert!(response.headers().contains_key("content-type"), "{path}");
        if path == "/metrics" {
            assert!(!response.headers().contains_key("content-length"));
        }
    }
    assert_eq!(server.site.renders_begun.load(SeqCst), 0);
}

#[tokio::test]
async fn pages_keep_their_status_and_allow_one_script() {
    let server = Running::start(0, None).await;
    let page = server.get("/?q=a%20b", &[]).await;
    assert_eq!(page.body(), "<p>q=a%20b</p>");
    assert_eq!(page.headers()["content-type"], "text/html; charset=utf-8");
    assert_eq!(page.headers()["x-content-type-options"], "nosniff");
    let policy = page.headers()["content-security-policy"].to_str().unwrap();
    assert!(
        policy.starts_with("default-src 'none'; style-src 'unsafe-inline';")
            && policy.contains("; script-src 'sha256-")
            && policy.matches("unsafe").count() == 1
    );
    assert!(*server.get("/long", &[]).await.body() == "é".repeat(200_000));
    let gone = server.get("/gone", &[]).await;
    assert_eq!(
        (gone.status().as_u16(), &gone.body()[..]),
        (404, &b"<p>no such CronJob</p>"[..])
    );
    let elsewhere = server.get("/elsewhere", &[]).await;
    assert_eq!(elsewhere.status(), 404);
    assert!(
        str::from_utf8(elsewhere.body())
            .unwrap()
            .contains("/alerts/runbooks/NAME.md")
    );
}

#[tokio::test]
async fn a_page_that_panics_gives_its_permit_back() {
    let server = Running::start(0, None).await;
    for _ in 0..3 {
        assert_eq!(server.get("/bug", &[]).await.status(), 500);
    }
    assert_eq!(server.get("/", &[]).await.status(), 200);
}

#[tokio::test]
async fn other_methods_and_oversized_requests_are_refused() {
    let server = Running::start(0, None).await;
    let post = server
        .connect()
        .await
        .request("POST", "/metrics", &[])
        .await
        .unwrap();
    assert_eq!(post.status(), 405);
    assert_eq!(post.headers()["allow"], "GET, HEAD");
    for (request, status) in [
        (
            format!("GET / HTTP/1.1\r\ncookie: {}\r\n\r\n", "x".repeat(40_000)),
            "431",
        ),
        (
            format!("GET /?{} HTTP/1.1\r\n\r\n", "x".repeat(40_000)),
            "431",
        ),
        (
            "POST / HTTP/1.1\r\ncontent-length: 9000000000\r\n\r\n".to_owned(),
            "405",
        ),
        ("not http\r\n\r\n".to_owned(), "400"),
    ] {
        let mut start = [0; 12];
        server
            .send_raw(&request)
            .await
            .read_exact(&mut start)
            .await
            .unwrap();
        assert_eq!(
            str::from_utf8(&start).unwrap(),
            format!("HTTP/1.1 {status}")
        );
    }
}

#[tokio::test]
async fn a_bad_address_names_the_cause_and_the_remedy() {
    let first = Server::bind(" localhost:0 ", None).await.unwrap();
    assert!(first.address().ip().is_loopback());
    for (address, cause, remedy) in [
        (
            format!("localhost:{}", first.address().port()).as_str(),
            "in use",
            "choose another",
        ),
        ("9753", "invalid", "HOST:PORT"),
        ("127.0.0.1:99999", "invalid port", "HOST:PORT"),
        ("http://127.0.0.1:9753", "URL", "HOST:PORT"),
    ] {
        let message = Server::bind(address, None).await.err().unwrap().to_string();
        assert!(
            [address, cause, remedy]
                .iter()
                .all(|part| message.contains(part)),
            "{message}"
        );
    }
}

#[tokio::test]
async fn shutdown_finishes_a_scrape_and_does_not_wait_for_a_client_that_never_reads() {
    let server = Running::start(10_000, None).await;
    let _stalled = server.send_raw("GET /metrics HTTP/1.1\r\n\r\n").await;
    server.until_rendering(1).await;
    let scrape = server
        .connect()
        .await
        .begin("GET", "/metrics", &[])
        .await
        .unwrap();
    server.until_rendering(2).await;
    server.stop.send(()).unwrap();
    until("the port closes", async || {
        TcpStream::connect(server.address).await.is_err()
    })
    .await;
    assert!(scrape.into_body().collect().await.unwrap().to_bytes() == scrape_of(10_000));
    server.task.await.unwrap();
    until("the renders end", async || {
        server.site.rendering.load(SeqCst) == 0
    })
    .await;
}
