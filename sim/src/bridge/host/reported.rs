use crate::{Fact, Invariant, Observation};

/// An invariant that the program checks itself. Its `violation` effects arrive as events of the same name.
#[derive(Clone, Copy)]
pub(super) struct Reported {
    pub(super) name: &'static str,
    pub(super) about: &'static str,
}

impl Invariant for Reported {
    fn name(&self) -> &'static str {
        self.name
    }

    fn about(&self) -> &'static str {
        self.about
    }

    fn observe(&mut self, observation: &Observation) -> Result<(), String> {
        match &observation.fact {
            Fact::Event { name, data, .. } if *name == self.name => Err(data.as_str().unwrap_or_default().to_owned()),
            _ => Ok(()),
        }
    }
}
