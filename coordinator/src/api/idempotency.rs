//! A request that comes again with the same key is answered from its first outcome.

use prost::Message;
use rowcall_core::{Invalid, limits};
use sha2::{Digest, Sha256};

use super::Result;
use crate::store::spaces::{self, Locked, Seen};

pub struct Idempotency<'a> {
    space: &'a str,
    /// `None` if the request has no key.
    key_hash: Option<Vec<u8>>,
    request_hash: Vec<u8>,
}

impl<'a> Idempotency<'a> {
    pub fn new(space: &'a str, key: &str, request: &impl Message) -> Result<Self> {
        limits::check_name("idempotency_key", key)?;
        let key_hash = (!key.is_empty()).then(|| Sha256::digest(key).to_vec());
        Ok(Self { space, key_hash, request_hash: Sha256::digest(request.encode_to_vec()).to_vec() })
    }

    pub async fn earlier(&self, locked: &mut Locked) -> Result<Option<Seen>> {
        let Some(key_hash) = &self.key_hash else { return Ok(None) };
        match spaces::seen(&mut locked.db, self.space, key_hash).await? {
            Some(seen) if seen.request_hash != self.request_hash => {
                Err(Invalid::new("idempotency_key", "idempotency_key was used before, for a different request").into())
            }
            seen => Ok(seen),
        }
    }

    pub async fn remember(&self, locked: &mut Locked, run: i64, disposition: i64) -> Result<()> {
        let Some(key_hash) = &self.key_hash else { return Ok(()) };
        let seen = Seen { request_hash: self.request_hash.clone(), run, disposition };
        Ok(spaces::remember(&mut locked.db, self.space, key_hash, seen).await?)
    }
}
