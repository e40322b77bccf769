//! Credentials in text.

mod conceal;

use std::ops::Range;

use memchr::memmem;

pub use conceal::{CONCEALED, Concealed, conceal, signs};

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
    (&["GOCSPX-"], 28, "a Google client secret"),
    (&["sk_live_", "rk_live_", "whsec_"], 20, "a Stripe key"),
    (&["npm_"], 36, "an npm token"),
    (&["pypi-AgE"], 50, "a PyPI token"),
    (&["hf_"], 34, "a Hugging Face token"),
    (&["gsk_"], 48, "a Groq API key"),
    (&["xai-"], 60, "an xAI API key"),
    (&["dop_v1_", "doo_v1_"], 60, "a DigitalOcean token"),
    (&["dckr_pat_"], 27, "a Docker token"),
    (&["shpat_", "shpss_"], 32, "a Shopify token"),
    (&["sbp_", "sb_secret_"], 30, "a Supabase key"),
    (&["lin_api_"], 40, "a Linear key"),
    (&["AGE-SECRET-KEY-1"], 58, "an age key"),
];
const PLACEHOLDERS: &[&str] =
    &["example", "xxxx", "your", "placeholder", "redacted", "dummy", "000000"];
/// A secret follows each, after a space.
const SCHEMES: &[&str] = &[
    "bearer",
    "authorization: basic",
    "authorization: token",
    "__password",
    "__token",
    "__api_key",
    "_authtoken",
];
/// `NAME:PASSWORD` follows each, after a space.
const USER_FLAGS: &[&str] = &[" -u", " --user"];
/// In lower case, these end too many ordinary names.
const VARIABLE_ENDINGS: &[&str] = &["_KEY", "_PASS", "_PWD"];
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
/// web tokens, passwords in addresses, `Bearer` values, cookies, and values given to names like `API_KEY`.
pub fn mask(text: &str) -> String {
    mask_with(text, &[])
}

/// As [`mask`], and without the tokens that begin with one of the prefixes, whole or cut off by `…`.
pub fn mask_with(text: &str, prefixes: &[String]) -> String {
    let mut spans: Vec<_> = shaped(text).into_iter().map(|secret| secret.span).collect();
    spans.extend(suspects(text));
    for prefix in prefixes.iter().filter(|prefix| !prefix.is_empty()) {
        let mut end = 0;
        for (start, _) in text.match_indices(prefix.as_str()) {
            if start >= end {
                end = run_end(text, start + prefix.len(), is_token_byte);
                let is_token = end - start >= SHORTEST || text[end..].starts_with('…');
                spans.extend(is_token.then_some(start..end));
            }
        }
    }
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
    let mut found = private_keys(text);
    found.extend(tokens(text, &issuer));
    found
}

/// The long runs of token characters that `kind_of` knows.
fn tokens(text: &str, kind_of: &dyn Fn(&str) -> Option<&'static str>) -> Vec<Secret> {
    let (bytes, mut found, mut start) = (text.as_bytes(), Vec::new(), 0);
    // Looking back from the far end of each window passes over most bytes of ordinary text.
    while let Some(window) = bytes.get(start..start + SHORTEST) {
        if let Some(gap) = window.iter().rposition(|&byte| !is_token_byte(byte)) {
            start += gap + 1;
            continue;
        }
        let end = run_end(text, start + SHORTEST, is_token_byte);
        let start_of_token = start + escape_length(&text[..start], &bytes[start..end]);
        found.extend(
            kind_of(&text[start_of_token..end])
                .map(|kind| Secret { kind, span: start_of_token..end }),
        );
        start = end;
    }
    found
}

/// How much of `run` ends an escape that began before it: `\n` in JSON, `%3D` in an address, a colour.
fn escape_length(before: &str, run: &[u8]) -> usize {
    let digits = run.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match (before.as_bytes().last(), run[0]) {
        (Some(b'\\'), b'n' | b'r' | b't') => 1,
        (Some(b'%'), b'0'..=b'9') => 2,
        (Some(b'[' | b';'), _) if matches!(run.get(digits), Some(b'm' | b'K')) => digits + 1,
        _ => 0,
    }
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
    /// Room for a key of 16,384 bits with a file's name before each line.
    const LONGEST: usize = 32 << 10;
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    let has_line = |body: &str, length: usize| {
        body.as_bytes().split(|byte| !is_base64(*byte)).any(|line| line.len() >= length)
    };
    let keys = memmem::find_iter(text.as_bytes(), "PRIVATE KEY").filter_map(|at| {
        let near = text.ceil_char_boundary(at.saturating_sub(24));
        let start = near + text[near..at].rfind("-----BEGIN ")?;
        let labels = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"];
        let body = at + labels.iter().find(|label| text[at..].starts_with(**label))?.len();
        // Up to its last line, a key may have headers, line numbers or the marks of a diff in it.
        let ahead = &text[body..text.floor_char_boundary(body + LONGEST)];
        let closed = memmem::find(ahead.as_bytes(), b"-----END ");
        let end = match closed.filter(|length| has_line(&ahead[..*length], 60)) {
            Some(length) => body + length,
            None => run_end(text, body, |byte| is_base64(byte) || b"\\ \t\r\n".contains(&byte)),
        };
        has_line(&text[body..end], 40).then(|| Secret {
            kind: "a private key",
            span: start..start + text[start..end].trim_end().len(),
        })
    });
    keys.collect()
}

/// Whether a token has a stretch as varied as random characters are, and no word of a placeholder.
fn looks_real(token: &str) -> bool {
    let is_random = |part: &str| {
        let distinct = part.bytes().fold(0u128, |seen, byte| seen | 1 << (byte & 127)).count_ones();
        part.len() >= 12 && distinct >= 8 && part.bytes().any(|byte| !byte.is_ascii_lowercase())
    };
    !is_placeholder(token) && token.split(['-', '_']).any(is_random)
}

fn is_placeholder(token: &str) -> bool {
    let lower = token.to_ascii_lowercase();
    PLACEHOLDERS.iter().any(|word| lower.contains(word))
}

/// Whether the text ends in the name, in any letter case and with `-` for `_`.
fn ends_in(text: &str, name: &str) -> bool {
    let plain = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    text.len() >= name.len()
        && text.bytes().rev().zip(name.bytes().rev()).all(|(byte, own)| plain(byte) == own)
}

fn in_value(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !b"\"'`,;&\\".contains(&byte)
}

/// The value that follows the `=` or `:` after a name.
fn assigned(text: &str, after: usize) -> Option<Range<usize>> {
    let start = run_end(text, after, |byte| b" \\".contains(&byte));
    let span = match *text.as_bytes().get(start)? {
        quote @ (b'"' | b'\'') => {
            start + 1..run_end(text, start + 1, |byte| byte != quote && byte != b'\n')
        }
        b':' | b'=' => return None,
        _ => start..run_end(text, start, in_value),
    };
    Some(span).filter(|span| span.len() >= 4 && !text[span.start..].starts_with('$'))
}

fn address_password(text: &str, after: usize) -> Option<Range<usize>> {
    let authority = &text[after..run_end(text, after, |byte| in_value(byte) && byte != b'/')];
    let user = &authority[..authority.rfind('@')?];
    // A token may stand in place of the user's name.
    let start = user.find(':').map(|colon| colon + 1).or((user.len() >= SHORTEST).then_some(0))?;
    Some(after + start..after + user.len()).filter(|span| !span.is_empty())
}

/// `1000:1000` is a user and a group, and `+%H:%M` a format.
fn users_password(text: &str, after: usize) -> Option<Range<usize>> {
    let name = run_end(text, after, |byte| b"\"'".contains(&byte));
    let colon = run_end(text, name, |byte| is_token_byte(byte) || b".@".contains(&byte));
    let password = text[colon..].strip_prefix(':').filter(|it| !it.starts_with(['$', '/']))?;
    let password = &password[..run_end(password, 0, in_value)];
    let is_word = password.len() >= 4 && password.bytes().any(|byte| !byte.is_ascii_digit());
    is_word.then_some(colon + 1..colon + 1 + password.len())
}

/// One pass, since a policy may mask some text at every call.
fn suspects(text: &str) -> Vec<Range<usize>> {
    // Where the last value of each sign ended. To look within it again would take quadratic time.
    let (mut spans, mut done) = (Vec::new(), Vec::<(&str, usize)>::new());
    let mut add = |sign: &'static str, at: usize, value: &dyn Fn() -> Option<Range<usize>>| {
        let is_done = done.iter().any(|&(other, end)| other == sign && at < end);
        if let Some(span) = (!is_done).then(value).flatten() {
            done.retain(|&(other, _)| other != sign);
            done.push((sign, span.end));
            spans.push(span);
        }
    };
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'J' if text[..at].ends_with("ey") => add("eyJ", at - 2, &|| {
                let end = run_end(text, at, |byte| is_token_byte(byte) || byte == b'.');
                Some(at - 2..end).filter(|span| span.len() >= SHORTEST)
            }),
            b' ' => {
                for scheme in SCHEMES.iter().filter(|scheme| ends_in(&text[..at], scheme)) {
                    let value = || Some(at + 1..run_end(text, at + 1, in_value));
                    add(scheme, at - scheme.len(), &|| value().filter(|span| span.len() >= 6));
                }
                for flag in USER_FLAGS.iter().filter(|flag| text[..at].ends_with(**flag)) {
                    add(flag, at, &|| users_password(text, at + 1));
                }
            }
            b'=' | b':' => {
                if text[at..].starts_with("://") {
                    add("://", at, &|| address_password(text, at + "://".len()));
                }
                let before = text[..at].trim_end_matches(['"', '\'', '\\', ' ']);
                let variables = VARIABLE_ENDINGS.iter().filter(|name| before.ends_with(**name));
                let names = SECRET_NAMES.iter().filter(|name| ends_in(before, name));
                for name in names.chain(variables) {
                    add(name, before.len() - name.len(), &|| assigned(text, at + 1));
                }
                if text[at..].starts_with(": ") && ends_in(before, "cookie") {
                    add("cookie", at, &|| {
                        text[run_end(text, at + 2, is_token_byte)..].strip_prefix('=')?;
                        Some(at + 2..run_end(text, at, |byte| !b"\"'\n".contains(&byte)))
                    });
                }
            }
            _ => {}
        }
    }
    spans
}
