//! The rules that the host itself raises.

pub const HOST: &str = "host";
pub const POLICY_FAILED: &str = "policy-failed";
pub const BAD_CONFIG: &str = "bad-config";
pub const KEPT_FOR_PEOPLE: &str = "kept-for-people";
pub const CONTINUATIONS_SPENT: &str = "continuations-spent";
pub const MODEL_FAILED: &str = "model-failed";
pub const ALLOWED_ONCE: &str = "allowed-once";
pub const CHANGES_RULES: &str = "changes-rules";
pub const RULES_SHRANK: &str = "rules-shrank";
pub const UNKNOWN_CALLER: &str = "unknown-caller";
pub const UNREADABLE_FILE: &str = "unreadable-file";

/// Each rule's name, summary and explanation, which ends with an example and what to do instead.
pub const PAGES: [(&str, &str, &str); 10] = [
    (
        POLICY_FAILED,
        "A policy could not be loaded, broke a limit, or returned an error.",
        "Nothing that it staged is done, and the other policies still run. The event passes \
         unless the policy has `\"onFailure\": \"block\"`.\n\n\
         Example: A policy of your own loops, and is stopped at its deadline.\n\n\
         Instead: Mend the cause that the message gives. Until then, set the policy's `mode` to \
         `off`.",
    ),
    (
        BAD_CONFIG,
        "A configuration file has a fault.",
        "In a session the file's last good version stays in force. If it never had one, the part \
         at fault is left out and the agent works on, unless that part has `\"onFailure\": \
         \"block\"`.\n\n\
         Example: `{\"policies\": {\"drift\": {\"mode\": \"of\"}}}`\n\n\
         Instead: Mend the line that the message names. `harness-host doctor` says whether any \
         fault is left.",
    ),
    (
        KEPT_FOR_PEOPLE,
        "An agent tried a command that only a person may run.",
        "Trusting a project, extending a shared set, adding or removing a policy, uninstalling, allowing a refused call \
         and giving an approval are the user's decisions.\n\n\
         Example: An agent runs `harness-host trust`.\n\n\
         Instead: Run the command yourself, in your own terminal.",
    ),
    (
        CHANGES_RULES,
        "An agent would change the configuration, a settings file such as house-rules.toml, or what you have trusted.",
        "The rules are the user's, so the user is asked. Where nobody can be asked the call is \
         refused, with an id.\n\n\
         Example: An agent runs `rm .harness/house-rules.toml`.\n\n\
         Instead: If you want the change, accept it when asked, run `harness-host allow ID`, or \
         make it yourself.",
    ),
    (
        RULES_SHRANK,
        "Rules that were in force are gone, or have changed during the session.",
        "A script, a branch switch or a person changed the configuration. The message names the \
         rules.\n\n\
         Example: The agent switches to an old branch whose `.harness/house-rules.toml` has fewer \
         rules.\n\n\
         Instead: Look at the change with `git diff`, and put the rules back if it was not meant.",
    ),
    (
        ALLOWED_ONCE,
        "A person let a refused call through with `harness-host allow`.",
        "That holds for one call, so the same call is refused the next time.\n\n\
         Example: A house rule refuses `npm install`, you run `harness-host allow ID`, and the \
         agent tries again.\n\n\
         Instead: If the call is always fine, give the rule an exception, such as a house rule's \
         `unless`.",
    ),
    (
        CONTINUATIONS_SPENT,
        "Policies sent the agent back to work too often for one prompt.",
        "Not every harness ends such a loop, so the host lets the agent stop. The next prompt \
         starts the count again.\n\n\
         Example: A policy refuses every stop until a test passes, and the agent tries to stop a \
         ninth time.\n\n\
         Instead: Read in `harness-host log` why it was sent back, and deal with that in your \
         next prompt.",
    ),
    (
        MODEL_FAILED,
        "The configured model gave no answer to a policy's question.",
        "The policy goes on without it.\n\n\
         Example: Drift's judge asks the model, and the server answers with status 429.\n\n\
         Instead: Mend the cause that the message gives, such as the key, the `url` or \
         `timeoutSeconds` under `model`.",
    ),
    (
        UNKNOWN_CALLER,
        "A program that harness-host does not know runs another harness's hooks.",
        "Its events could be misread, so no policy hears them and the program gets no reply.\n\n\
         Example: An editor reads another agent's settings, and runs the hooks there with events \
         of its own shape.\n\n\
         Instead: Use one of the harnesses that `harness-host install --help` lists.",
    ),
    (
        UNREADABLE_FILE,
        "A file or folder that should be checked cannot be read.",
        "All else is still checked.\n\n\
         Example: `harness-host check` meets a `SKILL.md` that you have no permission to read.\n\n\
         Instead: Mend the cause that the message gives, or keep the file out of the check with \
         `.gitignore`.",
    ),
];
