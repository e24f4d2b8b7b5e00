//! Work that is stopped keeps what it has found, and does not wait for a run that would take hours.

use crate::support::{Ran, Sandbox};

const ENDLESS: &str = r#"{"nodes": 100, "settle": "30d", "expect": [{"holds": "all"}]}"#;

/// Runs `arguments` until they have taken 0.3 s of CPU time, and then sends `signal` twice, as `timeout` does.
fn signalled(sandbox: &Sandbox, arguments: &str, signal: &str) -> Ran {
    sandbox.shell(&format!(
        "$Q {arguments} --jobs 1 &
        while [ $(cut -d' ' -f14 /proc/$!/stat) -lt 30 ]; do sleep 0.01; done
        kill -{signal} $!; kill -{signal} $!; wait $!"
    ))
}

#[test]
fn a_signal_prints_the_result_so_far() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let ran = signalled(&Sandbox::new(), "sweep quiet --seeds 0..", signal);
        ran.exits(status).prints("until interrupted").prints("Nothing broken in");
    }
}

#[test]
fn sigterm_keeps_the_result_the_failures_and_the_report() {
    let sandbox = Sandbox::new();
    let ran = signalled(&sandbox, "sweep dual-leaders -p lww --seeds 0.. --json --junit out.xml --out found", "TERM");
    let ran = ran.exits(1);
    assert!(ran.json()["complete"] == false && ran.json()["failed"].as_u64() > Some(0));
    assert!(sandbox.read("out.xml").contains("replay found/"));
    sandbox.shell("$Q replay found/*single-promoter*").exits(1).prints("the digest matches");
}

#[test]
fn a_run_that_is_too_long_is_given_up() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", ENDLESS);
    signalled(&sandbox, "sweep a.json --junit out.xml", "TERM").exits(143).prints("No seed ran to its end");
    assert!(sandbox.read("out.xml").contains(r#"name="complete" value="false""#));
    signalled(&sandbox, "test a.json", "TERM").exits(143).prints("Stopped early");

    let ran = sandbox.quorate("sweep a.json --for 0 --jobs 1").exits(1).complains("seed 0 was given up with");
    ran.complains("use fewer nodes");
}

#[test]
fn a_long_run_tells_its_progress() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", ENDLESS);
    let script = "$Q run a.json 2>told & while [ ! -s told ]; do sleep 0.05; done; kill $!; cat told";
    sandbox.shell(script).prints("Seed 0 has run for ").prints("s simulated, ").prints("Ctrl-C stops it");
}
