//! `--protocol exec:COMMAND`, mostly with `quorate serve` as the program.

use std::io::Read;
use std::process::Stdio;

use quorate_sim::Design;
use serde_json::Value;

use crate::support::{PROGRAM, Ran, Sandbox};

/// Short, since each step crosses a pipe twice. It has every kind of input.
const BUSY: &str = r#"{ "nodes": 4, "settle": "8s", "roles": {"n2": ["web"]}, "network": {"duplicate": 0.05},
  "work": {"singletons": 1, "shards": 2, "handoff": "100ms"}, "steps": [
    {"at": "0", "do": "skew", "node": "n2", "by": "-3s"}, {"at": "1s", "do": "leave", "node": "n1"},
    {"at": "1s", "do": "drop", "kind": "leave", "count": 1}, {"at": "2s", "do": "restart", "node": "n4"},
    {"at": "3s", "do": "down", "node": "n3", "by": "n2"}, {"at": "4s", "do": "recover", "node": "n2"},
    {"at": "4s", "do": "join", "node": "n5", "found": "agreed", "seeds": ["n5"]} ] }"#;

fn served(design: &str) -> String {
    format!("exec:'{PROGRAM}' serve --protocol {design}")
}

fn with_protocol(sandbox: &Sandbox, arguments: &str, protocol: &str) -> Ran {
    sandbox.quorate_with(&arguments.split_whitespace().chain(["--protocol", protocol]).collect::<Vec<_>>())
}

fn but_for_the_name(ran: &Ran) -> Value {
    let mut json = ran.json();
    json["protocol"].take();
    json
}

#[test]
fn a_served_design_gives_the_same_digest_and_trace() {
    let sandbox = Sandbox::new();
    sandbox.write("busy.json", BUSY);
    let designs = Design::builtins();
    let plain = designs.iter().map(|design| (design.name(), ""));
    for (design, flags) in plain.chain([("lww", "--set ownership=lease --set downing=lease-majority")]) {
        let arguments = format!("run busy.json --seed 3 --json --trace trace.jsonl --trace-frames {flags}");
        let (inside, trace) = (with_protocol(&sandbox, &arguments, design), sandbox.read("trace.jsonl"));
        let outside = with_protocol(&sandbox, &arguments, &served(design));
        assert_eq!(but_for_the_name(&outside), but_for_the_name(&inside), "{design}");
        assert_eq!(outside.json()["protocol"], format!("exec:{design}"));
        assert!(sandbox.read("trace.jsonl") == trace, "the traces of {design} differ");
    }
}

#[test]
fn a_served_design_gives_the_same_hunt() {
    let sandbox = Sandbox::new();
    let arguments = "hunt --seeds 2 --nodes 3..3 --jobs 2 --no-shrink --json";
    let (inside, outside) =
        (with_protocol(&sandbox, arguments, "lww"), with_protocol(&sandbox, arguments, &served("lww")));
    assert_eq!(but_for_the_name(&outside), but_for_the_name(&inside));
}

#[test]
fn a_failure_is_shrunk_and_its_printed_command_replays_it() {
    let sandbox = Sandbox::new();
    let swept = with_protocol(&sandbox, "sweep lost-leave-frame --seeds 100 --json", "lww").json();
    let seed = &swept["invariants"]["clean-leave"]["first_seed"];
    let arguments = format!("shrink lost-leave-frame --seed {seed} --check clean-leave --budget 3 --out small.json");
    let shrunk = with_protocol(&sandbox, &arguments, &served("lww"));
    sandbox.shell(shrunk.last_line()).exits(1).prints("the digest matches");
    assert!(!sandbox.read("small.json").contains("serve"));
    sandbox.quorate("replay small.json").exits(2).complains("--protocol exec:COMMAND");
}

#[test]
fn a_programs_log_reaches_the_trace_and_the_story_as_text() {
    let sandbox = Sandbox::new();
    sandbox.write("one.json", r#"{"nodes": 1, "settle": "1s", "steps": [{"at": "1s", "do": "leave", "node": "n1"}]}"#);
    let script = r#"n=0; while read -r line; do n=$((n + 1)); case $line in
      *hello*) more=',"version":1,"name":"talker"' ;;
      *configure*) more=',"capabilities":{}' ;;
      *'"start"'*) more=',"effects":[{"type":"member","member":"n1","status":"up"}]' ;;
      *'"leave"'*) more=',"effects":[{"type":"log","text":"bye\u001b[2J"}],"panic":"oops"' ;;
      *) more= ;;
    esac; printf '{"id":%s%s}\n' $n "$more"; done"#;
    sandbox.write("talker.sh", script);
    let ran = with_protocol(&sandbox, "run one.json --trace trace.jsonl", "exec:sh talker.sh");
    ran.exits(1).prints("1.000s | n1 logs: bye [2J");
    assert!(sandbox.read("trace.jsonl").contains(r#""text":"bye\u001b[2J""#));
    with_protocol(&sandbox, "sweep one.json --seeds 1 --json", "exec:sh talker.sh").exits(1).prints("no-panic");
}

#[test]
fn only_a_program_that_declares_tcp_is_told_of_a_break() {
    let sandbox = Sandbox::new();
    sandbox.write("one.json", r#"{"nodes": 1, "settle": "1s", "network": {"transport": "tcp"}}"#);
    let script = r#"n=0; while read -r line; do n=$((n + 1)); case $line in
      *hello*) more=',"version":1,"name":"caller"' ;;
      *configure*) more=',"capabilities":{"transport":"'$1'"}' ;;
      *'"start"'*) more=',"effects":[{"type":"member","member":"n1","status":"up"},{"type":"send","to":"n7","kind":"join","body":0}]' ;;
      *'"disconnected"'*'"peer":"n7"'*) more=',"effects":[{"type":"log","text":"n7 refused"}]' ;;
      *) more= ;;
    esac; printf '{"id":%s%s}\n' $n "$more"; done"#;
    sandbox.write("caller.sh", script);
    for (transport, is_told) in [("tcp", true), ("udp", false)] {
        with_protocol(&sandbox, "run one.json --trace trace.jsonl", &format!("exec:sh caller.sh {transport}")).exits(0);
        assert_eq!(sandbox.read("trace.jsonl").contains("n7 refused"), is_told);
    }
    with_protocol(&sandbox, "run one.json", "exec:sh caller.sh quic").exits(3).complains("quic");
}

#[test]
fn a_file_never_starts_a_command() {
    let sandbox = Sandbox::new();
    sandbox.write("top.json", r#"{"nodes": 1, "protocol": "exec:>started", "seed": 0, "digest": "0000000000000000"}"#);
    sandbox.write("expect.json", r#"{"nodes": 1, "expect": [{"protocol": "exec:>started", "holds": "all"}]}"#);
    for command in ["run top.json", "replay top.json", "sweep top.json", "shrink top.json --out o", "test expect.json"]
    {
        sandbox.quorate(command).exits(2).complains("a file never starts a program");
    }
    assert_eq!(sandbox.files(), ["expect.json", "top.json"]);
    with_protocol(&sandbox, "run quiet", "exec:>started").exits(3);
    assert!(sandbox.path("started").exists());
}

#[test]
fn a_program_that_dies_in_a_run_gives_status_3() {
    let sandbox = Sandbox::new();
    let nine_lines = "for n in 1 2 3 4 5 6 7 8 9; do read -r line; printf '%s\\n' \"$line\"; done";
    let dying = format!("exec:{nine_lines} | '{PROGRAM}' serve; echo $((6 * 7)) >&2");
    for command in ["run quiet", "sweep quiet --seeds 4", "hunt --seeds 4", "shrink quiet --out o.json"] {
        with_protocol(&sandbox, command, &dying).exits(3).complains("ended without an answer").complains("  42");
    }
}

#[test]
fn mistakes_in_the_flags_give_status_2() {
    let sandbox = Sandbox::new();
    with_protocol(&sandbox, "run quiet", "exec: ").exits(2).complains("needs a command");
    with_protocol(&sandbox, "run quiet --set down-after=1s", &served("lww")).exits(2).complains("`down-after`");
    with_protocol(&sandbox, "run quiet --set hartbeat=1s", &served("lww")).exits(2).complains("heartbeat");
    sandbox.quorate("serve --protocol lwww").exits(2).complains("lww");
}

/// The program's own child holds a FIFO open, so reading that ends only when the child has.
#[test]
fn no_child_outlives_the_command_however_it_ends() {
    let serve = format!("exec '{PROGRAM}' serve");
    let endings = [(&*serve, ""), ("echo nonsense", ""), ("wait", "INT"), ("wait", "TERM"), ("wait", "KILL")];
    for (rest, signal) in endings {
        let sandbox = Sandbox::new();
        sandbox.write("short.json", r#"{"nodes": 1, "settle": "1s"}"#);
        sandbox.shell("mkfifo alive").exits(0);
        let program = format!("exec:exec 3>alive; (trap '' HUP INT TERM; sleep 60; echo survived >&3) & {rest}");
        let mut command = sandbox.command(PROGRAM);
        command.args(["run", "short.json", "--protocol", &program]).stdout(Stdio::null()).stderr(Stdio::null());
        let mut quorate = command.spawn().unwrap();
        let mut alive = std::fs::File::open(sandbox.path("alive")).unwrap();
        if !signal.is_empty() {
            sandbox.shell(&format!("kill -s {signal} {}", quorate.id())).exits(0);
        }
        quorate.wait().unwrap();
        let mut last_words = String::new();
        alive.read_to_string(&mut last_words).unwrap();
        assert_eq!(last_words, "", "{rest} {signal}");
    }
}
