//! No command passes on runs that show nothing, and none hides how its runs ended.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{Sandbox, fixture};

const HOLDS: &str = r#"{"nodes": 2, "expect": [{"holds": "all"}]}"#;
const FAILS: &str = r#"{"nodes": 2, "expect": [{"violates": ["no-panic"]}]}"#;

fn with_fixture(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", fs::read(fixture(name)).unwrap());
    sandbox
}

#[test]
fn a_step_that_fires_in_no_seed_fails() {
    let (sandbox, cause) = (with_fixture("never-fires.json"), "fired in no run: when n3");
    sandbox.quorate("test a.json --seeds 2").exits(1).prints(cause);
    let swept = sandbox.quorate("sweep a.json --seeds 2 --junit out.xml").exits(1).prints(cause);
    assert!(sandbox.read("out.xml").contains(r#"failures="1""#) && !swept.stdout.contains("Nothing broken"));
    sandbox.shell(swept.last_line()).prints("1 step never fired.");
    sandbox.quorate("compare a.json --seeds 2 --protocol consensus").exits(1).complains(cause);

    for shard in 1..=3 {
        let part = sandbox.quorate(&format!("sweep a.json --seeds 2 --shard {shard}/3 --json"));
        sandbox.write(&shard.to_string(), part.stdout);
    }
    sandbox.quorate("merge 3 1 2").exits(1).prints(cause);
}

#[test]
fn a_step_that_only_some_designs_meet_is_named_in_a_comparison() {
    let ran = Sandbox::new().quorate("compare leader-dies-mid-leave --seeds 1 --protocol lww,consensus").exits(0);
    ran.prints("A step of leader-dies-mid-leave never fired under lww: when n3");
}

#[test]
fn a_check_that_no_block_claims_or_no_run_judges_fails() {
    let sandbox = with_fixture("check-unclaimed.json");
    sandbox.quorate("test a.json --check single-owner").exits(2).complains("no `expect` block claims single-owner");
    sandbox.quorate("test a.json --check no-panic,single-owner").exits(2).complains("claims single-owner");
    sandbox.write("b.json", HOLDS);
    let ran = sandbox.quorate("test a.json b.json --seeds 1 --check single-owner").exits(1);
    ran.prints("1 expect block passed").prints("never judged: single-owner");
    sandbox.quorate("compare b.json --seeds 1 --check clean-leave").exits(1).complains("never judged: clean-leave");
}

#[test]
fn a_scenario_with_no_node_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"nodes": 0, "expect": [{"holds": "all"}]}"#);
    for command in ["run a.json", "sweep a.json --seeds 2", "test a.json --seeds 2"] {
        sandbox.quorate(command).exits(1).prints("No node ran");
    }
    sandbox.quorate("compare a.json --seeds 1").exits(1).complains("No node ran");
}

#[test]
fn links_to_folders_are_followed_once() {
    let sandbox = Sandbox::new();
    ["suite", "elsewhere"].iter().for_each(|folder| fs::create_dir(sandbox.path(folder)).unwrap());
    sandbox.write("suite/holds.json", HOLDS);
    sandbox.write("elsewhere/fails.json", FAILS);
    for (link, target) in
        [("more", "../elsewhere"), ("again", "more"), ("circle", "."), ("knot", "knot"), ("lost", "no")]
    {
        symlink(target, sandbox.path("suite").join(link)).unwrap();
    }
    sandbox.quorate("test suite --seeds 1").exits(1).prints("1 of 2 expect blocks failed").complains("suite/lost");
    symlink("no", sandbox.path("suite/lost.json")).unwrap();
    sandbox.quorate("test suite --seeds 1").exits(2).complains("cannot read suite/lost.json");
}

#[test]
fn runs_that_end_badly_are_counted_everywhere() {
    let sandbox = Sandbox::new();
    let steps = ["n1", "n2"].map(|node| json!({ "at": "1s", "do": "crash", "node": node }));
    let scenario = json!({ "nodes": 3, "work": { "singletons": 1 }, "steps": steps, "expect": [{ "holds": "all" }] });
    sandbox.write("a.json", scenario.to_string());
    for shard in 1..=2 {
        let part = sandbox.quorate(&format!("sweep a.json --seeds 4..7 --shard {shard}/2 --json")).exits(0);
        sandbox.write(&shard.to_string(), part.stdout);
    }
    for command in ["sweep a.json --seeds 4..7", "merge 2 1", "test a.json --seeds 3"] {
        let ran = sandbox.quorate(command).exits(0).prints("3 of 3 runs ended with no leader or with unowned work.");
        assert!(!ran.stdout.contains("Nothing broken"), "{}", ran.stdout);
    }
    let endings = &sandbox.quorate("merge 2 1 --json").json()["bad_endings"];
    assert_eq!(["runs", "leaderless", "unowned", "first_seed"].map(|field| &endings[field]), [3, 3, 3, 4]);
    let compared = sandbox.quorate("compare a.json --seeds 3 --protocol consensus --json").exits(0).json();
    assert_eq!([&compared["variants"][0]["failed"], &compared["variants"][0]["bad_endings"]["violated"]], [0, 3]);
}
