//! Masking for text that is still to be worked with, such as a tool's output. Unlike
//! [`mask`](super::mask) it goes by shape alone, so that source code comes through whole.

use memchr::memmem;

use super::{
    Secret, TOKENS, is_placeholder, is_token_byte, issuer, looks_real, private_keys, run_end,
};

/// How each mask that [`conceal`] leaves begins. No other tool writes this.
pub const CONCEALED: &str = "[masked by harness-host";

/// A text without its credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Concealed {
    /// The text, with a mask for each.
    pub text: String,
    /// What was masked, each kind once.
    pub kinds: Vec<&'static str>,
}

/// A text that holds none of these, in any letter case, has nothing to [`conceal`].
pub fn signs() -> impl Iterator<Item = &'static str> {
    let issuers = TOKENS.iter().flat_map(|(prefixes, _, _)| *prefixes).copied();
    issuers.chain(["private key", ".eyJ", "://", "secret_access_key", "SecretAccessKey"])
}

/// None if the text has no credential. `prefixes` begin the tokens of further issuers.
pub fn conceal(text: &str, prefixes: &[String]) -> Option<Concealed> {
    let kind_of = |token: &str| {
        let is_own = || prefixes.iter().any(|prefix| token.starts_with(prefix));
        let is_unbroken = || token.split(['-', '_']).any(|part| part.len() >= 20);
        let kind = issuer(token).or_else(|| is_own().then_some("a token"))?;
        (looks_real(token) || is_unbroken() && !is_placeholder(token)).then_some(kind)
    };
    let mut found = private_keys(text);
    found.extend(super::tokens(text, &kind_of));
    found.extend(web_tokens(text));
    found.extend(address_passwords(text));
    found.extend(aws_secrets(text));
    found.sort_by_key(|secret| secret.span.start);

    let (mut concealed, mut kinds, mut copied) = (String::new(), Vec::new(), 0);
    for Secret { kind, span } in found {
        if span.start >= copied {
            concealed.extend([&text[copied..span.start], CONCEALED, ": ", kind, "]"]);
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        copied = copied.max(span.end);
    }
    (!kinds.is_empty()).then(|| Concealed { text: concealed + &text[copied..], kinds })
}

/// A header, claims and a signature, of which the first two are JSON objects in base64.
fn web_tokens(text: &str) -> impl Iterator<Item = Secret> {
    memmem::find_iter(text.as_bytes(), ".eyJ").filter_map(|dot| {
        let before = text[..dot].bytes().rev().take_while(|byte| is_token_byte(*byte)).count();
        let start = dot - before + text[dot - before..dot].find("eyJ")?;
        let claims_end = run_end(text, dot + 1, is_token_byte);
        text[claims_end..].strip_prefix('.')?;
        let end = run_end(text, claims_end + 1, is_token_byte);
        (end - claims_end > 20).then_some(Secret { kind: "a JSON web token", span: start..end })
    })
}

/// `postgres://app:postgres@localhost` is no secret, so a password must look drawn at random.
fn address_passwords(text: &str) -> impl Iterator<Item = Secret> {
    memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let belongs = |byte: u8| byte.is_ascii_graphic() && !b"/\"'`<>{}$\\".contains(&byte);
        let start = at + "://".len();
        let authority = &text[start..run_end(text, start, belongs)];
        let span = start + authority.find(':')? + 1..start + authority.rfind('@')?;
        let password = text.get(span.clone())?;
        let is_real = password.contains(|c: char| c.is_ascii_digit()) && looks_real(password);
        is_real.then_some(Secret { kind: "a password", span })
    })
}

/// These have no prefix, only a length and the name that they are given to.
fn aws_secrets(text: &str) -> impl Iterator<Item = Secret> {
    let names = ["secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey"].into_iter();
    let ends = names
        .flat_map(|name| memmem::find_iter(text.as_bytes(), name).map(move |at| at + name.len()));
    ends.filter_map(|after| {
        let start = run_end(text, after, |byte| b" \t\"'\\=:".contains(&byte));
        let end =
            run_end(text, start, |byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte));
        let is_real = end - start == 40 && looks_real(&text[start..end]);
        is_real.then_some(Secret { kind: "an AWS secret key", span: start..end })
    })
}
