//! Damages real samples, for the property tests of every parser.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// The same cases on every run. `PROPTEST_CASES` asks for more, and `PROPTEST_RNG_SEED` for others.
pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// A change to one value somewhere in a tree.
#[derive(Clone, Debug)]
pub struct Mutation(Index, Damage);

#[derive(Clone, Debug)]
enum Damage {
    Replace(Value),
    /// With another value of the same tree.
    Graft(Index),
    /// A character, item or field.
    Remove(Index),
    Truncate(Index),
}

pub fn mutations() -> impl Strategy<Value = Vec<Mutation>> {
    let odd = json!([
        null, true, 0, -1, 1.5, u64::MAX, "", "é\u{0}\r\n😀", "~", "@../..", "Exit code 99999999999",
        [], [null], [[{"text": 1}]], {}, {"content": 3, "stdout": []},
    ]);
    let damage = prop_oneof![
        select(odd.as_array().unwrap().clone()).prop_map(Damage::Replace),
        any::<Index>().prop_map(Damage::Graft),
        any::<Index>().prop_map(Damage::Remove),
        any::<Index>().prop_map(Damage::Truncate),
    ];
    prop::collection::vec(
        (any::<Index>(), damage).prop_map(|(at, damage)| Mutation(at, damage)),
        0..5,
    )
}

pub fn mutated(mut tree: Value, mutations: &[Mutation]) -> Value {
    for Mutation(at, damage) in mutations {
        let (pointers, before) = (pointers(&tree, ""), tree.clone());
        let pointer: &String = at.get(&pointers);
        match (damage, tree.pointer_mut(pointer).unwrap()) {
            (Damage::Replace(odd), value) => *value = odd.clone(),
            (Damage::Graft(from), value) => {
                *value = before.pointer(&pointers[from.index(pointers.len())]).unwrap().clone()
            }
            (Damage::Truncate(end), Value::String(text)) => {
                *text = text.chars().take(end.index(text.len() + 1)).collect()
            }
            (Damage::Remove(at), Value::String(text)) if !text.is_empty() => {
                text.remove(text.floor_char_boundary(at.index(text.len())));
            }
            (Damage::Remove(at), Value::Array(items)) if !items.is_empty() => {
                items.remove(at.index(items.len()));
            }
            (Damage::Remove(at), Value::Object(fields)) if !fields.is_empty() => {
                let key = fields.keys().nth(at.index(fields.len())).unwrap().clone();
                fields.shift_remove(&key);
            }
            (_, value) => *value = Value::Null,
        }
    }
    tree
}

fn pointers(value: &Value, own: &str) -> Vec<String> {
    let items = value.as_array().into_iter().flatten().enumerate();
    let fields = value.as_object().into_iter().flatten();
    let children = items
        .map(|(at, item)| (at.to_string(), item))
        .chain(fields.map(|(key, field)| (key.replace('~', "~0").replace('/', "~1"), field)));
    let below = children.flat_map(|(step, child)| pointers(child, &format!("{own}/{step}")));
    below.chain([own.to_owned()]).collect()
}
