//! What every page says about the exporter's own view.

use super::exporter::Exporter;
use crate::core::duration::brief;
use crate::core::facts::Resource;
use crate::core::time::FRESH_FOR;
use crate::server::Site;
use crate::views::page::Frame;

impl Exporter {
    pub(super) fn frame(&self) -> Frame {
        let fleet = self.fleet.lock();
        let now = self.clock.now();
        let overdue = |resource| Some(now - fleet.proven(resource)?).filter(|&age| age > FRESH_FOR);
        let namespaces = self.namespace_freshness(&fleet, now).into_iter();
        let blind_namespaces = Vec::from_iter(namespaces.filter(|it| !it.1).map(|it| it.0));
        let blind_for = overdue(Resource::CronJobs).max(overdue(Resource::Jobs));
        Frame {
            now,
            demo: self.demo,
            ready: self.ready() || fleet.ready(),
            blind_for: blind_for
                .filter(|_| self.watches_whole_cluster())
                .map(brief),
            blind_namespaces,
        }
    }
}
