use proptest::prelude::*;

use super::cluster::{Cluster, Sent, faults};
use crate::vector_clock::message::{Body, Frame};
use crate::vector_clock::{Message, VectorClock};
use crate::{Inspect, Protocol, Rng, Wire};

fn encoded(message: &Message<u8>) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.encode(&mut bytes);
    bytes
}

#[test]
fn a_message_is_small_in_memory() {
    assert!(size_of::<Message<std::net::SocketAddr>>() <= 56);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn every_frame_round_trips(seed: u64, faults in faults()) {
        for Sent { message, .. } in Cluster::after(seed, &faults).history {
            let bytes = encoded(&message);
            prop_assert_eq!(bytes.len(), VectorClock::size(&message));
            prop_assert_eq!(Message::decode(&bytes), Ok(message));
        }
    }

    #[test]
    fn arbitrary_bytes_are_refused_or_read(bodies in prop::collection::vec(any::<Vec<u8>>(), 50)) {
        for body in bodies {
            if let Ok(message) = Message::<u8>::decode(&[&[crate::WireVersion::NEWEST.number(), 2], &body[..]].concat()) {
                prop_assert_eq!(Message::decode(&encoded(&message)), Ok(message));
            }
        }
    }

    /// Damaged copies of real frames get past the header, which arbitrary bytes never would.
    #[test]
    fn no_damaged_frame_makes_a_process_panic(seed: u64, faults in faults()) {
        let (mut cluster, mut rng) = (Cluster::after(seed, &faults), Rng::new(seed, 1));
        let mut frames = cluster.history.clone();
        frames.retain(|sent| !matches!(sent.message.0, Frame::Addressed(_, Body::Heartbeat | Body::HeartbeatReply)));
        let mut readable = 0;
        for _ in 0..1500 {
            let sent = rng.pick(&frames).unwrap();
            let mut bytes = encoded(&sent.message);
            for _ in 0..=rng.below(3) {
                let (at, noise) = (rng.below(bytes.len() as u64) as usize, rng.word() as u8);
                bytes[at] = if rng.below(2) == 0 { noise } else { noise % 8 };
            }
            if let Ok(message) = Message::decode(&bytes) {
                readable += 1;
                cluster.deliver(Sent { message, ..*sent });
                cluster.run(u32::from(readable % 10 == 0));
            }
        }
        prop_assert!(readable > 100);
        for process in cluster.processes.values() {
            prop_assert!(process.view().members().windows(2).all(|pair| pair[0].id < pair[1].id));
        }
    }
}
