//! Goes through the files, and sums up.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::bail;

use super::admission::Admission;
use super::files::{self, KustomizePatches};
use super::finding::{Finding, Gravity, LineColumn};
use super::first_sight::FirstSight;
use super::yaml::{Documents, Node};
use super::{field_types, manifests, output};
use crate::cluster::Clock;
use crate::commands::flags::{LintFlags, LintOutput};
use crate::commands::judging::Judging;
use crate::commands::screen::note;
use crate::commands::session::Printout;
use crate::core::facts::Id;
use crate::core::policy::Settings;
use crate::core::text::counted;
use crate::core::text::shortened;
use crate::core::time::Timestamp;

struct Linter {
    settings: Settings,
    now: Timestamp,
    patches: KustomizePatches,
    cronjobs: usize,
}

pub fn report(flags: &LintFlags, judging: &Judging) -> anyhow::Result<Printout> {
    let now = Clock::default().now();
    let mut linter = Linter {
        settings: judging.settings(),
        now,
        patches: KustomizePatches::default(),
        cronjobs: 0,
    };
    let is_ignored = |it: &Finding| {
        let risk = it
            .rule
            .parse()
            .ok()
            .filter(|_| it.gravity == Gravity::Warning);
        risk.is_some_and(|risk| flags.ignore_risks.iter().any(|set| set.has(risk)))
    };
    let mut findings = Vec::new();
    for given in &flags.paths {
        for (file, found) in files::under(given) {
            let of_file = linter.check_file(
                &file,
                found.and_then(|()| files::read(&file)),
                file == *given,
            );
            let file: Rc<PathBuf> = Rc::new(if file == Path::new("-") {
                "<stdin>".into()
            } else {
                file
            });
            findings.extend(
                of_file
                    .into_iter()
                    .filter(|it| !is_ignored(it))
                    .map(|it| (Rc::clone(&file), it)),
            );
        }
    }

    let of = |gravity| findings.iter().filter(move |it| it.1.gravity == gravity);
    let screen = match flags.output {
        Some(LintOutput::Json) => output::json(&findings),
        Some(LintOutput::Github) => output::github(&findings, now),
        None => output::text(
            findings.iter().filter(|it| it.1.gravity != Gravity::Unread),
            now,
        ),
    };
    let [warnings, errors, unread] =
        [Gravity::Warning, Gravity::Error, Gravity::Unread].map(|it| of(it).count());
    let summary = format!(
        "{} checked: {}, {}",
        counted(linter.cronjobs, "CronJob"),
        counted(errors, "error"),
        counted(warnings, "warning")
    );
    if unread > 0 {
        screen.print()?;
        for (file, finding) in
            of(Gravity::Unread).filter(|_| flags.output != Some(LintOutput::Github))
        {
            note(&format!(
                "{} {}",
                output::headline(file, finding),
                finding.remedy
            ));
        }
        bail!("{} could not be read. {summary}.", counted(unread, "input"));
    }
    Ok(Printout {
        screen,
        has_problem: errors > 0 || flags.strict && warnings > 0,
        footnote: Some(summary + "."),
    })
}

impl Linter {
    fn check_file(
        &mut self,
        file: &Path,
        text: io::Result<String>,
        is_named: bool,
    ) -> Vec<Finding> {
        let text = match text {
            Ok(text) => text,
            Err(error) => {
                let message = format!("It cannot be read: {error}.");
                return vec![Finding::unreadable(
                    LineColumn::START,
                    message,
                    "Check the path and the file.",
                )];
            }
        };
        let (mut findings, mut is_patch) = (Vec::new(), None);
        for document in Documents::of(&text) {
            match document {
                Ok(document) => {
                    for (manifest, version) in manifests::cronjobs(&document) {
                        let is_patch = *is_patch.get_or_insert_with(|| self.patches.has(file));
                        findings.extend(self.check_cronjob(manifest, version, is_patch));
                    }
                }
                Err(refusal) => {
                    // A repository has many files that only look like YAML or JSON.
                    let matters = is_named || text.contains("CronJob");
                    findings.extend(matters.then_some(*refusal));
                    break;
                }
            }
        }
        findings
    }

    fn check_cronjob(&mut self, manifest: &Node, version: &str, is_patch: bool) -> Vec<Finding> {
        if let Some(at) = field_types::placeholder(manifest) {
            return vec![Finding::template(at)];
        }
        self.cronjobs += 1;
        let Admission {
            admitted,
            mut findings,
            ..
        } = Admission::of(manifest, is_patch);
        findings.extend(manifests::check_version(manifest, version));
        let (settings, now) = (&self.settings, self.now);
        findings.extend(
            FirstSight {
                manifest,
                is_patch,
                settings,
                now,
            }
            .findings(admitted),
        );
        // Each finding gets a copy, and there can be many.
        let text = |path| {
            shortened(
                manifest.get(path).and_then(Node::text).unwrap_or_default(),
                253,
            )
        };
        let id = Id::new(&text("metadata.namespace"), &text("metadata.name"));
        findings
            .iter_mut()
            .for_each(|it| it.cronjob = Some(id.clone()));
        findings.sort_by_key(|it| it.at);
        findings
    }
}
