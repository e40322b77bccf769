use crate::{Finding, Rule};

/// A policy's rules as one enum, which [`rule!`](crate::rule) declares. A misspelt rule does not
/// compile, and none can be left out of the manifest.
pub trait RuleId: Copy + 'static {
    /// Every rule.
    const ALL: &[Self];

    /// The name that findings, `explain` and the configuration use.
    fn name(self) -> &'static str;

    /// Its doc comment, as the compiler gives it: a space begins each line.
    #[doc(hidden)]
    fn page(self) -> &'static str;

    /// Every rule with its page, for [`Manifest::rules`](crate::Manifest::rules).
    fn declared() -> Vec<Rule> {
        let declare = |rule: &Self| Rule::new(rule.name(), &rule.page().replace("\n ", "\n"));
        Self::ALL.iter().map(declare).collect()
    }

    /// As [`Finding::note`].
    fn note(self, message: impl Into<String>) -> Finding {
        Finding::note(self.name(), message)
    }

    /// As [`Finding::warning`].
    fn warning(self, message: impl Into<String>) -> Finding {
        Finding::warning(self.name(), message)
    }

    /// As [`Finding::error`].
    fn error(self, message: impl Into<String>) -> Finding {
        Finding::error(self.name(), message)
    }
}

impl Rule {
    /// A rule from its page: a line of summary, then the explanation in Markdown.
    pub fn new(name: &str, page: &str) -> Self {
        let (summary, explanation) = page.trim().split_once("\n\n").unwrap_or((page.trim(), ""));
        Self {
            name: name.to_owned(),
            summary: summary.replace('\n', " "),
            explanation: explanation.trim().to_owned(),
        }
    }
}

/// Declares rules whose doc comments are the user's pages: a summary, then why and an example.
///
/// An enum becomes a [`RuleId`]:
///
/// ```
/// use harness_policy::RuleId;
///
/// harness_policy::rule! {
///     enum Fault {
///         /// Evidence that lives in a temporary folder.
///         ///
///         /// Such folders are wiped, so the reviewer finds nothing there.
///         StrayEvidence = "stray-evidence",
///     }
/// }
/// assert_eq!(Fault::StrayEvidence.warning("/tmp/log will not last").rule, "stray-evidence");
/// assert_eq!(Fault::declared()[0].summary, "Evidence that lives in a temporary folder.");
/// ```
///
/// A constant holds one rule's name as text, which suits rules that each have a file.
/// [`rules!`](crate::rules) turns constants into the manifest's list:
///
/// ```
/// harness_policy::rule! {
///     /// Evidence that lives in a temporary folder.
///     ///
///     /// Such folders are wiped, so the reviewer finds nothing there.
///     pub STRAY_EVIDENCE = "stray-evidence";
/// }
/// let [rule] = harness_policy::rules![STRAY_EVIDENCE];
/// assert_eq!(rule.summary, "Evidence that lives in a temporary folder.");
/// ```
#[macro_export]
macro_rules! rule {
    ($(#[doc = $about:literal])* $visibility:vis enum $set:ident {
        $($(#[doc = $line:literal])+ $variant:ident = $name:literal),+ $(,)?
    }) => {
        $(#[doc = $about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $set {
            $($(#[doc = $line])+ $variant),+
        }

        impl $crate::RuleId for $set {
            const ALL: &[Self] = &[$(Self::$variant),+];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),+
                }
            }

            fn page(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($("\n", $line),+)),+
                }
            }
        }
    };
    ($($(#[doc = $line:literal])+ $visibility:vis $constant:ident = $name:literal;)+) => {$(
        $(#[doc = $line])+
        $visibility const $constant: &str = $name;

        // A type of the constant's name, so that one import brings the page along.
        #[doc(hidden)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "named as the constant")]
        $visibility enum $constant {}

        impl $constant {
            pub const PAGE: &str = concat!($("\n", $line),+);
        }
    )+};
}

/// The [`Rule`]s of constants that [`rule!`](crate::rule) declared.
#[macro_export]
macro_rules! rules {
    ($($constant:path),* $(,)?) => {
        [$($crate::Rule::new($constant, &<$constant>::PAGE.replace("\n ", "\n"))),*]
    };
}
