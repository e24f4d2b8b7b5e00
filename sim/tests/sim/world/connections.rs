//! The network like TCP, judged by a protocol that panics when it gets what TCP rules out.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorate_core::*;
use quorate_sim::explore::Hunt;
use quorate_sim::testing::Test;
use quorate_sim::{Node, Process};

use super::*;

/// Sends each peer two numbered frames each 100 ms. `TCP` is whether it declares what it relies on.
#[derive(Clone)]
struct Counter<const TCP: bool> {
    id: Process,
    peers: BTreeSet<Node>,
    listed: BTreeSet<Node>,
    /// For each peer, how often it was told of a break, and how many frames it has sent since.
    sent: BTreeMap<Node, (u32, u32)>,
    /// The last frame from each peer, and whether it has been told of a break since.
    heard: BTreeMap<Node, (Numbered, bool)>,
    next: Instant,
}

#[derive(Clone)]
struct Numbered {
    sender: Incarnation,
    number: (u32, u32),
    peers: Vec<Node>,
}

impl<const TCP: bool> Counter<TCP> {
    fn check(&self, from: Node, frame: &Numbered) {
        let (breaks, count) = frame.number;
        match self.heard.get(&from) {
            Some((last, _)) if last.sender == frame.sender && last.number.0 == breaks => {
                assert_eq!(count, last.number.1 + 1, "a gap of which the sender was not told")
            }
            Some((last, _)) if last.sender == frame.sender => assert!(last.number.0 < breaks, "out of order"),
            Some((_, was_told)) => assert!(was_told, "a new sender on the old connection"),
            None => {}
        }
        let is_next = self.heard.get(&from).is_some_and(|(last, _)| last.number == (breaks, count.wrapping_sub(1)));
        assert!(count == 1 || is_next, "a connection began in the middle");
    }
}

impl<const TCP: bool> Protocol for Counter<TCP> {
    type Address = Node;
    type Config = ();
    type Message = Numbered;

    const MARKS: &[&str] = &["disconnected"];

    fn new((): (), start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        let (listed, sent, heard) = Default::default();
        Ok(Self { id: start.id, peers: start.seeds.into_iter().collect(), listed, sent, heard, next: now.monotonic })
    }

    fn step(&mut self, now: Now, input: Input<Node, Numbered>, out: &mut Effects<Node, Numbered>) {
        let mut up = self.id.address;
        match input {
            Input::Tick if now.monotonic >= self.next => {
                self.next = now.monotonic + Duration::from_millis(100);
                for &peer in self.peers.iter().filter(|&&peer| peer != up).flat_map(|peer| [peer; 2]) {
                    let number = self.sent.entry(peer).or_default();
                    number.1 += 1;
                    out.send(
                        peer,
                        Numbered {
                            sender: self.id.incarnation,
                            number: *number,
                            peers: self.peers.iter().copied().collect(),
                        },
                    );
                }
            }
            Input::Message { from, message } => {
                self.check(from, &message);
                self.peers.extend(message.peers.iter().chain([&from]));
                self.heard.insert(from, (message, false));
                up = from;
            }
            Input::Disconnected(peer) => {
                out.mark("disconnected");
                self.sent.entry(peer).and_modify(|number| *number = (number.0 + 1, 0));
                self.heard.entry(peer).and_modify(|(_, was_told)| *was_told = true);
            }
            _ => {}
        }
        if self.listed.insert(up) {
            out.event(Event::Member { member: Process::new(up, Incarnation(0)), status: Status::Up });
        }
    }

    fn next_tick(&self) -> Option<Instant> {
        Some(self.next)
    }

    fn capabilities((): &()) -> Capabilities {
        let mut capabilities = Capabilities::default();
        capabilities.transport = if TCP { Transport::Tcp } else { Transport::Udp };
        capabilities
    }

    fn kind(_: &Numbered) -> FrameKind {
        FrameKind::Heartbeat
    }
}

fn counter() -> Design {
    Design::of_cloneable::<Counter<true>>("counter", "")
}

#[test]
fn a_hunt_gives_a_protocol_only_what_its_transport_allows() {
    Test::new(counter()).with_checks(["no-panic"]).hunt(0..30);
    assert!(Test::of::<Counter<false>>().with_checks(["no-panic"]).try_hunt(0..1).is_err());
    let hunted = Hunt::new(&counter(), Default::default()).unwrap().scenario(0);
    assert_eq!(Scenario::parse(hunted.to_json().as_bytes()).unwrap().network.transport, Some(Transport::Tcp));
}

#[test]
fn the_order_holds_through_noise_queues_pauses_and_restarts() {
    let json = r#"{"nodes": 3, "settle": "3s", "chaos": {"steps": 25, "for": "10s"},
        "network": {"latency": "0..300ms", "loss": 0.2, "duplicate": 0.5, "bandwidth": "30kbit/s", "frame-cost": "3ms"}}"#;
    let simulation = simulation(&counter(), json);
    for seed in 0..20 {
        let outcome = simulation.run(seed).unwrap();
        assert!(outcome.holds("no-panic"), "{:?}", outcome.violations);
    }
}

#[test]
fn noise_loses_nothing_and_a_drop_breaks_the_connection_for_both_ends() {
    let breaks_and_losses = |more: &str| {
        let simulation = simulation(&counter(), &format!(r#"{{"nodes": 2, "settle": "5s", {more}}}"#));
        let (outcome, tape) = tape(&simulation);
        let lost = tape.iter().filter(|it| matches!(it.fact, Fact::Frame { arrives: None, .. })).count();
        (outcome.marks.get("disconnected").copied().unwrap_or(0), lost)
    };
    let (while_forming, _) = breaks_and_losses(r#""steps": []"#);
    assert_eq!(breaks_and_losses(r#""network": {"loss": 0.3}"#), (while_forming, 0));
    let drop = r#""steps": [{"at": "1s", "do": "drop", "from": "n1", "count": 1}]"#;
    assert_eq!(breaks_and_losses(drop), (while_forming + 2, 2));
}

#[test]
fn a_scenario_can_choose_the_transport_and_shrinking_keeps_it() {
    let udp = simulation(&counter(), r#"{"nodes": 2, "settle": "2s", "network": {"transport": "udp"}}"#);
    assert!(udp.run(0).unwrap().violates("no-panic"));

    let json = r#"{"nodes": 3, "settle": "1s", "settings": {"on-leave": "panic"}, "network": {"transport": "tcp", "loss": 0.1},
        "steps": [{"at": "1s", "do": "leave", "node": "n2"}]}"#;
    let failure = Test::of::<Probe>().with_checks(["no-panic"]).try_run(Scenario::parse(json.as_bytes()).unwrap(), 0);
    let failure = failure.unwrap_err().to_string();
    assert!(failure.contains(r#""transport": "tcp""#) && !failure.contains(r#""loss""#), "{failure}");
}
