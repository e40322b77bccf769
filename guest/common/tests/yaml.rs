use policy_common::frontmatter;
use policy_common::yaml::{self, ErrorKind};
use proptest::prelude::*;
use serde_json::json;

#[test]
fn spans_are_bytes_with_any_line_end_and_script() {
    let clean = "\u{feff}# é→\nnaïve: 日本語 # ü\nq: \"é \\\" x\"  # c\ns: 'it''s' \nflow: [é, {ü: 1}] # c\nblock: | # c\n  é\n  b\n\nlist:\n  - é\n  - b # c\nflat:\n- é\n- b\nnone:\nmap:\n  é: ü\n\nlast: é";
    for text in [clean.to_owned(), clean.replace('\n', "\r\n")] {
        let root = yaml::parse(&text).unwrap();
        let source = |key| text[root.get(key).unwrap().span.clone()].replace('\r', "");
        assert_eq!(source("naïve"), "日本語");
        assert_eq!(source("q"), r#""é \" x""#);
        assert_eq!(source("s"), "'it''s'");
        assert_eq!(source("flow"), "[é, {ü: 1}]");
        assert_eq!(source("block"), "| # c\n  é\n  b");
        assert_eq!(source("list"), "- é\n  - b");
        assert_eq!(source("flat"), "- é\n- b");
        assert_eq!(source("map"), "é: ü");
        assert_eq!(source("last"), "é");
        assert!(text[..root.get("none").unwrap().span.end].ends_with("none:"));
        assert_eq!(root.get("block").unwrap().text(), Some("é\nb\n"));
    }
}

#[test]
fn scalars_are_typed_by_the_core_schema() {
    let root = yaml::parse(
        "a: [1, -2.5, 0x1f, true, ~, no, '1', !!str 2, 1.2.3, -inf]\nb: &x {c: 007}\nd: *x\ne:",
    )
    .unwrap();
    let a = json!([1, -2.5, 31, true, null, "no", "1", "2", "1.2.3", "-inf"]);
    assert_eq!(root.to_json(), json!({"a": a, "b": {"c": 7}, "d": {"c": 7}, "e": null}));
    assert_eq!(root.get("d").unwrap().get("c").unwrap().text(), Some("007"));
}

#[test]
fn a_bracket_may_close_under_its_key() {
    let text = "a: {\r\n  \"b\": [\r\n    \"c\"\r\n  ] # c\r\n}\r\nd: [\r\n  \"e\",\r\n]\r\n";
    assert_eq!(yaml::parse(text).unwrap().to_json(), json!({"a": {"b": ["c"]}, "d": ["e"]}));
    assert_eq!(yaml::parse(&format!("{text}a: 1")).unwrap_err().line, 9);
}

#[test]
fn faults_have_their_place() {
    let text = "---\r\né: 1\r\nb: 2\r\né: 3\r\n---\r\n";
    let error = frontmatter::parse(text).unwrap_err();
    assert_eq!(error.kind, ErrorKind::DuplicateKey);
    assert_eq!(error.to_string(), "line 4: the key `é` is given twice");
    assert_eq!(yaml::parse("é: ü: b").unwrap_err().span, 6..7);
    assert_eq!(yaml::parse("a: 1\n---\nb: 2").unwrap_err().line, 3);
}

#[test]
fn bombs_and_deep_nesting_are_refused() {
    let mut bomb = "a0: &a0 [x, x]\n".to_owned();
    for level in 1..40 {
        bomb += &format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
    }
    let chain: String = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    let chain = format!("a0: &a0 x\n{chain}");
    for text in [bomb, chain, "[".repeat(100_000), "- ".repeat(100_000), "&a [*a]".to_owned()] {
        assert_eq!(yaml::parse(&text).unwrap_err().kind, ErrorKind::Limit);
    }
}

#[test]
fn frontmatter_is_found_as_people_save_it() {
    let text = "\u{feff}\r\n--- \r\na: b --- c\r\n---\r\n# Body";
    let (root, body) = frontmatter::parse(text).unwrap();
    assert_eq!((root.to_json(), &text[body..]), (json!({"a": "b --- c"}), "# Body"));
    assert_eq!(frontmatter::find("# Title\n---\n"), Ok(None));
    assert!(frontmatter::find("---\na: b\n").is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn quoted_text_reads_back(text in "(?s).{0,12}|[a-z0-9:# ,'-]{0,8}") {
        let root = yaml::parse(&format!("k: [{0}]\nv: {0}", yaml::scalar(&text))).unwrap();
        prop_assert_eq!(root.to_json(), json!({"k": [text], "v": text}));
    }

    #[test]
    fn every_span_lies_in_the_text(text in "(é|a|: |:|- |\n|\r\n|\r|\t| |#|\\[|\\]|\\{|\\}|,|\"|'|\\||>|&a |\\*a|\\? |!|---){0,14}") {
        let mut nodes = match yaml::parse(&text) {
            Ok(root) => vec![root],
            Err(error) => return { prop_assert!(text.get(error.span).is_some()); Ok(()) },
        };
        while let Some(node) = nodes.pop() {
            prop_assert!(text.get(node.span.clone()).is_some());
            nodes.extend(node.as_list().into_iter().flatten().cloned());
            nodes.extend(node.as_map().into_iter().flatten().flat_map(|(key, value)| [key.clone(), value.clone()]));
        }
    }
}
