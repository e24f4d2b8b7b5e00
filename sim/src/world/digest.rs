use quorate_core::Status;
use xxhash_rust::xxh3::Xxh3Default;

use super::Micros;
use crate::{Fact, Node, Process};

const BUFFER: usize = 1024;

/// XXH3 over explicit little-endian words, so that it is the same on every platform.
#[derive(Clone)]
pub(super) struct Digest {
    hasher: Xxh3Default,
    buffer: [u8; BUFFER],
    filled: usize,
}

fn hash(value: &impl serde::Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(value).unwrap_or_default())
}

impl Digest {
    pub(super) fn new() -> Self {
        Self { hasher: Xxh3Default::new(), buffer: [0; BUFFER], filled: 0 }
    }

    #[inline]
    pub(super) fn frame(&mut self, at: Micros, from: Node, to: Node) {
        self.words(at, u64::from(from.0) << 32 | u64::from(to.0));
    }

    #[inline]
    pub(super) fn member(&mut self, at: Micros, by: Process, member: Process, status: Status) {
        self.words(at, 3 << 32 | u64::from(by.address.0));
        self.words(member.incarnation.0, status as u64);
    }

    pub(super) fn fact(&mut self, at: Micros, fact: &Fact) {
        let about = |member: &Process| member.incarnation.0;
        let (tag, by, subject, detail) = match fact {
            Fact::Step { action, ignored } => (0, None, action.kind() as u64, u64::from(ignored.is_some())),
            Fact::Spent { .. } => (1, None, 0, 0),
            Fact::Start { by, .. } => (2, Some(by), about(by), 0),
            &Fact::Member { by, member, status } => return self.member(at, by, member, status),
            Fact::Reachability { by, member, reachable } => (4, Some(by), about(member), u64::from(*reachable)),
            Fact::Leader { by, leader } => (5, Some(by), leader.as_ref().map_or(0, about), 0),
            Fact::Promote { by, member, decision } => (6, Some(by), about(member), decision.unwrap_or(u64::MAX)),
            Fact::Work { by, item, action, fence } => {
                if let Some(fence) = fence {
                    self.words(fence.generation, fence.epoch);
                }
                (7, Some(by), u64::from(item.0), *action as u64)
            }
            Fact::Refused { by, .. } => (8, Some(by), 0, 0),
            Fact::Resume { by } => (9, Some(by), 0, 0),
            Fact::Stop { by, ending } => (10, Some(by), xxhash_rust::xxh3::xxh3_64(ending.name().as_bytes()), 0),
            Fact::Event { by, name, data } => (11, Some(by), hash(name), hash(data)),
            Fact::Command { by, name, data, .. } => (12, Some(by), hash(name), hash(data)),
            Fact::Answer { by, id, data, .. } => (13, Some(by), *id, hash(data)),
            Fact::Unsynced { by, file, kept, torn, lost } => (14, Some(by), hash(file), hash(&[kept, torn, lost])),
            // A view's events say what changed, and the hash of its content is no part of what the run did.
            Fact::Frame { .. } | Fact::Log { .. } | Fact::View { .. } => return,
        };
        self.words(at, tag << 32 | by.map_or(0, |by| u64::from(by.address.0)));
        self.words(subject, detail);
    }

    #[inline]
    fn words(&mut self, first: u64, second: u64) {
        if self.filled > BUFFER - 16 {
            self.flush();
        }
        let pair = u128::from(second) << 64 | u128::from(first);
        self.buffer[self.filled..self.filled + 16].copy_from_slice(&pair.to_le_bytes());
        self.filled += 16;
    }

    #[cold]
    fn flush(&mut self) {
        self.hasher.update(&self.buffer[..self.filled]);
        self.filled = 0;
    }

    pub(super) fn finish(&mut self, ended_at: Micros) -> String {
        self.words(ended_at, 0);
        self.flush();
        format!("{:016x}", self.hasher.digest())
    }
}
