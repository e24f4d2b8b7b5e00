//! Disks, and the protocol's own events and commands.

use quorate_sim::bridge::Server;
use quorate_sim::explore::{Hunt, Shrinker};
use quorate_sim::scenario::{Settings, StepKind};
use quorate_sim::story::Story;
use quorate_sim::{Design, Fact, Invariant, Observation, Scenario, Simulation, trace};

use super::roster::Roster;
use super::{simulation, steps, tape};

fn design() -> Design {
    Design::of_cloneable::<Roster>("roster", "")
}

/// Each step is a time, a verb or one of the roster's commands, and any more fields. All are for n2.
fn script(steps: &[(&str, &str, &str)]) -> Simulation {
    let step = |&(at, verb, more): &(&str, &str, &str)| match StepKind::ALL.iter().any(|kind| kind.name() == verb) {
        true => format!(r#"{{"at": "{at}", "node": "n2", "do": "{verb}", {more}}}"#),
        false => format!(r#"{{"at": "{at}", "node": "n2", "do": "command", "name": "{verb}", {more}}}"#),
    };
    let steps = steps.iter().map(step).collect::<Vec<_>>().join(",");
    simulation(
        &design(),
        &format!(r#"{{"nodes": 2, "disk": {{"latency": "10ms"}}, "settle": "1s", "steps": [{steps}]}}"#),
    )
}

/// Each with its time in milliseconds.
fn answers(simulation: &Simulation, seed: u64) -> Vec<String> {
    let mut tape = Vec::new();
    simulation.observe(seed, &mut tape).unwrap();
    let answer = |Observation { at, fact, .. }| match fact {
        Fact::Answer { name, data, .. } => Some(format!("{} {name} {data}", at.as_millis_f64())),
        _ => None,
    };
    tape.into_iter().filter_map(answer).collect()
}

#[test]
fn a_disk_outlives_its_processes_but_only_what_was_synced_is_sure_to() {
    let simulation = script(&[
        ("1s", "append", r#""data": "ab""#),
        ("1s", "sync", ""),
        ("2s", "append", r#""data": "cd""#),
        ("3s", "restart", ""),
        ("4s", "read", ""),
    ]);
    let read = (0..40).map(|seed| answers(&simulation, seed).remove(3)).collect::<std::collections::BTreeSet<_>>();
    let expected = [r#""ab""#, r#""abc""#, r#""abcd""#, r#""ab\0d""#].map(|text| format!("4010 read {text}"));
    assert!(read.iter().all(|read| expected.contains(read)), "{read:?}");
    assert!(expected[..3].iter().all(|expected| read.contains(expected)), "{read:?}");
}

#[test]
fn steps_stall_fill_and_wipe_a_disk() {
    let simulation = script(&[
        ("1s", "stall", r#""for": "2s""#),
        ("1s", "append", r#""data": "a""#),
        ("2s", "sync", ""),
        ("4s", "fill", r#""for": "1s""#),
        ("4s", "append", r#""data": "b""#),
        ("5s", "append", r#""data": "c""#),
        ("5s", "read", ""),
        ("6s", "wipe", ""),
        ("6s", "read", ""),
        ("7s", "restart", ""),
        ("8s", "read", ""),
    ]);
    let expected = [
        r#"3000 append "done""#,
        r#"3000 sync "done""#,
        r#"4010 append "full""#,
        r#"5010 append "done""#,
        r#"5010 read "ac""#,
        r#"8010 read """#,
    ];
    assert_eq!(answers(&simulation, 0), expected);
    assert_eq!(Scenario::parse(simulation.scenario().to_json().as_bytes()).as_ref(), Ok(simulation.scenario()));
}

#[test]
fn a_paused_process_gets_its_answers_late_and_its_successor_gets_none() {
    let paused = script(&[("1s", "read", ""), ("1s", "pause", r#""for": "1s""#)]);
    assert_eq!(answers(&paused, 0), [r#"2000 read """#]);
    assert_eq!(answers(&script(&[("1s", "read", ""), ("1s", "restart", "")]), 0), [""; 0]);
}

#[test]
fn the_story_and_the_trace_tell_of_events_commands_and_losses() {
    let data = r#""data": {"Key": [1, -2, 0.5, "x\n", null, true]}"#;
    let simulation = script(&[("1s", "echo", data), ("2s", "append", r#""data": "a""#), ("3s", "restart", "")]);
    let story = Story::of(&simulation, 0).unwrap().0.to_string();
    for line in [
        r#"n2 is given echo #1 {Key: [1, -2, 0.5, "x\n", null, true]}"#,
        r#"n2 answers append #2 "done""#,
        r#"n2 had not synced a change to "notes": 1 "#,
        "n2 reports opened {entries: 2}",
    ] {
        assert!(story.contains(line), "{story}");
    }
    let mut text = Vec::new();
    simulation.observe(0, &mut trace::Writer::new(&mut text, simulation.scenario(), false)).unwrap();
    let text = String::from_utf8(text).unwrap();
    for (kind, end) in [
        ("command", r#""id":1,"name":"echo","data":{"Key":[1,-2,0.5,"x\n",null,true]}}"#),
        ("answer", r#""id":2,"name":"append","data":"done"}"#),
        ("event", r#""name":"opened","data":{"entries":2}}"#),
    ] {
        assert!(
            text.lines().any(|line| line.contains(&format!(r#""type":"{kind}""#)) && line.ends_with(end)),
            "{text}"
        );
    }
}

#[test]
fn a_step_can_wait_for_an_event_an_answer_or_a_request_to_the_disk() {
    let json = r#"{"nodes": 3, "disk": {"latency": "10ms"}, "settle": "1s", "steps": [
        {"at": "1s", "do": "restart", "node": "n3"},
        {"when": {"event": "opened"}, "do": "command", "node": "actor", "name": "append", "data": "a"},
        {"when": {"reports": "answer"}, "do": "pause", "node": "actor", "for": "1s"},
        {"when": {"disk": "write", "by": "n3"}, "after": "1ms", "do": "skew", "node": "actor", "by": "1s"}]}"#;
    let fired = steps(&tape(&simulation(&design(), json)).1);
    let expected = [(1000, "restart n3"), (1010, "command n3"), (1011, "skew n3"), (1020, "pause n3")];
    assert_eq!(fired, expected.map(|(at, what)| (at, what.to_owned())));
}

#[test]
fn what_a_protocol_does_not_have_is_refused_or_has_no_effect() {
    let refusal = |design: &Design, step: &str| {
        let json = format!(r#"{{"nodes": 2, "steps": [{{"at": 0, "node": "n1", {step}}}]}}"#);
        let scenario = Scenario::parse(json.as_bytes()).map_err(|error| error.to_string())?;
        let simulation = Simulation::new(scenario, design).map_err(|error| error.to_string())?;
        simulation.run(0).map_err(|error| error.to_string())
    };
    let long = format!(r#""do": "command", "name": "echo", "data": "{}""#, "x".repeat(5000));
    for (design, step, cause) in [
        (design(), r#""do": "command", "name": "raed""#, "did you mean `read`?"),
        (Design::default(), r#""do": "command", "name": "read""#, "consensus has no commands"),
        (design(), r#""do": "command", "name": "echo", "data": {"id": 9}"#, "the command 9, which nobody was given"),
        (design(), r#""do": "command", "name": "echo", "data": {"a": 1, "a": 2}"#, "`a` is repeated"),
        (design(), r#""do": "command", "name": "echo", "data": 1e999"#, "not a number that JSON has"),
        (design(), &long, "4,096 bytes"),
        (design(), r#""do": "stall""#, "needs the field `for`"),
    ] {
        let error = refusal(&design, step).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    let diskless = super::probe(r#"{"nodes": 2, "settle": "1s", "steps": [{"at": 0, "do": "wipe", "node": "n1"}]}"#);
    assert_eq!(steps(&tape(&diskless).1), [(0, "wipe n1 ignored".to_owned())]);
}

#[test]
fn a_hunt_uses_disks_and_commands_only_where_they_are_declared() {
    let verbs = |design: &Design| {
        let hunt = Hunt::new(design, Settings::new()).unwrap();
        let scenarios = (0..200).map(|seed| hunt.simulation(seed).unwrap().scenario().clone());
        let used: Vec<StepKind> = scenarios.flat_map(|it| it.steps).map(|step| step.action.kind()).collect();
        [StepKind::Wipe, StepKind::Stall, StepKind::Fill, StepKind::Command].map(|verb| used.contains(&verb))
    };
    assert_eq!((verbs(&design()), verbs(&Design::default())), ([true; 4], [false; 4]));
}

struct NeverFull;

impl Invariant for NeverFull {
    fn name(&self) -> &'static str {
        "never-full"
    }

    fn observe(&mut self, observation: &Observation) -> Result<(), String> {
        match &observation.fact {
            Fact::Answer { asked, data, .. } if data.as_str() == Some("full") => Err(format!("{asked} did not fit.")),
            _ => Ok(()),
        }
    }
}

#[test]
fn many_commands_shrink_to_the_one_that_matters() {
    let json = r#"{"nodes": 2, "disk": {"latency": "3ms"}, "settle": "1s", "steps": [
        {"at": 0, "do": "command", "node": "n1", "name": "append", "data": "bcd", "every": "1s", "times": 20},
        {"at": "3s", "do": "stall", "node": "n2", "for": "1234ms"},
        {"at": "13s", "do": "fill", "node": "n1", "for": "2345ms"}]}"#;
    let simulation = simulation(&design().with_invariant(|| NeverFull), json);
    let shrunk = Shrinker::new("never-full").with_budget(200).shrink(&simulation, 0).unwrap().unwrap();
    let scenario = shrunk.simulation.scenario();
    let mut steps: Vec<String> = scenario.steps.iter().map(ToString::to_string).collect();
    steps.sort();
    assert_eq!(steps, ["at 1s, n1 is given append \"a\"", "at 1s, n1's disk is full for 1s"]);
    assert_eq!(scenario.disk, Default::default());
}

#[test]
fn a_server_carries_disks_events_and_commands() {
    let at = r#""node":"n2","now_us":0,"wall_us":0"#;
    let requests = [
        r#""type":"hello","version":1"#.to_owned(),
        r#""type":"configure","settings":{}"#.to_owned(),
        format!(
            r#""type":"start",{at},"incarnation":"1","seeds":[],"founding":"never","roles":[],"generation":1,
            "work":{{"singletons":0,"shards":0}},"random_seed":"1","settings":{{}}"#
        ),
        format!(r#""type":"tick",{at}"#),
        format!(r#""type":"disk",{at},"request":1099511627776,"outcome":"read","hex":"0102""#),
        format!(r#""type":"command",{at},"command":7,"name":"append","data":"ab""#),
        format!(r#""type":"disk",{at},"request":7,"outcome":"full""#),
    ];
    let input: String = requests.iter().map(|fields| format!("{{\"id\":1,{}}}\n", fields.replace('\n', ""))).collect();
    let mut output = Vec::new();
    Server::of::<Roster>("roster", "").serve(input.as_bytes(), &mut output).unwrap();
    let expected = [
        r#""events":["opened"]"#,
        r#""disk":true,"durable_members":true,"commands":[{"name":"sync","samples":[]}"#,
        "",
        r#"{"type":"read","request":1099511627776,"file":"log"}"#,
        r#"{"type":"event","name":"opened","data":{"entries":2}}"#,
        r#"{"type":"write","request":7,"file":"notes","offset":null,"hex":"6162"}"#,
        r#"{"type":"answer","command":7,"data":"full"}"#,
    ];
    let output = String::from_utf8(output).unwrap();
    assert_eq!(output.lines().zip(expected).filter(|(line, part)| line.contains(part)).count(), 7, "{output}");
}
