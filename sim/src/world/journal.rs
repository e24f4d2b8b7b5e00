use std::collections::BTreeSet;
use std::rc::Rc;

use quorate_core::Status;

use super::Micros;
use crate::{Fact, Observation, Process, Time};

/// Short enough that two views which differ in one member still share most of their lists.
const LIST_LENGTH: usize = 256;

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
    Members { at: Time, seq: u64, by: Process, members: Members },
}

impl Journal {
    pub(super) fn push(&mut self, observation: Observation) {
        let Observation { at, seq, fact: Fact::Member { by, member, status } } = observation else {
            self.close_list();
            return self.entries.push(Entry::One(observation));
        };
        if self.open != Some((at, seq, by)) || self.open_list.len() == LIST_LENGTH {
            self.close_list();
            self.open = Some((at, seq, by));
        }
        self.open_list.push((member, status));
    }

    fn close_list(&mut self) {
        let Some((at, seq, by)) = self.open.take() else { return };
        let members = self.lists.get(self.open_list.as_slice()).cloned().unwrap_or_else(|| {
            let members = Members::from(self.open_list.as_slice());
            self.lists.insert(members.clone());
            members
        });
        self.open_list.clear();
        self.entries.push(Entry::Members { at, seq, by, members });
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Makes the times so far count from `zero`.
    pub(super) fn count_from(&mut self, zero: Micros) {
        self.close_list();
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
        self.close_list();
        for entry in &self.entries {
            match *entry {
                Entry::One(ref observation) => reader(observation),
                Entry::Members { at, seq, by, ref members } => {
                    for &(member, status) in members.iter() {
                        reader(&Observation { at, seq, fact: Fact::Member { by, member, status } });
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
