//! The figures in `docs/deploying.md`, from real nodes on loopback. It takes five minutes, and needs Linux.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../cli/tests/cli/node/fleet.rs"]
mod fleet;
#[path = "../../../cli/tests/cli/node/trace.rs"]
mod trace;

use std::process::Command;
use std::time::Duration;

use quorate_core::Timing;
use serde_json::{Value, json};

use self::fleet::{Fleet, now_ms, said};
use crate::child::spread;

const ROUNDS: usize = 9;
const SEEDS: usize = 99;
const IDLE_NODES: usize = 50;
const IDLE_FOR: Duration = Duration::from_secs(60);

fn quorate() -> Command {
    Command::new(crate::child::quorate_path().expect("`Programs::build` found it"))
}

/// What is timed: from the step until the last line that shows it done.
#[derive(Clone, Copy, Debug)]
enum Act {
    /// Until all five report the fifth up.
    Join,
    /// Until the other four report the leader removed, and run its work.
    Leave,
    /// Until the other four run all of a killed leader's work.
    Failover,
}

impl Act {
    /// Real and simulated traces are read by this one function.
    fn milliseconds(self, lines: &[Value]) -> f64 {
        let at = |line: &Value| line["at_ms"].as_f64().unwrap();
        let step = lines.iter().filter(|line| line["type"] == "step").max_by(|a, b| at(a).total_cmp(&at(b))).unwrap();
        let shows_done = |line: &&Value| match self {
            Self::Join => line["status"] == "up",
            Self::Leave => line["action"] == "acquire" || (line["status"] == "removed" && line["node"] != step["node"]),
            Self::Failover => line["action"] == "acquire",
        };
        lines.iter().filter(shows_done).map(at).fold(f64::MIN, f64::max) - at(step)
    }

    fn simulate(self, seed: usize) -> f64 {
        let (nodes, step) = match self {
            Self::Join => (4, json!({ "at": "1s", "do": "join", "node": "n5", "seeds": ["n1", "n2", "n3"] })),
            Self::Leave => (5, json!({ "at": "1s", "do": "leave", "node": "leader" })),
            Self::Failover => (5, json!({ "at": "1s", "do": "crash", "node": "leader" })),
        };
        let scenario = json!({
            "nodes": nodes, "network": { "latency": "0.05ms..0.2ms" }, "steps": [step],
            "work": { "singletons": 1, "shards": 8, "handoff": "0s" },
        });
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("act.json"), scenario.to_string()).unwrap();
        let mut run = quorate();
        run.args(["run", "act.json", "--trace", "act.jsonl", "--seed", &seed.to_string()]).current_dir(&folder);
        let output = run.output().unwrap();
        assert!(output.status.success(), "{}", said(&output));
        self.milliseconds(&trace::lines(&folder.path().join("act.jsonl")))
    }

    fn measure(self, round: usize) -> f64 {
        let mut fleet = Fleet::new(5, "");
        let before = if matches!(self, Self::Join) { 4 } else { 5 };
        (0..before).for_each(|node| fleet.start(node, ""));
        fleet.settle();
        // Spreads the rounds over the phases of a heartbeat.
        std::thread::sleep(Duration::from_millis(1000 + (500 * round / ROUNDS) as u64));
        match self {
            Self::Join => {
                fleet.note("join", 4);
                fleet.start(4, "");
            }
            Self::Leave => fleet.leave(&[fleet.leader()]),
            Self::Failover => fleet.crash(fleet.leader()),
        }
        fleet.settle();
        self.milliseconds(&fleet.all_lines())
    }
}

/// The time that all threads of a process have spent on a core, in user and kernel mode.
fn cpu_ms(pid: u32) -> f64 {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let stats = threads.map(|thread| std::fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap());
    stats.map(|stat| stat.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e6).sum()
}

fn peak_resident_mib(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap().trim_end_matches("kB");
    kib.trim().parse::<f64>().unwrap() / 1024.0
}

fn idle_cost() {
    let mut fleet = Fleet::new(IDLE_NODES, "");
    (0..IDLE_NODES).for_each(|node| fleet.start(node, ""));
    fleet.settle();
    let cpu = || (0..IDLE_NODES).map(|node| cpu_ms(fleet.pid(node))).collect::<Vec<_>>();
    let (began, before) = (now_ms(), cpu());
    std::thread::sleep(IDLE_FOR);
    let (elapsed, after) = (now_ms() - began, cpu());

    println!("\n| idle, of {IDLE_NODES} | % of a core | peak resident MiB |\n|---|---|---|");
    let (leader, members) = (0..IDLE_NODES).partition::<Vec<_>, _>(|&node| node == fleet.leader());
    for (name, nodes) in [("leader", leader), ("member", members)] {
        let share = nodes.iter().map(|&node| 100.0 * (after[node] - before[node]) / elapsed).collect();
        let memory = nodes.iter().map(|&node| peak_resident_mib(fleet.pid(node))).collect();
        println!("| {name} | {} | {} |", spread(share, 2), spread(memory, 1));
    }
    // In each heartbeat the leader sends every member a round, and takes its answer.
    let frames = 2.0 * (IDLE_NODES - 1) as f64 * elapsed / (Timing::default().heartbeat.as_secs_f64() * 1000.0);
    let leader = fleet.leader();
    println!("\nA frame costs the leader {:.0} microseconds.", 1000.0 * (after[leader] - before[leader]) / frames);
    fleet.finish_safely();
}

pub(crate) fn join_leave_failover_and_idle_cost() {
    println!("\n| median (range) | measured ms, {ROUNDS} runs | simulated ms, {SEEDS} seeds |\n|---|---|---|");
    for act in [Act::Join, Act::Leave, Act::Failover] {
        let measured = spread((0..ROUNDS).map(|round| act.measure(round)).collect(), 1);
        println!("| {act:?} | {measured} | {} |", spread((0..SEEDS).map(|seed| act.simulate(seed)).collect(), 1));
    }
    idle_cost();
}
