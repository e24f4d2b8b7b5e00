use crate::support::Sandbox;

const RUN: &str = "run quiet --protocol lww";

#[test]
fn an_unwritable_path_is_reported_before_the_run() {
    let sandbox = Sandbox::new();
    for path in ["missing/trace.jsonl", ".", "new/"] {
        // The run itself would end with status 3.
        sandbox.quorate(&format!("{RUN} --max-events 1 --trace {path}")).exits(2).complains("cannot write");
    }
    assert!(sandbox.files().is_empty());
}

#[test]
fn a_run_that_gives_up_leaves_the_old_file_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write("trace.jsonl", "old");
    sandbox.quorate(&format!("{RUN} --max-events 500 --trace trace.jsonl")).exits(3).complains("--max-events");
    assert_eq!((sandbox.read("trace.jsonl"), sandbox.files()), ("old".to_owned(), vec!["trace.jsonl".to_owned()]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_is_killed_leaves_the_old_file_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write("long.json", r#"{"nodes": 20, "settle": "20d"}"#);
    sandbox.write("trace.jsonl", "old");
    for (signal, status) in [("TERM", 143), ("KILL", 137)] {
        let script = format!(
            "$Q run long.json --trace trace.jsonl --trace-frames &
            while grep -q '^wchar: 0' /proc/$!/io; do sleep 0.01; done
            kill -{signal} $!; wait $!"
        );
        sandbox.shell(&script).exits(status);
        assert_eq!(sandbox.files(), ["long.json", "trace.jsonl"]);
        assert_eq!(sandbox.read("trace.jsonl"), "old");
    }
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let sandbox = Sandbox::new();
    for flags in ["--trace a --html ./a", "--trace - --html -"] {
        sandbox.quorate(&format!("{RUN} {flags}")).exits(2).complains("the same file");
    }
    assert!(sandbox.files().is_empty());
}

#[test]
fn a_scenario_is_never_replaced_by_a_trace() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"nodes": 1}"#);
    sandbox.quorate("run a.json --trace a.json").exits(2).complains("would be lost");
    assert_eq!(sandbox.read("a.json"), r#"{"nodes": 1}"#);
}

#[cfg(unix)]
#[test]
fn links_pipes_and_descriptors_are_written_through_and_stay_what_they_are() {
    let sandbox = Sandbox::new();
    let report = sandbox.quorate(&format!("{RUN} --trace plain")).exits(0).stdout;
    let trace = sandbox.read("plain");
    for (script, expected) in [
        (format!("ln -s target link; $Q {RUN} --trace link >/dev/null; test -L link && cat target"), trace.clone()),
        (format!("mkfifo pipe; cat pipe & $Q {RUN} --trace pipe >/dev/null; wait; test -p pipe"), trace.clone()),
        (format!("$Q {RUN} --trace /dev/fd/3 3>three >/dev/null; cat three"), trace.clone()),
        (format!("$Q {RUN} --trace /dev/stdout >out 2>err; cat out"), trace.clone()),
        (format!("$Q {RUN} --trace - 2>&1 >/dev/null"), report),
    ] {
        assert_eq!(sandbox.shell(&script).exits(0).stdout, expected, "{script}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn results_that_cannot_be_printed_fail_the_command() {
    Sandbox::new().shell(&format!("$Q {RUN} >/dev/full")).exits(3).complains("cannot write to standard output");
}

#[test]
fn a_saved_failure_stays_in_its_folder_and_never_replaces_another() {
    let sandbox = Sandbox::new();
    let mut scenario = sandbox.quorate("explain dual-leaders --json").json();
    scenario["name"] = format!("../../up/\0{}", "x".repeat(300)).into();
    let mut saved = Vec::new();
    for settle in ["1s", "1s", "2s"] {
        scenario["settle"] = settle.into();
        sandbox.write("a.json", scenario.to_string());
        sandbox.quorate("sweep a.json -p lww --seeds 1 --check single-promoter --out out").exits(1);
        saved.push(std::fs::read_dir(sandbox.path("out")).unwrap().count());
    }
    assert_eq!((saved, sandbox.files()), (vec![1, 1, 2], vec!["a.json".to_owned(), "out".to_owned()]));

    let other = include_str!("fixtures/v1-failure.json");
    sandbox.write("small.json", other);
    sandbox.quorate("shrink member-crash -p lww --seed 0 --out small.json").complains("small-2.json");
    assert_eq!(sandbox.read("small.json"), other);
    sandbox.quorate("replay small-2.json").exits(1).prints("the digest matches");
}

#[test]
fn no_output_replaces_a_key() {
    let sandbox = Sandbox::new();
    let key = format!("{}\r\n", "3aF0".repeat(16));
    let utf16: Vec<u8> = format!("\u{feff}{key}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [key.into_bytes(), utf16] {
        sandbox.write("key", &bytes);
        for command in [
            "run quiet --trace",
            "run quiet --html",
            "sweep quiet --junit",
            "test quiet --junit",
            "shrink dual-leaders -p lww --out",
            "compare quiet --html",
        ] {
            sandbox.quorate(&format!("{command} key")).exits(2).complains("it holds a key");
            assert_eq!(std::fs::read(sandbox.path("key")).unwrap(), bytes);
        }
    }
}
