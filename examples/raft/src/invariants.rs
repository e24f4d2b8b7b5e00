//! Raft's own promises. They read only the events and answers that the nodes report.

use std::collections::BTreeMap;

use quorate_core::Data;
use quorate_sim::{Fact, Invariant, Observation, Process, Time};

use crate::{ELECTED, SERVING};

/// A cluster, and one of its terms.
fn term_of(data: &Data) -> (Data, u64) {
    (data["cluster"].clone(), data["term"].as_u64().expect("every event and answer has a term"))
}

#[derive(Default)]
pub(crate) struct OneLeaderATerm {
    winners: BTreeMap<(Data, u64), Process>,
}

impl Invariant for OneLeaderATerm {
    fn name(&self) -> &'static str {
        "one-leader-a-term"
    }

    fn about(&self) -> &'static str {
        "No two members win the same term."
    }

    fn observe(&mut self, observation: &Observation) -> Result<(), String> {
        let Fact::Event { by, name: ELECTED, data, .. } = &observation.fact else { return Ok(()) };
        match *self.winners.entry(term_of(data)).or_insert(*by) {
            first if first == *by => Ok(()),
            first => Err(format!("{} and {} have both won term {}.", first.address, by.address, data["term"])),
        }
    }
}

#[derive(Default)]
pub(crate) struct NoLostWrite {
    /// By id: the term of its entry, and when it was acknowledged.
    acknowledged: BTreeMap<u64, ((Data, u64), Time)>,
    has_judged: bool,
}

impl Invariant for NoLostWrite {
    fn name(&self) -> &'static str {
        "no-lost-write"
    }

    fn about(&self) -> &'static str {
        "A leader has every write that was acknowledged in an earlier term."
    }

    fn observe(&mut self, observation: &Observation) -> Result<(), String> {
        match &observation.fact {
            Fact::Answer { id, data, .. } => _ = self.acknowledged.insert(*id, (term_of(data), observation.at)),
            Fact::Event { by, name: SERVING, data, .. } => {
                let (cluster, term) = term_of(data);
                for (id, (_, at)) in self.acknowledged.iter().filter(|(_, (it, _))| it.0 == cluster && it.1 < term) {
                    self.has_judged = true;
                    if !data["writes"].items().contains(&Data::from(*id)) {
                        let leader = by.address;
                        return Err(format!(
                            "Write #{id} was acknowledged at {at}, and {leader} leads term {term} without it."
                        ));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn not_judged(&self) -> Option<String> {
        (!self.has_judged).then(|| "no new leader serves after an acknowledged write".to_owned())
    }
}
