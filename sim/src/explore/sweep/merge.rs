//! Joins shards, and refuses any set of them that is not exactly one sweep.

use std::collections::BTreeMap;

use super::{Shard, Summary};
use crate::judge;

/// Why shards were not merged. `part` and `other` are places in the list that was given, from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum MergeError {
    /// There are no parts.
    #[error("there is nothing to merge")]
    Empty,
    /// `part` is from another sweep than the first part.
    #[error("a shard is from another sweep: its {difference}")]
    #[non_exhaustive]
    Mismatched { part: usize, difference: String },
    /// `part` and `other` are both `shard`.
    #[error("shard {shard} is given twice")]
    #[non_exhaustive]
    Repeated { shard: Shard, part: usize, other: usize },
    /// `part` stopped after `runs` of its `planned` seeds.
    #[error("shard {shard} stopped early, after {runs} of its {planned} seeds")]
    #[non_exhaustive]
    Incomplete { shard: Shard, part: usize, runs: u64, planned: u64 },
    /// `count` shards are missing, of which `first` is the lowest.
    #[error("shard {first} is missing{}", if *count > 1 { format!(", and {} more", count - 1) } else { String::new() })]
    #[non_exhaustive]
    Missing { first: Shard, count: u32 },
}

impl Summary {
    /// What one sweep over all the seeds would have given. The parts may come in any order.
    pub fn merge(parts: &[Self]) -> Result<Self, MergeError> {
        let first = parts.first().ok_or(MergeError::Empty)?;
        let mut seen = BTreeMap::new();
        for (part, summary) in parts.iter().enumerate() {
            let shard = summary.shard();
            if let Some(difference) = summary.difference(first) {
                return Err(MergeError::Mismatched { part, difference });
            }
            if let Some(other) = seen.insert(shard.index, part) {
                return Err(MergeError::Repeated { shard, part, other });
            }
            if !summary.is_complete() {
                let (runs, planned) = (summary.runs(), shard.share(&summary.seeds()));
                return Err(MergeError::Incomplete { shard, part, runs, planned });
            }
        }
        let count = first.shard().count;
        if let Some(index) = (1..=count).find(|index| !seen.contains_key(index)) {
            return Err(MergeError::Missing { first: Shard { index, count }, count: count - seen.len() as u32 });
        }
        // Tools such as `jq -S` reorder keys. Only a part that they spared knows the order of a design's own invariants.
        let built_in = judge::invariants(&[]);
        let rank = |name: &str| built_in.iter().position(|known| known.name == name).unwrap_or(usize::MAX);
        let model = parts.iter().position(|part| part.0.invariants.keys().is_sorted_by_key(|name| rank(name)));
        let model = model.unwrap_or(0);
        let mut whole = parts[model].clone();
        whole.0.invariants.sort_by_key(|name, _| rank(name));
        parts[..model].iter().chain(&parts[model + 1..]).for_each(|part| whole.absorb(part));
        whole.0.shard = Shard::WHOLE;
        whole.close();
        Ok(whole)
    }

    fn difference(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (self.shard().count, other.shard().count);
        let same_invariants = self.0.invariants.len() == other.0.invariants.len()
            && self.invariants().all(|(name, _)| other.invariant(name).is_some());
        (self.0.plan.difference(&other.0.plan))
            .or_else(|| (ours != theirs).then(|| format!("seeds are shared among {ours}, not {theirs}")))
            .or_else(|| (!same_invariants).then(|| "invariants differ".to_owned()))
    }
}
