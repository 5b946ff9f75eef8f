//! The query string, which chooses the page and filters it.

use crate::core::attention::Incident;
use crate::core::facts::Id;
use crate::core::text::printable;

/// An empty field is not set.
#[derive(Clone, Default)]
pub struct Query {
    pub text: String,
    pub namespace: String,
    pub problem: String,
    /// The reason of a shared cause.
    pub incident: String,
    pub cronjob: String,
    pub page: String,
    pub view: String,
}

impl Query {
    pub fn parse(query: &str) -> Self {
        let field = |name: &str| {
            let mut pairs = form_urlencoded::parse(query.as_bytes());
            let value = pairs.find(|(key, _)| key == name).unwrap_or_default().1;
            printable(&value).trim().to_lowercase()
        };
        Self {
            text: field("q"),
            namespace: field("namespace"),
            problem: field("problem"),
            incident: field("incident"),
            cronjob: field("cronjob"),
            page: field("page"),
            view: field("view"),
        }
    }

    pub fn of_cronjob(id: &Id) -> Self {
        Self {
            namespace: id.namespace.to_string(),
            cronjob: id.name.to_string(),
            ..Self::default()
        }
    }

    pub fn of_incident(incident: &Incident) -> Self {
        Self {
            namespace: incident.namespace.as_deref().unwrap_or_default().into(),
            incident: incident.cause.reason().into(),
            ..Self::default()
        }
    }

    pub fn covers(&self, id: &Id) -> bool {
        self.namespace.is_empty() || id.namespace == self.namespace
    }

    pub fn filters(&self) -> bool {
        [&self.text, &self.namespace, &self.problem, &self.incident]
            .iter()
            .any(|it| !it.is_empty())
    }

    pub fn with_problem(&self, problem: &str) -> String {
        self.changed(|query| query.problem = problem.into())
    }

    pub fn with_word(&self, word: &str) -> String {
        let text = format!("{} {word}", self.text.replace(word, ""));
        self.changed(|query| query.text = text.trim().into())
    }

    pub fn with_page(&self, page: usize) -> String {
        self.changed(|query| query.page = page.to_string())
    }

    /// A link to the first page of another list.
    fn changed(&self, change: impl FnOnce(&mut Self)) -> String {
        let mut query = self.clone();
        query.page.clear();
        change(&mut query);
        query.link()
    }

    pub fn link(&self) -> String {
        let fields = [
            ("q", &self.text),
            ("namespace", &self.namespace),
            ("problem", &self.problem),
            ("incident", &self.incident),
            ("cronjob", &self.cronjob),
            ("page", &self.page),
        ];
        let set = fields.iter().filter(|(_, value)| !value.is_empty());
        let mut query = form_urlencoded::Serializer::new(String::new());
        format!("?{}", query.extend_pairs(set).finish())
    }
}
