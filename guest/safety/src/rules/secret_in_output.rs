use harness_policy::{Context, Finding, Level, Verdict};
use policy_common::secrets::{self, Concealed};

use crate::settings::Safety;

harness_policy::rule! {
    /// A tool's output holds a token or a private key.
    ///
    /// The model gets the output with a mask in its place. Where the harness does not let a hook
    /// change an output, as Claude Code does not for a failed command, you are told that the secret
    /// was shown. The setting `tokenPrefixes` adds shapes.
    ///
    /// Example: The output of `git remote -v` has a GitHub token in an address.
    ///
    /// Instead: Work on with the mask, and never write it to a file. If the secret was shown and is
    /// real, revoke it.
    pub SECRET_IN_OUTPUT = "secret-in-output";
}

pub fn secret_in_output(cx: &Context, settings: &Safety, output: &str) -> Verdict {
    let Some(Concealed { text, kinds }) = secrets::conceal(output, &settings.token_prefixes) else {
        return Verdict::pass();
    };
    let kinds = kinds.join(", ");
    let finding = |message: String| Finding::warning(SECRET_IN_OUTPUT, message);
    if cx.level(SECRET_IN_OUTPUT).is_some_and(|level| level < Level::Warning) {
        Verdict::report([finding(format!("the output shows {kinds}"))])
    } else if cx.can_rewrite() {
        let masked = finding(format!("the output had {kinds}, which is masked"));
        Verdict::report([masked.help("the source is unchanged; never write the mask to a file")])
            .output(text)
    } else {
        let shown = finding(format!("the output shows {kinds}, which could not be masked"));
        Verdict::report([shown.help("do not repeat it or write it anywhere")]).notice(format!(
            "safety: the model was shown {kinds} in a tool's output, which this harness does not \
             let a hook change. If it is real, revoke it."
        ))
    }
}
