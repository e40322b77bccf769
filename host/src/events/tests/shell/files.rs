use super::{check, files, read};

fn check_files(rows: &[(&str, &str)]) {
    check(rows, |line| files(&read(line)));
}

#[test]
fn redirections() {
    check_files(&[
        ("make 2>&1 >/dev/null | tee -a 'my log'", ">my log"),
        ("echo 'a > b' \"c > $HOME\" # > d", ""),
        ("sort <in >>\"$HOME/out\" 2>err; make &>all >&2", "<in >/h/out >err >all"),
        ("echo 1735000000000>stamp; rm 99999999999", ">stamp -99999999999"),
        ("cat image > /dev/sda 2>/dev/stderr", "<image >/dev/sda"),
        ("[[ a > b ]] && (( 1 > 2 )) && echo $((3 > 4))", ""),
        ("\u{FEFF}cat <<E > doc\r\nrm x\r\nE\r\nrm y\r\n", ">doc -y"),
    ]);
}

#[test]
fn prose_is_not_taken_for_commands() {
    check_files(&[
        ("cat <<E > doc\nrm -rf /\nE", ">doc"),
        ("cat <<-\\E\n\t`rm a`\n\tE\nrm b", "-b"),
        ("cat <<A <<'B'\n$(rm a) \\$(rm b)\nA\n$(rm c)\nB", "-a"),
        ("cat <<E\nan odd ` and rm a\nE\nrm b", "-b ?"),
        ("cat <<E\na \\\nE\nrm a\nE", ""),
        ("git commit -m \"$(cat <<'EOF'\n1) rm a\nEOF)\" && rm b", "-b"),
        ("git commit -m \"$(cat <<'EOF'\nEOF handling (rm a)\n EOF\nrm b\nEOF\n)\"", ""),
        ("x=$(case a in a) echo;; esac # it's :) rm a\n); rm b", "-b"),
        ("git commit -m \"never closed\nrm a", "?"),
        ("echo x > first\nif then (", ">first ?"),
        ("rm a; : <<'' x \\", "-a"),
        ("rm a; )${\nE\n<<-''&}\"$$(", "-a ?"),
    ]);
}

#[test]
fn folders() {
    check_files(&[
        ("cd s && (cd /x; rm y); touch z; cd; rm w", "-/x/y >s/z -/h/w"),
        ("pushd a; pushd b; popd; rm x; popd; rm y", "-a/x -y"),
        ("cd s; cd \"$(git rev-parse --show-toplevel)\"; rm a", "-a"),
        ("cd /x; cd \"$(git rev-parse --show-toplevel)\"; rm a", "?"),
        ("cd /x; cd $PROJECT; rm a \"$(cd s && pwd)/b\"", "-a -s/b"),
        ("cd $T; rm a; cd ..; rm b /x; cd /p; rm c", "-/x -c ?"),
        ("cd -; rm a", "?"),
        ("cd s || exit 1; rm a", "-s/a"),
        ("cd s || mkdir s", ">s"),
        ("cd s || cd t; rm a", "?"),
        ("[ -d s ] && cd s && rm a; rm b", "-s/a ?"),
        ("if x; then cd s; else rm a; fi; rm b", "-a ?"),
        ("if cd s; then rm a; else rm b; fi", "-s/a -b"),
        ("cd s & rm a", "-a"),
        ("git -C a -c x=y -C b --no-pager rm c; rm d", "-a/b/c -d"),
        ("uv --directory s run rm a; pnpm -C t exec rm b", "-s/a -t/b"),
        ("pnpm --filter web exec rm a", "?"),
        ("rm '~' ~/a ~other/b", "-~ -/h/a ?"),
    ]);
}

#[test]
fn variables_braces_and_loops() {
    check_files(&[
        ("F=out.txt; echo $(head -n 3 in) &> ${F}", "<in >out.txt"),
        ("echo > $UNSET/x", "?"),
        ("rm logs/$X a/$X/..", "-logs/$X ?"),
        ("cat $X", ""),
        ("F='a b'; rm $F \"$F\" '$F'", "-a -b -a b -$F"),
        ("F=a; F=b true; (F=c); F=d | cat; rm $F", "-a"),
        ("F=a; read F; rm $F", "?"),
        ("F=a; if x; then F=b; fi; rm $F", "?"),
        ("F=a; bash -c 'rm $F'", "?"),
        ("export F=a; G=b bash -c 'rm $F $G $1' sh c", "-a -b -c"),
        ("bash -c \"rm '$X'\"", "?"),
        ("F=s/a.txt; rm ${F%.*}.bak ${F##*/} \"${HOME:?}\"/b", "-s/a.bak -a.txt -/h/b"),
        ("all=(a 'b c'); rm \"${all[@]}\"", "-a -b c"),
        ("rm {a,b{1..2}}.x '{c,d}' {e}", "-a.x -b1.x -b2.x -{c,d} -{e}"),
        ("for f in a s/*.md; do [ -f $f ] && rm \"$f\"; done", "-a -s/*.md"),
        ("for f in *; do case $f in *.log) rm $f;; esac; done", "?"),
        ("for f in a b; do [ $f = a ] && continue; rm $f; done", "?"),
        ("for f in $(ls); do rm $f; done", "?"),
        ("f() { rm a; }", ""),
        ("F=a; f() { local F=$1; rm $F; }; f b; rm $F", "-b -a"),
        ("trap 'rm a' EXIT; cd s", "-s/a"),
        ("cat > s.sh <<'E'\nrm $1\nE\nbash s.sh a", ">s.sh -a"),
        ("echo 'rm a' > s.sh; cp t s.sh; bash s.sh", "<t >s.sh"),
    ]);
}

#[test]
fn programs() {
    check_files(&[
        ("sudo -u me env A=1 bash -lc 'cp a b ~/Public/'", "<a <b >/h/Public/a >/h/Public/b"),
        ("sed -i '' s/a/b/ f; sed -n 1p g; grep -A 2 word h; mv x y", "<g <h >f >y -x"),
        ("sed -Ei.bak -e s/a/b/ f; sed -i .bak s/a/b/ g; sed -nes/i/j/ h", "<h >f >g"),
        ("perl -0pi -e s/a/b/ f; perl tool.pl -i g", ">f ?"),
        ("ls a; du b; stat c; find d; rg --files e", ""),
        ("cd s; rg x; cd ../t; echo | rg x", "<s"),
        ("jq --arg a b . f; awk -F: -v a=1 1 g n=2; xxd -ps h", "<f <g <h"),
        ("cp -rt d a; cp $FLAGS b c", "<a <b >d/a >c"),
        ("cp s/*.yaml .", "<s/*.yaml >. ?"),
        ("rsync -avn a b; git rm -rn a; git mv -n a b; patch --dry-run a; rm --help a", ""),
        ("rsync -a a host:b; scp host:c d", "<a >d"),
        ("git checkout main; git checkout -b a b; git restore --staged c", ""),
        ("git checkout main a; git checkout .; git restore -SW -s main b", ">a >. >b"),
        ("git rm -r . ':!keep'", "?"),
        ("find a -delete; find b -type f -name '*.o' -delete", "-a -b/**/*.o"),
        ("find . -maxdepth 1 -name x -exec rm -rf {} +", "-x"),
        ("find . -mtime +3 -delete", "?"),
        ("find . -name a -o -name b -delete", "?"),
        ("find . -exec grep -q x {} \\; -delete", "?"),
        ("find . -name -delete", ""),
        ("find . -name '*.md' -exec sed -i s/a/b/ {} +", "?"),
        ("echo a b | xargs rm", "-a -b"),
        ("ls | xargs cp a", "<a ?"),
        ("ls | xargs -I% rm %", "?"),
        ("gzip a; gzip -c b; gunzip -k c.gz", "<b <c.gz >a.gz -a >c"),
        ("tar czf a.tgz b; tar tf c.tar", "<b <c.tar >a.tgz"),
        ("tar xf a.tar", "<a.tar ?"),
        ("curl -d @a -H 'x: y' -sSob url; wget -qO- url", "<a >b"),
        ("git apply <<E\n--- a/x\n+++ b/x\n@@\n--- a/y\n+++ /dev/null\n@@\nE", ">x -y"),
        ("git apply fix.diff", "?"),
        ("python3 -c 'print(1)'", "?"),
        ("python3 tool.py -c a; bash -n -c 'rm a'", ""),
        ("curl url | sh", "?"),
        ("$TOOL a", "?"),
    ]);
}

#[test]
fn text_that_a_file_gets() {
    let changes = |line: &str| {
        let changes = read(line).changes.into_iter();
        changes.map(|it| format!("{}{}", it.old.map_or("=", |_| "+"), it.new)).collect()
    };
    let rows = [
        ("cat > a <<'E'\n$x\nE", "=$x\n"),
        ("x=1; cat >> a <<E\n$x $y\nE", "+1 $y\n"),
        ("printf '%s\\n' x y | tee -a a >/dev/null", "+x\ny\n"),
        ("{ echo -n x; echo -e 'y\\tz'; } > a", "=xy\tz\n"),
        ("> a", "="),
        ("{ echo x; make; } > a; echo x 2> b; echo x | sort > c", ""),
    ];
    check(&rows, changes);
}
