//! Reads and edits a project's Phase file.

use std::ops::Range;

use harness_policy::Finding;
use policy_common::yaml::{self, Node};
use policy_common::{frontmatter, text};

use crate::lifecycle::{Position, Progress, Unknown, folded};
use crate::{Gates, labels};

harness_policy::rule! {
    /// A Phase file that cannot be read.
    ///
    /// Its project is stopped until a person mends it, since a guess could drop a gate. The file
    /// needs UTF-8 text, valid frontmatter, one phase value, and a list for `human_gates`.
    ///
    /// Example: `human_gates: Spec_Eval`, which is no list.
    ///
    /// Instead: A person mends the line that the message names, here to `human_gates: [Spec_Eval]`.
    pub UNREADABLE_PHASE_FILE = "unreadable-phase-file";

    /// A phase value that the lifecycle does not have.
    ///
    /// A value is a phase and `_Started`, `_Completed` or `_Blocked`.
    ///
    /// Example: `Phase: Spec_Eval_Done`
    ///
    /// Instead: Write `Phase: Spec_Eval_Completed`.
    pub UNKNOWN_PHASE = "unknown-phase";

    /// An entry of `human_gates` that is no gate point.
    ///
    /// By default these are Vision_Eval, Research, Spec_Eval, Plan_Eval, Execute_Eval, Verify and
    /// Extract_Eval, or G1 to G7.
    ///
    /// Example: `human_gates: [Spec]`
    ///
    /// Instead: Name the evaluation that follows the work: `human_gates: [Spec_Eval]`.
    pub UNKNOWN_GATE = "unknown-gate";
}

const GATES_KEY: &str = "humangates";
pub const LARGEST: usize = 1 << 20;

/// What a sound Phase file says.
pub struct PhaseFile {
    pub position: Position,
    /// In lifecycle order.
    pub gates: Vec<usize>,
    pub task: Option<String>,
    pub job: Option<String>,
    /// Who may decide at its stops; anyone, where there is none.
    pub approvers: Vec<String>,
    /// Each place that holds the phase value.
    pub value_spans: Vec<Range<usize>>,
}

fn unreadable(message: impl Into<String>, span: Range<usize>) -> Finding {
    Finding::error(UNREADABLE_PHASE_FILE, message).at(span)
}

fn unknown(rule: &str, fault: &Unknown, span: Range<usize>) -> Finding {
    Finding::error(rule, fault.to_string()).at(span)
}

fn entries<'a>(head: &'a Node, key: &'a str) -> impl Iterator<Item = &'a (Node, Node)> {
    let named = move |(name, _): &&(Node, Node)| name.text().is_some_and(|it| folded(it) == key);
    head.as_map().unwrap_or_default().iter().filter(named)
}

fn split(source: &str) -> Result<(Node, usize), Finding> {
    let (head, body) = frontmatter::parse(source).map_err(|error| {
        unreadable(format!("the frontmatter is not valid YAML: {}", error.message), error.span)
    })?;
    if head.as_map().is_none() && !head.is_null() {
        let message = format!("the frontmatter is {}, not `key: value` lines", head.kind());
        return Err(unreadable(message, head.span));
    }
    Ok((head, body))
}

/// The file's meaning, or all of its faults.
pub fn parse(settings: &Gates, bytes: &[u8]) -> Result<PhaseFile, Vec<Finding>> {
    if bytes.len() > LARGEST {
        return Err(vec![unreadable("a Phase file may hold at most 1 MB", 0..0)]);
    }
    let source = labels::decode(bytes).map_err(|cause| vec![unreadable(cause, 0..0)])?;
    let (head, body) = split(source).map_err(|fault| vec![fault])?;
    let field = |key| Some(entries(&head, key).next()?.1.text()?.trim().to_owned());
    match (position(settings, source, &head, body), gates(settings, source, &head, body)) {
        (Ok((position, value_spans)), Ok(gates)) => Ok(PhaseFile {
            position,
            gates,
            task: field("task"),
            job: field("job").or_else(|| field("spawnedjobid")),
            approvers: approvers(&head),
            value_spans,
        }),
        (position, gates) => Err(gates.err().into_iter().flatten().chain(position.err()).collect()),
    }
}

/// A name, a list, or names with commas between.
fn approvers(head: &Node) -> Vec<String> {
    let Some((_, value)) = entries(head, "approver").next() else { return Vec::new() };
    let given = value.as_list().unwrap_or(std::slice::from_ref(value)).iter();
    let names = given.filter_map(Node::text).flat_map(|text| text.split(',')).map(str::trim);
    names.filter(|name| !crate::checks::is_placeholder(name)).map(str::to_owned).collect()
}

/// The faults as one line, for a message.
pub fn cause(bytes: &[u8], faults: &[Finding]) -> String {
    let with_line = |fault: &Finding| match &fault.span {
        Some(span) if span.end > 0 => {
            format!("line {}: {}", text::line_number(bytes, span.start as usize), fault.message)
        }
        _ => fault.message.clone(),
    };
    faults.iter().take(3).map(with_line).collect::<Vec<_>>().join("; ")
}

fn position(
    settings: &Gates,
    source: &str,
    head: &Node,
    body: usize,
) -> Result<(Position, Vec<Range<usize>>), Finding> {
    let in_head = entries(head, "phase")
        .map(|(_, node)| (node.text().unwrap_or(&source[node.span.clone()]), node.span.clone()));
    let mut values: Vec<_> = in_head.collect();
    let is_phase = |line: &labels::Labelled| line.label == "phase";
    let (listed, plain): (Vec<_>, Vec<_>) =
        labels::all(source, body).filter(is_phase).partition(|line| line.listed);
    // Beside a plain value, list items and headings are a history.
    let lines = if values.is_empty() && plain.is_empty() { listed } else { plain };
    values.extend(lines.into_iter().map(|line| (line.value, line.value_span)));

    let mut found: Option<Position> = None;
    for (value, span) in &values {
        if value.is_empty() {
            return Err(unreadable("`Phase:` has no value", span.clone()));
        }
        let position = (settings.lifecycle.position(value))
            .map_err(|fault| unknown(UNKNOWN_PHASE, &fault, span.clone()))?;
        if found.replace(position).is_some_and(|first| first != position) {
            let message = format!("the phase is given as `{}` and as `{value}`", values[0].0);
            return Err(unreadable(message + "; keep one", span.clone()));
        }
    }
    let position = found.ok_or_else(|| unreadable("there is no `Phase:` line", 0..0))?;
    Ok((position, values.into_iter().map(|(_, span)| span).collect()))
}

fn gates(
    settings: &Gates,
    source: &str,
    head: &Node,
    body: usize,
) -> Result<Vec<usize>, Vec<Finding>> {
    let refuse = |message: &str, span: &Range<usize>| Err(vec![unreadable(message, span.clone())]);
    let given: Vec<_> = entries(head, GATES_KEY).collect();
    let (key, value) = match given[..] {
        [] => {
            return match stray_gates(source, head, body) {
                Some((message, span)) => refuse(&message, &span),
                None => Ok(settings.default_gates()),
            };
        }
        [entry] => entry,
        [_, (second, _), ..] => return refuse("`human_gates` is given twice", &second.span),
    };
    let Some(items) = value.as_list() else {
        let advice = "write `[Spec_Eval, Verify]`, or `[]` for no gates";
        let message = format!("`human_gates` is {}, not a list; {advice}", value.kind());
        return refuse(&message, &(key.span.start..value.span.end));
    };
    let (mut gates, mut faults) = (Vec::new(), Vec::new());
    for item in items.iter().take(1000) {
        match settings.lifecycle.gate(item.text().unwrap_or(&source[item.span.clone()])) {
            Ok(gate) => gates.push(gate),
            Err(fault) => faults.push(
                unknown(UNKNOWN_GATE, &fault, item.span.clone()).help(settings.lifecycle.choices()),
            ),
        }
    }
    if items.len() > 1000 {
        return refuse("`human_gates` may list at most 1000 entries", &key.span);
    }
    gates.sort_unstable();
    gates.dedup();
    if faults.is_empty() { Ok(gates) } else { Err(faults) }
}

/// Gates that were meant and would not count: the defaults must not silently take their place.
fn stray_gates(source: &str, head: &Node, body: usize) -> Option<(String, Range<usize>)> {
    let misspelt = head.as_map().unwrap_or_default().iter().find_map(|(key, _)| {
        let name = key.text().filter(|name| name.len() < 20)?;
        let is_near =
            folded(name) == "gates" || strsim::osa_distance(&folded(name), GATES_KEY) <= 2;
        is_near.then(|| {
            (format!("unknown key `{name}`; did you mean `human_gates`?"), key.span.clone())
        })
    });
    misspelt.or_else(|| {
        let yaml = frontmatter::find(source).ok()?.map_or(0..0, |found| found.yaml);
        let nested = labels::all(source, yaml.start).take_while(|line| line.line.start < yaml.end);
        let line = nested.chain(labels::all(source, body)).find(|line| line.label == GATES_KEY)?;
        let message =
            "`human_gates` counts only as a top-level key between two `---` lines at the top";
        Some((message.to_owned(), line.line))
    })
}

/// As much as it takes to tell what a file of any size is meant to be.
fn start_of(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&bytes[..bytes.len().min(64 << 10)])
}

/// Whether a text is meant as a Phase file, sound or not.
pub fn is_meant(bytes: &[u8]) -> bool {
    let is_value =
        |value: &str| Progress::ALL.iter().any(|it| value.contains(&format!("_{}", it.word())));
    labels::all(&start_of(bytes), 0)
        .any(|line| line.label == GATES_KEY || (line.label == "phase" && is_value(line.value)))
}

/// Whether the text names this task, for a file that cannot be parsed.
pub fn mentions_task(bytes: &[u8], is_it: impl Fn(&str) -> bool) -> bool {
    labels::all(&start_of(bytes), 0)
        .any(|it| it.label == "task" && is_it(it.value.trim_matches(['"', '\''])))
}

pub fn with_value(source: &str, file: &PhaseFile, value: &str) -> String {
    let mut edited = source.to_owned();
    for span in file.value_spans.iter().rev() {
        edited.replace_range(span.clone(), value);
    }
    edited
}

/// The text with these gates, and every other byte as it was.
pub fn with_gates(source: &str, names: &[&str]) -> Result<String, String> {
    let (head, _) = split(source).map_err(|fault| cause(source.as_bytes(), &[fault]))?;
    let names: Vec<_> = names.iter().map(|name| yaml::scalar(name)).collect();
    let (flow, end) = (format!("[{}]", names.join(", ")), text::line_end(source));
    let (span, replacement) = match entries(&head, GATES_KEY).next() {
        Some((key, value)) => {
            match value.as_list().filter(|_| source[value.span.clone()].starts_with('-')) {
                Some(items) => return Ok(with_items(source, key, items, &names)),
                None => (key.span.end..value.span.end, format!(": {flow}")),
            }
        }
        None => match frontmatter::find(source).map_err(|error| error.to_string())? {
            Some(found) => (found.yaml.end..found.yaml.end, format!("human_gates: {flow}{end}")),
            None => {
                let top = source.len() - text::without_bom(source).len();
                (top..top, format!("---{end}human_gates: {flow}{end}---{end}"))
            }
        },
    };
    let mut edited = source.to_owned();
    edited.replace_range(span, &replacement);
    Ok(edited)
}

/// Edits a list of one item a line, so that comments and the lines of the gates that stay are kept.
fn with_items(source: &str, key: &Node, items: &[Node], names: &[impl AsRef<str>]) -> String {
    let lines_of = |item: &Node| {
        let start = source[..item.span.start].rfind('\n').map_or(0, |before| before + 1);
        let end =
            source[item.span.end..].find('\n').map_or(source.len(), |it| item.span.end + it + 1);
        start..end
    };
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    let mut edited = source.to_owned();
    if let Some(last) = items.last().map(lines_of) {
        let line = &source[last.clone()];
        let indent = &line[..line.len() - line.trim_start().len()];
        let added = names.iter().filter(|name| items.iter().all(|it| it.text() != Some(**name)));
        let added: String =
            added.map(|name| format!("{indent}- {name}{}", text::line_end(source))).collect();
        edited.insert_str(last.end, &added);
    }
    for item in items.iter().rev().filter(|it| it.text().is_none_or(|name| !names.contains(&name)))
    {
        edited.replace_range(lines_of(item), "");
    }
    if names.is_empty()
        && let Some(colon) = source[key.span.end..].find(':')
    {
        edited.insert_str(key.span.end + colon + 1, " []");
    }
    edited
}
