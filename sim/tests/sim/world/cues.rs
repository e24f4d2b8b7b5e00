//! Steps that wait for what a process does, and faults on one type of message.

use quorate_sim::scenario::{ActKind, Scenario};
use quorate_sim::{Design, Fact, Node, Observation, Simulation};

use super::{probe, simulation, steps, tape};

/// The leader of five crashes at 1 s, and `step` waits for something that follows.
fn after_a_leader_crash(step: &str) -> Vec<Observation> {
    let json =
        format!(r#"{{"nodes": 5, "settle": "9s", "steps": [{{"at": "1s", "do": "crash", "node": "n1"}}, {step}]}}"#);
    let (outcome, tape) = tape(&simulation(&Design::default(), &json));
    assert_eq!(outcome.unfired_steps, []);
    tape
}

/// The sender of each frame of this type, and whether it arrives.
fn frames(tape: &[Observation], wanted: &str) -> Vec<(Node, bool)> {
    let frame = |seen: &Observation| match seen.fact {
        Fact::Frame { from, message_type, arrives, .. } if message_type == wanted => Some((from, arrives.is_some())),
        _ => None,
    };
    tape.iter().filter_map(frame).collect()
}

#[test]
fn a_mark_or_a_new_leader_fires_a_step_at_the_node_that_did_it() {
    for when in [r#"{"mark": "takeover"}"#, r#"{"leader": "changes"}"#] {
        let tape = after_a_leader_crash(&format!(r#"{{"when": {when}, "do": "crash", "node": "actor"}}"#));
        let leads = |seen: &&Observation| matches!(seen.fact, Fact::Leader { by, leader, .. } if leader == Some(by));
        let took_over = tape.iter().find(leads).unwrap();
        let crash = format!("crash {}", took_over.fact.by().unwrap().address);
        assert_eq!(steps(&tape)[1], (took_over.at.as_millis_f64() as i64, crash));
    }
}

#[test]
fn a_fault_at_the_nth_message_catches_that_one_and_the_rest_of_the_broadcast() {
    let tape =
        after_a_leader_crash(r#"{"when": {"sent": "prepare", "nth": 3}, "do": "drop", "from": "actor", "for": "1ms"}"#);
    assert_eq!(frames(&tape, "prepare")[..4], [true, true, false, false].map(|arrives| (Node(3), arrives)));
}

#[test]
fn with_a_wait_the_frames_have_gone_already() {
    let tape =
        after_a_leader_crash(r#"{"when": {"sent": "prepare"}, "after": "1us", "do": "drop", "type": "prepare"}"#);
    assert_eq!(frames(&tape, "prepare"), [(Node(3), true); 4]);
}

#[test]
fn by_counts_the_acts_of_one_node() {
    let tape = after_a_leader_crash(
        r#"{"when": {"sent": "promise", "by": "n4"}, "do": "drop", "type": "promise", "count": 1}"#,
    );
    let lost: Vec<_> = frames(&tape, "promise").into_iter().filter(|(_, arrives)| !arrives).collect();
    assert_eq!(lost, [(Node(4), false)]);
}

#[test]
fn a_fault_on_one_type_spares_the_others_of_its_kind() {
    let tape = after_a_leader_crash(r#"{"at": "1s", "do": "drop", "type": "propose"}"#);
    let arrive = |name| frames(&tape, name).into_iter().map(|(_, arrives)| arrives).collect::<Vec<_>>();
    assert!(arrive("prepare").len() > 1 && !arrive("prepare").contains(&false));
    assert!(arrive("propose").len() > 1 && !arrive("propose").contains(&true));
}

#[test]
fn a_protocol_that_names_no_types_has_its_kinds_instead() {
    let json = r#"{"nodes": 2, "settle": "3s", "steps": [{"when": {"sent": "heartbeat", "by": "n2"}, "do": "crash", "node": "actor"}]}"#;
    assert_eq!(steps(&tape(&probe(json)).1)[0].1, "crash n2");
}

#[test]
fn a_cue_that_never_comes_is_reported() {
    let json = r#"{"nodes": 3, "settle": "3s", "steps": [{"when": {"mark": "takeover"}, "do": "heal"}]}"#;
    let unfired = simulation(&Design::default(), json).run(0).unwrap().unfired_steps;
    assert_eq!(unfired[0].to_string(), "when a node reaches `takeover`, the network heals");
}

#[test]
fn every_act_of_every_design_survives_a_file() {
    for design in Design::builtins() {
        for act in design.acts() {
            let (kind, name) = (act.kind.name(), act.name());
            let json = format!(
                r#"{{"nodes": 2, "steps": [{{"when": {{"{kind}": "{name}", "by": "n2", "nth": 7}}, "do": "heal"}}]}}"#
            );
            let scenario = simulation(&design, &json).scenario().clone();
            assert_eq!(Scenario::parse(scenario.to_json().as_bytes()), Ok(scenario));
        }
        assert!(ActKind::ALL.iter().take(4).all(|&kind| design.acts().iter().any(|act| act.kind == kind)));
    }
}

#[test]
fn a_when_that_cannot_come_is_refused_with_the_cause() {
    for (step, cause) in [
        (r#""when": {"sent": "prepair"}, "do": "heal""#, "did you mean `prepare`?"),
        (r#""when": {"mark": "takover"}, "do": "heal""#, "did you mean `takeover`?"),
        (r#""at": "1s", "do": "drop", "type": "promis""#, "did you mean `promise`?"),
        (r#""when": {"leader": "n1"}, "do": "heal""#, "`n1`"),
        (r#""when": {"sent": "ping", "nth": 0}, "do": "heal""#, "`nth` counts from 1"),
        (r#""when": {"sent": "ping", "by": "n9"}, "do": "heal""#, "n9 is never started"),
        (r#""when": {"sent": "ping", "by": "leader"}, "do": "heal""#, "`leader` has no meaning here"),
        (r#""when": {"sent": "ping", "mark": "takeover"}, "do": "heal""#, "keep only one"),
        (r#""when": {"sent": "ping", "node": "n1"}, "do": "heal""#, "unknown field `node`"),
        (r#""when": {"node": "n1", "is": "up", "nth": 2}, "do": "heal""#, "unknown field `nth`"),
        (r#""when": {"nth": 2}, "do": "heal""#, "`when` needs"),
        (r#""at": "1s", "do": "crash", "node": "actor""#, "use `when`"),
    ] {
        let error = match Scenario::parse(format!(r#"{{"nodes": 3, "steps": [{{{step}}}]}}"#).as_bytes()) {
            Ok(scenario) => Simulation::new(scenario, &Design::default()).unwrap_err().to_string(),
            Err(error) => error.to_string(),
        };
        assert!(error.contains(cause), "{step}: {error}");
    }
}
