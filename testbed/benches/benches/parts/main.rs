//! The parts of the hot path, one by one: `cargo bench -p quorate-benches`.

mod cluster;
// The queue is private to the simulator, and this is the same file.
#[path = "../../../../sim/src/world/queue.rs"]
#[allow(unused_imports, dead_code, reason = "its tests and some methods are not used here")]
mod queue;

use std::hint::black_box;

use criterion::{BatchSize, Criterion};
use quorate_core::consensus::Consensus;
use quorate_core::lww::Lww;
use quorate_core::vector_clock::VectorClock;
use quorate_core::{Effects, FrameKind, Input, Protocol, Rng, Wire};
use quorate_sim::{Design, Node, Scenario, Simulation};

type Micros = u64;
const NEVER: Micros = Micros::MAX;

/// One pop and one push, with this many frames in flight.
fn queue(criterion: &mut Criterion) {
    for in_flight in [4, 100, 10_000] {
        let (mut queue, mut rng) = (queue::Queue::default(), Rng::new(0, 0));
        (0..in_flight).for_each(|_| *queue.push(0, 1000 + rng.below(4000)) = [0_u64; 3]);
        criterion.bench_function(&format!("queue/{in_flight}"), |bencher| {
            bencher.iter(|| {
                let now = queue.next_at();
                let frame = queue.pop().copied().unwrap_or_default();
                *queue.push(now, now + 1000 + rng.below(4000)) = frame;
            });
        });
    }
}

/// A heartbeat's step, the step that takes in a 50-member view (which is the merge), and that frame's codec.
fn design<P>(criterion: &mut Criterion, name: &str)
where
    P: Protocol<Address = Node, Config: Default, Message: Wire> + Clone,
{
    let samples = cluster::sample::<P>(50);
    for (label, kind) in [("step", FrameKind::Heartbeat), ("merge", FrameKind::Gossip)] {
        let (sample, mut effects) = (&samples[&kind], Effects::default());
        criterion.bench_function(&format!("{label}/{name}"), |bencher| {
            let step = |process: &mut P| {
                process.step(
                    sample.now,
                    Input::Message { from: sample.from, message: sample.message.clone() },
                    &mut effects,
                );
                effects.drain().count()
            };
            bencher.iter_batched_ref(|| sample.receiver.clone(), step, BatchSize::NumIterations(64));
        });
    }
    let (message, mut bytes) = (&samples[&FrameKind::Gossip].message, Vec::new());
    criterion.bench_function(&format!("encode/{name}"), |bencher| {
        bencher.iter(|| {
            bytes.clear();
            black_box(message).encode(&mut bytes);
        });
    });
    bytes.clear();
    message.encode(&mut bytes);
    criterion
        .bench_function(&format!("decode/{name}"), |bencher| bencher.iter(|| P::Message::decode(black_box(&bytes))));
}

fn whole_runs(criterion: &mut Criterion) {
    for design in Design::builtins() {
        let scenario = Scenario::builtin("dual-leaders").expect("it is built in");
        let simulation = Simulation::new(scenario, &design).expect("every design takes it");
        criterion
            .bench_function(&format!("run/{}", design.name()), |bencher| bencher.iter(|| simulation.run(black_box(0))));
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    queue(&mut criterion);
    design::<Lww<Node>>(&mut criterion, "lww");
    design::<VectorClock<Node>>(&mut criterion, "vector-clock");
    design::<Consensus<Node>>(&mut criterion, "consensus");
    whole_runs(&mut criterion);
    criterion.final_summary();
}
