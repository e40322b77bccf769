use super::*;

/// Runs a line in a harness that gives exit codes.
fn run(agent: &mut Agent, line: &str, code: i32) -> Verdict {
    let call = testing::shell(line);
    agent.tick().tool_call(call.clone());
    agent.tick().write(&format!("report-{}.xml", line.len()), "");
    let ended = if code == 0 { call.succeeds("") } else { call.fails("") };
    agent.tick().tool_result(ToolResult { exit_code: Some(code), ..ended })
}

#[test]
fn a_check_counts_where_the_harness_gives_its_exit_code() {
    let mut agent = Agent::at_gate();
    assert_has(&agent.brief(), "harness-host exec -- biome");
    let brief = told(run(&mut agent, BIOME, 1));
    assert_has(&brief, "\n  biome check .  # failed with exit code 1");
    run(&mut agent, BIOME, 0);
    run(&mut agent, TSC, 0);
    assert_eq!(agent.phase(), "l5-l8-trace");

    let both = format!("{BIOME} && {TSC}");
    run(&mut agent, &both, 2);
    assert_eq!(agent.status()["due"], json!([BIOME, TSC]));
    run(&mut agent, &both, 0);
    assert_eq!(agent.phase(), "l5-l8-trace");
}

#[test]
fn a_line_that_may_pass_without_the_check_does_not_count() {
    for line in [
        "biome check . | tail",
        "biome check . || true",
        "true || biome check .",
        "biome check . && python3 edit.py",
    ] {
        let mut agent = Agent::at_gate();
        assert_has(&run(&mut agent, line, 0).findings[0].message, "a line of its own");
        assert_eq!(agent.status()["due"], json!([BIOME, TSC]), "{line}");
    }
}
