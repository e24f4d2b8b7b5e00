//! `compare --baseline`, and programs as variants.

use crate::support::{PROGRAM, Sandbox};

/// `lww` drops the leaver's work in every run, unless it has the handshake.
const LEAVE: &str = r#"{"nodes": 3, "settle": "8s", "work": {"singletons": 1, "shards": 6, "handoff": "200ms"}, "steps": [
    {"at": "1s", "do": "drop", "kind": "leave", "from": "n1", "to": "n2", "count": 1},
    {"at": "1s", "do": "leave", "node": "n1"}]}"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("leave.json", LEAVE);
    sandbox
}

#[test]
fn only_a_worse_variant_fails_and_its_seed_shows_it() {
    let sandbox = sandbox();
    let compare = "compare leave.json --seeds 3..12 --variant buggy=lww --variant fixed=lww,leave=handshake";
    sandbox.quorate(&format!("{compare} --variant same=lww --baseline buggy")).exits(0).prints("Passed");
    sandbox.quorate(&format!("{compare} --baseline fixed --check no-panic")).exits(0);

    let ran = sandbox.quorate(&format!("{compare} --baseline fixed --json")).exits(1);
    let finding = &ran.json()["gate"]["findings"][0];
    assert_eq!((&finding["variant"], &finding["example"]["seed"]), (&"buggy".into(), &3.into()));
    let verdicts = ran.stderr.lines().map(|line| {
        let rerun = sandbox.shell(&format!("{} --json", line.split_once(": ").unwrap().1)).json();
        rerun["verdicts"][finding["invariant"].as_str().unwrap()].clone()
    });
    assert_eq!(verdicts.collect::<Vec<_>>(), ["held", "violated"]);
}

#[test]
fn an_invariant_that_is_asked_for_but_has_no_pair_fails() {
    let ran = sandbox().quorate("compare leave.json --seeds 8 --protocol lww --baseline consensus --check fences-grow");
    ran.exits(1).complains("No seed judged fences-grow under both lww and consensus");
}

#[test]
fn programs_of_one_name_take_settings_and_are_told_apart() {
    let sandbox = sandbox();
    let program = format!("exec:A='1,b=2' '{PROGRAM}' serve --protocol lww");
    let (fixed, also) = (format!("{program},leave=handshake"), format!("{program} "));
    let compare = ["compare", "leave.json", "--seeds", "9", "-p", &program, "-p", &also, "--baseline", &fixed];
    let ran = sandbox.quorate_with(&compare).exits(1).prints("the baseline, exec:lww,leave=handshake");
    let (label, command) = ran.last_line().split_once(": ").unwrap();
    assert!(label.starts_with("On seed 0, exec:lww (2) breaks"), "{label}");
    sandbox.shell(command).exits(1);
}

#[test]
fn explain_and_list_take_a_program() {
    let (sandbox, program) = (Sandbox::new(), format!("exec:'{PROGRAM}' serve --protocol lww"));
    sandbox.quorate_with(&["explain", &program]).exits(0).prints("exec:lww, a design").prints("handshake");
    sandbox.quorate_with(&["explain", "leave", "-p", &program]).exits(0).prints("exec:lww");
    let listed = sandbox.quorate_with(&["list", "settings", "-p", &program, "--json"]).exits(0).json();
    let own = sandbox.quorate("explain lww --json").json();
    assert_eq!(listed["settings"].as_array().unwrap().len(), own["settings"].as_array().unwrap().len());
    sandbox.quorate("explain exec:false").exits(3);
}
