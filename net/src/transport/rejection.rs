//! Traffic that is turned away: all of it is counted, and a little of it is logged.

use std::fmt::Display;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use quorate_core::DecodeError;

use super::handshake::OLD_WIRE;
use crate::clock;

const QUIET_FOR: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rejection {
    Garbage,
    UnknownVersion,
    OldWire,
    WrongKey,
    Replayed,
    Corrupt,
    Truncated,
    Oversized,
    Idle,
    Crowded,
    OtherDesign,
    Malformed,
    Unauthorized,
}

/// Each rejection, its label in the metrics, and what the log says.
const REJECTIONS: [(Rejection, &str, &str); 13] = [
    (Rejection::Garbage, "garbage", "it does not speak Quorate's protocol"),
    (Rejection::UnknownVersion, "unknown-version", "it speaks no wire version that this release knows"),
    (Rejection::OldWire, "old-wire", OLD_WIRE),
    (Rejection::WrongKey, "wrong-key", "it does not have this node's key"),
    (Rejection::Replayed, "replayed", "it repeated an earlier handshake"),
    (Rejection::Corrupt, "corrupt", "a record was altered, repeated or out of order"),
    (Rejection::Truncated, "truncated", "it hung up in mid-message"),
    (Rejection::Oversized, "oversized", "a message is over the size limit"),
    (Rejection::Idle, "idle", "it connected and then kept silent"),
    (Rejection::Crowded, "crowded", "too many connections or large frames are open at once"),
    (Rejection::OtherDesign, "other-design", "it runs another design"),
    (Rejection::Malformed, "malformed", "a message cannot be decoded"),
    (Rejection::Unauthorized, "unauthorized", "a node without a key takes commands only on its local socket"),
];

impl From<DecodeError> for Rejection {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::UnknownVersion(_) => Self::UnknownVersion,
            DecodeError::OtherDesign => Self::OtherDesign,
            _ => Self::Malformed,
        }
    }
}

/// Why a connection is of no more use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Broken {
    /// It ended between messages, as any connection may.
    Closed,
    Rejected(Rejection),
}

impl From<Rejection> for Broken {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

impl From<io::Error> for Broken {
    fn from(_: io::Error) -> Self {
        Self::Closed
    }
}

#[derive(Default)]
pub(crate) struct Rejections([Tally; REJECTIONS.len()]);

#[derive(Default)]
struct Tally {
    count: AtomicU64,
    quiet_until: AtomicU64,
}

impl Rejections {
    /// Logs at most one line a minute for each kind, however many senders there are.
    pub(crate) fn record(&self, rejection: Rejection, from: impl Display) {
        let (tally, (_, _, why)) = (&self.0[rejection as usize], REJECTIONS[rejection as usize]);
        let (count, now) = (tally.count.fetch_add(1, Relaxed) + 1, clock::monotonic());
        let speak = |until| (until <= now.as_micros()).then_some((now + QUIET_FOR).as_micros());
        if tally.quiet_until.fetch_update(Relaxed, Relaxed, speak).is_ok() {
            tracing::warn!("rejected traffic from {from}: {why} ({count} so far; logged once a minute)");
        }
    }

    pub(crate) fn counts(&self) -> impl Iterator<Item = (&'static str, u64)> {
        REJECTIONS.iter().map(|&(rejection, label, _)| (label, self.count(rejection)))
    }

    pub(super) fn count(&self, rejection: Rejection) -> u64 {
        self.0[rejection as usize].count.load(Relaxed)
    }
}

const _: () = {
    let mut index = 0;
    while index < REJECTIONS.len() {
        assert!(REJECTIONS[index].0 as usize == index, "the table is in the order of the enum");
        index += 1;
    }
};
