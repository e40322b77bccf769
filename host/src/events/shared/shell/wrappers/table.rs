//! The wrappers that are known, and their flags.

/// Each list of flags has spaces between them.
pub struct Wrapper<'a> {
    /// Its words; `a|b` is either.
    pub name: &'a str,
    pub is_listed: bool,
    pub takes: Takes,
    /// The flags that take a value, besides those of `folder` and `line`.
    pub valued: &'a str,
    /// The flags that name the folder to run in.
    pub folder: &'a str,
    /// The flags that choose that folder in another way.
    pub elsewhere: &'a str,
    /// The flags that give the command as one line.
    pub line: &'a str,
    /// The flags with which nothing runs.
    pub idle: &'a str,
}

/// What follows a wrapper's flags.
#[derive(Clone, Copy)]
pub enum Takes {
    Command,
    /// A command whose program may have a version.
    Package,
    OperandFirst,
    AfterDashes,
    /// Words that it joins and gives to a shell.
    Line,
    /// No command, but for the one in a flag.
    OnlyLine,
}

impl<'a> Wrapper<'a> {
    pub const fn launcher(name: &'a str, valued: &'a str) -> Self {
        let (folder, elsewhere, line, idle) = ("", "", "", "");
        Self { name, is_listed: true, takes: Takes::Command, valued, folder, elsewhere, line, idle }
    }

    const fn taking(self, takes: Takes) -> Self {
        Self { takes, ..self }
    }
}

const fn launcher(name: &'static str, valued: &'static str) -> Wrapper<'static> {
    Wrapper::launcher(name, valued)
}

/// One that is only seen through.
const fn clear(name: &'static str, valued: &'static str) -> Wrapper<'static> {
    Wrapper { is_listed: false, ..launcher(name, valued) }
}

const UV: &str = "-p -w -i -f -P --python --with --with-editable --with-requirements --from --project \
    --package --extra --group --only-group --no-group --no-extra --env-file --index --index-url \
    --default-index --extra-index-url --find-links --cache-dir --config-file --color --exclude-newer \
    --resolution --prerelease --link-mode --python-preference";

const NPM: Wrapper = Wrapper {
    line: "-c --call",
    elsewhere: "-w --workspace --workspaces",
    takes: Takes::Package,
    ..launcher(
        "npx|pnpx|bunx",
        "-p -w --package --workspace --prefix --registry --cache --loglevel",
    )
};

pub const WRAPPERS: &[Wrapper] = &[
    Wrapper { folder: "-C --chdir", line: "-S --split-string", ..clear("env", "-u -P --unset") },
    Wrapper { idle: "-v -V", ..clear("command", "") },
    clear("exec", "-a"),
    clear("nohup|setsid|coproc|noglob|busybox|chronic|unbuffer|cross-env", ""),
    clear("time", "-f -o --format --output"),
    clear("nice", "-n --adjustment"),
    Wrapper { idle: "-p -P", ..clear("ionice", "-n -c --class --classdata") },
    clear("stdbuf", "-i -o -e --input --output --error"),
    clear("caffeinate", "-t -w"),
    clear("timeout|gtimeout", "-k -s --signal --kill-after").taking(Takes::OperandFirst),
    Wrapper { idle: "-p", ..clear("taskset|chrt", "").taking(Takes::OperandFirst) },
    Wrapper {
        line: "-c --command",
        ..clear("flock", "-w -E --timeout --conflict-exit-code").taking(Takes::OperandFirst)
    },
    Wrapper {
        folder: "-D --chdir",
        elsewhere: "-i --login",
        idle: "-l -e -v -K -V --list --edit --validate",
        ..launcher("sudo|doas", "-u -g -C -h -p -r -t -T -U --user --group --host --prompt")
    },
    Wrapper { line: "-c --command", ..launcher("su", "-s -g").taking(Takes::OnlyLine) },
    launcher("watch", "-n --interval").taking(Takes::Line),
    launcher("strace|ltrace", "-o -e -p -s -u -E -P -a -b -I -O -S"),
    Wrapper { folder: "-w --wd", ..launcher("unshare", "-S -G") },
    launcher("xvfb-run", "-n -s -e -f -p -w"),
    launcher("xcrun", "--sdk -sdk --toolchain"),
    launcher("harness-host exec", "--workspace --config"),
    NPM,
    Wrapper { name: "npm exec|x", ..NPM },
    Wrapper { name: "bun x", ..NPM },
    Wrapper {
        folder: "-C --dir",
        elsewhere: "-r -F -w --recursive --filter --workspace-root",
        ..launcher("pnpm exec|dlx", "-F --filter --package --reporter").taking(Takes::Package)
    },
    Wrapper { folder: "--cwd", ..launcher("yarn exec|dlx", "-p --package").taking(Takes::Package) },
    Wrapper { idle: "-h", ..launcher("corepack", "").taking(Takes::Package) },
    Wrapper { folder: "--directory", ..launcher("uv run", UV) },
    Wrapper { folder: "--directory", ..launcher("uv tool run", UV).taking(Takes::Package) },
    Wrapper { folder: "--directory", ..launcher("uvx", UV).taking(Takes::Package) },
    launcher("pipx run", "--spec --python --index-url --pip-args").taking(Takes::Package),
    Wrapper { folder: "-C --directory", ..launcher("poetry run", "-P --project") },
    launcher("pipenv|pdm|hatch|rye|pixi run", "-p -e --project --environment --manifest-path"),
    Wrapper { folder: "--cwd", ..launcher("conda|mamba|micromamba run", "-n -p --name --prefix") },
    launcher("coverage run", "--source --rcfile --include --omit --data-file"),
    launcher("bundle|bundler|rbenv|pyenv|nodenv|asdf|composer exec", "--gemfile"),
    launcher("rustup run", "").taking(Takes::OperandFirst),
    launcher("direnv exec", "").taking(Takes::OperandFirst),
    Wrapper {
        folder: "-C --cd",
        line: "-c --command",
        ..launcher("mise exec|x", "-j -E").taking(Takes::AfterDashes)
    },
    launcher("dotenv", "-e -f -v").taking(Takes::AfterDashes),
    launcher("dotenvx|doppler|op|infisical run", "").taking(Takes::AfterDashes),
    launcher("aws-vault exec", "").taking(Takes::AfterDashes),
];
