//! Follows a secret through a line's filters, to see whether it gets to the model.

use harness_policy::Invocation;
use policy_common::git::Arguments;

use super::names::is_secret_variable;
use crate::call::{Call, arguments};
use crate::words::{fits, is_among};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Lines of `NAME=value`.
    Variables,
    /// One value, which a program that is no text filter takes in and does not print.
    Value,
    /// Any other file.
    Text,
}

const FILTERS: &str = "cat tee head tail sort uniq tr cut sed awk grep egrep rg jq base64 xxd od rev \
    fold less more nl column xargs";
/// A search for a name that ends in one of these finds the secrets among the variables.
const TELLING: &str = "*{KEY,TOKEN,SECRET,PASS,CRED,AUTH}* API ACCESS PRIVATE CLIENT BOT APP SERVICE \
    AWS AZURE ANTHROPIC OPENAI GITHUB GH STRIPE SLACK DATABASE SUPABASE DB \
    POSTGRES POSTGRESQL MYSQL MARIADB MONGO MONGODB REDIS SMTP JWT";

/// Whether what the invocation at `index` reads or prints is shown. `word` names it in the line.
pub fn is_shown(call: &Call, index: usize, form: Form, word: &str) -> bool {
    for (at, (run, details)) in call.runs.iter().zip(&call.details).enumerate().skip(index) {
        let is_consumed = at > index && form == Form::Value && !is_among(run.program(), FILTERS);
        if is_consumed || conceals(call, run, form) {
            return false;
        } else if details.redirected {
            let printer = (at + 1..call.runs.len()).find(|it| prints_word(&call.runs[*it], word));
            return printer.is_some_and(|printer| is_shown(call, printer, Form::Value, word));
        } else if !details.piped {
            break;
        }
    }
    true
}

/// Whether it prints a substitution that has `word` in it.
fn prints_word(run: &Invocation, word: &str) -> bool {
    let substitutes = |it: &str| ["$(", "`", "<("].iter().any(|start| it.contains(start));
    is_among(run.program(), "echo printf cat diff")
        && arguments(run).any(|it| substitutes(it) && it.contains(word))
}

/// Whether a program prints no more than a count, a digest, the names, or variables that are no secret.
fn conceals(call: &Call, run: &Invocation, form: Form) -> bool {
    let script_has = |parts: &[&str]| arguments(run).any(|it| parts.iter().any(|p| it.contains(p)));
    match run.program() {
        "grep" | "egrep" | "fgrep" | "rg" => conceals_by_search(call, run, form),
        "cut" | "head" => {
            let flags = Arguments::read(arguments(run), "d|delimiter= f|fields= c= n=");
            let length = flags.value("-c").map(|it| it.trim_start_matches("1-").parse::<u32>());
            flags.value("-d") == Some("=") && flags.value("-f") == Some("1")
                || form == Form::Value && length.is_some_and(|it| it.is_ok_and(|it| it <= 12))
        }
        "sed" => {
            let is_quiet = Arguments::read(arguments(run), "n|quiet e= f=").has("-n");
            let hides = |script: &str| is_quiet || hides_values(call, script);
            form == Form::Variables
                && script_has(&["=.*/", "=.+/"])
                && !script_has(&["//p"])
                && arguments(run).any(hides)
        }
        "awk" => {
            let flags = Arguments::read(arguments(run), "F|field-separator= v= f=");
            let splits =
                flags.value("-F").is_some_and(|it| it.contains('=')) || script_has(&["FS"]);
            form == Form::Variables
                && splits
                && script_has(&["print $1"])
                && !script_has(&["$2", "$0"])
        }
        program => fits(program, "source . wc file cmp md5 md5sum shasum sha*sum"),
    }
}

/// Whether a `sed` script replaces every value or a secret one, and not just that of `DEBUG`.
fn hides_values(call: &Call, script: &str) -> bool {
    script.match_indices("=.").any(|(at, _)| {
        let name = script[..at].rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        let name = name.unwrap_or_default().to_ascii_uppercase();
        name.is_empty()
            || fits(&name, TELLING)
            || name.ends_with("URL")
            || is_secret_variable(call, &name)
    })
}

/// Whether a pattern such as `^[A-Z_]*=` matches nothing after the `=`.
fn ends_with_name(pattern: &str) -> bool {
    let classes = pattern.trim_end_matches(['=', ')', '$']).split('[');
    let passes_name = |(class, after): (&str, &str)| {
        after.contains('=')
            || class.starts_with('^') && !class.contains('=') && after.starts_with(['*', '+'])
    };
    pattern.starts_with("^[")
        && !pattern.contains('.')
        && !classes.filter_map(|it| it.split_once(']')).any(passes_name)
}

fn conceals_by_search(call: &Call, run: &Invocation, form: Form) -> bool {
    let flags = Arguments::read(
        arguments(run),
        "e|regexp= f|file= m= A= B= C= g|glob= q|quiet c|count l|files-with-matches v|invert-match \
         i|ignore-case o|only-matching include=",
    );
    if flags.has_any(&["-q", "-c", "-l"]) {
        return true;
    } else if form != Form::Variables || flags.has_any(&["-v", "-f", "-A", "-B", "-C"]) {
        return false;
    }
    let mut patterns: Vec<&str> = flags.values("-e").collect();
    if patterns.is_empty() {
        patterns.extend(flags.operands.first());
    }
    let is_harmless = |pattern: &str| {
        let is_whole = pattern.ends_with('=');
        let mut names = pattern.split('|').map(|it| it.trim_matches(|c| "^()\\=".contains(c)));
        names.all(|name| {
            let upper = name.to_ascii_uppercase();
            let is_name = name.len() > 1
                && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
                && (upper == name || flags.has("-i"));
            let last = upper.trim_end_matches('_').rsplit('_').next().unwrap_or_default();
            let is_telling = fits(last, TELLING) || is_among(&upper, "URL _URL");
            is_name && !is_secret_variable(call, &upper) && (is_whole || !is_telling)
        })
    };
    let prints_names = |it: &str| flags.has("-o") && ends_with_name(it);
    !patterns.is_empty() && patterns.into_iter().all(|it| prints_names(it) || is_harmless(it))
}
