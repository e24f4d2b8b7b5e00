//! What scenarios and traces call each message.

use super::message::{Frame, Message};
use crate::parts::message_types::message_types;

message_types! { message: &Message<A>;
    Message(Frame::Heartbeat { .. }) => "heartbeat",
    Message(Frame::HeartbeatAck) => "heartbeat-ack",
    Message(Frame::Gossip(_)) => "gossip",
    Message(Frame::Join(_)) => "join",
    Message(Frame::Farewell) => "farewell",
    Message(Frame::Notice(_)) => "notice",
    Message(Frame::NoticeAck(_)) => "notice-ack",
}
