use std::collections::BTreeMap;

use quorate_core::{Item, Refusal};

use super::{Begun, Breaches, Check, Closing, LedgerChange, Rule, Seen};
use crate::Time;
use crate::judge::ledger::{Fired, Ledger, Pid};
use crate::judge::premises::{Core, TICK};
use crate::judge::{Provenance, RunTerms};
use crate::scenario::Action;

pub(super) const RULE: Rule = Rule {
    name: "commands-obeyed",
    about: "An operator's command takes effect, or is refused for a true reason.",
    details: "Broken when a member takes a `down` or a `raise-generation`, and at the end the sound member that it \
        declared down is still up, or work still runs in the old generation. It is also broken when the member says \
        that it has no quorum, is no member or knows no such member, with no fault or change anywhere. A command \
        counts if it is given to a sound member that no fault touches for the grace before and after. It has the \
        premises of work-placed.",
    begin,
};

#[derive(Default)]
struct CommandsObeyed {
    refusals: BTreeMap<(Time, Pid), Refusal>,
    /// When work first ran in each generation, and the generation in which each process last started each item.
    first_used: BTreeMap<u64, Time>,
    generations: BTreeMap<(Pid, Item), u64>,
}

fn begin(terms: &RunTerms) -> Begun {
    match terms.source {
        Provenance::Logs { .. } => Err("logs do not show an operator's commands"),
        Provenance::Simulation { .. } => Ok(Box::new(CommandsObeyed::default())),
    }
}

/// A command, and the process that it was given to.
struct Order<'a> {
    step: &'a Fired,
    to: Pid,
    /// The member that a `down` names.
    victim: Option<Pid>,
    refusal: Option<Refusal>,
}

impl CommandsObeyed {
    /// `None` unless `step` is a command that the design was in a position to carry out.
    fn order<'a>(&self, &Closing { ledger, premises, .. }: &Closing<'_>, step: &'a Fired) -> Option<Order<'a>> {
        let (node, victim) = match step.action {
            Action::Down { by, .. } => (by, Some(step.target?)),
            Action::RaiseGeneration { node, .. } => (node, None),
            _ => return None,
        };
        let (to, before) = (ledger.running_at(node, step.at)?, step.at - TICK);
        let is_peer = |it: Pid| premises.was_untouched(it, before) && ledger[it].member_of() == ledger[to].member_of();
        let refusal = self.refusals.get(&(step.at, to)).copied();
        let had_time = premises.was_untouched(to, (step.at + premises.grace).min(premises.horizon));
        (is_peer(to) && victim.is_none_or(is_peer) && had_time && refusal != Some(Refusal::Unsupported))
            .then_some(Order { step, to, victim, refusal })
    }

    /// What shows at the end that `order` came to nothing.
    fn neglect(&self, closing: &Closing<'_>, core: &Core, order: &Order<'_>) -> Option<String> {
        let Closing { ledger, premises, .. } = *closing;
        let mut peers =
            core.members.iter().copied().filter(|&it| ledger[it].member_of() == ledger[order.to].member_of());
        if let Some(victim) = order.victim {
            let by = peers.find(|&by| ledger[victim].is_running() && ledger[by].sees(victim).is_up_and_reachable())?;
            return Some(format!("{} still lists {} as up", ledger.name(by), ledger.name(victim)));
        }
        // The member may not have known of a later generation yet, and then that one will do.
        let known_by = (order.step.at - premises.grace).max(Time::ZERO);
        let is_old = |key: &(Pid, Item)| self.generations.get(key).is_some_and(|it| self.first_used[it] <= known_by);
        let (owner, item) = peers.flat_map(|pid| ledger.kept_by(pid).map(move |item| (pid, item))).find(is_old)?;
        Some(format!("{} still runs {} in the old generation", ledger.name(owner), ledger.terms.item_name(item)))
    }
}

impl Check for CommandsObeyed {
    fn observe(&mut self, seen: &Seen<'_>, _: &mut Breaches) {
        match seen.change {
            LedgerChange::Refused { by, refusal } => _ = self.refusals.insert((seen.at, by), refusal),
            LedgerChange::Acquire { by, item, fence: Some(fence) } => {
                self.first_used.entry(fence.generation).or_insert(seen.at);
                self.generations.insert((by, item), fence.generation);
            }
            _ => {}
        }
    }

    fn finish(&mut self, closing: &Closing<'_>, breaches: &mut Breaches) -> Result<(), String> {
        let Closing { at, ledger, premises } = *closing;
        let orders: Vec<_> = ledger.history.steps.iter().filter_map(|step| self.order(closing, step)).collect();
        if orders.is_empty() {
            return Err("no sound member is given a `down` or a `raise-generation`".to_owned());
        }
        premises.each_core(|core| {
            for order in orders.iter().filter(|it| ledger.deployment(it.to) == core.deployment) {
                let (before, to) = (order.step.at - TICK, order.to);
                match order.refusal {
                    Some(refusal @ (Refusal::NoQuorum | Refusal::NotAMember | Refusal::UnknownMember))
                        if premises.was_faultless(before) && premises.was_at_ease(to, before) =>
                    {
                        breaches.add(order.step.at, ledger, &[to], || {
                            format!("{}, though nothing was wrong: \"{refusal}\".", order.told(ledger, "refused"))
                        });
                    }
                    Some(_) => {}
                    None => {
                        if let Some(sign) = self.neglect(closing, core, order) {
                            let took = || format!("{} at {}, and {sign}.", order.told(ledger, "took"), order.step.at);
                            breaches.add(at, ledger, &[to], took);
                        }
                    }
                }
            }
        })
    }
}

impl Order<'_> {
    fn told(&self, ledger: &Ledger, verb: &str) -> String {
        format!("{} {verb} a `{}`", ledger.name(self.to), self.step.action.kind().name())
    }
}

#[cfg(test)]
mod tests {
    use quorate_core::Refusal;

    use crate::WorkAction::Released;
    use crate::judge::test_history::History;

    const DOWN: &str = r#""do": "down", "node": "n3", "by": "n2""#;
    const RAISE: &str = r#""do": "raise-generation", "node": "n2""#;

    fn told(command: &str) -> History {
        History::formed(3).acquire(1, 1).at(1.0).step(command)
    }

    #[test]
    fn a_command_that_is_taken_and_comes_to_nothing_breaks_it() {
        told(DOWN).breaks("commands-obeyed", "n2 took a `down` at 1.000s, and n1 still lists n3 as up");
        told(RAISE).breaks("commands-obeyed", "n1 still runs singleton-0 in the old generation");
        told(RAISE).work(1, Released).acquire(2, 5).breaks("commands-obeyed", "n2 still runs singleton-0");
    }

    #[test]
    fn a_command_that_takes_effect_keeps_it() {
        told(DOWN).left(3).holds("commands-obeyed");
        told(RAISE).at(2.0).work(1, Released).acquire_in(1, 2, 5).holds("commands-obeyed");
    }

    #[test]
    fn a_refusal_must_be_true_where_nothing_is_wrong() {
        told(RAISE).refuse(2, Refusal::NoQuorum).breaks("commands-obeyed", "n2 refused a `raise-generation`");
        told(DOWN).refuse(2, Refusal::UnknownMember).breaks("commands-obeyed", "no member has that address");
        told(RAISE).refuse(2, Refusal::GenerationNotHigher(9)).holds("commands-obeyed");
        History::formed(5).crash(1).at(3.0).step(DOWN).refuse(2, Refusal::NoQuorum).holds("commands-obeyed");
    }

    #[test]
    fn it_needs_a_command_that_the_member_has_and_lives_to_pass_on() {
        History::formed(3).not_judged("commands-obeyed", "no sound member is given");
        told(DOWN).refuse(2, Refusal::Unsupported).not_judged("commands-obeyed", "no sound member is given");
        told(RAISE).at(1.1).crash(2).not_judged("commands-obeyed", "no sound member is given");
    }
}
