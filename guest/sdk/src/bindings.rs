//! The code generated from the contract.

/// Under Extism the contract's types travel as JSON, in the shapes that jco gives them.
macro_rules! generate {
    (records: [$($record:tt)*], enums: [$($enum:tt)*]) => {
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
                "harness:policy/files@1.0.0/failure": [#[cfg_attr(
                    all(target_family = "wasm", feature = "extism"),
                    derive(serde::Deserialize),
                    serde(rename_all = "kebab-case", tag = "tag", content = "val")
                )]],
            },
            additional_member_attributes: {
                "harness:policy/types@1.0.0/source.contents": [#[cfg_attr(
                    all(target_family = "wasm", feature = "extism"),
                    serde(with = "crate::extism::bytes")
                )]],
            },
        });
    };
}

generate! {
    records: [
        "harness:policy/types@1.0.0/context"
        "harness:policy/types@1.0.0/change"
        "harness:policy/types@1.0.0/invocation"
        "harness:policy/types@1.0.0/tool-call"
        "harness:policy/types@1.0.0/tool-result"
        "harness:policy/types@1.0.0/ready"
        "harness:policy/types@1.0.0/span"
        "harness:policy/types@1.0.0/edit"
        "harness:policy/types@1.0.0/finding"
        "harness:policy/types@1.0.0/verdict"
        "harness:policy/types@1.0.0/source"
        "harness:policy/types@1.0.0/checked"
        "harness:policy/types@1.0.0/rule"
        "harness:policy/types@1.0.0/command"
        "harness:policy/types@1.0.0/reply"
        "harness:policy/types@1.0.0/subscription"
        "harness:policy/types@1.0.0/manifest"
        "harness:policy/files@1.0.0/entry"
    ],
    enums: [
        "harness:policy/types@1.0.0/outcome"
        "harness:policy/types@1.0.0/decision"
        "harness:policy/types@1.0.0/severity"
        "harness:policy/files@1.0.0/entry-kind"
        "harness:policy/files@1.0.0/write-mode"
    ]
}

pub use harness::policy::{files, types};

#[cfg(all(target_family = "wasm", not(feature = "extism")))]
pub mod imports {
    pub use super::harness::policy::ask::{model, person};
    pub use super::harness::policy::files::{link, list_dir, make_dir, read, remove, stat, write};
    pub use super::harness::policy::state::{fact, load, publish, save};
}
