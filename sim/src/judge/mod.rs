//! The checkers. They see only the observation stream, never a protocol's state, so they judge any protocol alike.
//!
//! The `ledger` rebuilds views and holdings from the stream, each of the `invariants` watches it, and at the end the
//! `premises` say which of them the run can speak to.

mod breaches;
mod custom;
mod invariants;
mod ledger;
mod notes;
mod premises;
mod terms;
#[cfg(test)]
mod test_history;

use std::collections::BTreeMap;

use self::breaches::Breaches;
use self::custom::Custom;
use self::invariants::{Begun, CLEAN_START, Closing, RULES, Seen};
use self::ledger::{Ledger, LedgerChange};
use self::premises::Premises;
use crate::{Availability, Node, NodeState, Observation, Observer, Time, Verdict, Violation};

pub use custom::Invariant;
pub(crate) use custom::MakeInvariant;
pub(crate) use terms::{Provenance, RunTerms};

/// An invariant, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InvariantInfo {
    /// The name in verdicts, `expect` blocks and `--check`.
    pub name: &'static str,
    /// What it promises, in one line.
    pub about: &'static str,
    /// When exactly it is broken, and when it is judged.
    pub details: &'static str,
}

pub(crate) fn invariants(extra: &[MakeInvariant]) -> Vec<InvariantInfo> {
    let added =
        extra.iter().map(|make| make()).map(|i| InvariantInfo { name: i.name(), about: i.about(), details: "" });
    RULES
        .iter()
        .map(|rule| InvariantInfo { name: rule.name, about: rule.about, details: rule.details })
        .chain(added)
        .collect()
}

pub(crate) struct Findings {
    pub(crate) verdicts: Vec<(&'static str, Verdict)>,
    pub(crate) violations: Vec<Violation>,
    pub(crate) omitted: BTreeMap<&'static str, u64>,
    pub(crate) notes: Vec<String>,
    pub(crate) nodes: BTreeMap<Node, NodeState>,
    pub(crate) availability: Availability,
}

pub(crate) struct Judge {
    ledger: Ledger,
    /// One for each rule, in order. A rule that does not apply has the reason in place of a check.
    checks: Vec<(Begun, Breaches)>,
    /// The places of the checks that watch members.
    member_watchers: Vec<usize>,
    custom: Vec<Custom>,
    now: Time,
    /// The step whose observations are coming in.
    seq: Option<u64>,
}

impl Judge {
    pub(crate) fn new(terms: RunTerms, extra: &[MakeInvariant]) -> Self {
        let checks: Vec<_> = RULES.iter().map(|rule| ((rule.begin)(&terms), Breaches::new(rule.name))).collect();
        let watches = |&place: &usize| checks[place].0.as_ref().is_ok_and(|check| check.watches_members());
        let member_watchers = (0..checks.len()).filter(watches).collect();
        let custom = extra.iter().map(Custom::new).collect();
        Self { ledger: Ledger::new(terms), checks, member_watchers, custom, now: Time::MIN, seq: None }
    }

    pub(crate) fn keep_violations(&mut self, most: usize) {
        let built_in = self.checks.iter_mut().map(|(_, breaches)| breaches);
        built_in.chain(self.custom.iter_mut().map(|custom| &mut custom.breaches)).for_each(|it| it.keep(most));
    }

    fn end_step(&mut self) {
        self.ledger.end_step(self.now);
        self.show_affiliations();
        self.show(LedgerChange::EndOfStep);
    }

    fn show_affiliations(&mut self) {
        while let Some(process) = self.ledger.take_affiliated() {
            self.show(LedgerChange::Affiliated(process));
        }
    }

    #[inline]
    fn show(&mut self, change: LedgerChange<'_>) {
        let seen = Seen { at: self.now, change, ledger: &self.ledger };
        let show_to = |(check, breaches): &mut (Begun, Breaches)| {
            if let Ok(check) = check {
                check.observe(&seen, breaches);
            }
        };
        match seen.change {
            LedgerChange::Member { .. } => self.member_watchers.iter().for_each(|&it| show_to(&mut self.checks[it])),
            _ => self.checks.iter_mut().for_each(show_to),
        }
    }

    pub(crate) fn finish(mut self, ended_at: Time) -> Findings {
        if self.seq.is_some() {
            self.end_step();
        }
        let premises = Premises::weigh(&self.ledger, ended_at);
        let closing = Closing { at: ended_at, ledger: &self.ledger, premises: &premises };
        let mut early = Vec::new();
        let built_in = self.checks.into_iter().map(|(check, mut breaches)| {
            let judged = check.map_err(str::to_owned).and_then(|mut check| check.finish(&closing, &mut breaches));
            early.extend(breaches.take_early());
            (breaches, judged)
        });
        let mut built_in: Vec<_> = built_in.collect();
        let omitted_early = built_in.iter().map(|(breaches, _)| breaches.omitted_early()).sum();
        early.sort_by_key(|violation| violation.at);
        if let Some((clean_start, _)) = built_in.iter_mut().find(|(breaches, _)| breaches.invariant() == CLEAN_START) {
            early.into_iter().for_each(|it| clean_start.add_at_any_time(it.at, it.nodes, it.message));
            clean_start.omit_early(omitted_early);
        }
        let no_node_ran = self.ledger.deployments().next().is_none();
        let mut findings = Findings {
            verdicts: Vec::new(),
            violations: Vec::new(),
            omitted: BTreeMap::new(),
            notes: [notes::role_that_nobody_has, notes::work_that_was_not_changed]
                .iter()
                .filter_map(|note| note(&self.ledger))
                .collect(),
            nodes: self.ledger.final_states(),
            availability: self.ledger.availability(ended_at),
        };
        for (breaches, judged) in
            built_in.into_iter().chain(self.custom.into_iter().map(|custom| custom.finish(ended_at)))
        {
            let judged = judged.and_then(|()| if no_node_ran { Err("no node ran".to_owned()) } else { Ok(()) });
            findings.verdicts.push((breaches.invariant(), breaches.verdict(judged)));
            findings.omitted.extend((breaches.omitted() > 0).then(|| (breaches.invariant(), breaches.omitted())));
            findings.violations.extend(breaches.into_violations());
        }
        findings.violations.sort_by_key(|violation| violation.at);
        findings
    }

    pub(crate) fn never_formed(&mut self) {
        self.ledger.never_formed = true;
    }
}

impl Observer for Judge {
    #[inline]
    fn observe(&mut self, observation: &Observation) {
        if self.seq.replace(observation.seq).is_some_and(|seq| seq != observation.seq) {
            self.end_step();
        }
        self.now = observation.at;
        if let Some(change) = self.ledger.apply(observation) {
            self.show(change);
        }
        self.show_affiliations();
        for custom in &mut self.custom {
            custom.observe(observation);
        }
    }
}
