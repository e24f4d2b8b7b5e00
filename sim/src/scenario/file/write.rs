//! Scenarios as files, in the plain spelling and without the fields that have their defaults.

use std::fmt::Display;
use std::time::Duration;

use quorate_core::settings::format_duration;
use quorate_core::{Founding, Ratio};
use serde_json::{Map, Value, json};

use super::VERSION;
use crate::Node;
use crate::scenario::{Action, Amount, Bounds, Disk, Expectation, Frames, Network, Scenario, Step, Trigger, Work};

impl Scenario {
    /// A file that [`parse`](Self::parse) reads back as this scenario, with one step a line.
    pub fn to_json(&self) -> String {
        let chaos = self.chaos.as_ref().map(|chaos| {
            let faults: Vec<_> = chaos.faults.iter().map(|kind| kind.name()).collect();
            object([("faults", unless_empty(faults)), ("steps", json!(chaos.steps)), ("for", time(chaos.lasting))])
        });
        let fields = object([
            ("version", json!(VERSION)),
            ("name", json!(self.name)),
            ("about", unless_empty(&self.about)),
            ("protocol", json!(self.protocol)),
            ("settings", unless_empty(&self.settings)),
            ("seed", json!(self.seed)),
            ("digest", json!(self.digest)),
            ("quorate-version", json!(self.quorate_version)),
            ("nodes", json!(self.nodes)),
            ("seeds", unless_empty(&self.seeds)),
            ("rejoin", json!(self.rejoin.then_some(true))),
            ("network", unless_empty(network(&self.network))),
            ("disk", unless_empty(disk(&self.disk))),
            ("work", unless_empty(work(&self.work))),
            ("roles", unless_empty(&self.roles)),
            ("supervise", json!(self.supervise.map(time))),
            ("steps", unless_empty(self.steps.iter().map(step).collect::<Vec<_>>())),
            ("chaos", json!(chaos)),
            ("settle", json!(self.settle.map(time))),
            ("expect", unless_empty(self.expect.iter().map(expectation).collect::<Vec<_>>())),
        ]);
        let lines = fields.iter().map(|(name, value)| match value {
            Value::Array(items) if name != "seeds" => {
                format!("  \"{name}\": [\n    {}\n  ]", join(items.iter().map(inline), ",\n    "))
            }
            _ => format!("  \"{name}\": {}", inline(value)),
        });
        format!("{{\n{}\n}}\n", join(lines, ",\n"))
    }
}

impl Action {
    /// `do` and its fields, as in a file.
    pub(crate) fn to_json(&self) -> Map<String, Value> {
        let own = match self {
            Self::Join(launch) | Self::Restart(launch) => {
                let found = launch.founding.map(|founding| match founding {
                    Founding::Agreed => json!("agreed"),
                    _ => json!(founding == Founding::Alone),
                });
                let settings = unless_empty(&launch.settings);
                let work = [("singletons", json!(launch.work.singletons)), ("shards", json!(launch.work.shards))];
                vec![
                    ("seeds", json!(launch.seeds)),
                    ("found", json!(found)),
                    ("roles", json!(launch.roles)),
                    ("settings", settings),
                    ("work", unless_empty(object(work))),
                ]
            }
            Self::Down { by, .. } => vec![("by", json!(by))],
            Self::Partition { groups, .. } => vec![("groups", json!(groups))],
            Self::Cut { from, to, .. } => vec![("from", ends(from)), ("to", ends(to))],
            Self::Drop { frames, count, rate, .. } => {
                matching(frames).chain([("count", json!(count)), ("rate", json!(rate.map(ratio)))]).collect()
            }
            Self::Delay { frames, by, .. } => matching(frames).chain([("by", time(*by))]).collect(),
            Self::Skew { by_micros, .. } => {
                let size = format_duration(Duration::from_micros(by_micros.unsigned_abs()));
                vec![("by", json!(if *by_micros < 0 { format!("-{size}") } else { size }))]
            }
            Self::Drift { rate, .. } => vec![("rate", ratio(*rate))],
            Self::Fail { fault, runs_for } => {
                vec![("items", unless_empty(&fault.items)), ("runs-for", unless_zero(*runs_for))]
            }
            Self::Decline(fault) | Self::Hang(fault) => vec![("items", unless_empty(&fault.items))],
            Self::Command { name, data, .. } => vec![("name", json!(name)), ("data", json!(data))],
            Self::RaiseGeneration { by, .. } => vec![("by", unless_zero(*by))],
            Self::Wipe { .. }
            | Self::Stall { .. }
            | Self::Fill { .. }
            | Self::Leave { .. }
            | Self::Crash { .. }
            | Self::Pause { .. }
            | Self::Recover { .. }
            | Self::Heal => Vec::new(),
        };
        let head = [("do", json!(self.kind().name())), ("node", json!(self.node()))];
        object(head.into_iter().chain(own).chain([("for", json!(self.lasting().map(time)))]))
    }
}

fn step(step: &Step) -> Map<String, Value> {
    let mut fields = match step.trigger {
        Trigger::At(at) => object([("at", time(at))]),
        Trigger::When { node, is, after } => {
            object([("when", json!({"node": node, "is": is})), ("after", unless_zero(after))])
        }
        Trigger::On { ref cue, after } => {
            let (act, nth) = ((cue.act.kind.name(), json!(cue.act.name())), json!((cue.nth != 1).then_some(cue.nth)));
            object([("when", json!(object([act, ("by", json!(cue.by)), ("nth", nth)]))), ("after", unless_zero(after))])
        }
    };
    fields.extend(step.action.to_json());
    if let Some(repeat) = step.repeat {
        fields.extend(object([("every", time(repeat.every)), ("times", json!(repeat.times))]));
    }
    fields
}

fn network(network: &Network) -> Map<String, Value> {
    let (low, high) = (format_duration(*network.latency.start()), format_duration(*network.latency.end()));
    let chance = |chance| json!((chance != Ratio::ZERO).then(|| ratio(chance)));
    object([
        ("latency", json!((network.latency != Network::default().latency).then(|| format!("{low}..{high}")))),
        ("loss", chance(network.loss)),
        ("duplicate", chance(network.duplicate)),
        ("transport", json!(network.transport)),
        ("bandwidth", json!(network.bandwidth.map(|bandwidth| bandwidth.to_string()))),
        ("frame-cost", json!((!network.frame_cost.is_zero()).then(|| format_duration(network.frame_cost)))),
    ])
}

fn disk(disk: &Disk) -> Map<String, Value> {
    let (low, high) = (format_duration(*disk.latency.start()), format_duration(*disk.latency.end()));
    object([("latency", json!((*disk != Disk::default()).then(|| format!("{low}..{high}"))))])
}

fn work(work: &Work) -> Map<String, Value> {
    let count = |count: u32| json!((count > 0).then_some(count));
    object([
        ("singletons", count(work.singletons)),
        ("shards", count(work.shards)),
        ("handoff", unless_zero(work.handoff)),
        ("role", json!(work.role)),
    ])
}

fn expectation(expectation: &Expectation) -> Map<String, Value> {
    let holds = match (expectation.holds_all, expectation.holds.as_slice()) {
        (true, []) => json!("all"),
        (true, named) => json!([&["all".to_owned()], named].concat()),
        (false, named) => unless_empty(named),
    };
    object([
        ("protocol", json!(expectation.protocol)),
        ("settings", unless_empty(&expectation.settings)),
        ("violates", unless_empty(&expectation.violates)),
        ("holds", holds),
        ("running", unless_empty(&expectation.running)),
        ("gone", unless_empty(&expectation.gone)),
        ("at-most", bounds(&expectation.at_most)),
        ("exceeds", bounds(&expectation.exceeds)),
        ("about", unless_empty(&expectation.about)),
    ])
}

fn bounds(bounds: &Bounds) -> Value {
    let value = |amount| match amount {
        Amount::Time(length) => time(length),
        Amount::Count(count) => json!(count),
    };
    unless_empty(object(bounds.iter().map(|(name, amount)| (name, value(amount)))))
}

fn matching(frames: &Frames) -> impl Iterator<Item = (&'static str, Value)> {
    let Frames { kind, message_type, from, to } = frames;
    [("kind", json!(kind)), ("type", json!(message_type)), ("from", ends(from)), ("to", ends(to))].into_iter()
}

fn ends(nodes: &[Node]) -> Value {
    if let [node] = nodes { json!(node) } else { unless_empty(nodes) }
}

fn time(duration: Duration) -> Value {
    json!(format_duration(duration))
}

fn ratio(ratio: Ratio) -> Value {
    json!(f64::from(ratio.millionths()) / 1e6)
}

fn unless_zero(duration: Duration) -> Value {
    json!((!duration.is_zero()).then(|| time(duration)))
}

fn unless_empty(value: impl serde::Serialize) -> Value {
    let value = json!(value);
    if [json!(""), json!([]), json!({})].contains(&value) { Value::Null } else { value }
}

/// An object of the fields that are not null.
fn object(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Map<String, Value> {
    fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.to_owned(), value)).collect()
}

/// JSON on one line, spaced as people write it.
fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", join(items.iter().map(inline), ", ")),
        Value::Object(fields) => {
            format!(
                "{{{}}}",
                join(fields.iter().map(|(name, value)| format!("{}: {}", json!(name), inline(value))), ", ")
            )
        }
        scalar => scalar.to_string(),
    }
}

fn join(parts: impl Iterator<Item = impl Display>, separator: &str) -> String {
    parts.map(|part| part.to_string()).collect::<Vec<_>>().join(separator)
}
