//! What a command's redirections feed it, and where they send what it prints.

use super::super::is_among;
use super::super::syntax::{Redirect, Target};
use super::super::unknown::{UNSEEN, is_sure};
use super::{Context, Output, Walk};

impl Walk<'_> {
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        mut input: Option<String>,
        mut context: Context,
        command: impl FnOnce(&mut Self, Option<String>, Context) -> String,
    ) -> String {
        let (outer, mut is_diverted, mut file) = (context.aside(), false, None);
        for &Redirect { descriptor, ref target } in redirects {
            let fed = match target {
                Target::Heredoc(text) => text.get().map(|text| self.text(text, outer)),
                Target::HereString(word) => Some(self.text(word, outer) + "\n"),
                Target::Read(word) => {
                    let word = self.text(word, outer);
                    self.read(&word);
                    Some(UNSEEN.to_owned())
                }
                Target::Write(word) | Target::Append(word) | Target::Duplicate(word) => {
                    let word = self.text(word, outer);
                    let is_descriptor = matches!(target, Target::Duplicate(_))
                        && (!is_sure(&word) || word.bytes().all(|it| b"-0123456789".contains(&it)));
                    let path = if is_descriptor { None } else { self.write(&word) };
                    if descriptor == 1 && !is_among(&word, "1 /dev/stdout") {
                        let is_shown = is_among(&word, "2 /dev/stderr /dev/tty");
                        context.output = if is_shown { Output::Shown } else { Output::Redirected };
                        is_diverted = true;
                        file = path.map(|path| (path, matches!(target, Target::Append(_))));
                    }
                    continue;
                }
            };
            if descriptor == 0 {
                input = fed;
            }
        }
        let printed = command(self, input, context);
        if let Some((path, appends)) = file {
            self.fill(path, &printed, appends);
        }
        if is_diverted { String::new() } else { printed }
    }
}
