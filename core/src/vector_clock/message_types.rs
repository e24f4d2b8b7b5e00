//! What scenarios and traces call each message.

use super::message::Frame::{Addressed, Probe, Unaffiliated};
use super::message::{Body, Message, Purpose};
use crate::parts::message_types::message_types;

message_types! { message: &Message<A>;
    Message(Addressed(_, Body::Heartbeat)) => "heartbeat",
    Message(Addressed(_, Body::HeartbeatReply)) => "heartbeat-reply",
    Message(Addressed(_, Body::Status(_))) => "status",
    Message(Addressed(_, Body::Document(Purpose::Gossip, _))) => "gossip",
    Message(Addressed(_, Body::Document(Purpose::Welcome, _))) => "welcome",
    Message(Addressed(_, Body::Document(Purpose::Leave, _))) => "leave",
    Message(Addressed(_, Body::Document(Purpose::LeaveAck, _))) => "leave-ack",
    Message(Addressed(_, Body::Document(Purpose::HandOver, _))) => "hand-over",
    Message(Addressed(_, Body::Offer(_))) => "offer",
    Message(Addressed(_, Body::Join(_))) => "join",
    Message(Addressed(_, Body::OtherWork)) => "other-work",
    Message(Probe { .. }) => "probe",
    Message(Unaffiliated { .. }) => "unaffiliated",
}
