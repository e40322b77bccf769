use harness_policy::testing::{Workspace, search};
use serde_json::json;

use super::{failing_build, first_alarm};
use crate::settings::Drift;

#[test]
fn a_pattern_has_its_own_count_and_level() {
    let builds = || vec![failing_build(); 12];
    assert_eq!(first_alarm(json!({"repetition": {"count": 2}}), builds()), "repetition at 2");
    assert_eq!(first_alarm(json!({"repetition": {"count": 7}}), builds()), "repetition at 7");
    assert_eq!(first_alarm(json!({"repetition": {"level": "off"}}), builds()), "quiet");
    assert_eq!(first_alarm(json!({"repetition": {"level": "note"}}), builds()), "quiet");
    let searches = (0..9).map(|n| search(&format!("name{n}")).succeeds(""));
    let settings = json!({"fruitlessSearch": {"level": "alarm", "count": 5}});
    assert_eq!(first_alarm(settings, searches), "fruitless-search at 5");
}

#[test]
fn senseless_settings_are_refused_by_name() {
    for (settings, error) in [
        (json!({"window": 5000}), "`window` is 5000; it must be from 12 to 200"),
        (json!({"rework": {"count": 0}}), "`rework.count` is 0; it must be at least 2"),
        (
            json!({"cycling": {"count": 50}}),
            "`cycling.count` is 50, which a `window` of 21 calls cannot hold",
        ),
        (json!({"judge": {"confidence": 70}}), "`judge.confidence` must be from 0 to 1"),
        (json!({"preset": "lax"}), "unknown variant `lax`, expected `tuned` or `strict`"),
    ] {
        assert_eq!(Workspace::<Drift>::describe(&settings).err().as_deref(), Some(error));
    }
}
