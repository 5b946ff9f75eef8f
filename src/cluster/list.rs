//! Lists, which are all consistent reads: a server that is cut off from etcd cannot answer one.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::SetOnce;

use super::api::{Api, Detail};
use super::body::Body;
use super::decode::Decode;
use super::error::ApiError;
use super::selection::Selection;
use crate::core::facts::{Id, Object, Resource};
use crate::core::time::Timestamp;

/// With a selector, the API server may search all its objects before it sends a page.
const PAGE_PATIENCE: Duration = Duration::from_secs(45);
const ONE_OBJECT_PATIENCE: Duration = Duration::from_secs(10);
/// The API server cuts a request off after a minute, so pages grow only while they come quickly.
const FIRST_PAGE: usize = 500;
const LARGEST_PAGE: usize = 4000;
const SHRINKING: usize = 8;
const QUICK_PAGE: Duration = Duration::from_secs(2);
/// How often a page is asked for again when the answer is `Retry-After`.
const RETRIES: usize = 5;
/// How much longer than for CronJobs and Jobs the first verdicts wait for the others.
const OPTIONAL_WAIT: Duration = Duration::from_secs(30);

/// A resourceVersion. Those of one resource are in the order of its changes.
pub(super) type Version = u64;

pub struct List {
    pub objects: Vec<Object>,
    pub(super) version: Version,
    /// When it was asked for.
    pub as_of: Timestamp,
}

/// Of a list or of an object.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    namespace: String,
    name: String,
    resource_version: String,
    r#continue: String,
}

impl Metadata {
    pub fn version(&self) -> Option<Version> {
        self.resource_version.parse().ok()
    }
}

/// Each object passes through `keep`, and the list holds what that returns.
pub async fn list<T: Decode>(
    api: &Api,
    selection: &Selection,
    mut keep: impl FnMut(Object) -> Option<Object>,
) -> Result<List, ApiError> {
    if selection.polls(T::RESOURCE) {
        return read_namespace::<T>(api, selection).await;
    }
    let mut largest_page = LARGEST_PAGE;
    let (asked, version, objects) = loop {
        let (asked, mut objects, before) = (Instant::now(), Vec::new(), largest_page);
        let each = |item: T| {
            if let Some(object) = selection.facts(item) {
                api.clock.observe_creation(&object);
                match (keep(object), objects.last_mut()) {
                    (Some(Object::SameJobs(more)), Some(Object::SameJobs(same))) => {
                        same.extend(more)
                    }
                    (kept, _) => objects.extend(kept),
                }
            }
        };
        match read_pages(
            api,
            T::RESOURCE,
            selection,
            Detail::Whole,
            &mut largest_page,
            each,
        )
        .await
        {
            Err(_) if largest_page < before => {}
            version => break (asked, version?, objects),
        }
    };
    while T::RESOURCE == Resource::CronJobs && api.clock.wants_more_dates() {
        probe(api, T::RESOURCE, selection).await?;
    }
    Ok(List {
        objects,
        version,
        as_of: api.clock.at(asked),
    })
}

/// As a list of one or, while it does not exist, of none.
async fn read_namespace<T: Decode>(api: &Api, selection: &Selection) -> Result<List, ApiError> {
    let name = selection.namespace.as_deref().unwrap_or_default();
    let (asked, path) = (Instant::now(), format!("/api/v1/namespaces/{name}"));
    let object = match api.get(&path, ONE_OBJECT_PATIENCE).await {
        Err(error) if error.code() == Some(404) => None,
        body => {
            let mut body = body?;
            let object = body.value::<T>().await?;
            body.finish().await;
            object
        }
    };
    Ok(List {
        objects: Vec::from_iter(object.and_then(|it| selection.facts(it))),
        version: 0,
        as_of: api.clock.at(asked),
    })
}

/// Ends when a list of an optional resource has held up the verdicts for long enough.
pub async fn give_up_after(has_required: &SetOnce<()>) -> ApiError {
    has_required.wait().await;
    tokio::time::sleep(OPTIONAL_WAIT).await;
    ApiError::SlowList
}

/// Tells `each` the version of every object, and returns that of the list.
pub(super) async fn list_versions(
    api: &Api,
    resource: Resource,
    selection: &Selection,
    mut each: impl FnMut(Id, Version),
) -> Result<Version, ApiError> {
    #[derive(Deserialize)]
    struct Item {
        metadata: Metadata,
    }
    let mut largest_page = LARGEST_PAGE;
    read_pages(
        api,
        resource,
        selection,
        Detail::Metadata,
        &mut largest_page,
        |Item { metadata }| {
            let id = Id::new(&metadata.namespace, &metadata.name);
            each(id, metadata.version().unwrap_or_default());
        },
    )
    .await
}

/// The version that etcd has reached, by the cheapest read that `list` permits: of a name not in use.
pub(super) async fn probe(
    api: &Api,
    resource: Resource,
    selection: &Selection,
) -> Result<Version, ApiError> {
    let namespace = selection.namespace.as_deref().unwrap_or("default");
    let nothing = selection.narrowed(namespace, Some("cronjob-exporter-probe"));
    list_versions(api, resource, &nothing, |_, _| ()).await
}

/// Lowers `largest_page` if it fails for a page that was too large for the link.
async fn read_pages<T: DeserializeOwned>(
    api: &Api,
    resource: Resource,
    selection: &Selection,
    detail: Detail,
    largest_page: &mut usize,
    mut each: impl FnMut(T),
) -> Result<Version, ApiError> {
    // A read of one object has no earlier pages to lose, so its caller does the retrying.
    let (patience, most_retries) = match selection.name {
        Some(_) => (ONE_OBJECT_PATIENCE, 0),
        None => (PAGE_PATIENCE, RETRIES),
    };
    let (mut limit, mut token, mut retries) = (FIRST_PAGE.min(*largest_page), String::new(), 0);
    loop {
        let parameters = [("limit", &*limit.to_string()), ("continue", &token)];
        let path = selection.path(resource, &parameters);
        let asked = Instant::now();
        let body = match api.get_list(&path, detail, patience).await {
            Ok(body) => body,
            // etcd has dropped the revision that the first page was read at.
            Err(error) if error.code() == Some(410) => return Err(ApiError::SlowList),
            Err(error) => {
                let wait = error.retry_after().filter(|_| retries < most_retries);
                tokio::time::sleep(wait.ok_or(error)?).await;
                retries += 1;
                continue;
            }
        };
        let page = read_page(body, resource, &mut each).await;
        let is_quick = asked.elapsed() < QUICK_PAGE;
        if !is_quick && matches!(page, Err(ApiError::Broken(_))) && limit >= SHRINKING {
            *largest_page = limit / SHRINKING;
        }
        let (version, next) = page?;
        if next.is_empty() || selection.is_sample {
            return Ok(version);
        }
        (token, retries) = (next, 0);
        if is_quick {
            limit = (2 * limit).min(*largest_page);
        }
    }
}

/// Returns the list's version, and the token for its next page.
async fn read_page<T: DeserializeOwned>(
    mut body: Body,
    resource: Resource,
    mut each: impl FnMut(T),
) -> Result<(Version, String), ApiError> {
    let not_a_list = || ApiError::Broken("its answer is not a list".into());
    let mut meta: Option<Metadata> = None;
    let mut unreadable = 0;
    body.eat(b'{').await?.then_some(()).ok_or_else(not_a_list)?;
    while !body.eat(b'}').await? {
        let key: String = body.value().await?.ok_or_else(not_a_list)?;
        body.eat(b':').await?;
        if key == "items" && body.eat(b'[').await? {
            while !body.eat(b']').await? {
                match body.value().await? {
                    Some(item) => each(item),
                    None => unreadable += 1,
                }
                body.eat(b',').await?;
            }
        } else if key == "metadata" {
            meta = body.value().await?;
        } else {
            body.value::<IgnoredAny>().await?;
        }
        body.eat(b',').await?;
    }
    body.finish().await;
    if unreadable > 0 {
        tracing::warn!(
            "left out {unreadable} of the {} as they cannot be understood",
            <&str>::from(resource)
        );
    }
    meta.and_then(|meta| Some((meta.version()?, meta.r#continue)))
        .ok_or_else(not_a_list)
}
