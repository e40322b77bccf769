//! The code generated from the contract.

/// Under Extism the contract's types travel as JSON, in the shapes that jco gives them.
macro_rules! generate {
    (records: [$($record:tt)*], enums: [$($enum:tt)*], variants: [$($variant:tt)*]) => {
        wit_bindgen::generate!({
            path: "wit",
            world: "policy",
            pub_export_macro: true,
            export_macro_name: "export_component",
            additional_derives: [PartialEq],
            additional_type_attributes: {
                $($record: [#[cfg_attr(
                    all(target_family = "wasm", feature = "extism"),
                    derive(serde::Serialize, serde::Deserialize),
                    serde(rename_all = "camelCase")
                )]],)*
                $($enum: [#[cfg_attr(
                    all(target_family = "wasm", feature = "extism"),
                    derive(serde::Serialize, serde::Deserialize),
                    serde(rename_all = "kebab-case")
                )]],)*
                $($variant: [#[cfg_attr(
                    all(target_family = "wasm", feature = "extism"),
                    derive(serde::Deserialize),
                    serde(rename_all = "kebab-case", tag = "tag", content = "val")
                )]],)*
            },
            additional_member_attributes: {
                "harness:policy/types@1.1.0/source.contents": [#[cfg_attr(
                    all(target_family = "wasm", feature = "extism"),
                    serde(with = "crate::extism::bytes")
                )]],
            },
        });
    };
}

generate! {
    records: [
        "harness:policy/types@1.1.0/context"
        "harness:policy/types@1.1.0/change"
        "harness:policy/types@1.1.0/invocation"
        "harness:policy/types@1.1.0/tool-call"
        "harness:policy/types@1.1.0/tool-result"
        "harness:policy/types@1.1.0/ready"
        "harness:policy/types@1.1.0/span"
        "harness:policy/types@1.1.0/edit"
        "harness:policy/types@1.1.0/finding"
        "harness:policy/types@1.1.0/verdict"
        "harness:policy/types@1.1.0/source"
        "harness:policy/types@1.1.0/checked"
        "harness:policy/types@1.1.0/rule"
        "harness:policy/types@1.1.0/command"
        "harness:policy/types@1.1.0/reply"
        "harness:policy/types@1.1.0/subscription"
        "harness:policy/types@1.1.0/manifest"
        "harness:policy/files@1.1.0/entry"
        "harness:policy/repo@1.1.0/position"
        "harness:policy/repo@1.1.0/changed-file"
    ],
    enums: [
        "harness:policy/types@1.1.0/outcome"
        "harness:policy/types@1.1.0/decision"
        "harness:policy/types@1.1.0/severity"
        "harness:policy/files@1.1.0/entry-kind"
        "harness:policy/files@1.1.0/write-mode"
        "harness:policy/repo@1.1.0/file-state"
    ],
    variants: [
        "harness:policy/files@1.1.0/failure"
        "harness:policy/repo@1.1.0/unknown"
    ]
}

pub use harness::policy::{files, repo, types};

#[cfg(all(target_family = "wasm", not(feature = "extism")))]
pub mod imports {
    pub use super::harness::policy::ask::{model, person};
    pub use super::harness::policy::calls::describe;
    pub use super::harness::policy::files::{link, list_dir, make_dir, read, remove, stat, write};
    pub use super::harness::policy::repo::{changes, committed, head};
    pub use super::harness::policy::state::{fact, load, publish, save};
}
