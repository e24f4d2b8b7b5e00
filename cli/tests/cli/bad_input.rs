use crate::support::Sandbox;

#[test]
fn a_bad_file_gets_its_name_line_column_and_cause() {
    let sandbox = Sandbox::new();
    for (field, message) in [
        (r#""setle": "5s""#, "2:1: unknown field `setle`: did you mean `settle`?"),
        (r#""protocol": "lwww""#, "2:13: unknown design `lwww`: did you mean `lww`?"),
        (
            r#""protocol": "lww", "settings": {"hartbeat": "1s"}"#,
            "2:33: unknown setting `hartbeat`: did you mean `heartbeat`?",
        ),
        (r#""protocol": "lww", "settings": {"Heartbeat": 5}"#, "2:46: `heartbeat`: 5 has no unit"),
        (
            r#""protocol": "lww", "settings": {"quorum": "members"}"#,
            "2:33: lww has no setting `quorum`: it is a setting of seen-set",
        ),
        (r#""steps": [{"at": 0, "do": "join", "node": "n4", "settings": {"detector": "fi"}}]"#, "2:74: `detector`"),
        (r#""expect": [{"protocol": "lww", "holds": ["clean-leaf"]}]"#, "2:42: unknown invariant `clean-leaf`"),
        (r#""expect": [{"holds": ["clean-leaf"]}]"#, "2:23: unknown invariant `clean-leaf`"),
    ] {
        sandbox.write("a.json", format!("{{\"nodes\": 3,\n{field}}}"));
        let ran = sandbox.quorate("run a.json").exits(2).complains(&format!("error: a.json:{message}")).complains("^");
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn a_misspelt_setting_is_not_skipped_when_a_flag_picks_the_design() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"nodes": 3, "settings": {"hartbeat": "1s"}}"#);
    sandbox.quorate("run a.json --protocol lww").exits(2).complains("a.json:1:27");
}

#[test]
fn a_bad_flag_gets_its_cause() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        ("", "Usage"),
        ("run", "<FILE>"),
        ("run dual-leader", "did you mean `dual-leaders`?"),
        ("run .", "is a folder"),
        ("run quiet --protocol vectorclock", "did you mean `vector-clock`?"),
        ("run quiet --seed -1", "not a whole number"),
        ("run quiet --seed 9007199254740992", "below 2^53"),
        ("run quiet --set heartbeat", "KEY=VALUE"),
        ("run quiet --set heartbeat=5", "--set: `heartbeat`: 5 has no unit"),
        ("run quiet -p lww --set quorum=members", "it is a setting of seen-set"),
        ("run quiet --check single-owners", "did you mean `single-owner`?"),
        ("run quiet --max-events 0", "at least 1"),
        ("run quiet --trace-frames", "--trace"),
        ("replay quiet", "not a saved failure"),
        ("explain convergance", "did you mean `convergence`?"),
    ] {
        sandbox.quorate(arguments).exits(2).complains(cause);
    }
}

#[test]
fn a_file_never_starts_a_program() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"nodes": 1, "protocol": "exec:mkdir started", "seed": 0, "digest": "0"}"#);
    for command in ["run", "replay"] {
        sandbox.quorate(&format!("{command} a.json")).exits(2).complains("a file never starts a program");
    }
    assert_eq!(sandbox.files(), ["a.json"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_worst_files_are_refused_within_a_gibibyte() {
    let sandbox = Sandbox::new();
    let filled = |item: &str| format!("[{}]", item.repeat(80_000));
    for (contents, cause) in [
        (format!("{{\"nodes\": [{}]}}", format!("{},", filled("0,")).repeat(100)), "limit of 4,000,000"),
        (format!("{{\"nodes\": 1, \"expect\": [{}]}}", "{},".repeat(5_000_000)), "limit of 100,000"),
        ("[".repeat(16 << 20), "limit of 64"),
    ] {
        sandbox.write("a.json", contents);
        let ran = sandbox.shell("ulimit -v 1048576; $Q run a.json").exits(2).complains(cause);
        assert!(ran.stderr.len() < 1_000);
    }
    sandbox.shell("ulimit -v 1048576; $Q run /dev/zero").exits(2).complains("limit of 16 MiB");
}
