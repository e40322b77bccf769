//! What a policy remembers within one agent's session. It is kept only if the call returns.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, host};

/// What was saved last, or the default where nothing was. A new build of the policy starts from the
/// default, and the host tells the user so.
///
/// # Errors
///
/// What was saved is no `T`: it was saved as another type, or as one that [`save`] has no room for.
pub fn try_load<T: DeserializeOwned + Default>() -> Result<T> {
    let bytes = host::load();
    if bytes.is_empty() {
        return Ok(T::default());
    }
    let cause = match postcard::take_from_bytes(&bytes) {
        Ok((state, [])) => return Ok(state),
        Ok(_) => "bytes are left over".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(format!("cannot load the saved state as {}: {cause}", std::any::type_name::<T>()).into())
}

/// As [`try_load`], but panics on its error. Either way the host reports `policy-failed`.
#[track_caller]
pub fn load<T: DeserializeOwned + Default>() -> T {
    match try_load() {
        Ok(state) => state,
        Err(error) => panic!("{error}"),
    }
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
