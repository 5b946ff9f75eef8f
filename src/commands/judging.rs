//! The flags that change a verdict.

use clap::Args;
use clap::builder::BoolishValueParser;

use crate::core::duration;
use crate::core::policy::Settings;
use crate::core::schedule::Zone;
use crate::core::time::Seconds;
use crate::state::Place;

/// The flags that change a verdict, and so apply to the commands too.
#[derive(Debug, Args)]
pub struct Judging {
    /// How long a tick may wait for its Job before it is late
    #[arg(
        long,
        global = true,
        env = "CRONJOB_EXPORTER_GRACE",
        value_name = "DURATION"
    )]
    #[arg(default_value = "60s", value_parser = duration::parse, allow_hyphen_values = true)]
    grace: Seconds,
    /// How long a Job may have no working Pod before it is stuck
    #[arg(
        long,
        global = true,
        env = "CRONJOB_EXPORTER_POD_START_GRACE",
        value_name = "DURATION"
    )]
    #[arg(default_value = "5m", value_parser = duration::parse, allow_hyphen_values = true)]
    pod_start_grace: Seconds,
    /// Zone of CronJobs without timeZone [default: UTC, unless the controller's runs show another offset]
    #[arg(
        long,
        global = true,
        env = "CRONJOB_EXPORTER_CONTROLLER_TIME_ZONE",
        value_name = "ZONE"
    )]
    #[arg(value_parser = Zone::typed)]
    controller_time_zone: Option<Zone>,
    /// Do not read Pods; reasons are coarser
    #[arg(long, global = true, env = "CRONJOB_EXPORTER_NO_PODS", value_parser = BoolishValueParser::new())]
    pub no_pods: bool,
    /// The saved state: a file, configmap:NAMESPACE/NAME or off [default: a file under $XDG_STATE_HOME;
    /// off in a Pod; commands first try that of the chart]
    #[arg(
        long,
        global = true,
        env = "CRONJOB_EXPORTER_STATE",
        value_name = "WHERE"
    )]
    pub state: Option<Place>,
}

impl Judging {
    pub fn settings(&self) -> Settings {
        Settings {
            grace: self.grace,
            pod_start_grace: self.pod_start_grace,
            controller_zone: self.controller_time_zone.clone(),
            filter: String::new(),
        }
    }
}
