use policy_common::secrets::{CONCEALED, conceal, signs};
use proptest::prelude::*;

const RANDOM: &str = "r8Kq2LmZ0vXw4TnB7cYd1HsF6gJp9AeU3oWi";

fn concealed(text: &str) -> String {
    let Some(found) = conceal(text, &[]) else { return text.to_owned() };
    // Or the host would never have started the policy.
    assert!(signs().any(|sign| text.to_lowercase().contains(&sign.to_lowercase())), "{text}");
    found.text
}

#[test]
fn a_token_is_masked_wherever_it_stands() {
    for (before, after) in [
        ("", ""),
        ("é TOKEN=\"", "\"\r\n"),
        ("{\"log\":\"one\\t", "\\n\"}"),
        ("\u{1b}[01;31m", "\u{1b}[m"),
        ("\u{1b}[K", ""),
        ("?next=token%3D", "&page=2"),
        ("https://bot:", "@example.com"),
    ] {
        let expected = format!("{before}{CONCEALED}: a GitHub token]{after}");
        assert_eq!(concealed(&format!("{before}ghp_{RANDOM}{after}")), expected);
    }
}

#[test]
fn each_shape_is_named() {
    for (text, kind) in [
        (format!("sk-ant-api03-{RANDOM}"), "an Anthropic API key"),
        (format!("acme_{RANDOM}"), "a token"),
        (format!("Bearer eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}"), "a JSON web token"),
        (format!("postgres://app:{RANDOM}@db/shop"), "a password"),
        (format!("aws_secret_access_key = {RANDOM}+/aZ"), "an AWS secret key"),
    ] {
        let found = conceal(&text, &["acme_".to_owned()]).expect(&text);
        assert_eq!((found.kinds, found.text.contains(RANDOM)), (vec![kind], false));
    }
}

#[test]
fn a_private_key_is_masked_through_line_numbers_and_headers() {
    let line = RANDOM.repeat(2);
    for label in ["RSA PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
        let key = format!(
            "1:-----BEGIN {label}-----\n2:Proc-Type: 4\n3:{line}\n4:xxxxTail==\n5:-----END {label}-----"
        );
        assert_eq!(concealed(&key), format!("1:{CONCEALED}: a private key]-----END {label}-----"));
    }
}

#[test]
fn code_and_placeholders_come_through_whole() {
    let text = "password = form.password; token: string; postgres://app:postgres@localhost \
        https://${USER}:${TOKEN}@host sk-learn-is-a-library-for-machine-learning \
        ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx AKIAIOSFODNN7EXAMPLE \
        npm_config_fetch_retry_maxtimeout_in_milliseconds \"-----BEGIN PRIVATE KEY-----\"";
    assert_eq!(conceal(text, &[]), None);
}

proptest! {
    #[test]
    fn no_text_around_a_token_lets_it_through(
        around in "(é|\\.eyJ|eyJ|://|[:@%;\\[\\\\ 3m]|ghp_|-----BEGIN PRIVATE KEY-----){0,30}"
    ) {
        let text = concealed(&format!("{around} ghp_{RANDOM} {around}"));
        prop_assert!(!text.contains(RANDOM));
    }
}
