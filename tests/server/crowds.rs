//! Many clients, and clients that stall.

use std::{
    io::read_to_string,
    sync::{Arc, atomic::Ordering::SeqCst},
    time::Duration,
};

use flate2::read::GzDecoder;
use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
use http_body_util::BodyExt;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, Interest},
    net::TcpStream,
    time::sleep,
};

use crate::support::{Running, scrape_of, until};

const SCRAPE: &str = "GET /metrics HTTP/1.1\r\n\r\n";
/// Megabytes, which no socket buffer hides.
const LINES: usize = 4000;

async fn crowd(server: &Running, size: usize, request: &str) -> Vec<TcpStream> {
    join_all((0..size).map(|_| server.send_raw(request))).await
}

/// One after the other, since two that come together may share a render.
async fn stall_both_renders(server: &Running) -> [TcpStream; 2] {
    let first = server.send_raw(SCRAPE).await;
    server.until_rendering(1).await;
    let second = server.send_raw(SCRAPE).await;
    server.until_rendering(2).await;
    [first, second]
}

async fn assert_serving(server: &Running) {
    server.site.ready.store(true, SeqCst);
    for probe in ["/livez", "/readyz"] {
        assert_eq!(server.get(probe, &[]).await.status(), 200);
    }
    let scrape = server.get("/metrics", &[]).await;
    assert_eq!(scrape.status(), 200);
    assert!(*scrape.body() == scrape_of(LINES));
}

/// Reads nothing, and completes once the server has reset the connection.
async fn reset(client: &TcpStream) {
    client.ready(Interest::ERROR).await.unwrap();
}

#[tokio::test]
async fn a_hundred_scrapes_at_once_each_get_a_whole_answer_in_their_own_encoding() {
    let server = Running::start(200, None).await;
    let open_metrics = ("accept", "application/openmetrics-text");
    let gzip = ("accept-encoding", "gzip");
    let kinds = [&[][..], &[open_metrics], &[gzip], &[open_metrics, gzip]];
    let asked = || kinds.iter().cycle().take(100);
    let answers = join_all(asked().map(|headers| server.get("/metrics", headers))).await;
    for (headers, answer) in asked().zip(answers) {
        let text = match headers.contains(&gzip) {
            true => read_to_string(GzDecoder::new(&answer.body()[..])),
            false => read_to_string(&answer.body()[..]),
        };
        let expected = match headers.contains(&open_metrics) {
            true => scrape_of(200).replace("Prometheus", "OpenMetrics"),
            false => scrape_of(200),
        };
        assert!(text.unwrap() == expected, "{headers:?}");
    }
    assert!(server.site.most_rendering.load(SeqCst) <= 2);
}

#[tokio::test]
async fn clients_that_do_not_read_stop_their_renders_and_then_lose_them() {
    let server = Running::start(LINES, None).await;
    let _stalled = stall_both_renders(&server).await;
    assert_serving(&server).await;
    let written_for_both = server.site.lines_written.load(SeqCst) - LINES;
    assert!(
        written_for_both < 2000,
        "{written_for_both} kB were buffered"
    );
}

#[tokio::test]
async fn a_crowd_that_does_not_read_shares_its_renders_and_is_reset() {
    let server = Running::start(LINES, None).await;
    let _first = stall_both_renders(&server).await;
    let stalled = crowd(&server, 200, SCRAPE).await;
    assert_serving(&server).await;
    let renders = server.site.renders_begun.load(SeqCst);
    assert!(renders < 10, "{renders} renders");
    // One that is left alone with its render holds up nobody, and may stay.
    let resets: FuturesUnordered<_> = stalled.iter().map(reset).collect();
    assert_eq!(resets.take(198).count().await, 198);
}

#[tokio::test]
async fn a_crowd_that_does_not_read_and_keeps_coming_back_lets_scrapes_through() {
    let server = Running::start(LINES, None).await;
    let stall = async || loop {
        reset(&server.send_raw(SCRAPE).await).await;
    };
    tokio::select! {
        _ = join_all((0..200).map(|_| stall())) => unreachable!(),
        () = async {
            server.until_rendering(1).await;
            assert_serving(&server).await;
            assert_serving(&server).await;
        } => {}
    }
}

#[tokio::test]
async fn more_stalled_scrapes_than_connections_push_out_their_own_kind() {
    let server = Running::start(LINES, None).await;
    let mut probe = server.connect().await;
    probe.request("GET", "/livez", &[]).await.unwrap();
    let mut stalled = Vec::new();
    for _ in 0..300 {
        let mut client = server.send_raw(SCRAPE).await;
        client.read_u8().await.unwrap();
        stalled.push(client);
    }
    assert_eq!(
        probe.request("GET", "/livez", &[]).await.unwrap().status(),
        200
    );
    assert_serving(&server).await;
}

#[tokio::test]
async fn a_page_whose_client_has_gone_holds_up_only_other_pages() {
    let server = Running::start(LINES, None).await;
    let site = Arc::clone(&server.site);
    let rendering = site.slow_page.lock().await;
    let gone = crowd(&server, 20, "GET /slow HTTP/1.1\r\n\r\n").await;
    until("a page renders", async || {
        site.slow_pages_begun.load(SeqCst) > 0
    })
    .await;
    drop(gone);
    assert_serving(&server).await;
    let refusal = server.get("/", &[]).await;
    assert_eq!(refusal.status(), 503);
    assert_eq!(refusal.headers()["retry-after"], "1");
    drop(rendering);
    assert_eq!(server.get("/", &[]).await.status(), 200);
    assert_eq!(site.slow_pages_begun.load(SeqCst), 1);
}

#[tokio::test]
async fn a_client_that_does_not_read_its_page_loses_it_to_the_next() {
    let server = Running::start(0, None).await;
    let mut stalled = server.send_raw("GET /huge HTTP/1.1\r\n\r\n").await;
    stalled.read_u8().await.unwrap();
    assert_eq!(server.get("/", &[]).await.status(), 200);
    reset(&stalled).await;
}

#[tokio::test]
async fn clients_that_dribble_lose_their_renders() {
    let server = Running::start(1_000_000, None).await;
    for dribbling in 1..=2 {
        let mut scrape = server
            .connect()
            .await
            .begin("GET", "/metrics", &[])
            .await
            .unwrap();
        tokio::spawn(async move {
            while let Some(Ok(_)) = scrape.body_mut().frame().await {
                sleep(Duration::from_millis(50)).await;
            }
        });
        server.until_rendering(dribbling).await;
    }
    until("both write", async || {
        server.site.rendering.load(SeqCst) == 2 && server.site.lines_written.load(SeqCst) > 3000
    })
    .await;
    server.site.lines.store(LINES, SeqCst);
    assert_serving(&server).await;
}

#[tokio::test]
async fn at_the_connection_cap_the_idlest_go_and_a_scrape_in_progress_stays() {
    let server = Running::start(LINES, None).await;
    let scrape = server
        .connect()
        .await
        .begin("GET", "/metrics", &[])
        .await
        .unwrap();
    // A whole request comes first, so that only the cap can close this one so soon.
    let mut idlest = server.send_raw("GET /livez HTTP/1.1\r\n\r\n").await;
    idlest.read_u8().await.unwrap();
    let _slow = crowd(&server, 270, "GET /metrics HTTP/1.1\r\nx-slow: ").await;
    until("the idlest is closed", async || {
        idlest.write_all(b"G").await.is_err()
    })
    .await;
    assert_serving(&server).await;
    let body = scrape.into_body().collect().await.unwrap();
    assert!(body.to_bytes() == scrape_of(LINES));
}

#[tokio::test]
async fn at_the_connection_cap_a_scrape_that_has_just_ended_is_not_the_idlest() {
    let server = Running::start(LINES, None).await;
    let mut prometheus = server.connect().await;
    let scrape = prometheus.begin("GET", "/metrics", &[]).await.unwrap();
    let mut idle = Vec::new();
    let mut add_idle = async |count| {
        for _ in 0..count {
            let mut client = server.connect().await;
            client.request("GET", "/livez", &[]).await.unwrap();
            idle.push(client);
        }
    };
    add_idle(256).await;
    scrape.into_body().collect().await.unwrap();
    add_idle(50).await;
    let next = prometheus.request("GET", "/livez", &[]).await;
    assert_eq!(next.unwrap().status(), 200);
}

#[tokio::test]
async fn a_request_that_never_ends_is_closed_and_a_kept_connection_is_not() {
    let server = Running::start(0, None).await;
    let mut kept = server.connect().await;
    kept.request("GET", "/metrics", &[]).await.unwrap();
    let mut slow = server.send_raw("GET /metrics HTTP/1.1\r\nx-slow: ").await;
    until("the slow request is closed", async || {
        slow.write_all(b"x").await.is_err()
    })
    .await;
    assert_eq!(
        kept.request("GET", "/metrics", &[]).await.unwrap().status(),
        200
    );
}
