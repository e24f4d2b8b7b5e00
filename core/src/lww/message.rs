use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::wire::{self, Dialect, WireVersion};
use crate::{Address, DecodeError, FrameKind, Incarnation, WallTime, Wire};

/// What `lww` and `seen-set` processes send each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message<A>(pub(super) Frame<A>);

/// Behind a thin pointer, so that a heartbeat moves no more than 16 bytes.
pub(super) type Records<A> = Arc<Vec<Record<A>>>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Frame<A> {
    Heartbeat {
        sent_at: WallTime,
    },
    HeartbeatAck,
    Gossip(Records<A>),
    /// Gossip of the sender's record alone. Only fault filters tell it from other gossip.
    Join(Records<A>),
    /// The best-effort leave.
    Farewell,
    /// The handshake: the leaver's own record.
    Notice(Arc<Record<A>>),
    /// The handshake: the record that the sender holds for the leaver.
    NoticeAck(Arc<Record<A>>),
}

impl<A: Address> Message<A> {
    #[inline]
    pub(crate) fn kind(&self) -> FrameKind {
        match self.0 {
            Frame::Heartbeat { .. } | Frame::HeartbeatAck => FrameKind::Heartbeat,
            Frame::Gossip(_) => FrameKind::Gossip,
            Frame::Join(_) => FrameKind::Join,
            Frame::Farewell | Frame::Notice(_) => FrameKind::Leave,
            Frame::NoticeAck(_) => FrameKind::LeaveAck,
        }
    }

    pub(crate) fn contents(&self) -> &impl std::fmt::Debug {
        &self.0
    }

    /// Leaves the labels out, because the design has no use for them.
    pub(crate) fn size(&self) -> usize {
        let labels = match &self.0 {
            Frame::Heartbeat { .. } | Frame::HeartbeatAck | Frame::Farewell => 0,
            Frame::Gossip(records) | Frame::Join(records) => records.len(),
            Frame::Notice(_) | Frame::NoticeAck(_) => 1,
        };
        wire::encoded_len(&self.0).saturating_sub(labels * size_of::<Incarnation>())
    }
}

impl<A: Address> Wire for Message<A> {
    fn encode(&self, buffer: &mut Vec<u8>) {
        self.encode_as(WireVersion::NEWEST, buffer);
    }

    fn encode_as(&self, version: WireVersion, buffer: &mut Vec<u8>) {
        wire::encode(version, Dialect::Lww, &self.0, buffer);
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        wire::decode(Dialect::Lww, bytes).map(Self)
    }
}
