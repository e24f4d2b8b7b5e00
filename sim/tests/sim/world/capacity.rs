//! Bandwidth and the cost of a frame.

use quorate_core::*;
use quorate_sim::Node;

use super::*;

/// With its headers, such a frame is 1,000 bits.
const BYTES: usize = 59;

/// Asked to down a node, it sends that one ten frames. It reports each frame that it gets.
struct Burst;

impl Protocol for Burst {
    type Address = Node;
    type Config = ();
    type Message = ();

    const EVENTS: &[&str] = &["got"];

    fn new((): (), _: Start<Node>, _: Now) -> Result<Self, ConfigError> {
        Ok(Self)
    }

    fn step(&mut self, _: Now, input: Input<Node, ()>, out: &mut Effects<Node, ()>) {
        match input {
            Input::Command(Command::Down(node)) => (0..10).for_each(|_| out.send(node, ())),
            Input::Message { .. } => out.own_event("got", Data::default()),
            _ => {}
        }
    }

    fn next_tick(&self) -> Option<Instant> {
        None
    }

    fn capabilities((): &()) -> Capabilities {
        Capabilities::default()
    }

    fn kind((): &()) -> FrameKind {
        FrameKind::Gossip
    }

    fn size((): &()) -> usize {
        BYTES
    }
}

/// When each frame was handled, in microseconds after the bursts, which go from the first of a pair to the second.
fn arrivals(network: &str, bursts: &[(u32, u32)]) -> Vec<i64> {
    let joins = (1..=3).map(|node| format!(r#"{{"at": "0", "do": "join", "node": "n{node}"}}"#));
    let bursts =
        bursts.iter().map(|(from, to)| format!(r#"{{"at": "1s", "do": "down", "node": "n{to}", "by": "n{from}"}}"#));
    let steps = joins.chain(bursts).collect::<Vec<_>>().join(",");
    let json =
        format!(r#"{{"nodes": 0, "settle": "1s", "network": {{"latency": "5ms", {network}}}, "steps": [{steps}]}}"#);
    let (_, tape) = tape(&simulation(&Design::of::<Burst>("burst", ""), &json));
    tape.iter().filter(|it| matches!(it.fact, Fact::Event { .. })).map(|it| it.at.as_micros() - 1_000_000).collect()
}

fn every(period: i64, first: i64, count: i64) -> Vec<i64> {
    (0..count).map(|index| first + index * period).collect()
}

#[test]
fn a_link_is_shared_by_all_that_its_machine_sends_or_receives() {
    let megabit = r#""bandwidth": "1Mbit/s""#;
    assert_eq!(arrivals(r#""loss": 0"#, &[(1, 2)]), every(0, 5_000, 10));
    assert_eq!(arrivals(megabit, &[(1, 2)]), every(1_000, 6_000, 10));
    assert_eq!(arrivals(megabit, &[(1, 2), (1, 3)]), every(1_000, 6_000, 20));
    assert_eq!(arrivals(megabit, &[(1, 3), (2, 3)]), every(1_000, 6_000, 20));
    assert_eq!(arrivals(megabit, &[(1, 2), (2, 1)]).last(), Some(&15_000));
}

#[test]
fn fractions_of_a_microsecond_add_up() {
    assert_eq!(arrivals(r#""bandwidth": "5Gbit/s""#, &[(1, 2), (1, 3)]).last(), Some(&5_005));
}

#[test]
fn a_frame_costs_its_sender_and_its_receiver() {
    let cost = r#""frame-cost": "100us""#;
    assert_eq!(arrivals(cost, &[(1, 2)]), every(100, 5_200, 10));
    assert_eq!(arrivals(cost, &[(1, 3), (2, 3)]), every(100, 5_200, 20));
}
