//! Adds up what a run has used.

use super::event::Given;
use super::record::JobRecord;
use crate::harnesses::headless::output::Usage;

/// One attempt's figures, on top of those of the attempts before it.
pub struct Tally {
    earlier_turns: u32,
    earlier_usage: Option<Usage>,
    earlier_cost: Option<f64>,
    pub turns: u32,
    /// Of the replies that are over.
    replies: Option<Usage>,
    /// Of the reply under way.
    pub reply: Option<Usage>,
    /// The provider's own sum, which may know of more.
    pub total: Option<Usage>,
    pub cost: Option<f64>,
}

fn sum(parts: impl IntoIterator<Item = Option<Usage>>) -> Option<Usage> {
    parts.into_iter().flatten().reduce(|a, b| a + b)
}

impl Tally {
    pub fn after(record: &JobRecord) -> Self {
        Self {
            earlier_turns: record.turns,
            earlier_usage: record.usage.0,
            earlier_cost: if record.turns == 0 { Some(0.0) } else { record.cost_usd.0 },
            turns: 0,
            replies: None,
            reply: None,
            total: None,
            cost: None,
        }
    }

    /// The usage of the reply that has just ended.
    pub fn close_reply(&mut self) -> Option<Usage> {
        self.replies = sum([self.replies, self.reply]);
        self.reply.take()
    }

    pub fn write_to(&self, record: &mut JobRecord) {
        let accounts = [sum([self.replies, self.reply]), self.total];
        let fullest = accounts.into_iter().flatten().max_by_key(|usage| usage.input_tokens);
        record.turns = self.earlier_turns + self.turns;
        record.usage = Given(sum([self.earlier_usage, fullest]));
        // A sum with a part missing would pass for the whole.
        record.cost_usd = Given(match (self.earlier_cost, self.cost) {
            (earlier, None) if self.turns == 0 && self.earlier_turns > 0 => earlier,
            (earlier, cost) => earlier.zip(cost).map(|(earlier, cost)| earlier + cost),
        });
    }
}
