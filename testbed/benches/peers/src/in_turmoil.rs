use std::cell::Cell;
use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;
use std::time::Duration;

use tokio::time::{Instant, interval_at};
use turmoil::net::UdpSocket;

use crate::{ACK, HEARTBEAT, LEAST_LATENCY, MOST_LATENCY, PING, phase};

const PORT: u16 = 7946;

pub fn run(nodes: u32, length: Duration, seed: u64) -> u64 {
    let mut sim = turmoil::Builder::new()
        .rng_seed(seed)
        .simulation_duration(length * 2)
        .min_message_latency(LEAST_LATENCY)
        .max_message_latency(MOST_LATENCY)
        .build();
    let frames = Rc::new(Cell::new(0));
    for node in 0..nodes {
        let frames = frames.clone();
        sim.host(format!("n{node}"), move || serve(node, nodes, frames.clone()));
    }
    sim.client("clock", async move {
        tokio::time::sleep(length).await;
        Ok(())
    });
    sim.run().expect("no host fails");
    frames.get()
}

async fn serve(node: u32, nodes: u32, frames: Rc<Cell<u64>>) -> turmoil::Result {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
    let peers: Vec<IpAddr> =
        (0..nodes).filter(|&peer| peer != node).map(|peer| turmoil::lookup(format!("n{peer}"))).collect();
    let mut heartbeat = interval_at(Instant::now() + phase(node, nodes), HEARTBEAT);
    let mut payload = [0; 16];
    loop {
        tokio::select! {
            _ = heartbeat.tick() => for &peer in &peers {
                socket.send_to(&PING, (peer, PORT)).await?;
            },
            received = socket.recv_from(&mut payload) => {
                let (_, from) = received?;
                frames.set(frames.get() + 1);
                if payload == PING {
                    socket.send_to(&ACK, from).await?;
                }
            }
        }
    }
}
