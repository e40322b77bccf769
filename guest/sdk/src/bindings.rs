//! The code generated from the contract.

wit_bindgen::generate!({
    path: "wit",
    world: "policy",
    pub_export_macro: true,
    export_macro_name: "export_component",
    additional_derives: [PartialEq],
});

pub use harness::policy::{files, types};

#[cfg(target_family = "wasm")]
pub mod imports {
    pub use super::harness::policy::ask::{model, person};
    pub use super::harness::policy::files::{link, list_dir, make_dir, read, remove, stat, write};
    pub use super::harness::policy::state::{fact, load, publish, save};
}
