//! A binary heap and ChaCha8, and nothing else: the ceiling for a simulator built on a heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::{ACK, HEARTBEAT, LEAST_LATENCY, MOST_LATENCY, PING, phase};

struct Event {
    /// The time in the high bits, and the order of sending in the low ones.
    key: Reverse<u64>,
    from: u32,
    to: u32,
    /// `None` is the node's own timer.
    payload: Option<[u8; 16]>,
}

impl Ord for Event {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.key.cmp(&other.key)
    }
}

impl PartialOrd for Event {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Event {}

pub fn run(nodes: u32, length: Duration, seed: u64) -> u64 {
    let micros = |duration: Duration| duration.as_micros() as u64;
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut latency =
        || micros(LEAST_LATENCY) + ((u64::from(rng.next_u32()) * micros(MOST_LATENCY - LEAST_LATENCY)) >> 32);
    let (mut heap, mut sent, mut frames) = (BinaryHeap::new(), 0, 0);
    let mut event = |at: u64, from, to, payload| {
        sent += 1;
        Event { key: Reverse(at << 32 | sent), from, to, payload }
    };
    heap.extend((0..nodes).map(|node| event(micros(phase(node, nodes)), node, node, None)));
    while let Some(Event { key, from, to, payload }) =
        heap.pop().filter(|event: &Event| event.key.0 >> 32 < micros(length))
    {
        let now = key.0 >> 32;
        frames += u64::from(payload.is_some());
        match payload {
            None => {
                for peer in (0..nodes).filter(|&peer| peer != to) {
                    heap.push(event(now + latency(), to, peer, Some(PING)));
                }
                heap.push(event(now + micros(HEARTBEAT), to, to, None));
            }
            Some(PING) => heap.push(event(now + latency(), to, from, Some(ACK))),
            Some(_) => {}
        }
    }
    frames
}
