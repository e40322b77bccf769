use super::{check, files, read, read_with, runs};
use crate::events::shell::read_powershell;

#[test]
fn cmdlets_and_redirections() {
    let rows = [
        (r"Remove-Item -Recurse -Force .\src\gen, 'a b' -ErrorAction Stop", "-src/gen -a b"),
        ("remove-item -LiteralPath a -WhatIf", ""),
        ("Remove-Item * -Include *.log", "?"),
        ("Get-ChildItem *.log | Remove-Item", "?"),
        (r"Set-Location s; Get-Content -Tail 3 a | Out-File ..\b -Append", "<s/a >b"),
        ("Copy-Item -Dest b a; Move-Item c d/; Rename-Item s/e f", "<a >b >d/c -c >s/f -s/e"),
        ("New-Item -ItemType File -Path s -Name a; sls x b", "<b >s/a"),
        (r"git status 2>&1 > out\log 2>$null; git rm a", ">out/log -a"),
        (r#"rm $HOME\a, "$env:PROJECT/b"; rm ~\c"#, "-/h/a -b -/h/c"),
        (r"rm C:\a; rm $x", "?"),
        ("git commit -m @'\nIt's done; rm a\n'@ # rm b", ""),
        ("git commit -m \"say `\"; rm a\" -m 'it''s; rm b'", ""),
        ("if (Test-Path a) { rm a; echo '}' }; rm b", "-b ?"),
        ("if ($x) { cd s }; rm b", "?"),
        ("$x = 1; Invoke-Thing a", "?"),
        ("rm a; echo 'never closed; rm b", "-a ?"),
    ];
    check(&rows, |line| files(&read_with(read_powershell, line)));
    assert_eq!(files(&read("pwsh -NoProfile -Command 'Remove-Item a'")), "-a");
}

#[test]
fn programs_text_and_status() {
    let effects =
        read_with(read_powershell, "'x' | Add-Content a; & 'npx' jest --a=b | select -Last 3");
    assert_eq!(runs(&effects)[2..], ["npx jest --a=b", "jest --a=b", "select -Last 3"]);
    assert_eq!((effects.changes[0].old.as_deref(), &*effects.changes[0].new), (Some(""), "x\n"));
    assert!(effects.status_hidden && !effects.unread);
}
