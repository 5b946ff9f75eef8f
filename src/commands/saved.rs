//! Where the saved state is looked for.

use std::path::PathBuf;

use crate::cluster::{Api, Selection};
use crate::core::fleet::{Fleet, Retained};
use crate::state::format::Saved;
use crate::state::{self, Home, Place};

/// Where the README's install keeps it.
fn of_the_chart() -> Place {
    Place::ConfigMaps {
        namespace: "cronjob-exporter".into(),
        name: "cronjob-exporter-state".into(),
    }
}

/// One file for each cluster and choice of CronJobs. A Pod's own files do not outlast it.
pub fn default_place(api: &Api, selections: &[Selection]) -> Place {
    let folder = |name| {
        std::env::var_os(name)
            .map(PathBuf::from)
            .filter(|it| it.is_absolute())
    };
    let base = folder("XDG_STATE_HOME").or_else(|| Some(folder("HOME")?.join(".local/state")));
    let Some(base) = base.filter(|_| std::env::var_os("KUBERNETES_SERVICE_HOST").is_none()) else {
        return Place::Off;
    };
    let mut choice = ring::digest::Context::new(&ring::digest::SHA256);
    choice.update(api.url().as_bytes());
    for it in selections {
        let words = it.namespace.iter().cloned().chain(it.filters());
        words.for_each(|word| {
            choice.update(format!(" {}{word}", it.namespace.is_some()).as_bytes())
        });
    }
    let name = String::from_iter(
        choice.finish().as_ref()[..8]
            .iter()
            .map(|it| format!("{it:02x}")),
    );
    Place::File(base.join("cronjob-exporter").join(name + ".state"))
}

/// Gives the fleet the saved records of a namespace, or of all. Returns why there are none.
pub async fn recall(
    fleet: &mut Fleet,
    api: &Api,
    given: Option<&Place>,
    namespace: Option<&str>,
) -> Option<String> {
    let mut places = match given {
        Some(Place::Off) => return None,
        Some(place) => vec![place.clone()],
        None => {
            let file = |namespace| {
                default_place(
                    api,
                    &[Selection {
                        namespace,
                        ..Selection::default()
                    }],
                )
            };
            vec![
                of_the_chart(),
                file(None),
                file(namespace.map(String::from)),
            ]
        }
    };
    places.dedup();
    let mut lack = None;
    for place in places {
        let home = Home {
            place,
            api: api.clone(),
        };
        let take = |Saved {
                        records, outlook, ..
                    }| {
            let is_wanted = |kept: &Retained| namespace.is_none_or(|it| it == kept.id.namespace);
            for kept in records.into_iter().filter(is_wanted) {
                fleet.recall(kept, api.clock.now());
            }
            if let Some(outlook) = outlook {
                fleet.recall_outlook(outlook, api.clock.now());
            }
        };
        let why = match state::load(&home, take).await {
            Ok(true) => return None,
            Ok(false) => "nothing is saved there".into(),
            Err(state::StateFault::Api(error)) if error.code() == Some(403) => {
                "you may not read it".into()
            }
            Err(fault) => fault.to_string(),
        };
        lack.get_or_insert(format!(
            "Note: this knows less than the exporter, without its state ({}: {why}; see --state).",
            home.place
        ));
    }
    lack
}
