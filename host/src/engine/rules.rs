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

/// Each rule's name, summary and explanation.
pub const PAGES: [(&str, &str, &str); 10] = [
    (
        POLICY_FAILED,
        "A policy could not be loaded, broke a limit, or returned an error.",
        "Nothing that it staged is done, and the other policies still run. The event passes unless the policy has \
         `\"onFailure\": \"block\"`. Set its `mode` to `off` until it is mended.",
    ),
    (
        BAD_CONFIG,
        "A configuration file has a fault.",
        "The message gives the file and the line. In a session the part at fault is left out and the agent works on, \
         unless that part has `\"onFailure\": \"block\"`.",
    ),
    (
        KEPT_FOR_PEOPLE,
        "An agent tried a command that only a person may run.",
        "Trusting a project, adding or removing a policy, uninstalling, allowing a refused call and giving an approval are the user's decisions. \
         Run the command yourself, in your own terminal.",
    ),
    (
        CHANGES_RULES,
        "An agent would change the configuration, a settings file such as house-rules.toml, or what you have trusted.",
        "The rules are the user's, so the user is asked. Where nobody can be asked the call is refused, with an id for \
         `harness-host allow`.",
    ),
    (
        RULES_SHRANK,
        "Rules that were in force are gone, or have changed during the session.",
        "A script, a branch switch or a person changed the configuration. The message names the rules; `git diff` shows the change.",
    ),
    (
        ALLOWED_ONCE,
        "A person let a refused call through with `harness-host allow`.",
        "The leave is used up, so the same call is refused the next time.",
    ),
    (
        CONTINUATIONS_SPENT,
        "Policies sent the agent back to work too often for one prompt.",
        "Not every harness ends such a loop, so the host lets the agent stop. The next prompt starts the count again.",
    ),
    (
        MODEL_FAILED,
        "The configured model gave no answer to a policy's question.",
        "The policy goes on without it. The message gives the cause, such as a timeout or a status.",
    ),
    (
        UNKNOWN_CALLER,
        "A program that harness-host does not know runs another harness's hooks.",
        "Its events could be misread, so no policy hears them and the program gets no reply. Use one of the harnesses that \
         `harness-host install --help` lists.",
    ),
    (
        UNREADABLE_FILE,
        "A file or folder that should be checked cannot be read.",
        "The message gives the cause. All else is still checked.",
    ),
];
