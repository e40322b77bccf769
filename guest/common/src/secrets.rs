//! Credentials in text.

use std::ops::Range;

use memchr::memmem;

/// What stands in place of a masked secret.
pub const MASK: &str = "[redacted]";

/// A credential and its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// What it is, for a message: `a GitHub token`.
    pub kind: &'static str,
    /// Its bytes.
    pub span: Range<usize>,
}

/// No issuer's token is shorter.
const SHORTEST: usize = 20;

/// The issuers' prefixes, the least length after one, and the token's name.
const TOKENS: &[(&[&str], usize, &str)] = &[
    (&["sk-ant-"], 32, "an Anthropic API key"),
    (&["sk-"], 32, "an API key"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 30, "a GitHub token"),
    (&["glpat-"], 20, "a GitLab token"),
    (&["xoxb-", "xoxp-", "xoxa-", "xapp-"], 24, "a Slack token"),
    (&["AKIA", "ASIA"], 16, "an AWS access key"),
    (&["AIza"], 35, "a Google API key"),
    (&["sk_live_", "rk_live_", "whsec_"], 20, "a Stripe key"),
    (&["npm_"], 36, "an npm token"),
    (&["pypi-AgE"], 50, "a PyPI token"),
    (&["hf_"], 34, "a Hugging Face token"),
];
const PLACEHOLDERS: &[&str] =
    &["example", "xxxx", "your", "placeholder", "redacted", "dummy", "000000"];
const SECRET_NAMES: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "api_key",
    "apikey",
    "access_key",
    "secret_key",
    "private_key",
    "credential",
    "credentials",
];

/// What is surely a credential, in order: issuers' tokens and private keys, without placeholders.
pub fn find(text: &str) -> Vec<Secret> {
    let mut found = shaped(text);
    found.retain(|secret| looks_real(&text[secret.span.clone()]));
    found.sort_by_key(|secret| secret.span.start);
    found
}

/// The text without anything that may be a credential. Beyond what [`find`] reports, that is JSON
/// web tokens, passwords in addresses, `Bearer` values, and values given to names like `API_KEY`.
pub fn mask(text: &str) -> String {
    let mut spans: Vec<_> = shaped(text).into_iter().map(|secret| secret.span).collect();
    spans.extend(suspects(text));
    spans.sort_by_key(|span| span.start);
    let (mut masked, mut copied) = (String::new(), 0);
    for span in spans {
        if span.start >= copied {
            masked.extend([&text[copied..span.start], MASK]);
        }
        copied = copied.max(span.end);
    }
    masked + &text[copied..]
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn run_end(text: &str, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|&&byte| belongs(byte)).count()
}

fn shaped(text: &str) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let mut found = private_keys(text);
    let mut start = 0;
    // Looking back from the far end of each window passes over most bytes of ordinary text.
    while let Some(window) = bytes.get(start..start + SHORTEST) {
        if let Some(gap) = window.iter().rposition(|&byte| !is_token_byte(byte)) {
            start += gap + 1;
            continue;
        }
        let end = run_end(text, start + SHORTEST, is_token_byte);
        // In JSON text, a token can follow the letter of a `\n`.
        let start_of_token =
            start + usize::from(text[..start].ends_with('\\') && bytes[start] == b'n');
        found.extend(
            issuer(&text[start_of_token..end])
                .map(|kind| Secret { kind, span: start_of_token..end }),
        );
        start = end;
    }
    found
}

fn issuer(token: &str) -> Option<&'static str> {
    let fits = |prefix: &&str, length: usize| {
        token.strip_prefix(prefix).is_some_and(|rest| rest.len() >= length)
    };
    let known = TOKENS
        .iter()
        .find(|(prefixes, length, _)| prefixes.iter().any(|prefix| fits(prefix, *length)));
    known.map(|(_, _, kind)| *kind)
}

fn private_keys(text: &str) -> Vec<Secret> {
    const LABEL: &str = "PRIVATE KEY-----";
    let keys = memmem::find_iter(text.as_bytes(), LABEL).filter_map(|at| {
        let near = text.ceil_char_boundary(at.saturating_sub(24));
        let start = near + text[near..at].rfind("-----BEGIN ")?;
        let body = at + LABEL.len();
        let end = run_end(text, body, |byte| {
            byte.is_ascii_alphanumeric() || b"+/=\\ \t\r\n".contains(&byte)
        });
        let has_key = text[body..end].split([' ', '\n', '\\']).any(|line| line.len() >= 40);
        has_key.then(|| Secret {
            kind: "a private key",
            span: start..start + text[start..end].trim_end().len(),
        })
    });
    keys.collect()
}

/// Whether a token has a stretch as varied as random characters are, and no word of a placeholder.
fn looks_real(token: &str) -> bool {
    let lower = token.to_ascii_lowercase();
    let is_random = |part: &str| {
        let distinct = part.bytes().fold(0u128, |seen, byte| seen | 1 << (byte & 127)).count_ones();
        part.len() >= 12 && distinct >= 8 && part.bytes().any(|byte| !byte.is_ascii_lowercase())
    };
    !PLACEHOLDERS.iter().any(|word| lower.contains(word)) && token.split(['-', '_']).any(is_random)
}

fn suspects(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase().replace('-', "_");
    let in_value = |byte: u8| !byte.is_ascii_whitespace() && !b"\"'`,;&\\".contains(&byte);
    let mut spans = Vec::new();
    let mut add = |find: &str, within: &str, value: &dyn Fn(usize) -> Option<Range<usize>>| {
        let mut done = 0;
        for (at, _) in within.match_indices(find) {
            if let Some(span) = (at >= done).then(|| value(at + find.len())).flatten() {
                done = span.end;
                spans.push(span);
            }
        }
    };
    add("eyJ", text, &|after| {
        let end = run_end(text, after, |byte| is_token_byte(byte) || byte == b'.');
        Some(after - 3..end).filter(|span| span.len() >= SHORTEST)
    });
    add("://", text, &|after| {
        let authority = &text[after..run_end(text, after, |byte| in_value(byte) && byte != b'/')];
        Some(after + authority.find(':')? + 1..after + authority.rfind('@')?)
            .filter(|span| !span.is_empty())
    });
    for scheme in [
        "bearer ",
        "authorization: basic ",
        "authorization: token ",
        "__password ",
        "__token ",
        "__api_key ",
    ] {
        add(scheme, &lower, &|after| {
            Some(after..run_end(text, after, in_value)).filter(|span| span.len() >= 6)
        });
    }
    for name in SECRET_NAMES {
        add(name, &lower, &|after| {
            let value = text[after..]
                .trim_start_matches(['"', '\'', '\\', ' '])
                .strip_prefix(['=', ':'])?;
            let value = value.trim_start_matches([' ', '\\']);
            let start = text.len() - value.len();
            let span = match value.bytes().next()? {
                quote @ (b'"' | b'\'') => {
                    start + 1..run_end(text, start + 1, |byte| byte != quote && byte != b'\n')
                }
                b':' | b'=' => return None,
                _ => start..run_end(text, start, in_value),
            };
            Some(span).filter(|span| span.len() >= 4 && !text[span.start..].starts_with('$'))
        });
    }
    spans
}
