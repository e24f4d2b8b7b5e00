use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use madsim::net::Endpoint;
use madsim::runtime::Runtime;
use madsim::time::sleep;

use crate::{ACK, HEARTBEAT, LEAST_LATENCY, MOST_LATENCY, PING, phase};

fn address(node: u32) -> SocketAddr {
    SocketAddr::from(((0x0a00_0001 + node).to_be_bytes(), 7946))
}

pub fn run(nodes: u32, length: Duration, seed: u64) -> u64 {
    let mut config = madsim::Config::default();
    config.net.send_latency = LEAST_LATENCY..MOST_LATENCY;
    let runtime = Runtime::with_seed_and_config(seed, config);
    let frames = Arc::new(AtomicU64::new(0));
    for node in 0..nodes {
        runtime.create_node().ip(address(node).ip()).build().spawn(serve(node, nodes, frames.clone()));
    }
    runtime.block_on(async move { sleep(length).await });
    frames.load(Ordering::Relaxed)
}

async fn serve(node: u32, nodes: u32, frames: Arc<AtomicU64>) -> std::io::Result<()> {
    let endpoint = Endpoint::bind(address(node)).await?;
    let pinger = endpoint.clone();
    madsim::task::spawn(async move {
        sleep(phase(node, nodes)).await;
        loop {
            for peer in (0..nodes).filter(|&peer| peer != node) {
                let _ = pinger.send_to(address(peer), 0, &PING).await;
            }
            sleep(HEARTBEAT).await;
        }
    });
    let mut payload = [0; 16];
    loop {
        let (_, from) = endpoint.recv_from(0, &mut payload).await?;
        frames.fetch_add(1, Ordering::Relaxed);
        if payload == PING {
            endpoint.send_to(from, 0, &ACK).await?;
        }
    }
}
