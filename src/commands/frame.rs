//! What every page says about the exporter's own view.

use super::exporter::Exporter;
use crate::core::facts::Resource;
use crate::server::Site;
use crate::views::page::Frame;

impl Exporter {
    pub(super) fn frame(&self) -> Frame {
        let fleet = self.fleet.lock();
        let now = self.clock.now();
        let namespaces = self.namespace_freshness(&fleet, now);
        let proven = |scope| {
            let [cronjobs, jobs] =
                [Resource::CronJobs, Resource::Jobs].map(|it| fleet.scope_proven(scope, it));
            cronjobs.min(jobs)
        };
        Frame {
            now,
            as_of: (0..namespaces.len().max(1)).filter_map(proven).max(),
            demo: self.demo,
            ready: self.ready() || fleet.ready(),
            blind_namespaces: Vec::from_iter(
                namespaces.into_iter().filter(|it| !it.1).map(|it| it.0),
            ),
        }
    }
}
