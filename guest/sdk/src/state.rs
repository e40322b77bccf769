//! What a policy remembers within one agent's session. It is kept only if the call returns.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, host};

/// What was saved last, or the default. A new build of the policy starts from the default.
pub fn load<T: DeserializeOwned + Default>() -> T {
    postcard::from_bytes(&host::load()).unwrap_or_default()
}

/// Saves `state` in postcard's format, which has no room for `flatten`, `untagged` or skipped fields.
pub fn save<T: Serialize>(state: &T) -> Result<()> {
    host::save(
        &postcard::to_allocvec(state).map_err(|error| format!("cannot save state: {error}"))?,
    );
    Ok(())
}

/// Sets a fact that every policy and subagent of the session can read. Empty text withdraws it.
pub fn publish(key: &str, value: &str) {
    host::publish(key, value);
}

/// A fact that a policy published in this session.
pub fn fact(key: &str) -> Option<String> {
    host::fact(key)
}
