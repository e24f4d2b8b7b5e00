use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_failure_is_saved_and_its_command_replays_it() {
    let sandbox = Sandbox::new();
    let ran = sandbox.quorate("sweep dual-leaders --protocol lww --seeds 4 --check single-promoter").exits(1);
    let ran = ran.prints("4 of 4 runs failed.").prints("Marks never reached");
    assert!(ran.last_line().ends_with("replay reports/runs/dual-leaders-lww-single-promoter-seed-0.json"));
    sandbox.shell(ran.last_line()).exits(1).prints("the digest matches");
}

#[test]
fn a_sweep_that_passes_writes_nothing() {
    let sandbox = Sandbox::new();
    let ran = sandbox.quorate("sweep quiet --seeds 3 --check-determinism").exits(0);
    let ran = ran.prints("Nothing broken in 3 runs.").prints("ran twice");
    assert!(sandbox.files().is_empty() && ran.stderr.is_empty() && !ran.stdout.contains('\x1b'));
}

#[test]
fn json_has_the_documented_names_and_is_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let sweep =
        |jobs| sandbox.quorate(&format!("sweep dual-leaders -p lww --seeds 3..9 --json --jobs {jobs}")).exits(1);
    let (ran, threaded) = (sweep(1), sweep(4));
    assert_eq!(ran.stdout, threaded.stdout);
    let json = ran.json();
    assert_eq!([&json["version"], &json["runs"], &json["failed"]], [1, 6, 6]);
    let tally = &json["invariants"]["single-promoter"];
    assert_eq!([&tally["violated"], &tally["held"], &tally["not_judged"], &tally["first_seed"]], [6, 0, 0, 3]);
    assert_eq!(json["invariants"]["no-panic"]["first_seed"], json!(null));
    for field in ["simulated_ms", "frames", "events"] {
        assert!(json["stats"][field].as_u64().unwrap() > 0);
    }
    ran.complains("replay reports/runs/");
}

#[test]
fn a_check_that_is_never_judged_fails() {
    let sandbox = Sandbox::new();
    for command in ["sweep quiet", "hunt --faults crash"] {
        let ran = sandbox.quorate(&format!("{command} --seeds 2 --check clean-leave")).exits(1);
        sandbox.shell(ran.prints("never judged: clean-leave").last_line()).exits(1).prints("nobody leaves");
    }
    sandbox.quorate("sweep dual-leaders -p lww --seeds 2 --check no-panic").exits(0);
}

#[test]
fn fail_fast_and_a_time_budget_stop_early() {
    let sandbox = Sandbox::new();
    let json = sandbox.quorate("sweep dual-leaders -p lww --seeds 1000000 --fail-fast --json").exits(1).json();
    assert_eq!((&json["runs"], &json["complete"]), (&json!(1), &json!(false)));
    sandbox.quorate("sweep quiet --for 20ms").exits(0).prints("until the time was up");
}

#[test]
fn junit_has_the_command_and_keeps_names_as_text() {
    let sandbox = Sandbox::new();
    let name = "../</testsuite>&\u{1b}[2J\u{ffff}";
    let scenario = json!({"name": name, "nodes": 3, "work": {"singletons": 1}, "steps": [
        {"at": "1s", "do": "partition", "groups": [["n1"], ["n2", "n3"]]}]});
    sandbox.write("odd.json", scenario.to_string());
    let ran = sandbox.quorate("sweep odd.json -p lww --seeds 2 --junit out.xml --out saved").exits(1);
    let xml = sandbox.read("out.xml");
    assert!(xml.contains(r#"<failure message="broken in 2 of 2 runs"#) && xml.contains("replay saved/"), "{xml}");
    assert!(xml.contains("../&lt;/testsuite&gt;&amp;") && xml.matches("</testsuite>").count() == 1, "{xml}");
    assert!(!xml.contains(['\x1b', '\u{ffff}']) && !ran.stdout.contains('\x1b'));
    assert_eq!(sandbox.files(), ["odd.json", "out.xml", "saved"]);
}

#[test]
fn bad_flags_and_paths_are_refused_before_any_run() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    for (arguments, cause) in [
        ("sweep quiet --seeds 0", "at least 1"),
        ("sweep quiet --seeds 9..3", "no seed from 9 up to 3"),
        ("sweep quiet --seeds 0..9007199254740993", "below 2^53"),
        ("sweep quiet --shard 0/4", "counts from 1"),
        ("sweep quiet --shard half", "such as 2/8"),
        ("sweep quiet --jobs 99999", "limit of 1024"),
        ("sweep quiet --for 5", "no unit"),
        ("sweep quiet --check convergance", "did you mean `convergence`"),
        ("sweep quiet --seeds 0.. --out file/runs", "cannot write"),
        ("hunt --seeds 0.. --junit missing/out.xml", "cannot write"),
        ("hunt --nodes 9..3", "write 3..9"),
        ("hunt --nodes 20000", "limit"),
        ("hunt --faults crsh", "did you mean `crash`"),
        ("hunt --faults heal", "nothing to heal"),
        ("hunt --set gossip=1s", "consensus has no setting `gossip`"),
    ] {
        sandbox.quorate(arguments).exits(2).complains(cause);
    }
}

#[test]
fn a_run_that_cannot_finish_is_named_with_its_command() {
    let sandbox = Sandbox::new();
    let ran =
        sandbox.quorate("sweep quiet --seeds 7..9 --max-events 10 --junit out.xml").exits(3).complains("seed 7: ");
    sandbox.shell(ran.stderr.lines().last().unwrap()).exits(3).complains("limit of 10 events");
    assert!(sandbox.read("out.xml").contains("<error "));
}
