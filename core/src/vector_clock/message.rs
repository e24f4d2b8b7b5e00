use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bits::Bits;
use super::document::{Clock, Document};
use super::join::Ticket;
use crate::wire::{self, Dialect, WireVersion};
use crate::{Address, DecodeError, FrameKind, Incarnation, Instant, Profile, Wire};

/// What [`VectorClock`](super::VectorClock) processes send each other. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message<A>(pub(super) Frame<A>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Frame<A> {
    /// First contact: do you belong to a cluster?
    Probe {
        from: Incarnation,
        sent: Instant,
        would_found: bool,
    },
    /// To none, as of the probe that was `sent` then.
    Unaffiliated {
        to: Incarnation,
        sent: Instant,
    },
    Addressed(Header, Body<A>),
}

/// Keeps a frame from another cluster, or meant for an earlier process at the address, from being heeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Header {
    /// The founder's incarnation.
    pub(super) cluster: Incarnation,
    pub(super) from: Incarnation,
    pub(super) to: Incarnation,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Body<A> {
    Heartbeat,
    HeartbeatReply,
    Status(Summary<A>),
    Document(Purpose, Snapshot<A>),
    Offer(Ticket),
    Join(Arc<Application>),
    /// The joiner's singletons and shards are not the cluster's.
    OtherWork,
}

/// Why a document is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Purpose {
    Gossip,
    Welcome,
    Leave,
    LeaveAck,
    HandOver,
}

/// One version of the document, and who is known to have seen it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Snapshot<A> {
    pub(super) document: Arc<Document<A>>,
    pub(super) seen: Arc<Bits>,
}

/// Enough of a [`Snapshot`] to tell whether two differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Summary<A> {
    pub(super) clock: Clock<A>,
    pub(super) seen_digest: u64,
    pub(super) era: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Application {
    pub(super) ticket: Ticket,
    pub(super) profile: Profile,
    pub(super) work_fingerprint: u64,
}

impl<A> Message<A> {
    pub(super) fn kind(&self) -> FrameKind {
        let Frame::Addressed(_, body) = &self.0 else { return FrameKind::Join };
        match body {
            Body::Heartbeat | Body::HeartbeatReply => FrameKind::Heartbeat,
            Body::Status(_) | Body::Document(Purpose::Gossip, _) => FrameKind::Gossip,
            Body::Offer(_) | Body::Join(_) | Body::OtherWork | Body::Document(Purpose::Welcome, _) => FrameKind::Join,
            Body::Document(Purpose::Leave, _) => FrameKind::Leave,
            Body::Document(Purpose::LeaveAck, _) => FrameKind::LeaveAck,
            Body::Document(Purpose::HandOver, _) => FrameKind::Work,
        }
    }
}

impl<A: Address> Wire for Message<A> {
    fn encode(&self, buffer: &mut Vec<u8>) {
        self.encode_as(WireVersion::NEWEST, buffer);
    }

    fn encode_as(&self, version: WireVersion, buffer: &mut Vec<u8>) {
        wire::encode(version, Dialect::VectorClock, &self.0, buffer);
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let frame = wire::decode(Dialect::VectorClock, bytes)?;
        let well_formed = match &frame {
            Frame::Addressed(_, Body::Status(summary)) => summary.clock.is_well_formed(),
            Frame::Addressed(_, Body::Document(_, Snapshot { document, seen })) => {
                document.is_well_formed() && seen.fits(document.members.len())
            }
            _ => true,
        };
        if well_formed { Ok(Self(frame)) } else { Err(DecodeError::Malformed) }
    }
}

#[test]
fn the_encoding_changes_only_with_the_wire_version() {
    wire::shape::assert_unchanged::<Frame<u16>>("vector-clock");
}
