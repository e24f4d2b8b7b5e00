//! Holds messages to the bytes that they had when they were released.

use std::fmt::Debug;
use std::net::SocketAddr;

use super::Wire;
use crate::{Incarnation, MemberId, Profile, WorkPlan};

/// Three processes in order, with both kinds of address.
pub(crate) fn members() -> [MemberId<SocketAddr>; 3] {
    [("10.0.0.1:7946", 0xa1a2_a3a4_a5a6_a7a8), ("10.0.0.2:80", 0xb1), ("[2001:db8::3]:7946", 0xc1c2)]
        .map(|(address, incarnation)| MemberId::new(address.parse().unwrap(), Incarnation(incarnation)))
}

pub(crate) fn profile() -> Profile {
    Profile::default().with_role("db").unwrap().with_metadata("url", "x").unwrap()
}

/// Members compare the fingerprints of their plans, so those are part of the format.
pub(crate) fn work() -> WorkPlan {
    WorkPlan::default().with_singleton("billing", Some("db")).unwrap().with_shards("carts", 2, None).unwrap()
}

/// `fixture` has a line for each message: its name, then its bytes in hexadecimal.
///
/// A new kind of message gets a new line. No line that was released may change.
pub(crate) fn check<M: Wire + Debug + PartialEq>(fixture: &str, messages: impl IntoIterator<Item = (&'static str, M)>) {
    let (mut lines, mut missing) = (fixture.lines().collect::<Vec<_>>(), String::new());
    for (name, message) in messages {
        let mut bytes = Vec::new();
        message.encode(&mut bytes);
        let line = format!("{name} {}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
        match lines.iter().position(|kept| *kept == line) {
            Some(index) => _ = lines.remove(index),
            None => missing += &format!("{line}\n"),
        }
        assert_eq!(M::decode(&bytes), Ok(message), "{name}");
    }
    let lost = lines.join("\n");
    assert!(lost.is_empty() && missing.is_empty(), "only in the fixture:\n{lost}\nonly in the code:\n{missing}");
}
