//! The tokens that a transcript says its model replies took.

use std::ops::{Add, Sub};

use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tokens {
    /// The cached ones too.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

impl Tokens {
    /// Each count is the sum of the numbers under its keys.
    pub fn read(usage: &Value, input: &[&str], cached: &str, output: &[&str]) -> Self {
        let sum = |keys: &[&str]| {
            keys.iter().filter_map(|key| usage[key].as_u64()).fold(0, u64::saturating_add)
        };
        Self { input: sum(input), cached: sum(&[cached]), output: sum(output) }
    }

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    fn each(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            input: combine(self.input, other.input),
            cached: combine(self.cached, other.cached),
            output: combine(self.output, other.output),
        }
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.each(other, u64::saturating_add)
    }
}

impl Sub for Tokens {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.each(other, u64::saturating_sub)
    }
}
