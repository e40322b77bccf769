//! A parsed line.

use std::cell::OnceCell;
use std::rc::Rc;

pub type List = Vec<Chain>;

/// Pipelines with `&&` and `||` between them.
pub struct Chain {
    pub pipelines: Vec<Pipeline>,
    pub in_background: bool,
}

#[derive(Default)]
pub struct Pipeline {
    /// It follows `||`.
    pub on_failure: bool,
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Default)]
pub struct Command {
    pub form: Form,
    pub redirects: Vec<Redirect>,
}

#[derive(Default)]
pub enum Form {
    #[default]
    Unreadable,
    /// With the assignments before it.
    Simple(Vec<Word>),
    /// `[[ … ]]` and `(( … ))`.
    Test(Vec<Word>),
    Subshell(List),
    Group(List),
    /// Conditions with their bodies, and the `else`.
    If(Vec<(List, List)>, List),
    /// The subject and the patterns, and the bodies.
    Case(Vec<Word>, Vec<List>),
    While(List, List),
    For(String, Vec<Word>, List),
    Function(String, Rc<Command>),
}

pub struct Redirect {
    pub descriptor: u32,
    pub target: Target,
}

pub enum Target {
    Read(Word),
    Write(Word),
    Append(Word),
    /// Another descriptor, or with `>&` a file.
    Duplicate(Word),
    HereString(Word),
    /// Filled in when the parser reaches the end of the line.
    Heredoc(Rc<OnceCell<Word>>),
}

#[derive(Default)]
pub struct Word(pub Vec<Part>);

pub enum Part {
    Bare(String),
    Quoted(String),
    Expansion { written: String, quoted: bool, kind: Expansion },
}

#[derive(Default)]
pub enum Expansion {
    #[default]
    Unreadable,
    Variable(String),
    /// `$@` and `${name[@]}`.
    Items(String),
    /// The variable, the operator and its operand, as in `${name%.txt}`.
    Modified(String, &'static str, Word),
    Command(List),
    /// `<(…)` and `>(…)`.
    Process(List),
    /// What follows `name=`.
    Array(Vec<Word>),
    /// Arithmetic and the like: its value is not worked out, and it may set the variables that it names.
    Opaque(Word),
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_in_name)
}

pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Word {
    pub fn push_text(&mut self, text: &str, quoted: bool) {
        match (self.0.last_mut(), quoted) {
            (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => *last += text,
            (_, true) => self.0.push(Part::Quoted(text.to_owned())),
            (_, false) => self.0.push(Part::Bare(text.to_owned())),
        }
    }

    pub fn push_expansion(&mut self, written: &str, quoted: bool, kind: Expansion) {
        self.0.push(Part::Expansion { written: written.to_owned(), quoted, kind });
    }

    pub fn expansion(written: &str, kind: Expansion) -> Self {
        Self(vec![Part::Expansion { written: written.to_owned(), quoted: true, kind }])
    }

    /// Without quotes, and with nothing expanded.
    pub fn text(&self) -> String {
        self.0.iter().map(Part::text).collect()
    }

    /// What stands before the `=` of an assignment: `name`, `name+` or `name[1]`.
    pub fn assigned(&self) -> Option<&str> {
        let Some(Part::Bare(start)) = self.0.first() else { return None };
        let target = start.split_once('=')?.0;
        let name = target.strip_suffix('+').unwrap_or(target);
        let array = name.strip_suffix(']').and_then(|name| name.split('[').next());
        is_name(array.unwrap_or(name)).then_some(target)
    }
}

impl Part {
    pub fn text(&self) -> &str {
        let (Self::Bare(text) | Self::Quoted(text) | Self::Expansion { written: text, .. }) = self;
        text
    }
}
