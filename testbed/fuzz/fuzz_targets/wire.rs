//! Any bytes are a message or an error, and a message survives being encoded and decoded again.
#![no_main]

use std::net::SocketAddr;

use quorate_core::consensus::Consensus;
use quorate_core::lww::Lww;
use quorate_core::vector_clock::VectorClock;
use quorate_core::{Protocol, Wire};

fn round_trip<P: Protocol<Message: Wire>>(bytes: &[u8]) {
    let Ok(message) = P::Message::decode(bytes) else { return };
    let (mut first, mut second) = (Vec::new(), Vec::new());
    message.encode(&mut first);
    let again = P::Message::decode(&first).expect("it was just encoded");
    again.encode(&mut second);
    assert_eq!((first, P::kind(&message)), (second, P::kind(&again)));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    round_trip::<Lww<SocketAddr>>(bytes);
    round_trip::<VectorClock<SocketAddr>>(bytes);
    round_trip::<Consensus<SocketAddr>>(bytes);
});
