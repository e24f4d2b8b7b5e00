use std::sync::Arc;

use crate::lww::message::{Frame, Message};
use crate::lww::record::{Record, State};
use crate::wire::fixture::{check, members, profile};
use crate::{Profile, WallTime};

#[test]
fn version_1_frames_keep_their_bytes() {
    use State::*;
    let ([a, _, c], sent_at) = (members(), WallTime::from_micros(1_700_000_000_000_000));
    let own = Record { address: a.address, label: a.incarnation, state: Joining, version: 17, profile: profile() };
    let other =
        |state| Record { address: c.address, label: c.incarnation, state, version: -2, profile: Profile::default() };
    let every_state = [Joining, WeaklyUp, Up, Unreachable, Leaving, Exiting, Drained, Removed(sent_at)].map(other);
    let frames = [
        ("heartbeat", Frame::Heartbeat { sent_at }),
        ("heartbeat-ack", Frame::HeartbeatAck),
        ("gossip", Frame::Gossip(Arc::new(every_state.to_vec()))),
        ("join", Frame::Join(Arc::new(vec![own]))),
        ("farewell", Frame::Farewell),
        ("notice", Frame::Notice(Arc::new(other(Leaving)))),
        ("notice-ack", Frame::NoticeAck(Arc::new(other(Exiting)))),
    ];
    check(include_str!("v1.txt"), frames.map(|(name, frame)| (name, Message(frame))));
}
