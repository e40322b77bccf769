//! Git's options, in the syntax of [`Arguments`](super::Arguments): those that take a value, have
//! two spellings, or could be taken for the start of another.

pub const GLOBAL: &str = "C= c= git-dir= work-tree= namespace= config-env= attr-source= h|help \
    v|version";

pub fn of(subcommand: &str) -> &'static str {
    match subcommand {
        "add" => {
            "h|help A|all u|update f|force n|dry-run p|patch i|interactive N|intent-to-add \
             v|verbose chmod= pathspec-from-file="
        }
        "am" => "h|help n|no-verify 3|3way s|signoff S|gpg-sign? directory= exclude= include=",
        "branch" => {
            "h|help d|delete D m|move M c|copy C f|force r|remotes a|all l|list v|verbose q|quiet \
             t|track? u|set-upstream-to= sort= format= points-at= contains= merged="
        }
        "checkout" => {
            "h|help b= B= orphan= f|force m|merge p|patch d|detach t|track? q|quiet 2|ours \
             3|theirs conflict= U|unified= inter-hunk-context= pathspec-from-file="
        }
        "cherry-pick" | "revert" => {
            "h|help n|no-commit e|edit s|signoff m|mainline= X|strategy-option= strategy= \
             S|gpg-sign? abort continue skip"
        }
        "clean" => "h|help f|force n|dry-run i|interactive q|quiet e|exclude= d x X",
        "clone" => {
            "h|help b|branch= o|origin= c|config= j|jobs= n|no-checkout q|quiet depth= filter= \
             reference= template="
        }
        "commit" => {
            "h|help a|all m|message= F|file= C|reuse-message= c|reedit-message= t|template= \
             n|no-verify v|verbose q|quiet s|signoff e|edit i|include o|only p|patch S|gpg-sign? \
             u|untracked-files? amend allow-empty allow-empty-message dry-run author= date= fixup= \
             squash= cleanup= trailer= pathspec-from-file="
        }
        "config" => "h|help f|file= l|list e|edit type= default= blob= get unset global system",
        "diff" | "log" | "show" => {
            "h|help n|max-count= S= G= L= U|unified? p|patch s|no-patch author= grep= since= until="
        }
        "fetch" | "pull" => {
            "h|help f|force p|prune t|tags r|rebase? q|quiet v|verbose s|strategy= \
             X|strategy-option= j|jobs= depth= no-verify verify-signatures"
        }
        "merge" => {
            "h|help m|message= F|file= s|strategy= X|strategy-option= S|gpg-sign? e|edit q|quiet \
             v|verbose no-verify verify-signatures ff ff-only squash abort continue"
        }
        "push" => {
            "h|help f|force force-with-lease? force-if-includes d|delete n|dry-run u|set-upstream \
             branches|all mirror tags follow-tags prune no-verify v|verbose q|quiet \
             o|push-option= repo= exec|receive-pack= recurse-submodules="
        }
        "rebase" => {
            "h|help i|interactive x|exec= s|strategy= X|strategy-option= S|gpg-sign? onto= \
             no-verify v|verbose q|quiet root abort continue skip"
        }
        "reset" => "h|help hard soft mixed merge keep p|patch q|quiet pathspec-from-file=",
        "restore" => {
            "h|help s|source= S|staged W|worktree p|patch m|merge q|quiet 2|ours 3|theirs \
             conflict= U|unified= inter-hunk-context= pathspec-from-file="
        }
        "rm" => "h|help f|force n|dry-run q|quiet cached pathspec-from-file=",
        "stash" => {
            "h|help m|message= u|include-untracked a|all k|keep-index p|patch S|staged q|quiet \
             pathspec-from-file="
        }
        "switch" => {
            "h|help c|create= C|force-create= orphan= f|force discard-changes d|detach m|merge \
             t|track? q|quiet conflict="
        }
        "tag" => {
            "h|help a|annotate d|delete f|force l|list s|sign m|message= F|file= u|local-user= sort="
        }
        "worktree" => "h|help f|force n|dry-run d|detach b= B= reason= expire=",
        _ => "help",
    }
}
