use std::collections::BTreeSet;
use std::rc::Rc;

use quorate_core::Status;

use super::Micros;
use crate::{Fact, Observation, Process, Time};

/// Short enough that two views which differ in one member still share most of their lists.
const LIST_LENGTH: usize = 256;
/// Looking for a shorter list costs more than keeping it twice.
const SHARED_FROM: usize = 4;

type Members = Rc<[(Process, Status)]>;

/// The observations that wait to be read, in order.
///
/// A cluster of 10,000 reports a hundred million members as it forms. Most nodes report the same ones, so equal lists
/// are kept once.
#[derive(Clone, Default)]
pub(crate) struct Journal {
    entries: Vec<Entry>,
    lists: BTreeSet<Members>,
    /// The time, step and reporter of `open_list`.
    open: Option<(Time, u64, Process)>,
    open_list: Vec<(Process, Status)>,
}

#[derive(Clone)]
enum Entry {
    One(Observation),
    /// `view` is the number and the digest of the view that was reported right after.
    Members {
        at: Time,
        seq: u64,
        by: Process,
        members: Members,
        view: Option<(u64, u64)>,
    },
}

impl Journal {
    pub(super) fn push(&mut self, observation: Observation) {
        let Observation { at, seq, .. } = observation;
        match observation.fact {
            Fact::Member { by, member, status } => self.push_member(at, seq, by, member, status),
            Fact::View { by, number, digest } if self.open == Some((at, seq, by)) => {
                self.close_list(Some((number, digest)))
            }
            _ => {
                self.close_list(None);
                self.entries.push(Entry::One(observation));
            }
        }
    }

    #[inline]
    pub(super) fn push_member(&mut self, at: Time, seq: u64, by: Process, member: Process, status: Status) {
        if self.open != Some((at, seq, by)) || self.open_list.len() == LIST_LENGTH {
            self.close_list(None);
            self.open = Some((at, seq, by));
        }
        self.open_list.push((member, status));
    }

    fn close_list(&mut self, view: Option<(u64, u64)>) {
        let Some((at, seq, by)) = self.open.take() else { return };
        let members = match self.open_list.as_slice() {
            short if short.len() < SHARED_FROM => Members::from(short),
            long => self.lists.get(long).cloned().unwrap_or_else(|| {
                let members = Members::from(long);
                self.lists.insert(members.clone());
                members
            }),
        };
        self.open_list.clear();
        self.entries.push(Entry::Members { at, seq, by, members, view });
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Makes the times so far count from `zero`.
    pub(super) fn count_from(&mut self, zero: Micros) {
        self.close_list(None);
        let shift = |at: &mut Time| *at = Time::from_micros(at.as_micros() - zero as i64);
        for entry in &mut self.entries {
            let (Entry::One(Observation { at, .. }) | Entry::Members { at, .. }) = entry;
            shift(at);
            if let Entry::One(Observation { fact: Fact::Frame { arrives: Some(at), .. }, .. }) = entry {
                shift(at);
            }
        }
    }

    pub(crate) fn read(&mut self, mut reader: impl FnMut(&Observation)) {
        self.close_list(None);
        for entry in &self.entries {
            match *entry {
                Entry::One(ref observation) => reader(observation),
                Entry::Members { at, seq, by, ref members, view } => {
                    for &(member, status) in members.iter() {
                        reader(&Observation { at, seq, fact: Fact::Member { by, member, status } });
                    }
                    if let Some((number, digest)) = view {
                        reader(&Observation { at, seq, fact: Fact::View { by, number, digest } });
                    }
                }
            }
        }
    }

    /// Reads everything, and forgets it.
    pub(crate) fn drain(&mut self, reader: impl FnMut(&Observation)) {
        self.read(reader);
        self.entries.clear();
        self.lists.clear();
    }
}
