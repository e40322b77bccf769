//! Lets a replay hear the policies that are off.

use super::Host;
use crate::config::Mode;
use crate::sandbox::grants::Grants;

/// A policy that the configuration has off.
pub struct Dormant {
    pub name: String,
    /// No configuration names it, and it is off until one does.
    pub is_off_by_default: bool,
    /// Why it cannot be tried.
    pub fault: Option<String>,
}

impl Host {
    /// Puts each policy that is off in `observe` mode, where it changes nothing for the others.
    pub(crate) fn observe_dormant(&mut self) -> Vec<Dormant> {
        let mut dormant = Vec::new();
        for policy in self.plan.policies.iter_mut().filter(|policy| policy.mode == Mode::Off) {
            let (unsettled, mut fault) = (policy.settings_if_on.take(), policy.broken.clone());
            let is_off_by_default = unsettled.is_none();
            if let Some(settings) = unsettled.filter(|_| fault.is_none()) {
                match self.runtime.describe(&policy.source, &settings) {
                    Ok(manifest) => {
                        (policy.settings, policy.routes) = (settings, (&manifest).into());
                        if policy.source.file.is_none() {
                            policy.grants.extend(Grants::asked_by(&manifest));
                        }
                    }
                    Err(failure) => fault = Some(failure.to_string()),
                }
            }
            if fault.is_none() {
                policy.mode = Mode::Observe;
            }
            dormant.push(Dormant { name: policy.name.clone(), is_off_by_default, fault });
        }
        dormant
    }
}
