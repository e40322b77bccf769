//! What common programs make of their options, in the syntax of [`policy_common::git::Arguments`].
//! The word after any other option may be its value or an operand.

/// Options that take no value in nearly any program.
const SWITCHES: &str = "-q --quiet --silent -v --verbose -y --yes -g --global --force --dry-run \
    --offline --frozen --locked --recursive --all --debug --version --help";

/// Programs whose `-name` is one option, not four.
const ONE_DASH: &str = "find go gofmt terraform tofu packer java javac xcodebuild ffmpeg openssl";

pub fn of(program: &str) -> &'static str {
    match program {
        "npm" => {
            "C|prefix= w|workspace= workspaces registry= loglevel= cache= userconfig= tag= omit= \
             m|message= s|silent g|global D|save-dev f|force if-present"
        }
        "pnpm" => {
            "C|dir= F|filter= reporter= loglevel= registry= r|recursive w|workspace-root s|silent \
             g|global D|save-dev parallel stream if-present"
        }
        "yarn" => "cwd= registry= s|silent D|dev",
        "bun" => "cwd= F|filter= c|config= b|bun watch hot",
        "npx" | "bunx" => "p|package= c|call= y|yes",
        "pip" => {
            "r|requirement= c|constraint= e|editable= i|index-url= t|target= python= proxy= log= \
             cache-dir= timeout= U|upgrade isolated"
        }
        "uv" => {
            "directory= project= p|python= with= extra= group= package= cache-dir= config-file="
        }
        "python" => "m= c= W= X= u B I",
        "pytest" => "k= m= p= c= o= n= x|exitfirst s",
        "cargo" => {
            "C= Z= config= color= manifest-path= p|package= F|features= j|jobs= target= \
             target-dir= r|release workspace"
        }
        "go" => "C=",
        "make" | "gmake" => "C|directory= f|file= I= o= W= B|always-make k|keep-going s|silent n",
        "docker" | "podman" => "H|host= context= config= log-level= env= env-file= profile=",
        "kubectl" | "helm" => {
            "n|namespace= context= kubeconfig= kube-context= l|selector= o|output="
        }
        "gh" => "R|repo= b|body= t|title= X|method= H|header=",
        "rm" => "R|r|recursive f|force i d v",
        _ => "",
    }
}

pub fn has_one_dash_options(program: &str) -> bool {
    ONE_DASH.split(' ').any(|known| known == program)
}

/// Whether the word after this one may be an option's value, for all that is known.
pub fn may_take_a_value(word: &str, syntax: &str) -> bool {
    let name = word.trim_start_matches('-');
    let is_declared = syntax.split([' ', '|', '=']).any(|spelling| spelling == name);
    let is_switch = word.starts_with("--no-") || SWITCHES.split(' ').any(|switch| switch == word);
    word.starts_with('-') && !word.contains('=') && !name.is_empty() && !is_declared && !is_switch
}

/// Whether `PROGRAM WORD` and `PROGRAM run WORD` run the same script of a `package.json`.
pub fn run_is_optional(program: &str, word: &str) -> bool {
    const OWN: &str = "install i ci add remove rm uninstall update up upgrade publish pack link \
        unlink import rebuild prune fetch audit list ls outdated why exec dlx create init config \
        store env deploy patch setup version cache info run";
    match program {
        "npm" => matches!(word, "test" | "start" | "stop" | "restart"),
        "bun" if matches!(word, "test" | "build") => false,
        "pnpm" | "yarn" | "bun" => !OWN.split(' ').any(|own| own == word),
        _ => false,
    }
}

/// Whether a first operand that is a file is what the program runs.
pub fn is_interpreter(program: &str) -> bool {
    matches!(program, "sh" | "bash" | "zsh" | "dash" | "python" | "node" | "tsx" | "ruby" | "perl")
}
