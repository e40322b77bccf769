//! Parses only those parts of a line that its format reads. Most of a transcript is other things.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::{Map, Value};

/// What is kept of a value. For a list, that is what is kept of each item.
#[derive(Clone, Copy)]
pub enum Keep {
    All,
    /// These keys, with spaces between, whole, and of the others what is given.
    Only(&'static str, &'static [(&'static str, Keep)]),
    /// These keys stay, and are null.
    AllBut(&'static str),
}

/// A [`Keep`] with its lists of keys split, as each key of each line is sought in them.
#[derive(Default)]
pub enum Parser {
    #[default]
    All,
    Null,
    Keys {
        named: Vec<(&'static str, Parser)>,
        keeps_others: bool,
    },
}

impl From<Keep> for Parser {
    fn from(keep: Keep) -> Self {
        match keep {
            Keep::All => Self::All,
            Keep::Only(whole, parts) => {
                let whole = whole.split_whitespace().map(|key| (key, Self::All));
                let parts = parts.iter().map(|&(key, keep)| (key, keep.into()));
                Self::Keys { named: whole.chain(parts).collect(), keeps_others: false }
            }
            Keep::AllBut(keys) => {
                let named = keys.split_whitespace().map(|key| (key, Self::Null)).collect();
                Self::Keys { named, keeps_others: true }
            }
        }
    }
}

impl Parser {
    pub fn parse(&self, line: &[u8]) -> Option<Value> {
        let mut json = serde_json::Deserializer::from_str(str::from_utf8(line).ok()?);
        self.deserialize(&mut json).ok().filter(|_| json.end().is_ok())
    }
}

impl<'de> DeserializeSeed<'de> for &Parser {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        match self {
            Parser::All => Value::deserialize(json),
            Parser::Null => IgnoredAny::deserialize(json).map(|_| Value::Null),
            Parser::Keys { .. } => json.deserialize_any(self),
        }
    }
}

macro_rules! scalars {
    ($($visit:ident($kind:ty)),*) => {
        $(fn $visit<E>(self, scalar: $kind) -> Result<Value, E> {
            Ok(scalar.into())
        })*
    };
}

impl<'de> Visitor<'de> for &Parser {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let Parser::Keys { named, keeps_others } = self else { return Ok(Value::Null) };
        let mut kept = Map::with_capacity(named.len().min(7));
        // A key with an escape in it cannot be borrowed, which leaves the line to the usual parser.
        while let Some(key) = object.next_key::<&str>()? {
            let parser = named.iter().find(|(name, _)| *name == key).map(|(_, parser)| parser);
            if let Some(parser) = parser.or(keeps_others.then_some(&Parser::All)) {
                kept.insert(key.to_owned(), object.next_value_seed(parser)?);
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        Ok(kept.into())
    }
}
