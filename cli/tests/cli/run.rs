use serde_json::{Value, json};

use crate::support::Sandbox;

const FAILING: &str = "run dual-leaders --protocol lww --seed 3";
const SAVED_FAILURE: &str = include_str!("fixtures/v1-failure.json");

#[test]
fn the_story_shows_why_the_run_failed() {
    let ran = Sandbox::new().quorate(FAILING).exits(1);
    let mut rest = ran.stdout.as_str();
    for clause in ["n1..n5 are up, and n1 leads", "the network splits", "n3 as leader", "single-promoter is broken"] {
        rest = rest.split_once(clause).unwrap_or_else(|| panic!("{clause:?} is missing or early:\n{}", ran.stdout)).1;
    }
    let ran = ran.prints("n1 promotes n6").prints("n3 promotes n7");
    assert_eq!((ran.stderr.as_str(), ran.stdout.contains('\x1b')), ("", false));
}

#[test]
fn the_story_stays_short_in_a_large_busy_cluster() {
    let sandbox = Sandbox::new();
    let steps = [json!({"at": "1s", "do": "crash", "node": "leader", "every": "200ms", "times": 25})];
    sandbox.write("big.json", json!({"nodes": 60, "steps": steps, "settle": "10s"}).to_string());
    let ran = sandbox.quorate("run big.json --protocol lww").prints("lines left out");
    assert!(ran.stdout.lines().count() < 110 && ran.stdout.len() < 9_000, "{}", ran.stdout);
}

#[test]
fn a_cycle_is_told_twice_and_then_counted() {
    let ran = Sandbox::new().quorate("run member-crash --protocol lww").exits(1);
    ran.prints("n1, n2, n3, n5 report n4 down and removed\n")
        .prints("list the removed n4 again")
        .prints("more times, until");
}

#[test]
fn json_has_the_documented_shape() {
    let result = Sandbox::new().quorate("run clean-leave --protocol vector-clock --seed 7 --json").exits(0).json();
    let head = ["version", "scenario", "protocol", "seed"].map(|field| result[field].clone());
    assert_eq!(json!(head), json!([1, "clean-leave", "vector-clock", 7]));
    assert_eq!(result["verdicts"]["clean-leave"], "held");
    assert_eq!(result["nodes"]["n3"], json!({"state": "stopped", "reason": "left"}));
    let members = json!({"n1": "up", "n2": "up", "n4": "up", "n5": "up"});
    assert_eq!(
        result["nodes"]["n1"],
        json!({"state": "running", "leader": "n1", "members": members, "unreachable": []})
    );
    assert!(result["stats"]["frames"].as_u64() > Some(0));
}

#[test]
fn a_seed_gives_the_same_output_in_every_process_whatever_is_recorded() {
    let sandbox = Sandbox::new();
    let output = |flags: &str| sandbox.quorate(&format!("{FAILING} --json {flags}")).exits(1);
    let first = output("");
    for flags in ["", "--trace a.jsonl", "--trace b.jsonl --trace-frames", "--check-determinism"] {
        assert_eq!(output(flags).stdout, first.stdout, "{flags}");
    }
    let frames = |name| {
        let lines = sandbox.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
        assert!(lines.iter().any(|line| line["type"] == "promote"));
        lines.iter().filter(|line| line["type"] == "frame").count()
    };
    assert_eq!((frames("a.jsonl"), frames("b.jsonl") > 0), (0, true));
    assert_ne!(
        sandbox.quorate("run dual-leaders --protocol lww --seed 4 --json").json()["digest"],
        first.json()["digest"]
    );
}

#[test]
fn check_chooses_what_decides_and_fails_what_is_not_judged() {
    let sandbox = Sandbox::new();
    sandbox.quorate(&format!("{FAILING} --check no-panic")).exits(0);
    sandbox.quorate(&format!("{FAILING} --check No_Panic,single-promoter")).exits(1);
    sandbox.quorate("run quiet --protocol lww --check clean-leave").exits(1).prints("but not judged: clean-leave");
}

#[test]
fn flags_take_the_spellings_of_files_and_override_them() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"nodes": 3, "protocol": "lww", "settings": {"down-after": "12s"}, "seed": 5, "steps": [{"at": 0, "do": "crash", "node": "n3"}]}"#);
    sandbox.write("b.json", r#"{"nodes": 3, "protocol": "seen-set", "settings": {"down-after": "9s"}, "steps": [{"at": 0, "do": "crash", "node": "n3"}]}"#);
    let flags = ["run", "b.json", "--json", "--protocol", " LWW", "--set", "Down_After = 0.2 min", "--seed", " 5"];
    assert_eq!(sandbox.quorate_with(&flags).json(), sandbox.quorate("run a.json --json").json());
}

#[test]
fn a_files_setting_that_the_chosen_design_lacks_is_skipped_with_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"nodes": 2, "protocol": "seen-set", "settings": {"quorum": "members"}}"#);
    sandbox.quorate("run a.json --protocol lww").exits(0).complains("warning: a.json: skipping `quorum`");
}

#[test]
fn steps_that_did_nothing_are_pointed_out() {
    let sandbox = Sandbox::new();
    let steps = [
        json!({"at": "1s", "do": "drop", "kind": "leave"}),
        json!({"when": {"node": "n1", "is": "exiting"}, "do": "heal"}),
    ];
    sandbox.write("a.json", json!({"nodes": 2, "protocol": "lww", "steps": steps}).to_string());
    sandbox
        .quorate("run a.json")
        .prints("matched no frame\n  at 1s, all leave frames")
        .prints("never fired\n  when n1");
}

#[test]
fn only_a_cluster_that_was_founded_on_purpose_is_judged_apart() {
    let sandbox = Sandbox::new();
    for (found, status, words) in [(json!("agreed"), 1, "single-owner"), (json!(true), 0, "Nothing broken")] {
        let rival = json!({"at": "1s", "do": "join", "node": "n4", "seeds": ["n4"], "found": found});
        sandbox.write("two.json", json!({"nodes": 3, "work": {"singletons": 1}, "steps": [rival]}).to_string());
        let result = sandbox.quorate("run two.json --json --trace run.jsonl").exits(status).json();
        assert_eq!(result["verdicts"]["single-owner"], if status == 0 { "held" } else { "violated" });
        let checked = sandbox.quorate("check run.jsonl --settled").exits(status);
        assert!(checked.last_line().contains(words), "{}", checked.stdout);
    }
}

#[test]
fn a_run_that_ends_in_an_outage_says_so_even_if_no_invariant_objects() {
    let sandbox = Sandbox::new();
    let crashes = ["n1", "n2"].map(|node| json!({"at": "1s", "do": "crash", "node": node}));
    sandbox.write("lost.json", json!({"nodes": 3, "work": {"singletons": 1}, "steps": crashes}).to_string());
    let ending = "It ended with no leader for 90.0s and singleton-0 unowned for 90.0s. No invariant broken";
    assert!(!sandbox.quorate("run lost.json").exits(0).prints(ending).stdout.contains("Nothing broken"));
    let availability = &sandbox.quorate("run lost.json --json").json()["availability"];
    assert_eq!(availability["unowned_for_ms"], json!({"singleton-0": 90_000.0}));
}

#[test]
fn work_that_no_node_may_run_gets_a_note() {
    let sandbox = Sandbox::new();
    for (role, notes) in [("edge", 0), ("egde", 1)] {
        let scenario = json!({"nodes": 2, "work": {"shards": 2, "role": role}, "roles": {"n2": ["edge"]}});
        sandbox.write("a.json", scenario.to_string());
        let ran = sandbox.quorate("run a.json").exits(0);
        assert_eq!(ran.stdout.matches("Note: No node had the role").count(), notes, "{role}");
    }
}

#[cfg(unix)]
#[test]
fn the_last_line_of_a_failure_reproduces_it_whatever_the_file_is_called() {
    let sandbox = Sandbox::new();
    let scenario = sandbox.quorate("explain dual-leaders --json").stdout;
    let flags = ["--protocol", "lww", "--set", "gossip=0.9 s", "--seed", "3", "--check", "single-promoter"];
    for name in ["it's $(touch x) a|b.json", "-dash.json", "line\nbreak\x1b[31m.json"] {
        sandbox.write(name, &scenario);
        let first = sandbox.quorate_with(&[&["run"][..], &flags, &["--", name]].concat()).exits(1);
        assert_eq!(
            sandbox.shell(first.last_line()).exits(1).stdout.lines().rev().nth(2),
            first.stdout.lines().rev().nth(2)
        );
    }
    for piped in ["$Q run - -p lww < ./-dash.json", "$Q run <(cat ./-dash.json) -p lww"] {
        let first = sandbox.shell(piped).exits(1);
        assert_eq!(sandbox.shell(first.last_line()).exits(1).stdout, first.stdout);
    }
    assert!(!sandbox.path("x").exists());
}

#[test]
fn hostile_text_reaches_the_terminal_as_text_and_json_unchanged() {
    let (sandbox, hostile) = (Sandbox::new(), "</script>\x1b[2J\x07\u{9b}31m\u{202e}\r\nerror: forged");
    let steps = [json!({"at": 0, "do": "join", "node": "n2", "roles": [hostile]})];
    sandbox.write("a.json", json!({"name": hostile, "about": hostile, "nodes": 1, "steps": steps}).to_string());
    sandbox.write("b.json", json!({"nodes": 1, hostile: 1}).to_string());
    for line in [
        "run a.json -p lww",
        "run a.json -p lww --json",
        "explain a.json",
        "run b.json",
        "run $'\\e[2J\\a'",
        "$'\\e[2J\\a'",
    ] {
        // With colour forced, nothing is stripped on the way out.
        let ran = sandbox.shell(&format!("CLICOLOR_FORCE=1 $Q {line} 2>&1"));
        for sequence in ["\x1b[2J", "\x07", "\u{9b}", "\u{202e}", "\r", "\nerror: forged"] {
            assert!(!ran.stdout.is_empty() && !ran.stdout.contains(sequence), "{line}: {:?}", ran.stdout);
        }
    }
    assert_eq!(sandbox.quorate("run a.json -p lww --json").json()["scenario"], hostile);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_status() {
    let sandbox = Sandbox::new();
    for (arguments, status) in
        [(FAILING, 1), ("run quiet -p lww --json --trace -", 0), ("list", 0), ("completions bash", 0), ("--help", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            sandbox.command(crate::support::PROGRAM).args(arguments.split(' ')).stdout(writer).output().unwrap();
        assert_eq!(crate::support::Ran::from(output).exits(status).stderr, "", "{arguments}");
    }
}

#[test]
fn a_version_1_failure_still_loads_and_breaks_the_same_invariant() {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", SAVED_FAILURE);
    let result = sandbox.quorate("replay old.json --json").exits(1).json();
    assert_eq!((&result["seed"], &result["verdicts"]["single-promoter"]), (&json!(3), &json!("violated")));
}

#[test]
fn replay_confirms_the_digest_or_says_why_it_differs() {
    let sandbox = Sandbox::new();
    let mut failure: Value = serde_json::from_str(SAVED_FAILURE).unwrap();
    sandbox.write("a.json", SAVED_FAILURE);
    failure["digest"] = sandbox.quorate("run a.json --json").json()["digest"].clone();
    sandbox.write("a.json", failure.to_string());
    sandbox.quorate("replay a.json").exits(1).prints("the digest matches");
    assert_eq!(sandbox.quorate("replay a.json --json").stdout, sandbox.quorate("run a.json --json").stdout);
    sandbox.quorate("replay a.json -p vector-clock --check single-promoter").exits(0).prints("The flags changed");

    (failure["digest"], failure["quorate-version"]) = (json!("0000000000000000"), json!("0.0.1"));
    sandbox.write("a.json", failure.to_string());
    sandbox.quorate("replay a.json").exits(1).prints("no longer reproduces").prints("Quorate 0.0.1 saved it");
    let ran = sandbox.quorate("replay a.json --json").complains("no longer reproduces");
    assert_eq!(ran.json()["saved_digest"], failure["digest"]);
}
