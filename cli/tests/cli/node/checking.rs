//! `quorate check` on logs that are written here, or were recorded.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Two members, of which `b` takes the singleton 10 s after the start, and `a` gives it up 10 s after that.
fn overlap() -> Sandbox {
    let sandbox = Sandbox::new();
    let member =
        |name: &str| json!({ "type": "member", "member": format!("{name}:1"), "incarnation": name, "status": "up" });
    let work =
        |action: &str, fence: &str| json!({ "type": "work", "item": "singleton-0", "action": action, "fence": fence });
    let a = [(0, member("a")), (1, work("acquire", "1.1")), (2, member("b")), (20, work("revoke", "1.1"))];
    let b = [(3, member("a")), (3, member("b")), (10, work("acquire", "1.2")), (30, work("revoke", "1.2"))];
    for (name, lines) in [("a", a), ("b", b)] {
        let stamp = |(second, mut line): (u64, Value)| {
            (line["at_ms"], line["seq"]) = (json!(1_700_000_000_000 + 1000 * second), json!(second));
            (line["node"], line["node_incarnation"]) = (json!(format!("{name}:1")), json!(name));
            format!("{line}\n")
        };
        sandbox.write(name, lines.map(stamp).concat());
    }
    sandbox
}

#[test]
fn a_violation_has_the_names_and_times_of_the_logs() {
    let result = overlap().quorate("check a b --json").exits(1).json();
    let violation = &result["violations"][0];
    assert_eq!((&violation["invariant"], &violation["nodes"]), (&json!("single-owner"), &json!(["a:1", "b:1"])));
    assert_eq!(violation["at_ms"].as_f64(), Some(1_700_000_010_000.0));
}

/// Recorded from three real nodes, of which `c` was killed and the others then left.
#[test]
fn version_1_logs_still_load() {
    let sandbox = Sandbox::new();
    sandbox.write("a", include_str!("../fixtures/v1-logs/a.jsonl"));
    sandbox.write("b", include_str!("../fixtures/v1-logs/b.jsonl"));
    sandbox.write("c", include_str!("../fixtures/v1-logs/c.jsonl"));
    let result = sandbox.quorate("check a b c --json").exits(0).json();
    for invariant in ["single-promoter", "clean-leave", "handoff-first", "single-owner", "fences-grow"] {
        assert_eq!(result["verdicts"][invariant], "held", "{invariant}");
    }
    let ends: Vec<_> = result["nodes"].as_object().unwrap().values().map(|node| &node["reason"]).collect();
    assert_eq!(ends, ["left", "left", "crashed"]);
}

#[test]
fn a_log_of_steps_excuses_a_pause() {
    let sandbox = overlap();
    sandbox.write("steps", r#"{"at_ms": 1700000005000, "type": "step", "do": "pause", "node": "a:1", "for": "14s"}"#);
    sandbox.shell("$Q check a ./a b - --check single-owner <steps").exits(0);
    sandbox.quorate("check a b steps --check convergence").exits(1).prints("Did not hold: convergence");
}

#[test]
fn logs_that_prove_nothing_are_refused() {
    let sandbox = overlap();
    sandbox.write("empty", "");
    sandbox.write("text", "INFO this node is up\n");
    sandbox.write("gap", sandbox.read("a") + "{\"type\":\"lagged\",\"batches\":3}\n");
    sandbox.quorate("check empty").exits(2).complains("no events");
    sandbox.quorate("check a text").exits(2).complains("text:1: this is not a JSON object");
    sandbox.quorate("check gap b").exits(2).complains("gap:5: the node dropped events");
    sandbox.quorate("check a missing").exits(2).complains("cannot read missing");
}
