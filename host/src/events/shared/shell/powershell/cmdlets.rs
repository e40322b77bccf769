//! What the common cmdlets do to files.

use super::super::is_among;
use super::super::programs::{Files, arrivals};
use super::super::unknown::UNSEEN;
use super::path;

/// Each cmdlet's names, the program that it is like, and the parameters that need no name.
const CMDLETS: [(&str, &str, &str); 17] = [
    ("remove-item ri rm del erase rd rmdir", "rm", "path"),
    ("copy-item cpi cp copy", "cp", "path destination"),
    ("move-item mi mv move", "mv", "path destination"),
    ("rename-item rni ren", "rename", "path newname"),
    ("new-item ni mkdir md", "touch", "path"),
    ("clear-content clc", "touch", "path"),
    ("get-content gc cat type import-csv", "cat", "path"),
    ("select-string sls", "grep", "pattern path"),
    ("set-content out-file", "tee", "path value"),
    ("add-content ac", "append", "path value"),
    ("tee-object tee export-csv", "touch", "path"),
    ("set-location sl cd chdir", "cd", "path"),
    ("push-location pushd", "pushd", "path"),
    ("pop-location popd", "popd", ""),
    ("write-output write echo", "echo", "inputobject"),
    ("get-childitem gci ls dir get-item gi test-path get-location pwd resolve-path", "ls", ""),
    (
        "select-object select sort-object sort measure-object measure format-table ft format-list fl \
        out-string out-null out-host write-host start-sleep get-date get-command convertto-json \
        convertfrom-json",
        "head",
        "",
    ),
];

const VALUED: &str = "path destination newname name value pattern inputobject itemtype type encoding \
    erroraction ea filter include exclude totalcount head tail first last context width delimiter \
    target warningaction";

pub struct Cmdlet {
    pub files: Files,
    /// The `cd`, `pushd` or `popd` that it comes to.
    pub movement: Option<Vec<String>>,
    pub printed: String,
}

fn find(name: &str) -> Option<(&'static str, &'static str)> {
    let name = name.to_lowercase();
    CMDLETS.iter().find(|it| is_among(&name, it.0)).map(|it| (it.1, it.2))
}

/// The program that a cmdlet is like.
pub fn like(name: &str) -> Option<&'static str> {
    find(name).map(|(program, _)| program)
}

/// Names in lower case, and a switch has no value.
struct Parameters<'a>(Vec<(String, &'a str)>);

impl<'a> Parameters<'a> {
    fn new(arguments: &'a [String], positional: &str) -> Self {
        let (mut named, mut operands, mut words) = (Vec::new(), Vec::new(), arguments.iter());
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix('-') else {
                operands.push(word.as_str());
                continue;
            };
            let (name, value) = flag.split_once(':').map_or((flag, None), |it| (it.0, Some(it.1)));
            let name = name.to_lowercase();
            let name = if is_among(&name, "literalpath filepath") { "path" } else { &name };
            // A name may be cut short.
            let is_meant = |full: &&str| *full == name || name.len() > 2 && full.starts_with(name);
            named.push(match VALUED.split_whitespace().find(is_meant) {
                Some(full) => {
                    (full.to_owned(), value.or_else(|| Some(words.next()?)).unwrap_or_default())
                }
                None => (name.to_owned(), ""),
            });
        }
        let mut open: Vec<_> = positional.split_whitespace().map(str::to_owned).collect();
        open.retain(|name| named.iter().all(|(given, _)| given != name));
        named.extend(open.into_iter().chain(std::iter::repeat("extra".to_owned())).zip(operands));
        Self(named)
    }

    fn get(&self, names: &str) -> Option<&'a str> {
        self.0.iter().find(|(name, _)| is_among(name, names)).map(|(_, value)| *value)
    }

    fn paths(&self, name: &str) -> Vec<String> {
        self.get(name).into_iter().flat_map(|list| list.split(',')).map(path).collect()
    }
}

/// None for a program.
pub fn cmdlet(argv: &[String], input: Option<&str>) -> Option<Cmdlet> {
    let mut cmdlet = Cmdlet { files: Files::unread(), movement: None, printed: UNSEEN.to_owned() };
    let Some((like, positional)) = find(&argv[0]) else {
        let name = &argv[0];
        let is_cmdlet = name.contains('-') && name.starts_with(char::is_uppercase)
            || is_among(&name.to_lowercase(), "iex invoke-expression cmd cmd.exe % ? .");
        return is_cmdlet.then_some(cmdlet);
    };
    let parameters = Parameters::new(&argv[1..], positional);
    let paths = parameters.paths("path");
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    let is_narrowed = parameters.get("filter include exclude").is_some();
    cmdlet.files = match like {
        _ if parameters.get("whatif").is_some() => Files::default(),
        "ls" | "head" => Files::default(),
        "cat" | "grep" => Files::reading(&paths),
        "echo" => {
            if let [text] = &argv[1..] {
                cmdlet.printed = format!("{text}\n");
            }
            Files::default()
        }
        "cd" | "pushd" | "popd" => {
            cmdlet.movement =
                Some([like].iter().chain(&paths).map(|it| (*it).to_owned()).collect());
            Files::default()
        }
        _ if is_narrowed => Files::unread(),
        "touch" if let Some(name) = parameters.get("name") => {
            Files::writing(&[&format!("{}/{}", paths.first().unwrap_or(&"."), path(name))])
        }
        _ if paths.is_empty() => Files::unread(),
        "rm" => Files { unread: parameters.get("extra").is_some(), ..Files::removing(&paths) },
        "cp" | "mv" => {
            let arrived = arrivals(&paths, &path(parameters.get("destination").unwrap_or(".")));
            let sources =
                if like == "cp" { Files::reading(&paths) } else { Files::removing(&paths) };
            Files { writes: arrived.writes, unread: arrived.unread, ..sources }
        }
        "rename" => {
            let folder = paths[0].rsplit_once('/').map_or(".", |it| it.0);
            let name = parameters.get("newname").unwrap_or(UNSEEN);
            Files { writes: vec![format!("{folder}/{name}")], ..Files::removing(&paths) }
        }
        "touch" => Files::writing(&paths),
        _ => {
            // A comma may part the lines of a list.
            let value = parameters.get("value inputobject").filter(|text| !text.contains(','));
            let ending = if parameters.get("nonewline").is_some() { "" } else { "\n" };
            let text = value.map(|text| format!("{text}{ending}")).or(input.map(str::to_owned));
            let appends = like == "append" || parameters.get("append").is_some();
            Files { text: text.map(|text| (text, appends)), ..Files::writing(&paths) }
        }
    };
    Some(cmdlet)
}
