//! `quorate check` on logs that are written here, or were recorded.

use serde_json::{Value, json};

use crate::support::{Sandbox, fixture};

/// Two members, of which `b` takes the singleton 10 s after the start, and `a` gives it up 10 s after that.
fn overlap() -> Sandbox {
    let sandbox = Sandbox::new();
    let member =
        |name: &str| json!({ "type": "member", "member": format!("{name}:1"), "incarnation": name, "status": "up" });
    let work =
        |action: &str, fence: &str| json!({ "type": "work", "item": "singleton-0", "action": action, "fence": fence });
    let start = || (0, json!({ "type": "start" }));
    let a = [start(), (0, member("a")), (1, work("acquire", "1.1")), (2, member("b")), (20, work("revoke", "1.1"))];
    let b = [start(), (3, member("a")), (3, member("b")), (10, work("acquire", "1.2")), (30, work("revoke", "1.2"))];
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
    assert!(sandbox.quorate("check a b c").last_line().starts_with("Nothing broken"), "a shutdown is no bad ending");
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
    sandbox.quorate("check gap b").exits(2).complains("gap:6: the node dropped events");
    sandbox.quorate("check a missing").exits(2).complains("cannot read missing");
}

/// The logs of three real nodes in `fixtures/FOLDER`, as `1`, `2` and `3`.
fn recorded(folder: &str) -> Sandbox {
    let (sandbox, folder) = (Sandbox::new(), fixture(folder));
    for log in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let port = log.file_stem().unwrap().to_str().unwrap();
        sandbox.write(&port[port.len() - 1..], std::fs::read(&log).unwrap());
    }
    sandbox
}

#[track_caller]
fn shows_nothing(sandbox: &Sandbox, logs: &str, gap: &str) {
    sandbox.quorate(&format!("check {logs} --check single-owner")).exits(1).prints(gap);
    for flags in ["", "--settled"] {
        let ran = sandbox.quorate(&format!("check {logs} {flags}")).exits(1).prints(gap);
        assert!(["held", "violated", "Nothing broken"].iter().all(|word| !ran.stdout.contains(word)), "{}", ran.stdout);
    }
}

/// Node 1 was frozen with the singleton, and node 2 took it over.
#[test]
fn a_log_that_is_missing_or_has_lost_lines_shows_nothing() {
    let sandbox = recorded("frozen-owner");
    sandbox.quorate("check 1 2 3 --check single-owner").exits(1).prints("while 127.0.0.1:22021 was still running it");
    sandbox.shell("head -n 5 1 >older; tail -n +6 1 >newer; sed 5d 1 >holed").exits(0);
    shows_nothing(&sandbox, "2 3", "lists 127.0.0.1:22021 (incarnation cc4e223566235c7f), whose log is missing");
    shows_nothing(&sandbox, "newer 2 3", "If it was rotated, add the older files");
    shows_nothing(&sandbox, "holed 2 3", "lacks the `acquire`");
    assert_eq!(sandbox.quorate("check 2 3 --json").exits(1).json()["gaps"].as_array().unwrap().len(), 1);
}

#[test]
fn a_violation_that_no_gap_explains_still_counts() {
    let sandbox = recorded("frozen-owner");
    sandbox.shell("tail -n +3 1 >newer").exits(0);
    for logs in ["1 2", "newer 2 3"] {
        let result = sandbox.quorate(&format!("check {logs} --json")).exits(1).json();
        assert_eq!(
            [&result["verdicts"]["single-owner"], &result["verdicts"]["fences-grow"]],
            ["violated", "not-judged"]
        );
    }
}

#[test]
fn the_parts_of_a_rotated_log_may_come_in_any_order() {
    let sandbox = recorded("frozen-owner");
    let whole = sandbox.quorate("check 1 2 3 --json").json();
    for cut in [1, 3, 4, 15] {
        sandbox.shell(&format!("head -n {cut} 1 >older; tail -n +{} 1 >newer", cut + 1)).exits(0);
        assert_eq!(sandbox.quorate("check newer 2 3 older --json").json(), whole, "{cut}");
    }
}

#[test]
fn numbered_lines_show_any_loss_and_count_once() {
    let sandbox = recorded("frozen-owner");
    let number = |(line, number): (&str, u64)| line.replacen('{', &format!("{{\"node_line\":{number},"), 1) + "\n";
    sandbox.write("1", sandbox.read("1").lines().zip(1..).map(number).collect::<String>());
    sandbox.shell("sed 7,8d 1 >holed; cp 1 copy").exits(0);
    shows_nothing(&sandbox, "holed 2 3", "lacks the lines between `node_line` 6 and 9");
    assert_eq!(sandbox.quorate("check 1 copy 2 3").stdout, sandbox.quorate("check 1 2 3").stdout);
}

#[test]
fn a_cluster_that_never_formed_or_has_no_nodes_does_not_pass() {
    let sandbox = recorded("never-formed");
    for arguments in ["1 2 3 --settled", "1 2 3", "1 --settled"] {
        let ran = sandbox.quorate(&format!("check {arguments}")).exits(1).prints("the cluster never formed");
        assert!(ran.last_line().starts_with("It ended with no leader"), "{}", ran.stdout);
    }
    sandbox.write("steps", include_str!("../fixtures/steps-only.jsonl"));
    sandbox.quorate("check steps --settled").exits(2).complains("no events of any node");
}

#[test]
fn a_bad_ending_is_in_the_last_line_and_voids_settled() {
    let sandbox = Sandbox::new();
    let steps = ["n1", "n2"].map(|node| json!({ "at": "1s", "do": "crash", "node": node }));
    sandbox.write("lost.json", json!({ "nodes": 3, "work": { "singletons": 1 }, "steps": steps }).to_string());
    sandbox.quorate("run lost.json --trace log").exits(0);
    let plain = sandbox.quorate("check log").exits(0);
    assert!(plain.last_line().starts_with("It ended with no leader") && !plain.stdout.contains("Nothing broken"));
    sandbox.quorate("check log --settled").exits(1).prints("the sound lost their majority");
}

#[test]
fn work_that_no_node_ever_acquired_is_missed() {
    let sandbox = recorded("frozen-owner");
    sandbox.shell("head -n 11 1 >a; head -n 7 2 >b; head -n 6 3 >c").exits(0);
    let result = sandbox.quorate("check a b c --settled --json").exits(0).json();
    for invariant in ["convergence", "work-placed", "work-available", "work-stays", "leader-stays"] {
        assert_eq!(result["verdicts"][invariant], "held", "{invariant}");
    }
    sandbox.shell(r#"sed -i 's/"shards":0/"shards":1/' a b c"#).exits(0);
    sandbox.quorate("check a b c --settled").exits(1).prints("shard/0 runs nowhere");
}
