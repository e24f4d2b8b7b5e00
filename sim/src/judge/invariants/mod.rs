//! One file for each invariant.

mod clean_leave;
mod clean_start;
mod commands_obeyed;
mod convergence;
mod fences_grow;
mod handoff_first;
mod healthy_stay;
mod join_completes;
mod leader_stays;
mod leave_completes;
mod legal_transitions;
mod linear_history;
mod no_false_alarm;
mod no_merge;
mod no_panic;
mod no_resurrection;
mod one_history;
mod per_leave;
mod setbacks;
mod single_owner;
mod single_promoter;
mod work_available;
mod work_balanced;
mod work_placed;
mod work_stays;

use super::RunTerms;
use super::breaches::Breaches;
use super::ledger::{Ledger, LedgerChange};
use super::premises::Premises;
use crate::Time;

/// How many graces make a stretch in which a trouble that comes and goes is a lasting one.
const LONG_RUN: u32 = 4;

pub(super) const CLEAN_START: &str = clean_start::RULE.name;

/// In the order of the output. New ones go last.
pub(super) const RULES: [Rule; 23] = [
    single_promoter::RULE,
    linear_history::RULE,
    no_resurrection::RULE,
    legal_transitions::RULE,
    no_merge::RULE,
    clean_leave::RULE,
    handoff_first::RULE,
    single_owner::RULE,
    fences_grow::RULE,
    no_panic::RULE,
    leave_completes::RULE,
    join_completes::RULE,
    convergence::RULE,
    work_placed::RULE,
    healthy_stay::RULE,
    work_available::RULE,
    work_stays::RULE,
    leader_stays::RULE,
    one_history::RULE,
    clean_start::RULE,
    no_false_alarm::RULE,
    commands_obeyed::RULE,
    work_balanced::RULE,
];

/// A check for one run, or why the rule does not apply to it.
pub(super) type Begun = Result<Box<dyn Check>, &'static str>;

pub(super) struct Rule {
    pub(super) name: &'static str,
    pub(super) about: &'static str,
    pub(super) details: &'static str,
    pub(super) begin: fn(&RunTerms) -> Begun,
}

pub(super) struct Seen<'a> {
    pub(super) at: Time,
    pub(super) change: LedgerChange<'a>,
    pub(super) ledger: &'a Ledger,
}

pub(super) struct Closing<'a> {
    pub(super) at: Time,
    pub(super) ledger: &'a Ledger,
    pub(super) premises: &'a Premises<'a>,
}

pub(super) trait Check {
    fn observe(&mut self, _seen: &Seen<'_>, _breaches: &mut Breaches) {}

    /// Only a check that says so is shown [`LedgerChange::Member`], which a large cluster has a hundred million of.
    fn watches_members(&self) -> bool {
        false
    }

    /// The error is why the run was not judged. Unless a check says otherwise, only a reckless `recover` voids it.
    fn finish(&mut self, closing: &Closing<'_>, breaches: &mut Breaches) -> Result<(), String> {
        breaches.judged_until(closing.premises.reckless_recover.as_ref())
    }
}

/// `at 3.120s`, or words for a time before time zero.
fn when(at: Time) -> String {
    if at < Time::ZERO { "while the cluster formed".to_owned() } else { format!("at {at}") }
}
