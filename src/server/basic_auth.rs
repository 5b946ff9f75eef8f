//! Checks passwords against bcrypt hashes, at a bounded cost.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Instant,
};

use anyhow::ensure;
use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderMap, header};
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use tokio::{
    task::spawn_blocking,
    time::{error::Elapsed, sleep, timeout},
};

use super::permits::{MAX_WAIT, Permits};

/// A wrong password blocks further checks for this many times its own cost: guessing gets a quarter of a core.
const REST_AFTER_FAILURE: u32 = 3;
const MAX_REMEMBERED: usize = 1024;

/// The `basic_auth_users`: a bcrypt hash for each name.
pub type Users = BTreeMap<String, String>;

pub fn users(written: &BTreeMap<String, Option<String>>) -> anyhow::Result<Users> {
    let mut users = Users::new();
    for (name, hash) in written {
        let hash = hash.as_deref().unwrap_or("").trim();
        ensure!(
            !name.contains(':'),
            "basic_auth_users: a user name has a colon in it; write each user as `NAME: HASH`"
        );
        ensure!(
            hash.parse::<bcrypt::HashParts>()
                .is_ok_and(|parts| (4..=31).contains(&parts.get_cost())),
            "basic_auth_users: the value for {name:?} is not a bcrypt hash; make one with `htpasswd -nBC 10 \"\" | tr -d ':\\n'`"
        );
        users.insert(name.clone(), hash.to_owned());
    }
    Ok(users)
}

pub struct Passwords {
    checks: Permits,
    /// Answers by a digest of what was checked. They outlive a reload, so that guessing cannot lock Prometheus out then.
    remembered: Arc<Mutex<HashMap<Vec<u8>, bool>>>,
}

impl Passwords {
    pub fn new() -> Self {
        Self {
            checks: Permits::new(1),
            remembered: Arc::default(),
        }
    }

    /// Whether the request may pass. With no users, everybody may.
    pub async fn check(&self, users: &Users, headers: &HeaderMap) -> Result<bool, Elapsed> {
        let (Some(anybody), Some((name, password))) = (users.values().next(), credentials(headers))
        else {
            return Ok(users.is_empty());
        };
        let is_known = users.contains_key(&name);
        // An unknown name costs as much as a known one, so that timing does not tell them apart.
        let hash = users.get(&name).unwrap_or(anybody).clone();
        // Salted with the hash, so the time that a look-up takes says nothing about the password.
        let checked = [format!("{is_known}:{hash}:{name}:").as_bytes(), &password].concat();
        let key = digest(&SHA256, &checked).as_ref().to_vec();
        let recall = || self.remembered.lock().get(&key).copied();
        if let Some(granted) = recall() {
            return Ok(granted);
        }
        let permit = timeout(MAX_WAIT, self.checks.take()).await?;
        if let Some(granted) = recall() {
            return Ok(granted);
        }
        let remembered = self.remembered.clone();
        // A task of its own, so that hanging up skips neither the rest nor the remembering.
        let check = tokio::spawn(async move {
            let (_permit, began) = (permit, Instant::now());
            let verified = spawn_blocking(move || bcrypt::verify(password, &hash)).await;
            let granted = is_known && matches!(verified, Ok(Ok(true)));
            if !granted {
                sleep(began.elapsed() * REST_AFTER_FAILURE).await;
            }
            let mut remembered = remembered.lock();
            if remembered.len() >= MAX_REMEMBERED {
                let accepted = remembered.drain().filter(|&(_, granted)| granted);
                *remembered = accepted.take(MAX_REMEMBERED / 2).collect();
            }
            remembered.insert(key, granted);
            granted
        });
        Ok(check.await.unwrap_or(false))
    }
}

fn credentials(headers: &HeaderMap) -> Option<(String, Vec<u8>)> {
    let value = headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, encoded) = value.split_once(' ')?;
    let decoded = STANDARD.decode(encoded.trim()).ok()?;
    let colon = decoded.iter().position(|&byte| byte == b':')?;
    let name = str::from_utf8(&decoded[..colon]).ok()?.to_owned();
    (scheme.eq_ignore_ascii_case("basic")).then(|| (name, decoded[colon + 1..].to_vec()))
}
