//! The default profile: the Agent Skills specification, and what the harnesses' loaders do.

pub mod description;
pub mod duplicate_name;
pub mod encoding;
mod entry;
pub mod fences;
pub mod fields;
mod ignore_files;
pub mod invocation;
pub mod layout;
pub mod links;
pub mod location;
pub mod name;
pub mod portable_yaml;
mod quoting;
pub mod secret;
pub mod size;
pub mod syntax;

use harness_policy::{Rule, rules};

use crate::report::Report;
use crate::skill::Skill;

/// The checks that decide whether a harness loads a skill that could be read.
pub fn check_loading(skill: &Skill, report: &mut Report) {
    location::check(skill, report);
    if let Some(frontmatter) = &skill.fields {
        name::check(skill, frontmatter, report);
        description::check(skill, frontmatter, report);
        fields::check(skill, frontmatter, report);
    }
}

pub fn check_contents(skill: &Skill, report: &mut Report) {
    invocation::check(skill, report);
    links::check(skill, report);
    secret::check(skill, report);
    size::check(skill, report);
}

pub fn all() -> impl IntoIterator<Item = Rule> {
    rules![
        location::FILE_NAME_CASE,
        location::NESTED_TOO_DEEP,
        location::SHARED_FOLDER,
        layout::LINKED_FILE,
        layout::DANGLING_LINK,
        layout::IGNORED_SKILL,
        layout::HIDDEN_FOLDER,
        layout::FLAT_FILE,
        encoding::NOT_UTF8,
        encoding::BYTE_ORDER_MARK,
        fences::NO_FRONTMATTER,
        fences::BLANK_FIRST_LINE,
        fences::UNCLOSED_FRONTMATTER,
        fences::MALFORMED_FENCE,
        quoting::UNQUOTED_COLON,
        quoting::UNQUOTED_VALUE,
        quoting::BROKEN_QUOTES,
        syntax::TAB_INDENT,
        syntax::DUPLICATE_KEY,
        syntax::INVALID_YAML,
        syntax::YAML_LIMIT,
        portable_yaml::UNPORTABLE_YAML,
        portable_yaml::DASHES_IN_FRONTMATTER,
        name::MISSING_NAME,
        name::INVALID_NAME,
        name::NAME_MISMATCH,
        duplicate_name::DUPLICATE_NAME,
        description::MISSING_DESCRIPTION,
        description::DESCRIPTION_NOT_TEXT,
        description::DESCRIPTION_TOO_LONG,
        description::DESCRIPTION_CUT,
        fields::INVALID_COMPATIBILITY,
        fields::INVALID_METADATA,
        fields::METADATA_VALUE,
        fields::UNPORTABLE_FIELD,
        invocation::UNREACHABLE_SKILL,
        invocation::QUOTED_FLAG,
        invocation::EXAMPLE_RUNS,
        links::BROKEN_LINK,
        links::DEEP_LINK,
        secret::SECRET,
        size::LONG_BODY,
        size::EMPTY_BODY,
    ]
}
