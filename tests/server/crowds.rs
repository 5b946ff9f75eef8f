//! Many clients, and clients that stall.

use std::{sync::atomic::Ordering::SeqCst, time::Duration};

use futures_util::future::join_all;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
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

async fn assert_serving(server: &Running) {
    server.site.ready.store(true, SeqCst);
    for probe in ["/livez", "/readyz"] {
        assert_eq!(server.get(probe, &[]).await.status(), 200);
    }
    let scrape = server.get("/metrics", &[]).await;
    assert_eq!(scrape.status(), 200);
    assert!(*scrape.body() == scrape_of(LINES));
}

#[tokio::test]
async fn a_hundred_scrapes_at_once_each_get_a_whole_answer_or_a_503() {
    let server = Running::start(500, None).await;
    let answers = join_all((0..100).map(|_| server.get("/metrics", &[]))).await;
    let (whole, refused): (Vec<_>, Vec<_>) =
        answers.iter().partition(|answer| answer.status() == 200);
    let expected = scrape_of(500);
    assert!(whole.len() > 2 && whole.iter().all(|answer| *answer.body() == expected));
    assert!(refused.iter().all(|answer| answer.status() == 503));
    assert!(server.site.most_rendering.load(SeqCst) <= 2);
}

#[tokio::test]
async fn clients_that_do_not_read_stop_their_renders_and_then_lose_them() {
    let server = Running::start(LINES, None).await;
    let _stalled = crowd(&server, 2, SCRAPE).await;
    until("both render", async || {
        server.site.rendering.load(SeqCst) == 2
    })
    .await;
    assert_serving(&server).await;
    let written_for_both = server.site.lines_written.load(SeqCst) - LINES;
    assert!(
        written_for_both < 2000,
        "{written_for_both} kB were buffered"
    );
}

#[tokio::test]
async fn a_full_queue_says_503_and_still_lets_a_scrape_through() {
    let server = Running::start(LINES, None).await;
    let stalled = crowd(&server, 200, SCRAPE).await;
    // Two hold the slots and 128 wait, so the rest are told at once.
    let mut refused = 0;
    until("the overflow is refused", async || {
        let mut start = [0; 12];
        refused += stalled
            .iter()
            .filter(|client| client.try_read(&mut start).is_ok() && start == *b"HTTP/1.1 503")
            .count();
        refused >= 70
    })
    .await;
    assert_serving(&server).await;
}

#[tokio::test]
async fn clients_that_dribble_lose_their_renders() {
    let server = Running::start(1_000_000, None).await;
    for _ in 0..2 {
        let mut scrape = server
            .connect()
            .await
            .begin("GET", "/metrics", &[])
            .await
            .unwrap();
        tokio::spawn(async move {
            while let Some(Ok(_)) = http_body_util::BodyExt::frame(scrape.body_mut()).await {
                sleep(Duration::from_millis(50)).await;
            }
        });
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
    let body = http_body_util::BodyExt::collect(scrape.into_body())
        .await
        .unwrap();
    assert!(body.to_bytes() == scrape_of(LINES));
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
