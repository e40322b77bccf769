use super::*;

fn titles(space: &mut Space, command: &str, arguments: Value) -> String {
    let found = run(space, command, arguments);
    let titles = found.as_array().unwrap().iter().map(|it| it["title"].as_str().unwrap());
    titles.collect::<Vec<_>>().join(", ")
}

#[test]
fn lists_are_found_changed_trashed_and_restored() {
    let mut space = Space::default();
    let mine = json!({"title": "Mine", "group": "user", "ownerId": "ada"});
    let id = run(&mut space, "createTodoList", mine.clone())["id"].clone();
    run(
        &mut space,
        "createTodoList",
        json!({"title": "Chores", "group": "agent", "ownerId": "ada"}),
    );
    assert!(space.command("createTodoList", mine).unwrap_err().contains("already has a user list"));
    assert_eq!(
        titles(&mut space, "findTodoLists", json!({"ownerId": "ada", "group": "user"})),
        "Mine"
    );

    run(&mut space, "updateTodoList", json!({"id": id, "description": "Weekly Review"}));
    assert_eq!(titles(&mut space, "searchTodoLists", json!({"query": "review WEEKLY"})), "Mine");
    run(&mut space, "createTodoItem", json!({"title": "Read", "listId": id}));
    assert_eq!(run(&mut space, "readTodoList", json!({"id": id}))["items"][0]["ownerId"], "ada");

    run(&mut space, "trashTodoList", json!({"id": id}));
    assert_eq!(titles(&mut space, "findTodoLists", json!({})), "Chores");
    assert_eq!(titles(&mut space, "todos", json!({})), "");
    run(&mut space, "trashTodoList", json!({"id": id, "restore": true}));
    assert_eq!(titles(&mut space, "todos", json!({})), "Read");
}

#[test]
fn items_are_filtered_searched_and_resolved() {
    let mut space = at("Spec_Started");
    let first = json!({"title": "One", "project": "forge_app", "phase": "Spec", "body": "Größe"});
    let id = run(&mut space, "createTodoItem", first)["id"].clone();
    run(&mut space, "createTodoItem", json!({"title": "Two", "priority": "urgent"}));
    run(&mut space, "createTodoItem", json!({"title": "Three", "kind": "agent-follow-up"}));
    assert_eq!(titles(&mut space, "todos", json!({})), "Two, One");
    assert_eq!(
        titles(&mut space, "findTodoItems", json!({"project": NAME, "phase": "spec"})),
        "One"
    );
    assert_eq!(titles(&mut space, "findTodoItems", json!({"kind": "agent-follow-up"})), "Three");
    assert_eq!(titles(&mut space, "searchTodoItems", json!({"query": "GRÖßE"})), "One");

    run(&mut space, "updateTodoItem", json!({"id": id, "resolution": "read it"}));
    assert_eq!(run(&mut space, "readTodoItem", json!({"id": id}))["resolution"]["by"], "user");
    assert_eq!(titles(&mut space, "findTodoItems", json!({"status": "done"})), "One");
    run(&mut space, "trashTodoItem", json!({"id": id}));
    assert_eq!(titles(&mut space, "findTodoItems", json!({"status": "done"})), "");
    assert_eq!(titles(&mut space, "findTodoItems", json!({"trashed": true})), "One");
}

#[test]
fn an_agent_files_a_decision_and_cannot_be_rid_of_it() {
    let mut space = Space::default();
    space
        .agent_command("createTodoItem", json!({"title": "Which?", "options": ["a", "b"]}))
        .unwrap();
    let item = inbox(&mut space).remove(0);
    let (id, list) = (&item["id"], &item["listId"]);
    for (command, arguments) in [
        ("updateTodoItem", json!({"id": id, "status": "cancelled"})),
        ("updateTodoItem", json!({"id": id, "resolution": "a"})),
        ("updateTodoItem", json!({"id": id, "kind": "informational"})),
        ("updateTodoItem", json!({"id": id, "ownerId": "agent"})),
        ("trashTodoItem", json!({"id": id})),
        ("trashTodoList", json!({"id": list})),
    ] {
        assert!(space.agent_command(command, arguments).unwrap_err().contains("only a person"));
    }
    space.agent_command("updateTodoItem", json!({"id": id, "body": "More context"})).unwrap();
    run(&mut space, "updateTodoItem", json!({"id": id, "resolution": "b"}));
    assert!(space.agent_command("updateTodoItem", json!({"id": id, "resolution": "a"})).is_err());
}

#[test]
fn a_damaged_file_hides_no_other_and_unknown_fields_are_kept() {
    let mut space = Space::default();
    let id = run(&mut space, "createTodoItem", json!({"title": "Sound"}))["id"].clone();
    let path = format!(".harness/todos/items/todo/{}.json", id.as_str().unwrap());
    let extended = space.read(&path).unwrap().replacen('{', "\u{feff}{\"colour\": \"red\",", 1);
    space
        .write(&path, extended)
        .write(".harness/todos/items/todo/todo-1.json", "{\n<<<<<<< HEAD\n");
    let reply = space.command("todos", json!({})).unwrap();
    assert!(reply.text.starts_with("Sound") && reply.exit_code == 1);
    assert_eq!(
        reply.notice.unwrap(),
        ".harness/todos/items/todo/todo-1.json has an unresolved merge conflict"
    );
    assert_eq!(
        run(&mut space, "updateTodoItem", json!({"id": id, "due": "2026-06-01"}))["colour"],
        "red"
    );
    assert!(
        space
            .command("readTodoItem", json!({"id": "../../config"}))
            .unwrap_err()
            .contains("no todo item")
    );
}

#[test]
fn a_bare_decision_gets_its_project_and_phase_and_hears_what_it_lacks() {
    let mut space = at("Spec_Started");
    let file = |space: &mut Space, mut item: Value| {
        (item["title"], item["kind"]) = ("Which store?".into(), "human-decision".into());
        let reply = space.agent_command("createTodoItem", item).unwrap();
        let item: Value = serde_json::from_str(&reply.data).unwrap();
        (json!([item["project"], item["phase"]]), reply.notice.unwrap_or_default())
    };
    let (about, notice) = file(&mut space, json!({}));
    assert_eq!(about, json!([NAME, "Spec"]));
    assert!(notice.contains("`options`") && notice.contains("`links`"), "{notice}");

    let other = "Ops/Projects/Ops_X/Ops_X_Phase.md";
    space.write(other, "Phase: Plan_Started");
    assert_eq!(file(&mut space, json!({})).0, json!([null, null]));
    let whole = json!({"links": [other], "options": ["SQL", "files"]});
    assert_eq!(file(&mut space, whole), (json!(["Ops/X", "Plan"]), String::new()));
    space.prompt(NAME);
    assert_eq!(file(&mut space, json!({"phase": "Plan"})).0, json!([NAME, "Plan"]));
}
