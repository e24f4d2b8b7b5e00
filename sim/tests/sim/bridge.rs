//! The bridge against small shell programs.

use std::num::NonZeroUsize;
use std::time::Duration;

use quorate_sim::bridge::{Program, Server};
use quorate_sim::explore::Sweep;
use quorate_sim::{Design, Node, NodeState, Outcome, RunError, Scenario, SetupError, Simulation};

const HELLO: &str = r#""version":1,"name":"toy","settings":[{"name":"beat","type":"duration","default":"1s"}]"#;

/// A program that does nothing, but for `cases`: arms of a `case` on the request, in which `say FIELDS` answers.
fn toy(cases: &str) -> String {
    format!(
        r#"id=0; say() {{ printf '{{"id":%s%s}}\n' $id "${{1:+,$1}}"; }}
        while read -r line; do id=$((id + 1)); case $line in
            {cases}
            *'"hello"'*) say '{HELLO}';;
            *'"configure"'*) say '"capabilities":{{}}';;
            *) say;;
        esac; done"#
    )
}

fn run(command: &str, scenario: Scenario) -> Result<Outcome, RunError> {
    Simulation::new(scenario, &Design::exec(command).unwrap()).unwrap().run(0)
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    // The command is quoted first, and has many of the same words.
    let text = text.to_string();
    let report = text.rsplit_once("esac; done").map_or(text.as_str(), |(_, report)| report);
    parts.iter().for_each(|part| assert!(report.contains(part), "no {part:?} in:\n{text}"));
}

#[test]
fn a_program_that_fails_at_once_is_reported_with_its_output() {
    for (command, parts) in [
        ("./no-such-program", &["exit status: 127", "standard error ends"][..]),
        ("echo $((6 * 7)) >&2; exit 9", &["exit status: 9", "\n  42"]),
        ("sleep 600 & exit 4", &["exit status: 4"]),
        ("echo listening; cat", &["not a JSON object", "printed: listening"]),
        ("cat", &["missing field `name`"]),
        ("yes | tr -d '\\n'", &["more than 16 MiB", "printed: yyy"]),
        (r#"echo '{"id":1,"version":2,"name":"a","more":1}'"#, &["speaks version 2"]),
        (r#"echo '{"id":1,"version":2,"settings":[{"type":"list"}]}'"#, &["speaks version 2"]),
        (r#"echo '{"id":1,"version":1,"name":"A b"}'"#, &["the protocol name"]),
        (r#"yes '{"id":1,"version":1,"name":"a"}'"#, &["unknown field `version`", r#""type":"configure""#]),
    ] {
        let error = Design::exec(command).unwrap_err().to_string();
        assert_has(&error, parts);
        assert!(error.len() < 6000, "{command}");
    }
}

#[test]
fn a_program_that_hangs_is_given_up_with_the_end_of_its_stderr() {
    for (command, part) in [("printf '{'; sleep 600", "printed: {"), ("yes $((6 * 7)) >&2", "\n  42\n  42")] {
        let error = Program::new(command).with_timeout(Duration::from_secs(1)).start().unwrap_err().to_string();
        assert_has(&error, &["no answer within 1s", part]);
        assert!(error.len() < 6000, "{command}");
    }
}

#[test]
fn a_failure_in_a_run_ends_it_and_is_no_verdict() {
    for (on_tick, parts) in [
        ("echo why >&2; exit 1", &["ended without an answer", r#""type":"tick""#, "\n  why"][..]),
        ("say; say", &["exactly one line"]),
        (r#"say '"effects":[{"type":"acquire","item":0}]'"#, &["effect 1: there is no item 0"]),
        (r#"say '"next_tick":5'"#, &["unknown field `next_tick`"]),
    ] {
        let error = run(&toy(&format!(r#"*'"tick"'*) {on_tick};;"#)), Scenario::new(2)).unwrap_err();
        assert!(matches!(error, RunError::Driver(_)));
        assert_has(error, parts);
    }
}

#[test]
fn a_refusal_blames_the_setting_and_a_crash_the_program() {
    let with_beat = |beat| Scenario::new(1).with_setting("beat", beat);
    let program =
        toy(r#"*':2000000}'*) say '"invalid":{"setting":"beat","reason":"too slow"}';; *':3000000}'*) exit 5;;"#);
    let design = Design::exec(&program).unwrap();
    for (beat, cause) in [("2s", "too slow"), ("soon", "not a duration")] {
        let error = Simulation::new(with_beat(beat), &design).unwrap_err();
        assert!(matches!(error, SetupError::Setting { .. }));
        assert_has(error, &["`beat`", cause]);
    }
    assert_has(run(&program, with_beat("3s")).unwrap_err(), &["exit status: 5"]);
}

#[test]
fn a_panic_is_a_finding_and_the_run_goes_on() {
    let outcome =
        run(&toy(r#"*'"tick","node":"n2"'*) say '"panic":"index out of range"';;"#), Scenario::new(2)).unwrap();
    assert!(matches!(outcome.nodes[&Node(1)], NodeState::Running(_)));
    let violation = outcome.violations.iter().find(|violation| violation.invariant == "no-panic").unwrap();
    assert_has(&violation.message, &["index out of range"]);
}

#[test]
fn a_body_arrives_exactly_as_it_was_written() {
    let cases = r#"*'"tick"'*) say '"effects":[{"type":"send","to":"n1","kind":"gossip","body":[1e400, 18446744073709551617]}]';;
        *'"body":[1e400, 18446744073709551617]}') say '"effects":[{"type":"stop","reason":"left"}]';;"#;
    assert!(matches!(run(&toy(cases), Scenario::new(1)).unwrap().nodes[&Node(1)], NodeState::Ended(_)));
}

#[test]
fn processes_are_reused_and_reset_for_each_run() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let program = toy(&format!(r#"*'"reset"'*) echo $$ >> '{}'; say;;"#, log.display()));
    let simulation = Simulation::new(Scenario::new(1), &Design::exec(&program).unwrap()).unwrap();
    Sweep::new(simulation.clone(), 0..10).with_jobs(NonZeroUsize::new(2).unwrap()).run().unwrap();
    simulation.observe(0, &mut Vec::new()).unwrap();

    let resets = std::fs::read_to_string(log).unwrap();
    assert_eq!(resets.lines().count(), 11);
    assert!(resets.lines().collect::<std::collections::BTreeSet<_>>().len() <= 2, "{resets}");
}

#[test]
fn a_server_names_the_line_that_is_no_request() {
    let mut output = Vec::new();
    let input =
        "{\"id\":1,\"type\":\"reset\"}\n{\"id\":2,\"type\":\"tick\",\"node\":\"n1\",\"now_us\":0,\"wall_us\":0}\n";
    let error = Server::builtin("lww").unwrap().serve(input.as_bytes(), &mut output).unwrap_err();
    assert_eq!((error.to_string().as_str(), &output[..]), ("line 2: n1 has not started", &b"{\"id\":1}\n"[..]));
}
