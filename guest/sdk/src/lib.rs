//! Write a policy for coding agents: implement [`Policy`], and name it in [`export!`].
//!
//! ```
//! use harness_policy::{Context, Event, Finding, Manifest, Policy, Result, ToolCall, ToolKind, Verdict};
//!
//! #[derive(Default, serde::Deserialize, schemars::JsonSchema)]
//! #[serde(default, deny_unknown_fields)]
//! struct NoShutdown {}
//!
//! impl Policy for NoShutdown {
//!     fn manifest(&self) -> Manifest {
//!         Manifest::new("no-shutdown", "1.0.0", "Keeps the machine up")
//!             .on(Event::ToolCall(ToolKind::Shell))
//!     }
//!
//!     fn on_tool_call(&self, _: &Context, call: &ToolCall) -> Result<Verdict> {
//!         if call.invocations.iter().any(|run| run.program() == "shutdown") {
//!             return Ok(Verdict::block(Finding::error("shutdown", "others use this machine")));
//!         }
//!         Ok(Verdict::pass())
//!     }
//! }
//!
//! harness_policy::export!(NoShutdown);
//! ```
//!
//! With the `extism` feature, the same crate builds for `wasm32-unknown-unknown` as an Extism plug-in.

pub mod ask;
mod bindings;
mod call;
mod command;
mod context;
mod error;
mod event;
mod exports;
#[cfg(all(target_family = "wasm", feature = "extism"))]
mod extism;
pub mod files;
mod json;
mod manifest;
mod policy;
pub mod repo;
mod rule_id;
pub mod state;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod verdict;

/// Modules of the host, for the fake one. They stand where the host's code looks for them.
macro_rules! from_host {
    ($($name:ident = $path:literal;)*) => {$(
        #[cfg(not(target_family = "wasm"))]
        #[allow(dead_code, reason = "the host uses the rest")]
        #[path = $path]
        mod $name;
    )*};
}

from_host! {
    events = "from_host/events/mod.rs";
    glob = "from_host/glob.rs";
    harnesses = "from_host/harnesses/list.rs";
}

#[cfg(not(target_family = "wasm"))]
use {harnesses::DIALECTS, testing::folders as store};

#[cfg(all(target_family = "wasm", not(feature = "extism")))]
use bindings::imports as host;
#[cfg(all(target_family = "wasm", feature = "extism"))]
use extism::imports as host;
#[cfg(not(target_family = "wasm"))]
use testing::fake_host as host;

pub use bindings::types::{
    Change, Checked, Command, Context, Decision, Edit, Finding, Invocation, Manifest, Outcome,
    Ready, Reply, Rule, Severity, Span, Subscription, ToolCall, ToolResult, Verdict,
};
pub use call::Details;
pub use command::Arguments;
pub use context::Level;
pub use error::{Error, Result};
pub use event::{Event, ToolKind};
pub use policy::Policy;
pub use rule_id::RuleId;

#[doc(hidden)]
pub mod __private {
    #[cfg(not(all(target_family = "wasm", feature = "extism")))]
    pub use crate::bindings::export_component as export;
    pub use crate::bindings::exports;
    pub use crate::exports::Exports;
    #[cfg(all(target_family = "wasm", feature = "extism"))]
    pub use crate::{export_plugin as export, extism::Fallible, extism::answer};
}

/// Makes a [`Policy`] the one that this crate's component exports.
#[macro_export]
macro_rules! export {
    ($policy:ty) => {
        const _: () = {
            type Exported = $crate::__private::Exports<$policy>;
            // Keeps the policy in use in a native build, which exports nothing.
            let _ =
                <Exported as $crate::__private::exports::harness::policy::hooks::Guest>::describe;
            #[cfg(target_family = "wasm")]
    $crate::__private::export!(Exported with_types_in $crate::__private);
        };
    };
}
