//! Fewer and plainer commands. Of a client's many writes, one is usually enough.

use super::search::Search;
use crate::scenario::{Action, Step, Trigger};

pub(super) fn simplify(search: &mut Search, index: usize) {
    let Some(Action::Command { name, .. }) = search.scenario().steps.get(index).map(|step| &step.action) else {
        return;
    };
    // Other data than the protocol's own samples could break the invariant in another way.
    let declared = search.capabilities().commands.iter().find(|command| command.name == *name);
    if let Some(simplest) = declared.and_then(|command| command.samples.first()).cloned() {
        edit(search, index, |step| {
            if let Action::Command { data, .. } = &mut step.action {
                *data = simplest;
            }
        });
    }
    while edit(search, index, |step| keep_half(step, true)) || edit(search, index, |step| keep_half(step, false)) {}
}

fn edit(search: &mut Search, index: usize, change: impl FnOnce(&mut Step)) -> bool {
    search.attempt(|scenario| scenario.steps.get_mut(index).map(change).unwrap_or_default())
}

/// Keeps the later or the earlier half of its repeats.
fn keep_half(step: &mut Step, is_later: bool) {
    let (Some(repeat), Trigger::At(at)) = (&mut step.repeat, &mut step.trigger) else { return };
    let dropped = repeat.times / 2;
    repeat.times -= dropped;
    *at += repeat.every * dropped * u32::from(is_later);
    step.repeat.take_if(|repeat| repeat.times == 1);
}
