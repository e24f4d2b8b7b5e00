use serde_json::Value;

use crate::support::Sandbox;

fn saved(sandbox: &Sandbox, command: &str) -> Value {
    serde_json::from_str(&sandbox.read(command.rsplit(' ').next().unwrap())).unwrap()
}

fn steps(scenario: &Value) -> usize {
    scenario["steps"].as_array().map_or(0, Vec::len)
}

#[test]
fn a_hunt_shrinks_what_it_finds_unless_told_not_to() {
    let sandbox = Sandbox::new();
    let hunt = "hunt --protocol lww --seeds 500 --fail-fast --check single-promoter";
    let whole = sandbox.quorate(&format!("{hunt} --no-shrink")).exits(1);
    let small = sandbox.quorate(hunt).exits(1).prints("Shrunk from");
    assert!(steps(&saved(&sandbox, small.last_line())) < steps(&saved(&sandbox, whole.last_line())));
    for ran in [whole, small] {
        let replayed = sandbox.shell(&format!("{} --json", ran.last_line())).exits(1).json();
        assert_eq!(replayed["verdicts"]["single-promoter"], "violated");
        assert_eq!(replayed["digest"], saved(&sandbox, ran.last_line())["digest"]);
    }
}

#[test]
fn an_emitted_scenario_is_the_run_that_the_hunt_made() {
    let sandbox = Sandbox::new();
    let flags = "--protocol seen-set --set down-after=8s --nodes 4 --faults Partition,CRASH";
    let hunted = sandbox.quorate(&format!("hunt {flags} --seeds 17..18 --check no-panic --json")).exits(0).json();
    let emitted = sandbox.quorate(&format!("hunt {flags} --emit 17")).exits(0);
    let scenario = emitted.json();
    assert_eq!(scenario["nodes"], 4);
    assert!(
        scenario["steps"].as_array().unwrap().iter().all(|step| step["do"] == "partition" || step["do"] == "crash")
    );
    sandbox.write("17.json", emitted.stdout);
    assert_eq!(sandbox.quorate("run 17.json --json").json()["stats"], hunted["stats"]);
}

#[test]
fn shrink_saves_a_failure_that_replays() {
    let sandbox = Sandbox::new();
    let shrink = "shrink dual-leaders --protocol lww --seed 3 --check single-promoter";
    let shrunk = sandbox.quorate(&format!("{shrink} --out small.json --json")).exits(1).json();
    assert_eq!(shrunk["verdicts"]["single-promoter"], "violated");
    assert_eq!(sandbox.quorate("replay small.json --json").exits(1).json(), shrunk);
    assert!(steps(&saved(&sandbox, "small.json")) <= 3);
    assert_eq!(sandbox.quorate(&format!("{shrink} --out -")).exits(1).stdout, sandbox.read("small.json"));
    sandbox.quorate(shrink).exits(1).prints("Shrunk from 4 steps on 7 nodes").prints("replay reports/runs/");
}

#[test]
fn shrink_says_when_a_seed_breaks_nothing() {
    let sandbox = Sandbox::new();
    sandbox.quorate("shrink quiet --seed 5 --out small.json").exits(0).complains("Seed 5 breaks nothing");
    assert!(sandbox.files().is_empty());
}
