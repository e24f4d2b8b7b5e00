use std::collections::BTreeSet;

use super::*;

struct Frame {
    sent: f64,
    link: (u32, u32),
    took: Option<f64>,
}

fn frames(json: &str) -> (Outcome, Vec<Frame>) {
    let (outcome, tape) = tape(&probe(json));
    let frame = |observation: Observation| match observation.fact {
        Fact::Frame { from, to, arrives, .. } => {
            let sent = observation.at.as_millis_f64();
            Some(Frame { sent, link: (from.0, to.0), took: arrives.map(|at| at.as_millis_f64() - sent) })
        }
        _ => None,
    };
    (outcome, tape.into_iter().filter_map(frame).collect())
}

fn with_steps(steps: &str) -> (Outcome, Vec<Frame>) {
    frames(&format!(r#"{{"nodes": 3, "settle": "2s", "steps": [{steps}]}}"#))
}

fn dropped_links(frames: &[Frame]) -> Vec<(u32, u32)> {
    frames
        .iter()
        .filter(|frame| frame.took.is_none())
        .map(|frame| frame.link)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

#[test]
fn latency_covers_its_range() {
    let (_, frames) = frames(r#"{"nodes": 3, "settle": "20s", "network": {"latency": "10ms..20ms"}}"#);
    let took: BTreeSet<i64> = frames.iter().map(|frame| frame.took.unwrap().round() as i64).collect();
    assert_eq!(took, (10..=20).collect());
}

#[test]
fn loss_and_duplication_happen_at_their_rates() {
    let calm = probe(r#"{"nodes": 3}"#).run(1).unwrap().stats.frames as f64;
    for (noise, expected) in [(r#""loss": 0.2"#, 0.8), (r#""duplicate": 0.3"#, 1.3)] {
        let noisy = probe(&format!(r#"{{"nodes": 3, "network": {{{noise}}}}}"#)).run(1).unwrap().stats.frames as f64;
        assert!((noisy / calm - expected).abs() < 0.03, "{noise}: {}", noisy / calm);
    }
}

#[test]
fn a_partition_blocks_both_ways_for_its_window_and_spares_nodes_in_no_group() {
    let (_, frames) = with_steps(r#"{"at": "1s", "do": "partition", "groups": [["n1"], ["n2"]], "for": "1s"}"#);
    assert_eq!(dropped_links(&frames), [(1, 2), (2, 1)]);
    for frame in frames.iter().filter(|frame| frame.link == (1, 2)) {
        assert_eq!(frame.took.is_none(), (1000.0..2000.0).contains(&frame.sent));
    }
}

#[test]
fn a_cut_blocks_one_way_until_the_heal() {
    let (_, frames) =
        with_steps(r#"{"at": "0s", "do": "cut", "from": "n1", "to": ["n2", "n3"]}, {"at": "1s", "do": "heal"}"#);
    assert_eq!(dropped_links(&frames), [(1, 2), (1, 3)]);
    assert!(frames.iter().all(|frame| frame.took.is_some() || frame.sent < 1000.0));
}

#[test]
fn a_count_is_not_spent_on_frames_that_are_blocked_anyway() {
    let (_, frames) = with_steps(
        r#"{"at": "0s", "do": "drop", "from": "n1", "to": "n2", "count": 3},
           {"at": "0s", "do": "cut", "from": "n1", "to": "n2", "for": "1s"}"#,
    );
    assert_eq!(frames.iter().filter(|frame| frame.took.is_none() && frame.sent >= 1000.0).count(), 3);
}

#[test]
fn delays_add_up() {
    let (_, frames) = with_steps(
        r#"{"at": "0s", "do": "delay", "to": "n2", "by": "1s"}, {"at": "0s", "do": "delay", "from": "n1", "by": "2s"}"#,
    );
    for Frame { link, took, .. } in frames {
        assert_eq!((took.unwrap() / 1000.0) as u32, u32::from(link.1 == 2) + 2 * u32::from(link.0 == 1));
    }
}

#[test]
fn a_fault_that_matches_no_frame_is_listed() {
    let (outcome, frames) =
        with_steps(r#"{"at": "0s", "do": "drop", "kind": "leave"}, {"at": "0s", "do": "delay", "by": "1ms"}"#);
    assert_eq!(dropped_links(&frames), []);
    assert_eq!(outcome.unmatched_faults.iter().map(|step| step.action.kind().name()).collect::<Vec<_>>(), ["drop"]);
}

#[test]
fn a_fast_clock_ticks_more_often() {
    let (_, frames) = with_steps(r#"{"at": "0s", "do": "drift", "node": "n1", "rate": 2}"#);
    let sent = |link| frames.iter().filter(|frame| frame.link == link).count();
    assert_eq!((sent((1, 3)), sent((2, 3))), (40, 20));
}

#[test]
fn equal_cuts_keep_their_own_windows() {
    let json = r#"{"nodes": 2, "settle": "1s", "steps": [
        {"at": "1s", "do": "cut", "from": "n1", "to": "n2", "for": "2s"},
        {"at": "2s", "do": "cut", "from": "n1", "to": "n2", "for": "500ms"},
        {"at": "2s", "do": "cut", "from": "n1", "to": "n2", "for": 0}]}"#;
    let simulation = probe(json);
    let (outcome, tape) = tape(&simulation);
    assert_eq!(outcome.unmatched_faults, simulation.scenario().steps[2..]);
    let lost = tape.iter().filter(|it| matches!(it.fact, Fact::Frame { arrives: None, .. }));
    assert_eq!(lost.count(), 20);
}
