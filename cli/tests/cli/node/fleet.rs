//! Starts, signals and watches real nodes, and kills those that are left when it is dropped.
//!
//! The benchmarks include this file and `trace.rs` too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Output};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, UNIX_EPOCH};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(super) use super::quorate;
use super::trace::{self, Seen};

/// Only turns a hang into a failure.
const LIMIT: Duration = Duration::from_secs(180);
const SHARDS: usize = 8;
/// Thresholds for tests that wait for a failure to be noticed.
pub(super) const BRISK: &str = "--set heartbeat=200ms --set unreachable-after=2s --set down-after=3s --set lease=3s";
/// Thresholds for tests in which a busy machine must not look like a failure. A cold start waits out the lease.
pub(super) const PATIENT: &str = "--set heartbeat=200ms --set unreachable-after=20s --set down-after=30s \
    --set lease=6s --set leave-deadline=150s";
/// What must be judged, and hold, in every run with work.
const SAFETY: &str =
    "single-owner,fences-grow,one-history,single-promoter,linear-history,no-resurrection,legal-transitions";

/// A free port below the range from which the system picks, so that it stays free while a node restarts.
pub(super) fn free_address() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let ports =
        std::iter::repeat_with(|| 10_000 + (std::process::id() % 100 * 200 + NEXT.fetch_add(1, Ordering::Relaxed)));
    let mut addresses = ports.take(1000).map(|port| format!("127.0.0.1:{port}"));
    addresses.find(|address| TcpListener::bind(address).is_ok()).expect("a port is free")
}

pub(super) fn now_ms() -> f64 {
    UNIX_EPOCH.elapsed().unwrap().as_micros() as f64 / 1000.0
}

/// The whole response, or nothing if the port is closed.
pub(super) fn http_get(address: &str, path: &str) -> String {
    let mut response = String::new();
    if let Ok(mut stream) = TcpStream::connect(address) {
        let _ = stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: {address}\r\n\r\n").as_bytes());
        let _ = stream.read_to_string(&mut response);
    }
    response
}

/// The value of the series `name`, with its labels and without the prefix.
pub(super) fn metric(http: &str, name: &str) -> Option<u64> {
    let (page, name) = (http_get(http, "/metrics"), format!("quorate_{name} "));
    page.lines().find_map(|line| line.strip_prefix(&name)).map(|value| value.parse().unwrap())
}

pub(super) struct Fleet {
    pub(super) addresses: Vec<String>,
    pub(super) seeds: String,
    /// What the next node to start declares, and how many singletons a settled cluster runs.
    pub(super) singletons: usize,
    pub(super) shards: usize,
    pub(super) key: Option<PathBuf>,
    pub(super) folder: TempDir,
    flags: String,
    running: BTreeMap<usize, Child>,
    /// The node of each process that was started, in order.
    launches: Vec<usize>,
    pub(super) steps: Vec<Value>,
}

impl Fleet {
    /// Nodes that have not started. The first three are the seeds.
    pub(super) fn new(size: usize, flags: &str) -> Self {
        let (folder, addresses) = (TempDir::new().unwrap(), (0..size).map(|_| free_address()).collect::<Vec<_>>());
        let key = folder.path().join("key");
        fs::write(&key, quorate().arg("keygen").output().unwrap().stdout).unwrap();
        let (seeds, (running, launches, steps)) = (addresses[..size.min(3)].join(","), Default::default());
        let (key, flags) = (Some(key), flags.to_owned());
        Self { addresses, seeds, singletons: 1, shards: SHARDS, key, folder, flags, running, launches, steps }
    }

    /// A settled cluster, started with the founder last.
    pub(super) fn formed(size: usize, flags: &str) -> Self {
        Self::new(size, flags).form()
    }

    pub(super) fn form(mut self) -> Self {
        (0..self.addresses.len()).rev().for_each(|node| self.start(node, ""));
        self.settle();
        self.wait_until("the shards are spread", |fleet| {
            let shards = |&node: &usize| fleet.seen(node).held.iter().filter(|item| item.starts_with("shard/")).count();
            let counts: Vec<_> = fleet.running.keys().map(shards).collect();
            counts.iter().sum::<usize>() == SHARDS && counts.iter().all(|&count| count >= SHARDS / counts.len())
        });
        self
    }

    fn command(&self, mut command: Command, name: &str) -> Command {
        command.arg(name).env("XDG_RUNTIME_DIR", self.folder.path());
        if let Some(key) = &self.key {
            command.arg("--key-file").arg(key);
        }
        command
    }

    pub(super) fn start(&mut self, node: usize, flags: &str) {
        self.start_through(quorate(), node, flags);
    }

    /// `program` is `quorate`, or something that becomes it.
    pub(super) fn start_through(&mut self, program: Command, node: usize, flags: &str) {
        self.launches.push(node);
        let child = (self.command(program, "node"))
            .args(["--listen", &self.addresses[node], "--seeds", &self.seeds, "--json"])
            .args(["--singletons", &self.singletons.to_string(), "--shards", &self.shards.to_string()])
            .args(self.flags.split_whitespace().chain(flags.split_whitespace()))
            .stdout(File::create(self.file(node, "jsonl")).unwrap())
            .stderr(File::create(self.file(node, "log")).unwrap())
            .spawn();
        assert!(self.running.insert(node, child.unwrap()).is_none());
        // From its first line on, a node handles signals.
        self.wait_until("a node starts", |fleet| !fleet.lines(node).is_empty());
    }

    /// Runs an operator's command against a node.
    pub(super) fn operate(&self, node: usize, words: &[&str]) -> Output {
        self.command(quorate(), words[0]).args(&words[1..]).args(["--node", &self.addresses[node]]).output().unwrap()
    }

    pub(super) fn members(&self, node: usize) -> Value {
        serde_json::from_slice(&self.operate(node, &["members", "--json"]).stdout).unwrap()
    }

    #[allow(dead_code, reason = "only the benchmarks use it")]
    pub(super) fn pid(&self, node: usize) -> u32 {
        self.running[&node].id()
    }

    pub(super) fn signal(&self, node: usize, signal: Signal) {
        kill_process(Pid::from_child(&self.running[&node]), signal).unwrap();
    }

    /// Writes down what is being done to `node`, for `quorate check`.
    pub(super) fn note(&mut self, verb: &str, node: usize) -> &mut Value {
        self.steps.push(json!({ "at_ms": now_ms(), "type": "step", "do": verb, "node": self.addresses[node] }));
        self.steps.last_mut().unwrap()
    }

    pub(super) fn crash(&mut self, node: usize) {
        self.signal(node, Signal::KILL);
        self.note("crash", node);
        self.exit_code(node);
    }

    pub(super) fn leave(&mut self, nodes: &[usize]) {
        for &node in nodes {
            self.note("leave", node);
            self.signal(node, Signal::TERM);
        }
        for &node in nodes {
            assert_eq!(self.exit_code(node), Some(0), "{}", self.log(node));
        }
    }

    /// Keeps `nodes` stopped while `meanwhile` runs.
    pub(super) fn pause(&mut self, nodes: &[usize], meanwhile: impl FnOnce(&mut Self)) {
        let first_step = self.steps.len();
        for &node in nodes {
            self.note("pause", node);
            self.signal(node, Signal::STOP);
        }
        meanwhile(self);
        for (step, &node) in (first_step..).zip(nodes) {
            let began = self.steps[step]["at_ms"].as_f64().unwrap();
            self.steps[step]["for"] = json!(format!("{}ms", (now_ms() - began).floor()));
            self.signal(node, Signal::CONT);
        }
    }

    /// Stops `node` until the others have settled without it.
    pub(super) fn pause_until_evicted(&mut self, node: usize) {
        let others = self.running.keys().copied().filter(|&other| other != node).collect::<Vec<_>>();
        self.pause(&[node], |fleet| fleet.wait_until("the others settle", |fleet| fleet.are_settled(&others)));
    }

    pub(super) fn exit_code(&mut self, node: usize) -> Option<i32> {
        self.wait_until("a node exits", |fleet| fleet.running.get_mut(&node).unwrap().try_wait().unwrap().is_some());
        self.running.remove(&node).unwrap().wait().unwrap().code()
    }

    fn file(&self, node: usize, extension: &str) -> PathBuf {
        let launch = self.launches.iter().rposition(|&launched| launched == node).unwrap();
        self.folder.path().join(format!("{launch}.{extension}"))
    }

    fn traces(&self) -> impl Iterator<Item = PathBuf> {
        (0..self.launches.len()).map(|launch| self.folder.path().join(format!("{launch}.jsonl")))
    }

    /// The trace of the latest process of `node`.
    pub(super) fn lines(&self, node: usize) -> Vec<Value> {
        trace::lines(&self.file(node, "jsonl"))
    }

    /// The traces of all processes so far, and the steps.
    pub(super) fn all_lines(&self) -> Vec<Value> {
        self.traces().flat_map(|path| trace::lines(&path)).chain(self.steps.clone()).collect()
    }

    /// The standard error of the latest process of `node`.
    pub(super) fn log(&self, node: usize) -> String {
        fs::read_to_string(self.file(node, "log")).unwrap()
    }

    pub(super) fn wait_for_log(&mut self, node: usize, words: &str) {
        self.wait_until(&format!("a node logs {words:?}"), |fleet| fleet.log(node).contains(words));
    }

    pub(super) fn seen(&self, node: usize) -> Seen {
        Seen::of(&self.lines(node))
    }

    pub(super) fn leader(&self) -> usize {
        let leader = self.seen(*self.running.keys().next().unwrap()).leader;
        self.addresses.iter().position(|address| *address == leader).unwrap()
    }

    pub(super) fn wait_until(&mut self, what: &str, mut condition: impl FnMut(&mut Self) -> bool) {
        let began = Instant::now();
        while !condition(self) {
            if began.elapsed() > LIMIT {
                let logs: Vec<_> = self.running.keys().map(|&node| self.log(node)).collect();
                panic!("it never came about that {what}:\n{}", logs.join("\n"));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Waits until the running nodes have one view, of themselves alone, and run all the work.
    pub(super) fn settle(&mut self) {
        let nodes: Vec<_> = self.running.keys().copied().collect();
        self.wait_until("the cluster settles", |fleet| fleet.are_settled(&nodes));
    }

    fn are_settled(&self, nodes: &[usize]) -> bool {
        let views: Vec<_> = nodes.iter().map(|&node| self.seen(node)).collect();
        let all_up: BTreeMap<_, _> = views.iter().map(|view| (view.id.clone(), "up".to_owned())).collect();
        let held: Vec<_> = views.iter().flat_map(|view| &view.held).collect();
        let items = self.singletons + self.shards;
        let agree =
            |view: &Seen| view.members == all_up && view.unreachable.is_empty() && view.leader == views[0].leader;
        views.iter().all(agree)
            && all_up.keys().any(|(address, _)| *address == views[0].leader)
            && (held.len(), held.iter().collect::<BTreeSet<_>>().len()) == (items, items)
    }

    /// Runs `quorate check` on everything that has happened.
    pub(super) fn check(&self, invariants: &str) -> Output {
        self.check_with(&["--check", invariants])
    }

    fn check_with(&self, flags: &[&str]) -> Output {
        let steps = self.folder.path().join("steps.jsonl");
        fs::write(&steps, self.steps.iter().map(|step| format!("{step}\n")).collect::<String>()).unwrap();
        quorate().arg("check").args(flags).args(self.traces()).arg(steps).output().unwrap()
    }

    /// As `finish_safely`, once the checkers too find one cluster that runs all the work.
    pub(super) fn finish_healed(&mut self) {
        let output = self.check_with(&["--settled", "--check", "convergence,work-placed"]);
        assert!(output.status.success(), "{}", said(&output));
        self.finish_safely();
    }

    /// Makes everyone leave, so that each log is complete, and has the simulator's checkers judge the logs.
    pub(super) fn finish_safely(&mut self) {
        self.leave(&self.running.keys().copied().collect::<Vec<_>>());
        let output = self.check(SAFETY);
        assert!(output.status.success(), "{}", said(&output));
    }
}

pub(super) fn said(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr[..]].concat()).into_owned()
}

impl Drop for Fleet {
    fn drop(&mut self) {
        for child in self.running.values_mut() {
            let _ = child.kill();
            let _ = child.wait();
        }
        if std::thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!("the logs are kept in {}", self.folder.path().display());
        }
    }
}
