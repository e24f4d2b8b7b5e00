//! `peers ENGINE NODES SECONDS SEEDS` prints how many frames it delivered.
//!
//! The workload has no protocol: every node sends 16 bytes to every other each 500 ms and gets an acknowledgment,
//! with 1..5 ms of latency. That is the traffic of `lww` in the `quiet` scenario, less gossip.

mod bare;
mod in_madsim;
mod in_turmoil;

use std::time::Duration;

const HEARTBEAT: Duration = Duration::from_millis(500);
const LEAST_LATENCY: Duration = Duration::from_millis(1);
const MOST_LATENCY: Duration = Duration::from_millis(5);
const PING: [u8; 16] = [0; 16];
const ACK: [u8; 16] = [1; 16];

/// Spreads the nodes' heartbeats over the period, as separate starts would.
fn phase(node: u32, nodes: u32) -> Duration {
    HEARTBEAT * node / nodes
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [engine, nodes, seconds, seeds] = arguments.as_slice() else {
        return Err("usage: peers bare|madsim|turmoil NODES SECONDS SEEDS".into());
    };
    let run = match engine.as_str() {
        "bare" => bare::run,
        "madsim" => in_madsim::run,
        "turmoil" => in_turmoil::run,
        _ => return Err(format!("there is no engine named {engine}").into()),
    };
    let (nodes, length) = (nodes.parse()?, Duration::from_secs(seconds.parse()?));
    println!("{}", (0..seeds.parse()?).map(|seed| run(nodes, length, seed)).sum::<u64>());
    Ok(())
}
