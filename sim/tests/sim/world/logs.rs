use quorate_sim::Verdict;
use quorate_sim::scenario::Settings;
use quorate_sim::trace::{Judgement, Logs, Writer};

use super::*;

fn read(logs: &[&str]) -> Logs {
    let mut all = Logs::default();
    logs.iter().for_each(|log| all.add(log.as_bytes()).unwrap());
    all
}

fn judge(logs: &[&str]) -> Judgement {
    read(logs).judge(&Design::default(), &Settings::new()).unwrap()
}

fn verdict(judgement: &Judgement, name: &str) -> &'static str {
    judgement.verdicts.iter().find(|(invariant, _)| *invariant == name).unwrap().1.name()
}

/// The log of a member of the cluster of `a:1` and `b:1`, with these actions on one item.
fn log(node: &str, work: &[(u32, &str, u32)]) -> String {
    let line = |at, fields: String| {
        format!(r#"{{"at_ms": {at}, "seq": {at}, "node": "{node}", "node_incarnation": "{node}", {fields}}}"#) + "\n"
    };
    let member = |at, name| {
        line(at, format!(r#""type": "member", "member": "{name}", "incarnation": "{name}", "status": "up""#))
    };
    let members =
        if node == "a:1" { member(1, "a:1") + &member(2, "b:1") } else { member(3, "a:1") + &member(3, "b:1") };
    let work = work.iter().map(|(at, action, fence)| {
        line(*at, format!(r#""type": "work", "item": "cron", "action": "{action}", "fence": "1.{fence}""#))
    });
    line(0, r#""type": "start""#.to_owned()) + &members + &work.collect::<String>()
}

#[test]
fn a_simulated_trace_gets_the_verdicts_of_its_run() {
    for (design, scenario) in
        [("lww", "dual-leaders"), ("lww", "leave-in-a-blip"), ("lww", "paused-leader"), ("consensus", "rolling-deploy")]
    {
        let (design, scenario) = (Design::builtin(design).unwrap(), Scenario::builtin(scenario).unwrap());
        let mut trace = Vec::new();
        let mut writer = Writer::new(&mut trace, &scenario, true);
        let outcome = Simulation::new(scenario, &design).unwrap().observe(3, &mut writer).unwrap();
        writer.finish().unwrap();
        let judgement =
            read(&[std::str::from_utf8(&trace).unwrap()]).settled().judge(&design, &Settings::new()).unwrap();
        let broken = |verdicts: &[(&'static str, Verdict)]| {
            verdicts.iter().filter(|v| v.1 == Verdict::Violated).map(|v| v.0).collect::<Vec<_>>()
        };
        assert_eq!(broken(&judgement.verdicts), broken(&outcome.verdicts));
    }
}

#[test]
fn a_trace_of_the_first_release_is_still_judged() {
    let judgement = judge(&[include_str!("trace-v1.jsonl")]);
    let overlap = judgement.violations.iter().find(|violation| violation.invariant == "single-owner").unwrap();
    assert_eq!(overlap.message, "n2 started singleton-0 while n1 was still running it.");
}

#[test]
fn an_overlap_across_logs_is_found_and_told_with_their_names() {
    let judgement = judge(&[&log("a:1", &[(10, "acquire", 1), (30, "revoke", 1)]), &log("b:1", &[(20, "acquire", 2)])]);
    assert_eq!(judgement.violations[0].message, "b:1 started cron while a:1 was still running it.");
}

#[test]
fn a_hand_over_within_one_timestamp_is_no_overlap() {
    let judgement =
        judge(&[&log("b:1", &[(20, "acquire", 2)]), &log("a:1", &[(10, "acquire", 1), (20, "released", 1)])]);
    assert_eq!(verdict(&judgement, "single-owner"), "held");
}

#[test]
fn a_log_with_no_stop_ends_its_process_at_its_last_line() {
    let killed = log("a:1", &[(10, "acquire", 1)]) + r#"{"at_ms": 11, "ty"#;
    let judgement = judge(&[&killed, &log("b:1", &[(20, "acquire", 2)])]);
    assert_eq!((verdict(&judgement, "single-owner"), verdict(&judgement, "convergence")), ("held", "not-judged"));
}

#[test]
fn a_pause_step_excuses_a_sleeper_that_revokes_at_once() {
    let pause = r#"{"at_ms": 15, "type": "step", "do": "pause", "node": "a:1", "for": "10ms"}"#;
    let successor = log("b:1", &[(20, "acquire", 2)]);
    let prompt = judge(&[&log("a:1", &[(10, "acquire", 1), (30, "revoke", 1)]), &successor, pause]);
    let slow = judge(&[&log("a:1", &[(10, "acquire", 1), (30, "release", 1), (31, "released", 1)]), &successor, pause]);
    assert_eq!((verdict(&prompt, "single-owner"), verdict(&slow, "single-owner")), ("held", "violated"));
}

#[test]
fn a_bad_line_is_named_with_its_cause() {
    for (line, cause) in [
        ("hello\n", "not a JSON object"),
        ("{\"type\": \"stop\"}\n", "`at_ms` is missing"),
        ("{\"at_ms\": 1, \"type\": \"stop\"}\n", "`node"),
    ] {
        let error = Logs::default().add((log("a:1", &[]) + line).as_bytes()).unwrap_err();
        assert!(error.line == 4 && error.message.contains(cause), "{error}");
    }
}
