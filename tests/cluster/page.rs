//! The page in headless Chromium, over a real cluster with hostile text in it.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Exporter, Plane, Play, Relay, cronjob, scratch_dir, scratch_file};

const MARKUP: &str = "\"><script>parent.hacked=true</script><img/src=x/onerror=parent.hacked=true>";

/// The document once Chromium has had it open for this long, by a clock that skips every wait.
fn browse(url: &str, seconds: u32) -> String {
    let profile = scratch_dir();
    let is_root = profile.metadata().unwrap().uid() == 0;
    let output = Command::new("chromium")
        .args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
        ])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
        ])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", profile.display()))
        .arg(format!("--virtual-time-budget={}", seconds * 1000))
        .args(["--dump-dom", url])
        .output()
        .expect("chromium is on PATH");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Puts `html` in a frame of each width, and gives what `probe` returns for their windows. No
/// content security policy applies there, so a script that got into the page would run.
fn in_frames(html: &str, widths: &[u32], probe: &str) -> Vec<Value> {
    let source = html.replace('&', "&amp;").replace('"', "&quot;");
    let frame = |width| {
        format!("<iframe style='width:{width}px;height:9000px' srcdoc=\"{source}\"></iframe>")
    };
    let script = format!(
        "onload = async () => document.body.innerText = JSON.stringify(await Promise.all(
            [...document.querySelectorAll('iframe')].map(frame => frame.contentWindow).map({probe})))"
    );
    let frames: String = widths.iter().map(frame).collect();
    let file = scratch_file(
        "frames.html",
        format!("<meta charset=utf-8><script>{script}</script>{frames}"),
    );
    let document = browse(&format!("file://{}", file.display()), 60);
    let body = document.split_once("<body>").unwrap().1;
    serde_json::from_str(body.split_once("</body>").unwrap().0).unwrap()
}

fn lay_out(html: &str, widths: &[u32]) -> Vec<Value> {
    let measure = "view => ({
        hacked: Boolean(window.hacked),
        overflow: view.document.documentElement.scrollWidth - view.innerWidth,
        clipped: [...view.document.querySelectorAll('td, .card')].filter(box => box.scrollWidth > box.clientWidth).length,
    })";
    in_frames(html, widths, measure)
}

#[test]
fn an_open_tab_refreshes_itself_and_leaves_the_search_box_alone() {
    let exporter = Exporter::start("/nonexistent".as_ref(), &["--demo"]);
    let carried = |seconds| {
        let relay = Relay::start(&[&format!("http://{}", exporter.address)]);
        browse(&relay.url, seconds);
        relay.bytes_carried()
    };
    assert!(carried(50) > 2 * carried(1), "the policy allows the script");

    let probe = "async view => {
        const page = view.document, box = page.querySelector('[name=q]');
        const round = () => new Promise(done => setTimeout(done, 16000));
        const news = page.documentElement.outerHTML.replaceAll('stock-sync<', 'renewed<');
        view.fetch = async () => ({text: async () => news});
        box.focus();
        box.value = 'half a wo';
        await round();
        const renewed = page.body.innerText.includes('renewed'), typed = page.activeElement.value;
        page.querySelectorAll('.name')[2].focus();
        const link = page.activeElement;
        await round();
        const keeps_focus = !link.isConnected && page.activeElement.href == link.href;
        view.fetch = async () => ({text: async () => 'Bad Gateway'});
        await round();
        return {renewed, typed, keeps_focus, warns: page.body.innerText.includes('No answer.')};
    }";
    assert_eq!(
        in_frames(&exporter.get("/").1, &[1024], probe),
        [json!({"renewed": true, "typed": "half a wo", "keeps_focus": true, "warns": true})]
    );
}

#[test]
fn a_browser_shows_the_cause_and_keeps_hostile_text_in_its_place() {
    let namespace = Plane::shared().namespace(&format!("page-{}", "w".repeat(58)));
    let name = "m".repeat(52);
    // The controller ignores what follows `*-`.
    let schedule = format!(
        "*-{}\u{202e}{} * * * *",
        MARKUP.replace('/', "|"),
        "W".repeat(800)
    );
    let mut object = cronjob(
        &name,
        &[Play::ImagePullBackOff],
        json!({"schedule": schedule, "concurrencyPolicy": "Forbid"}),
    );
    object["metadata"]["labels"] = json!({"team": "Payments"});
    object["metadata"]["annotations"] = json!({"cronjob-exporter/grace": MARKUP});
    namespace.create(&object);
    let exporter = namespace.exporter(&["--pod-start-grace=5s", "--labels-allowlist=team"]);
    exporter.scrape_when("the Job is stuck", 150, |scrape| {
        scrape.problems(&name).contains(&"stuck/image_pull".into())
    });

    let job = namespace.jobs_of(&name)[0]["metadata"]["name"].clone();
    let own_page = format!("/?namespace={}&cronjob={name}", namespace.name);
    for path in ["/?q=payments", &own_page] {
        let document = browse(&format!("http://{}{path}", exporter.address), 1);
        for expected in [
            "The image cannot be pulled.",
            job.as_str().unwrap(),
            "&lt;script&gt;",
        ] {
            assert!(document.contains(expected), "{expected} in {document}");
        }
        // The second is the Pod's message.
        for unwanted in ["<script>parent", "Back-off pulling image", "\u{202e}"] {
            assert!(!document.contains(unwanted), "{unwanted} in {document}");
        }
        let sound = json!({"hacked": false, "overflow": 0, "clipped": 0});
        assert_eq!(
            lay_out(&exporter.get(path).1, &[320, 1000, 1400]),
            vec![sound; 3],
            "{path}"
        );
    }
    assert!(
        exporter
            .get(&own_page)
            .1
            .contains("annotation is unknown or cannot be read")
    );

    let broken = lay_out(
        &format!(
            "{MARKUP}<p class=card style='width:500px'>{}",
            "W".repeat(99)
        ),
        &[320],
    );
    assert_eq!(
        (&broken[0]["hacked"], &broken[0]["clipped"]),
        (&json!(true), &json!(1))
    );
    assert_ne!(broken[0]["overflow"], 0, "the measurement can fail");
}
