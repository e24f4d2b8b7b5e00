use crate::support::Sandbox;

/// A folder with one file, in which the leader is cut off and `expect` holds these blocks.
fn expecting(blocks: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let steps = r#"[{"at": "1s", "do": "partition", "groups": [["n1"], ["n2", "n3"]]}]"#;
    let text = format!(
        r#"{{"name": "split", "nodes": 3, "work": {{"singletons": 1}}, "steps": {steps},
        "expect": [{blocks}]}}"#
    );
    sandbox.write("split.json", text);
    sandbox
}

const TRUE: &str = r#"{"protocol": "lww", "violates": ["single-owner"]},
    {"protocol": "lww", "settings": {"ownership": "lease"}, "holds": ["single-owner"]},
    {"holds": "all", "running": ["n2", "n3"], "gone": ["n1"]}"#;
const FALSE: &str = r#"{"protocol": "lww", "holds": ["single-owner"]}, {"protocol": "consensus", "holds": "all"}"#;

#[test]
fn each_block_runs_with_its_own_design_and_settings() {
    let sandbox = expecting(TRUE);
    sandbox.write("bare.json", r#"{"nodes": 2}"#);
    let ran = sandbox.quorate("test . --seeds 3").exits(0).prints("lww (ownership=lease)");
    ran.prints("3 expect blocks passed, on 3 seeds each.").prints("Skipped 1 file");
    let json = sandbox.quorate("test split.json --protocol consensus --json").exits(0).json();
    assert_eq!([&json["passed"], &json["failed"], &json["cases"][0]["runs"]], [1, 0, 100]);
}

#[test]
fn a_false_block_fails_with_a_command_that_shows_it() {
    let sandbox = expecting(FALSE);
    let ran =
        sandbox.quorate("test split.json --seeds 3 --junit out.xml").exits(1).prints("1 of 2 expect blocks failed");
    let command = ran.last_line();
    sandbox.shell(command).exits(1).prints("single-owner");
    let xml = sandbox.read("out.xml");
    assert!(xml.contains(r#"tests="2""#) && xml.contains(r#"failures="1""#) && xml.contains(command), "{xml}");
    sandbox.quorate("test split.json --seeds 3 --fail-fast").exits(1).prints("Stopped early, with 1 left.");
}

#[test]
fn check_narrows_what_is_tested() {
    let sandbox = expecting(FALSE);
    sandbox.quorate("test split.json --seeds 2 --check no-panic").exits(0);
    sandbox.quorate("test split.json --seeds 2 --check clean-leave").exits(1).prints("never judged: clean-leave");
}

#[test]
fn a_slip_in_a_block_or_nothing_to_check_is_bad_input() {
    let misspelt = expecting(r#"{"holds": "all"}, {"holds": ["single-ownr"]}"#).quorate("test split.json").exits(2);
    assert_eq!(misspelt.complains("split.json:2:").complains("did you mean `single-owner`").stdout, "");
    expecting("").quorate("test split.json").exits(2).complains("no `expect` block");
}

#[test]
fn with_no_path_it_tests_the_built_in_scenarios() {
    let json = Sandbox::new().quorate("test --seeds 1 --protocol consensus --check no-panic --json").exits(0).json();
    assert!(json["cases"].as_array().unwrap().iter().any(|case| case["scenario"] == "flapping-member"));
}
