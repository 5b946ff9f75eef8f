//! The findings for a person, a program or GitHub Actions.

use std::path::PathBuf;
use std::rc::Rc;

use serde_json::{Value, json};

use super::finding::{Finding, Gravity, LineColumn};
use crate::commands::screen::{BAD, BOLD, QUIET, Screen, plain};
use crate::core::facts::Id;
use crate::core::text::{printable, shortened};
use crate::core::time::Timestamp;
use crate::views::json;
use crate::views::words::clock_time;

pub type Located = (Rc<PathBuf>, Finding);

impl Finding {
    fn severity(&self) -> &'static str {
        match self.gravity {
            Gravity::Warning => "warning",
            Gravity::Error | Gravity::Unread => "error",
        }
    }

    /// `either_day in shop/backup`.
    fn title(&self) -> String {
        let name = match &self.cronjob {
            Some(Id { namespace, name }) if !namespace.is_empty() => {
                format!(" in {namespace}/{name}")
            }
            Some(Id { name, .. }) if !name.is_empty() => format!(" in {name}"),
            _ => String::new(),
        };
        format!("{}{}", self.rule, shortened(&name, 130))
    }

    fn ticks_line(&self, now: Timestamp) -> Option<String> {
        let (zone, ticks) = self.next_ticks.as_ref().filter(|it| !it.1.is_empty())?;
        let times = Vec::from_iter(ticks.iter().map(|&at| clock_time(zone, at, now)));
        Some(format!("Next ticks, in {zone}: {}", times.join(", ")))
    }
}

pub fn text<'a>(findings: impl Iterator<Item = &'a Located>, now: Timestamp) -> Screen {
    let mut screen = Screen::default();
    for (file, finding) in findings {
        let style = if finding.gravity == Gravity::Warning {
            BOLD
        } else {
            BAD
        };
        screen.line(0, (style, headline(file, finding)));
        if let Some(ticks) = finding.ticks_line(now) {
            screen.line(4, (QUIET, ticks));
        }
        screen.line(4, plain(&finding.remedy));
    }
    screen
}

pub fn headline(file: &std::path::Path, finding: &Finding) -> String {
    let (LineColumn { line, column }, severity) = (finding.at, finding.severity());
    format!(
        "{}:{line}:{column}: {severity}: {}: {}",
        file.display(),
        finding.title(),
        finding.message
    )
}

pub fn json(findings: &[Located]) -> Screen {
    let item = |(file, finding): &Located| {
        let (id, ticks) = (finding.cronjob.as_ref(), finding.next_ticks.as_ref());
        json!({
            "file": file.to_string_lossy(),
            "line": finding.at.line,
            "column": finding.at.column,
            "severity": finding.severity(),
            "rule": finding.rule,
            "namespace": id.map(|it| &it.namespace).filter(|it| !it.is_empty()),
            "name": id.map(|it| &it.name),
            "message": finding.message,
            "remedy": finding.remedy,
            "nextTicks": Value::from_iter(ticks.iter().flat_map(|it| &it.1).map(|&at| json::time(at))),
        })
    };
    Screen::verbatim(json::list(json!({}), findings.iter().map(item)))
}

/// One workflow command for each finding, which GitHub shows beside its line.
pub fn github(findings: &[Located], now: Timestamp) -> Screen {
    let data = |text: &str| printable(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = |(file, finding): &Located| {
        let (LineColumn { line, column }, severity) = (finding.at, finding.severity());
        let file = property(&file.strip_prefix(".").unwrap_or(file).to_string_lossy());
        let lines = [
            Some(finding.message.clone()),
            finding.ticks_line(now),
            Some(finding.remedy.clone()),
        ];
        let body = Vec::from_iter(lines.iter().flatten().map(|it| data(it))).join("%0A");
        format!(
            "::{severity} file={file},line={line},col={column},title={}::{body}\n",
            property(&finding.title())
        )
    };
    Screen::verbatim(findings.iter().map(command).collect())
}
