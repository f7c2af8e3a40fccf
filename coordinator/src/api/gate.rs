//! Who is calling, in which space, and whether they may.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use rowcall_core::{limits, models::DEFAULT_SPACE};
use rowcall_proto::{
    SPACE_METADATA,
    v1::{Key, Role},
};
use tonic::metadata::MetadataMap;

use super::{Api, Error, Result};
use crate::{
    folder::Folder,
    store::{self, keys, spaces},
};

/// A key may spend this much of its rate at once.
const BURST: Duration = Duration::from_secs(5);
const RECHECK_EVERY: Duration = Duration::from_secs(4);
/// Every call starts by looking its key up, so this bounds the wait on a store that hangs.
const STORE_PATIENCE: Duration = Duration::from_secs(8);

#[derive(Clone)]
pub struct Caller {
    pub space: String,
    pub role: Role,
    /// Its id. Empty for an embedded command.
    pub key: String,
    /// `None` for an embedded command, whose user has the data folder itself.
    secret: Option<String>,
}

impl Caller {
    pub fn require(&self, role: Role) -> Result<()> {
        let name = |role: Role| role.as_str_name().trim_start_matches("ROLE_").to_lowercase();
        if self.role < role {
            return Err(Error::Denied(format!(
                "this needs the role {}, and the key's is {}",
                name(role),
                name(self.role)
            )));
        }
        Ok(())
    }
}

/// For each key, the time up to which its calls have used up its rate.
#[derive(Default)]
pub struct Rates(Mutex<HashMap<String, Instant>>);

impl Rates {
    fn admit(&self, key: &str, per_second: u32) -> Result<()> {
        let now = Instant::now();
        let mut keys = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let used_until = keys.entry(key.to_owned()).or_insert(now);
        if *used_until > now + BURST {
            return Err(Error::TooFast(per_second));
        }
        *used_until = now.max(*used_until) + Duration::from_secs(1) / per_second;
        Ok(())
    }
}

impl Api {
    pub(super) async fn admit(&self, metadata: &MetadataMap, role: Role) -> Result<Caller> {
        let text = |name| metadata.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
        let mut caller =
            Caller { space: DEFAULT_SPACE.to_owned(), role: Role::Administrator, key: String::new(), secret: None };
        if !self.shared.folder.as_ref().is_some_and(Folder::is_command) {
            let header = text("authorization").unwrap_or_default();
            let (_, secret) = header
                .split_once(' ')
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
                .ok_or(Error::Unauthenticated("this call needs a key, as the metadata `authorization: Bearer KEY`"))?;
            let key = self.good_key(secret).await?;
            self.rates.admit(
                &key.id,
                self.shared.config.api_calls_per_second.map_or(limits::API_CALLS_PER_SECOND, u32::from),
            )?;
            caller = Caller { role: key.role(), space: key.space, key: key.id, secret: Some(secret.to_owned()) };
        }
        if let Some(space) = text(SPACE_METADATA).filter(|space| *space != caller.space) {
            caller.require(Role::Administrator)?;
            spaces::get(&mut *self.shared.store.read().await?, &space)
                .await?
                .ok_or(Error::NotFound("space", space.clone()))?;
            caller.space = space;
        }
        caller.require(role)?;
        Ok(caller)
    }

    /// The caller's own key, as it is listed.
    pub(super) async fn key_of(&self, caller: Caller) -> Result<Key> {
        match &caller.secret {
            Some(secret) => self.good_key(secret).await,
            None => Ok(Key { space: caller.space, role: caller.role.into(), ..Key::default() }),
        }
    }

    async fn good_key(&self, secret: &str) -> Result<Key> {
        let lookup = async { keys::find(&mut *self.shared.store.read().await?, secret).await };
        let key = tokio::time::timeout(STORE_PATIENCE, lookup).await.map_err(|_| store::Error::Silent)??;
        key.filter(|key| !key.revoked).ok_or(Error::Unauthenticated("the key is unknown or revoked"))
    }

    /// Waits until a caller's stream has to end.
    pub(super) async fn turned_away(&self, caller: &Caller) -> Error {
        let revoked = async {
            let Some(secret) = &caller.secret else { return std::future::pending().await };
            loop {
                tokio::time::sleep(RECHECK_EVERY).await;
                // In a task of its own: a stream whose reader stalls is not polled, and would keep a connection.
                let (api, secret) = (self.clone(), secret.clone());
                if let Ok(Err(error @ (Error::Unauthenticated(_) | Error::Store(store::Error::Silent)))) =
                    self.errands.spawn(async move { api.good_key(&secret).await }).await
                {
                    return error;
                }
            }
        };
        self.shutdown.run_until_cancelled(revoked).await.unwrap_or(Error::ShuttingDown)
    }
}
