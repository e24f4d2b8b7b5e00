//! The names in a scenario that only a design can vouch for: its marks, events, commands and message types.

use quorate_core::OwnCommand;
use quorate_core::settings::normalize_name;

use super::Invalid;
use crate::Design;
use crate::scenario::{Act, ActKind, Action, Place, Scenario, Trigger, unknown_name};

impl Scenario {
    /// Spells each such name as `design` does, and refuses one that it does not have.
    pub(crate) fn resolve_names(&mut self, design: &Design) -> Result<(), Invalid> {
        for (index, step) in self.steps.iter_mut().enumerate() {
            if let Trigger::On { cue, .. } = &mut step.trigger {
                let place = Place::step(index).field("when").field(cue.act.kind.name());
                cue.act = resolve(cue.act.kind, cue.act.name(), design, place)?;
            }
            if let Action::Drop { frames, .. } | Action::Delay { frames, .. } = &mut step.action
                && let Some(name) = &mut frames.message_type
            {
                *name = resolve(ActKind::Sent, name, design, Place::step(index).field("type"))?.name().to_owned();
            }
        }
        Ok(())
    }

    /// The same for the names of commands, which depend on the settings.
    pub(crate) fn resolve_commands(&mut self, design: &Design, known: &[OwnCommand]) -> Result<(), Invalid> {
        let known = || known.iter().map(|command| command.name.as_str());
        for (index, step) in self.steps.iter_mut().enumerate() {
            let Action::Command { name, .. } = &mut step.action else { continue };
            let respelled = || known().find(|other| normalize_name(other) == normalize_name(name));
            let found = known().find(|other| other == name).or_else(respelled);
            let place = || Place::step(index).field("name");
            *name = found.ok_or_else(|| unknown("command", name, known().collect(), design, place()))?.to_owned();
        }
        Ok(())
    }
}

fn resolve(kind: ActKind, name: &str, design: &Design, place: Place) -> Result<Act, Invalid> {
    let known = || design.acts().iter().filter(|act| act.kind == kind);
    let respelled = || known().find(|act| normalize_name(act.name()) == normalize_name(name));
    known()
        .find(|act| act.name() == name)
        .or_else(respelled)
        .copied()
        .ok_or_else(|| unknown(kind.noun(), name, known().map(Act::name).collect(), design, place))
}

fn unknown(noun: &str, name: &str, known: Vec<&str>, design: &Design, place: Place) -> Invalid {
    let message = match known.is_empty() {
        false => format!("under {}, {}", design.name(), unknown_name(noun, name, known)),
        true => format!("{} has no {noun}s", design.name()),
    };
    Invalid { place, message }
}
