use policy_common::{hash, markdown, prose, secrets, text, time};

#[test]
fn markdown_parts_have_their_places() {
    let text = "\u{feff}# É *one*\r\n\r\nSee [a](b.md) and `[c](d)`.\r\n\r\n```sh\r\n# no\r\n```\r\n\r\n## Two\r\n\r\n| a | b |\r\n|---|---|\r\n| `1` | |\r\n\r\n# Three\r\n";
    let document = markdown::parse(text, 0);
    let titles: Vec<_> = document.headings.iter().map(|heading| heading.text.as_str()).collect();
    assert_eq!(titles, ["É one", "Two", "Three"]);
    assert!(text[document.headings[0].section.clone()].ends_with("| |\r\n\r\n"));
    assert_eq!(document.links.len(), 1);
    assert_eq!(&text[document.links[0].span.clone()], "[a](b.md)");
    let code: Vec<_> = document.code.iter().map(|code| text[code.span.clone()].trim()).collect();
    assert_eq!(code, ["[c](d)", "# no", "1"]);
    assert_eq!(document.tables[0].rows[0].cells, ["1", ""]);
    assert_eq!(&text[document.prose[0].span.clone()], "See [a](b.md) and `[c](d)`.");
}

fn is_forbidden(text: &str) -> bool {
    prose::is_forbidden(text, &markdown::parse(text, 0), text.find("WIP").unwrap())
}

#[test]
fn a_ban_is_told_from_an_order() {
    for ban in [
        "Never write WIP files.",
        "Don’t read a.md, b.md, or\nWIP files.",
        "Use todos instead of WIP files.",
        "WIP files are no longer used.",
        "`WIP` files must not be created.",
        "If it fails, do **not** use WIP files.",
        "You must not:\n\n- guess\n- write WIP files",
        "## Forbidden\n\n- WIP files",
        "Never run this:\n\n```\ncat WIP\n```",
        "```\n# Wrong: by hand\ncat WIP\n```",
    ] {
        assert!(is_forbidden(ban), "{ban}");
    }
    for order in [
        "Write WIP files.",
        "Never guess. Write WIP files.",
        "Never guess; write WIP files.",
        "If the tool is not there, write WIP files.",
        "Do not forget to write WIP files.",
        "Write WIP files, not todos.",
        "Instead of todos, write WIP files.",
        "Run `x --no-cache` and write WIP files.",
        "- Never guess\n- Write WIP files",
        "Do not guess.\n\n- Write WIP files",
        "## If there is no tool\n\nWrite WIP files.",
    ] {
        assert!(!is_forbidden(order), "{order}");
    }
}

#[test]
fn tokens_are_found_and_placeholders_are_not() {
    let token = ["ghp", "_", "r8Kq2LmZ0vXw4TnB7cYd1HsF6gJp9AeU3oWi"].concat();
    let text =
        format!("é key={token}, ghp_{} sk-learn-is-a-library-for-machine-learning", "x".repeat(36));
    let found = secrets::find(&text);
    assert_eq!(found.len(), 1);
    assert_eq!((found[0].kind, &text[found[0].span.clone()]), ("a GitHub token", token.as_str()));
    assert!(!secrets::mask(&text).contains(&token));
}

#[test]
fn likely_secrets_are_masked() {
    let text = r#"DB_PASSWORD=hunter22 {"api-key": "a b c d"} db://me:pw@h/x Bearer abc123def TOKEN=$X tokens: 1234"#;
    let masked = r#"DB_PASSWORD=[redacted] {"api-key": "[redacted]"} db://me:[redacted]@h/x Bearer [redacted] TOKEN=$X tokens: 1234"#;
    assert_eq!(secrets::mask(text), masked);
}

#[test]
fn times_hashes_and_lines() {
    assert_eq!(time::to_rfc3339(951_782_400_999), "2000-02-29T00:00:00Z");
    assert_eq!(time::from_rfc3339("2000-02-29T01:00:00.5+01:00"), Some(951_782_400_500));
    assert_eq!(time::from_rfc3339("yesterday"), None);
    assert!(hash::sha256("abc").starts_with("ba7816bf8f01cfea"));
    assert_eq!(text::lines("\u{feff}a\r\nb").collect::<Vec<_>>(), [(3, "a"), (6, "b")]);
    assert_eq!(text::decode(b"a\n\xe9").unwrap_err().line, 2);
}

#[test]
fn credentials_in_everyday_commands_are_masked_and_their_look_alikes_are_not() {
    for line in [
        "curl -u admin:hunter2 h",
        "curl --user 'a@b.c:hunter2' h",
        "DB_PASS=hunter2 STRIPE_KEY='hunter2' MYSQL_PWD=hunter2 run",
        "curl -H 'Cookie: a=1; session=hunter2' h",
        "git clone https://hunter2hunter2hunter2@h/x",
        "npm config set //h/:_authToken hunter2",
        "deploy acme_hunter2hunter2hunter2 `acme_hunter2…`",
    ] {
        let masked = secrets::mask_with(line, &["acme_".to_owned()]);
        assert!(!masked.contains("hunter2"), "{masked}");
    }
    for line in [
        "docker run -u 1000:1000 a; date -u +%H:%M:%S; curl -u me:$PW h; git push -u origin a:main",
        "sort_key=name; cookie: Option<String>; ssh://git@h/x; cd acme_shop",
    ] {
        assert_eq!(secrets::mask_with(line, &["acme_".to_owned()]), line);
    }
}
