//! Keeps a cue on its moment while the steps before it go. Each of those takes away some of the acts that `nth` counted.

use super::search::Search;
use crate::scenario::{Cue, Trigger};
use crate::world::Moment;
use crate::{Scenario, Time};

/// A cue as the `nth` of its acts from the time `since`.
struct Anchor {
    cue: Cue,
    since: Time,
    nth: u32,
}

/// As [`Search::attempt`], and failing that with each cue counted anew.
pub(super) fn attempt(search: &mut Search, change: impl Fn(&mut Scenario)) -> bool {
    search.attempt(&change) || recount(search, change).is_some_and(|new| search.attempt(|scenario| *scenario = new))
}

/// Tries the first few acts in place of the one that the step at `index` waits for.
pub(super) fn bring_forward(search: &mut Search, index: usize) {
    let Some(Trigger::On { cue, .. }) = search.scenario().steps.get(index).map(|step| step.trigger) else { return };
    _ = (1..cue.nth).take(3).any(|nth| search.attempt(|scenario| renumber(scenario, cue, nth)));
}

/// When `cue` comes in the best run.
pub(super) fn time_of(search: &mut Search, cue: Cue) -> Option<Time> {
    let moments = search.moments(search.scenario().clone(), Time::MAX)?;
    times(search, &moments, cue).get(cue.nth as usize - 1).copied()
}

fn recount(search: &mut Search, change: impl Fn(&mut Scenario)) -> Option<Scenario> {
    let anchors = anchors(search)?;
    let mut scenario = search.scenario().clone();
    // Until its turn comes, a cue must not fire at the wrong moment.
    let parked = |place: usize| u32::MAX - place as u32;
    anchors.iter().enumerate().for_each(|(place, anchor)| renumber(&mut scenario, anchor.cue, parked(place)));
    change(&mut scenario);
    for (place, Anchor { cue, since, nth }) in anchors.into_iter().enumerate() {
        let earlier = search.moments(scenario.clone(), since)?;
        renumber(&mut scenario, cue.nth(parked(place)), times(search, &earlier, cue).len() as u32 + nth);
    }
    Some(scenario)
}

/// In order of time. `None` if no cue counts beyond its first act.
fn anchors(search: &mut Search) -> Option<Vec<Anchor>> {
    let cue = |trigger| if let Trigger::On { cue, .. } = trigger { Some(cue).filter(|cue| cue.nth > 1) } else { None };
    let mut cues: Vec<Cue> = search.scenario().steps.iter().filter_map(|step| cue(step.trigger)).collect();
    cues.dedup();
    cues.first()?;
    let moments = search.moments(search.scenario().clone(), Time::MAX)?;
    // A heartbeat's phase is the first thing that an edit moves.
    let leeway = search.timing().heartbeat * 2;
    let anchor = |cue: Cue| {
        let times = times(search, &moments, cue);
        let since = *times.get(cue.nth as usize - 1)? - leeway;
        Some(Anchor { cue, since, nth: cue.nth - times.partition_point(|&at| at <= since) as u32 })
    };
    let mut anchors: Vec<Anchor> = cues.into_iter().filter_map(anchor).collect();
    anchors.sort_by_key(|anchor| anchor.since);
    Some(anchors)
}

/// Those of the acts that `cue` counts.
fn times(search: &Search, moments: &[Moment], cue: Cue) -> Vec<Time> {
    let counts = |it: &&Moment| search.acts()[it.act] == cue.act && cue.by.is_none_or(|by| by == it.actor);
    moments.iter().filter(counts).map(|moment| moment.at).collect()
}

/// Steps that share a cue move together.
fn renumber(scenario: &mut Scenario, old: Cue, nth: u32) {
    for step in &mut scenario.steps {
        if let Trigger::On { cue, .. } = &mut step.trigger
            && (cue.act, cue.nth) == (old.act, old.nth)
        {
            cue.nth = nth;
        }
    }
}
