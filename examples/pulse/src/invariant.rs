use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::Status;
use quorate_sim::{Ending, Fact, Invariant, Observation, Process, Time};

const LIMIT: Duration = Duration::from_secs(8);

/// An invariant of our own: whoever removes a crashed member does so within 8 s.
#[derive(Default)]
pub struct PromptRemoval {
    crashed: BTreeMap<Process, Time>,
    judged: bool,
}

impl Invariant for PromptRemoval {
    fn name(&self) -> &'static str {
        "prompt-removal"
    }

    fn about(&self) -> &'static str {
        "Whoever removes a crashed member does so within 8 s."
    }

    fn observe(&mut self, observation: &Observation) -> Result<(), String> {
        match observation.fact {
            Fact::Stop { by, ending: Ending::Crashed, .. } => _ = self.crashed.insert(by, observation.at),
            Fact::Member { by, member, status: Status::Removed, .. } => {
                let Some(&crashed) = self.crashed.get(&member) else { return Ok(()) };
                self.judged = true;
                if observation.at > crashed + LIMIT {
                    return Err(format!(
                        "{} crashed at {crashed}, and {} removed it only now.",
                        member.address, by.address
                    ));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn not_judged(&self) -> Option<String> {
        (!self.judged).then(|| "no crashed member is removed".to_owned())
    }
}
