//! Real states and frames to measure, taken from a cluster as it forms.

use std::collections::{BTreeMap, VecDeque};

use quorate_core::{
    Effect, Effects, Founding, FrameKind, Incarnation, Input, Instant, MemberId, Now, Protocol, Start, WallTime,
};
use quorate_sim::Node;

/// A frame, and its receiver just before it arrived.
pub(crate) struct Sample<P: Protocol> {
    pub(crate) receiver: P,
    pub(crate) now: Now,
    pub(crate) from: Node,
    pub(crate) message: P::Message,
}

/// The largest frame of each kind in the first 30 s, and the last of those.
pub(crate) fn sample<P>(nodes: u32) -> BTreeMap<FrameKind, Sample<P>>
where
    P: Protocol<Address = Node, Config: Default> + Clone,
{
    let at = |millis: u32| Now {
        monotonic: Instant::from_micros(u64::from(millis) * 1000),
        wall: WallTime::from_micros(i64::from(millis) * 1000),
    };
    let start = |number: u32| {
        let mut start = Start::new(MemberId::new(Node(number), Incarnation(u64::from(number) + 1)));
        (start.seeds, start.founding) =
            if number == 0 { (vec![], Founding::Alone) } else { (vec![Node(0)], Founding::Never) };
        P::new(P::Config::default(), start, at(0)).expect("the defaults are valid")
    };
    let mut processes: Vec<P> = (0..nodes).map(start).collect();
    let (mut samples, mut effects) = (BTreeMap::new(), Effects::default());
    for now in (0..30_000).step_by(10).map(at) {
        let due =
            (0..nodes).filter(|&node| processes[node as usize].next_tick().is_some_and(|tick| tick <= now.monotonic));
        let mut inputs: VecDeque<_> = due.map(|node| (Node(node), Input::Tick)).collect();
        while let Some((node, input)) = inputs.pop_front() {
            let process = &mut processes[node.0 as usize];
            if let Input::Message { from, message } = &input
                && samples
                    .get(&P::kind(message))
                    .is_none_or(|kept: &Sample<P>| P::size(&kept.message) <= P::size(message))
            {
                samples.insert(
                    P::kind(message),
                    Sample { receiver: process.clone(), now, from: *from, message: message.clone() },
                );
            }
            process.step(now, input, &mut effects);
            for effect in effects.drain() {
                if let Effect::Send { to, message } = effect {
                    inputs.push_back((to, Input::Message { from: node, message }));
                }
            }
        }
    }
    samples
}
