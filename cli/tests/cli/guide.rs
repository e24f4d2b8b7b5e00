use crate::support::Sandbox;

#[test]
fn init_writes_a_scenario_that_runs_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.quorate("init").exits(0).complains("run scenario.json");
    sandbox.quorate("run scenario.json").exits(0);
    assert_eq!(sandbox.quorate("init -").exits(0).stdout, sandbox.read("scenario.json"));
    sandbox.write("notes.txt", "mine");
    sandbox.quorate("init notes.txt").exits(2).complains("already exists");
    assert_eq!(sandbox.read("notes.txt"), "mine");
}

#[test]
fn everything_that_is_listed_can_be_explained_as_what_it_is() {
    let sandbox = Sandbox::new();
    let (lists, text) = (sandbox.quorate("list --json").exits(0).json(), sandbox.quorate("list").exits(0).stdout);
    for (section, what) in
        [("scenarios", "scenario"), ("designs", "design"), ("invariants", "invariant"), ("settings", "setting")]
    {
        let entries = lists[section].as_array().unwrap();
        assert!(entries.len() >= 4, "{section}");
        for name in entries.iter().map(|entry| entry["name"].as_str().unwrap()) {
            assert!(text.contains(name), "{name}");
            let explained = sandbox.quorate_with(&["explain", name]).exits(0).stdout;
            assert!(explained.lines().any(|line| line.starts_with(name) && line.ends_with(what)), "{explained}");
        }
    }
}

#[test]
fn explain_puts_a_scenario_in_words() {
    Sandbox::new().quorate("explain Lost_Leave_Frame").exits(0).prints("at 1s, n3 is asked to leave");
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Sandbox::new().quorate_with(&["completions", shell]).exits(0).prints("replay").prints("trace-frames");
    }
}
