//! What the saved state costs, with the real keeper on a file and a virtual clock. See docs/performance.md.

#[path = "../tests/full_records/mod.rs"]
mod full_records;

use std::sync::Arc;
use std::time::{Duration, Instant};

use cronjob_exporter::cluster::{Access, Api, Clock};
use cronjob_exporter::core::facts::Id;
use cronjob_exporter::core::fleet::Fleet;
use cronjob_exporter::simulator::{Cluster, Simulator, Work};
use cronjob_exporter::state::{Home, Keeper, Place, Unsaved, load};
use cronjob_exporter::views::report::{Period, Report};
use full_records::{full_records, new_fleet, play};
use parking_lot::Mutex;

/// Nothing is sent there: a file's state only notes the address.
const KUBECONFIG: &str = "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: 'http://127.0.0.1:1'}}]}";

struct Bench {
    simulator: Simulator,
    fleet: Arc<Mutex<Fleet>>,
    unsaved: Arc<Mutex<Unsaved>>,
}

impl Bench {
    /// In MB a minute. `each_second` is told how many have passed.
    async fn written(
        &mut self,
        minutes: i64,
        mut each_second: impl FnMut(&mut Cluster, i64),
    ) -> f64 {
        let before = self.unsaved.lock().written;
        for second in 0..minutes * 60 {
            each_second(&mut self.simulator.cluster, second);
            let now = self.simulator.cluster.now + 1;
            while let Some(update) = self.simulator.next_update(now) {
                let mut unsaved = self.unsaved.lock();
                (self.fleet.lock())
                    .apply_and_tell(0, update, now, |it, entry| unsaved.note(it, &entry));
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        (self.unsaved.lock().written - before) as f64 / 1e6 / minutes as f64
    }
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() {
    println!(
        "| CronJobs | Size, MB | Five failures a minute, MB/min | All fail, MB/min | Idle, MB/min | Load, ms | Report as JSON, ms |"
    );
    println!("|---|---|---|---|---|---|---|");
    for size in [100, 500, 10_000] {
        let folder = tempfile::tempdir().unwrap();
        let kubeconfig = folder.path().join("kubeconfig");
        std::fs::write(&kubeconfig, KUBECONFIG).unwrap();
        let access = Access {
            kubeconfig: Some(kubeconfig),
            ..Access::default()
        };
        let api = Api::new(&access, Arc::default()).await.unwrap();
        let home = Home {
            place: Place::File(folder.path().join("state")),
            api,
        };

        let now = Clock::default().now();
        let ((mut simulator, records), mut fleet) = (full_records(size, now), new_fleet());
        let ids: Vec<Id> = records.iter().map(|kept| kept.id.clone()).collect();
        records
            .into_iter()
            .for_each(|kept| _ = fleet.recall(kept, now));
        for watch in simulator.watches() {
            watch.proof_every = 10;
            watch.lose_place();
        }
        play(&mut simulator, &mut fleet, 1);
        let (fleet, unsaved) = (
            Arc::new(Mutex::new(fleet)),
            Arc::<Mutex<Unsaved>>::default(),
        );
        let mut keeper = Keeper::new(home.clone(), Arc::clone(&fleet), Arc::clone(&unsaved));
        keeper.start().await;
        let mut bench = Bench {
            simulator,
            fleet,
            unsaved,
        };
        let measure = async {
            bench.written(1, |_, _| ()).await;
            let saved = bench.unsaved.lock().size as f64 / 1e6;
            let fail_one = |cluster: &mut Cluster, second: i64| {
                if second % 12 == 0 {
                    cluster.run_by_hand(&ids[fastrand::usize(..size)], Work::fails(5));
                }
            };
            let usual = bench.written(30, fail_one).await;
            (ids.iter()).for_each(|id| bench.simulator.cluster.set_work(id, Work::fails(5)));
            let outage = bench.written(60, |_, _| ()).await;
            (ids.iter()).for_each(|id| {
                bench
                    .simulator
                    .cluster
                    .edit(id, |it| it.schedule = "0 0 31 2 *".into())
            });
            bench.written(30, |_, _| ()).await;
            [saved, usual, outage, bench.written(30, |_, _| ()).await]
        };
        let [saved, usual, outage, idle] = tokio::select! {
            figures = measure => figures,
            never = keeper.run() => match never {},
        };
        assert_eq!(bench.unsaved.lock().fault, None);
        let (began, mut loaded) = (Instant::now(), new_fleet());
        load(&home, |saved| {
            saved
                .records
                .into_iter()
                .for_each(|kept| _ = loaded.recall(kept, now))
        })
        .await
        .unwrap();
        let load_ms = began.elapsed().as_millis();
        let (began, period) = (
            Instant::now(),
            Period::parse(Some("90d"), None, now).unwrap(),
        );
        let report = Report::of(&loaded, period, None, |_| true);
        assert_eq!(
            (report.accounts.len(), report.json().is_empty()),
            (size, false)
        );
        let report_ms = began.elapsed().as_millis();
        println!(
            "| {size} | {saved:.2} | {usual:.2} | {outage:.2} | {idle:.2} | {load_ms} | {report_ms} |"
        );
    }
}
