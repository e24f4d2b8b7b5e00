//! Everything in a file but its steps.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use quorate_core::Transport;
use quorate_core::settings::parse_duration;

use super::VERSION;
use super::fields::{Fields, repeated, settings};
use super::json::Json;
use super::read_step::{step, verb};
use super::scalar::Read;
use crate::Node;
use crate::scenario::{Bounds, Chaos, Disk, Expectation, Network, Scenario, Work};

const FIELDS: &[&str] = &[
    "name",
    "about",
    "nodes",
    "seeds",
    "rejoin",
    "protocol",
    "settings",
    "network",
    "disk",
    "work",
    "roles",
    "supervise",
    "steps",
    "chaos",
    "settle",
    "expect",
    "seed",
    "digest",
    "quorate-version",
    "version",
    "$schema",
];

pub(super) fn scenario(json: Json) -> Read<Scenario> {
    let fields = Fields::of(json, "a scenario")?;
    // First, because a later version's new fields are not misspellings.
    fields.optional("version", version)?;
    let fields = fields.only(FIELDS)?;
    let plain = Scenario::new(fields.required("nodes", Json::count)?);
    let name = fields.or_default("name", Json::text)?;
    Ok(Scenario {
        name: if name.is_empty() { plain.name } else { name },
        about: fields.or_default("about", Json::text)?,
        nodes: plain.nodes,
        seeds: fields.or_default("seeds", seeds)?,
        rejoin: fields.or_default("rejoin", Json::flag)?,
        protocol: fields.optional("protocol", Json::name)?,
        settings: fields.or_default("settings", settings)?,
        network: fields.or_default("network", network)?,
        disk: fields.or_default("disk", disk)?,
        work: fields.or_default("work", work)?,
        roles: fields.or_default("roles", roles)?,
        supervise: fields.optional("supervise", Json::duration)?,
        steps: fields.or_default("steps", |json| json.list(step))?,
        chaos: fields.optional("chaos", chaos)?,
        settle: fields.optional("settle", Json::duration)?,
        expect: fields.or_default("expect", |json| json.list(expectation))?,
        seed: fields.optional("seed", Json::whole)?,
        digest: fields.optional("digest", Json::name)?,
        quorate_version: fields.optional("quorate-version", Json::label)?,
    })
}

fn version(json: Json) -> Read<()> {
    match json.whole()? {
        VERSION => Ok(()),
        other => Err(json.error(format!("this release reads version {VERSION} of the format, not version {other}"))),
    }
}

fn seeds(json: Json) -> Read<Vec<Node>> {
    // The field `seed` is a number, and so is the flag `--seeds` of a sweep.
    if json.whole().is_ok() {
        return Err(json.error("`seeds` names nodes, as in [\"n1\", \"n2\"]: the number of a run is `seed`"));
    }
    let seeds = json.nodes()?;
    if seeds.is_empty() { Err(json.error("name at least one seed, or leave `seeds` out")) } else { Ok(seeds) }
}

fn network(json: Json) -> Read<Network> {
    let fields = Fields::of(json, "the network")?.only(&[
        "latency",
        "loss",
        "duplicate",
        "transport",
        "bandwidth",
        "frame-cost",
    ])?;
    Ok(Network {
        latency: fields.optional("latency", latency)?.unwrap_or(Network::default().latency),
        loss: fields.or_default("loss", Json::ratio)?,
        duplicate: fields.or_default("duplicate", Json::ratio)?,
        transport: fields.optional("transport", |json| json.choice("transport", Transport::ALL, Transport::name))?,
        bandwidth: fields
            .optional("bandwidth", |json| json.label()?.parse().map_err(|cause: String| json.error(cause)))?,
        frame_cost: fields.or_default("frame-cost", Json::duration)?,
    })
}

fn disk(json: Json) -> Read<Disk> {
    let fields = Fields::of(json, "the disk")?.only(&["latency"])?;
    Ok(Disk { latency: fields.optional("latency", latency)?.unwrap_or(Disk::default().latency) })
}

fn latency(json: Json) -> Read<RangeInclusive<Duration>> {
    let text = json.scalar().ok_or_else(|| json.mismatch("a range such as \"1ms..5ms\""))?;
    // A third dot could belong to the range or to the number after it.
    if text.contains("...") || text.contains(['-', '–', '…']) {
        return Err(json.error(format!("{text:?} is not a range such as \"1ms..5ms\"")));
    }
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    let end = |text| parse_duration(text).map_err(|cause| json.error(cause));
    Ok(end(low)?..=end(high)?)
}

fn work(json: Json) -> Read<Work> {
    let fields = Fields::of(json, "the work")?.only(&["singletons", "shards", "handoff", "role"])?;
    Ok(Work {
        singletons: fields.or_default("singletons", Json::count)?,
        shards: fields.or_default("shards", Json::count)?,
        handoff: fields.or_default("handoff", Json::duration)?,
        role: fields.optional("role", Json::label)?,
    })
}

fn roles(json: Json) -> Read<BTreeMap<Node, Vec<String>>> {
    let mut roles = BTreeMap::new();
    for (key, list) in Fields::of(json, "the roles of each node")?.present() {
        let node = key.node()?;
        if roles.insert(node, list.labels()?).is_some() {
            return Err(repeated(key, &node.to_string()));
        }
    }
    Ok(roles)
}

fn chaos(json: Json) -> Read<Chaos> {
    let (fields, plain) = (Fields::of(json, "the chaos")?.only(&["faults", "steps", "for"])?, Chaos::default());
    Ok(Chaos {
        faults: fields.or_default("faults", |json| json.list(verb))?,
        steps: fields.optional("steps", Json::count)?.unwrap_or(plain.steps),
        lasting: fields.optional("for", Json::duration)?.unwrap_or(plain.lasting),
    })
}

fn expectation(json: Json) -> Read<Expectation> {
    let fields = Fields::of(json, "an expectation")?
        .only(&["protocol", "settings", "violates", "holds", "running", "gone", "at-most", "exceeds", "about"])?;
    let names = |json: Json| json.list(Json::name);
    let (all, holds): (Vec<_>, _) = fields.or_default("holds", names)?.into_iter().partition(|name| name == "all");
    Ok(Expectation {
        protocol: fields.optional("protocol", Json::name)?,
        settings: fields.or_default("settings", settings)?,
        violates: fields.or_default("violates", names)?,
        holds,
        holds_all: !all.is_empty(),
        running: fields.or_default("running", Json::nodes)?,
        gone: fields.or_default("gone", Json::nodes)?,
        at_most: fields.or_default("at-most", bounds)?,
        exceeds: fields.or_default("exceeds", bounds)?,
        about: fields.or_default("about", Json::text)?,
    })
}

fn bounds(json: Json) -> Read<Bounds> {
    let fields = Fields::of(json, "the bounds")?.only(&["longest-unowned", "total-unowned", "revocations", "moves"])?;
    Ok(Bounds {
        longest_unowned: fields.optional("longest-unowned", Json::duration)?,
        total_unowned: fields.optional("total-unowned", Json::duration)?,
        revocations: fields.optional("revocations", Json::whole)?,
        moves: fields.optional("moves", Json::whole)?,
    })
}
