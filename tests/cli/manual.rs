//! The manual's links lead somewhere, and it leaves out no page and no command.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::{Project, repository};

/// Each page's path in the repository, with its text.
pub fn pages() -> Vec<(PathBuf, String)> {
    let root = repository("");
    let places = ["README.md", "CONTRIBUTING.md", "docs", "examples/projects/README.md"];
    let files = places.into_iter().flat_map(|place| ignore::Walk::new(root.join(place)));
    files
        .map(|entry| entry.unwrap().into_path())
        .filter(|file| file.extension().is_some_and(|extension| extension == "md"))
        .map(|file| (file.strip_prefix(&root).unwrap().into(), fs::read_to_string(file).unwrap()))
        .collect()
}

fn relative_links(page: &str) -> Vec<String> {
    let targets = Parser::new_ext(page, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    targets.filter(|target| !target.contains("://")).map(|target| target.to_string()).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text.to_lowercase(),
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|c| c.is_alphanumeric() || "-_ ".contains(c));
                anchors.push(heading.replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

fn resolves(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').map_or((link, None), |(file, it)| (file, Some(it)));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let has = |anchor: &str| {
        fs::read_to_string(&target).is_ok_and(|text| anchors(&text).iter().any(|it| it == anchor))
    };
    target.exists() && anchor.is_none_or(has)
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let readme = repository("README.md");
    assert!(resolves(&readme, "docs/concepts.md#glossary"));
    assert!(!resolves(&readme, "docs/concepts.md#no-such") && !resolves(&readme, "no-such.md"));

    let mut broken = Vec::new();
    for (path, text) in pages() {
        let page = repository("").join(&path);
        let links = relative_links(&text).into_iter().filter(|link| !resolves(&page, link));
        broken.extend(links.map(|link| format!("{}: {link}", path.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let links = relative_links(&fs::read_to_string(repository("README.md")).unwrap());
    let mut unlisted: Vec<PathBuf> = pages().into_iter().map(|(path, _)| path).collect();
    unlisted
        .retain(|path| path.starts_with("docs") && links.iter().all(|it| Path::new(it) != path));
    assert!(unlisted.is_empty(), "{unlisted:#?}");
}

#[test]
fn the_reference_has_every_command() {
    let reference = fs::read_to_string(repository("docs/reference/commands.md")).unwrap();
    let help = Project::new().run(&["--help"]).ok().stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().lines();
    let commands: Vec<&str> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"doctor"), "{help}");
    for command in commands.into_iter().filter(|command| *command != "help") {
        let is_there = ["`", " "].iter().any(|end| reference.contains(&format!("`{command}{end}")));
        assert!(is_there, "docs/reference/commands.md lacks `{command}`");
    }
}
