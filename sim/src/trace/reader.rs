//! One line of a log, as a fact about numbered nodes and items.

use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::settings::parse_duration;
use quorate_core::{Founding, Incarnation, Item, Refusal, StopReason, WorkPlan};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::gaps::Numbered;
use crate::scenario::{Action, Declared};
use crate::{Ending, Fact, Node, Observation, Process, Time};

/// Numbers for the names that logs use, in order of appearance.
#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    pub(super) nodes: BTreeMap<String, Node>,
    pub(super) items: BTreeMap<String, Item>,
    incarnations: BTreeMap<String, Incarnation>,
}

/// What a real node's `start` line says of its work.
#[derive(Clone, Debug)]
pub(super) struct Workload {
    pub(super) plan: WorkPlan,
    pub(super) handoff: Duration,
}

/// What lines say beside their facts.
#[derive(Clone, Debug, Default)]
pub(super) struct Margins {
    pub(super) numbered: Numbered,
    pub(super) workloads: BTreeMap<Process, Workload>,
}

/// A leader is named by its address alone. This stands in until the reporter's view says which process that is.
pub(super) const UNNAMED: Incarnation = Incarnation(0);

impl Names {
    /// `None` for a line that no checker needs, such as a frame, a type from a later release, or a second copy.
    pub(super) fn read(&mut self, text: &str, margins: &mut Margins) -> Result<Option<Observation>, String> {
        let mut line: Map<String, Value> = serde_json::from_str(text)
            .map_err(|error| format!("this is not a JSON object: {}", error.to_string().replace("line 1 ", "")))?;
        if line.get("type").is_some_and(|kind| kind == "lagged") {
            return Err(
                "the node dropped events here because its reader lagged, so the log cannot be judged".to_owned()
            );
        }
        let millis: f64 = required(&line, "at_ms")?;
        if millis.abs() > 1e15 {
            return Err("`at_ms` is out of range".to_owned());
        }
        let at = Time::from_micros((millis * 1000.0).round() as i64);
        let seq = optional(&line, "seq")?.unwrap_or_default();
        if let Some(number) = optional(&line, "node_line")? {
            let by = self.process(&line, "node", "node_incarnation")?;
            if margins.numbered.entry(by).or_default().insert(number, at).is_some() {
                return Ok(None);
            }
        }
        let fact = match required::<String>(&line, "type")?.as_str() {
            "step" => Some(self.step(&mut line)?),
            "spent" => Some(Fact::Spent { step: required(&line, "step")? }),
            kind @ ("start" | "member" | "reachability" | "leader" | "promote" | "view" | "work" | "refused"
            | "resume" | "stop") => self.report(kind, &line)?,
            _ => None,
        };
        if let Some(Fact::Start { by, .. }) = fact {
            margins.workloads.extend(workload(&line)?.map(|workload| (by, workload)));
        }
        Ok(fact.map(|fact| Observation { at, seq, fact }))
    }

    pub(super) fn of_node(&self, node: Node) -> &str {
        name_of(&self.nodes, &node)
    }

    pub(super) fn of_process(&self, Process { address, incarnation }: Process) -> String {
        format!("{} (incarnation {})", self.of_node(address), name_of(&self.incarnations, &incarnation))
    }

    fn report(&mut self, kind: &str, line: &Map<String, Value>) -> Result<Option<Fact>, String> {
        let by = self.process(line, "node", "node_incarnation")?;
        Ok(Some(match kind {
            "start" => {
                let seeds: Vec<String> = optional(line, "seeds")?.unwrap_or_default();
                let seeds = seeds.iter().map(|seed| self.node(seed)).collect::<Result<_, _>>()?;
                // Only a simulated run says how a process may found. Whether a real one did shows in its events.
                Fact::Start {
                    by,
                    seeds,
                    founding: match line.get("found").and_then(Value::as_bool) {
                        Some(true) => Founding::Alone,
                        Some(false) => Founding::Never,
                        None => Founding::Agreed,
                    },
                    roles: optional(line, "roles")?.unwrap_or_default(),
                    work: Option::zip(optional(line, "singletons")?, optional(line, "shards")?)
                        .map(|(singletons, shards)| Declared { singletons, shards }),
                }
            }
            "member" => Fact::Member {
                by,
                member: self.process(line, "member", "incarnation")?,
                status: required(line, "status")?,
            },
            "reachability" => Fact::Reachability {
                by,
                member: self.process(line, "member", "incarnation")?,
                reachable: required(line, "reachable")?,
            },
            "leader" => match (optional::<String>(line, "leader")?, optional::<String>(line, "leader_incarnation")?) {
                (None, _) => Fact::Leader { by, leader: None },
                (Some(name), None) => Fact::Leader { by, leader: Some(Process::new(self.node(&name)?, UNNAMED)) },
                _ => Fact::Leader { by, leader: Some(self.process(line, "leader", "leader_incarnation")?) },
            },
            "promote" => Fact::Promote {
                by,
                member: self.process(line, "member", "incarnation")?,
                decision: optional(line, "decision")?,
            },
            "view" => {
                let digest: String = required(line, "digest")?;
                let digest = u64::from_str_radix(&digest, 16).map_err(|error| format!("`digest`: {error}"))?;
                Fact::View { by, number: required(line, "number")?, digest }
            }
            "work" => {
                let fence = optional::<String>(line, "fence")?;
                let fence = fence
                    .map(|text| text.parse().map_err(|_| format!("{text:?} is not a fence such as \"3.17\"")))
                    .transpose()?;
                Fact::Work { by, item: self.item(required(line, "item")?)?, action: required(line, "action")?, fence }
            }
            "refused" => {
                let reason: String = required(line, "reason")?;
                let known = [Refusal::QuorumAnswers, Refusal::Unsupported]
                    .into_iter()
                    .find(|known| known.to_string() == reason);
                return Ok(known.map(|refusal| Fact::Refused { by, refusal }));
            }
            "resume" => Fact::Resume { by },
            _ => Fact::Stop { by, ending: ending(&required::<String>(line, "reason")?, optional(line, "detail")?) },
        }))
    }

    fn step(&mut self, line: &mut Map<String, Value>) -> Result<Fact, String> {
        let ignored = line.remove("ignored").filter(|reason| !reason.is_null()).map(|_| "the log says so");
        line.retain(|key, _| !["at_ms", "type", "seq", "node_incarnation"].contains(&key.as_str()));
        for (key, value) in line.iter_mut() {
            let names_nodes = matches!(key.as_str(), "node" | "from" | "to" | "groups" | "seeds");
            // `by` is a node in `down`, and a duration elsewhere.
            if names_nodes || key == "by" && value.as_str().is_some_and(|by| by.contains(':') || by.starts_with('n')) {
                self.renumber(value)?;
            }
        }
        Ok(Fact::Step { action: Box::new(Action::from_json(line)?), ignored })
    }

    fn renumber(&mut self, value: &mut Value) -> Result<(), String> {
        match value {
            Value::String(name) if name != "lease" => *name = self.node(name)?.to_string(),
            Value::Array(values) => values.iter_mut().try_for_each(|value| self.renumber(value))?,
            _ => {}
        }
        Ok(())
    }

    fn process(&mut self, line: &Map<String, Value>, node: &str, incarnation: &str) -> Result<Process, String> {
        let next = Incarnation(self.incarnations.len() as u64 + 1);
        let incarnation = *self.incarnations.entry(required(line, incarnation)?).or_insert(next);
        Ok(Process::new(self.node(&required::<String>(line, node)?)?, incarnation))
    }

    fn node(&mut self, name: &str) -> Result<Node, String> {
        let next = Node(self.nodes.len() as u32 + 1);
        match *self.nodes.entry(name.to_owned()).or_insert(next) {
            Node(number) if number > Node::MAX_NUMBER => {
                Err(format!("the logs name more than {} nodes", Node::MAX_NUMBER))
            }
            node => Ok(node),
        }
    }

    fn item(&mut self, name: String) -> Result<Item, String> {
        let next = Item(self.items.len() as u32);
        match *self.items.entry(name).or_insert(next) {
            Item(number) if number >= WorkPlan::MAX_ITEMS => {
                Err(format!("the logs name more than {} items", WorkPlan::MAX_ITEMS))
            }
            item => Ok(item),
        }
    }
}

fn name_of<'a, T: PartialEq>(names: &'a BTreeMap<String, T>, wanted: &T) -> &'a str {
    names.iter().find(|(_, value)| *value == wanted).map_or("", |(name, _)| name)
}

fn workload(start: &Map<String, Value>) -> Result<Option<Workload>, String> {
    let Some((singletons, shards)) = optional(start, "singletons")?.zip(optional(start, "shards")?) else {
        return Ok(None);
    };
    let role: Option<String> = optional(start, "work_role")?;
    let plan = WorkPlan::numbered(singletons, shards, role.as_deref()).map_err(|error| error.to_string())?;
    let handoff = optional::<String>(start, "handoff")?.map(|text| parse_duration(&text)).transpose();
    Ok(Some(Workload { plan, handoff: handoff.map_err(|error| format!("`handoff`: {error}"))?.unwrap_or_default() }))
}

fn ending(reason: &str, detail: Option<String>) -> Ending {
    match reason {
        "left" => Ending::Stopped(StopReason::Left),
        "leave-deadline" => Ending::Stopped(StopReason::LeaveDeadline),
        "removed" => Ending::Stopped(StopReason::Removed),
        "downed" => Ending::Stopped(StopReason::Downed),
        "refused" => Ending::Stopped(StopReason::Refused(detail.unwrap_or_default())),
        // No checker reads the generation, so logs do not have it.
        "superseded" => Ending::Stopped(StopReason::Superseded { generation: 0 }),
        "panicked" => Ending::Panicked(detail.unwrap_or_else(|| "panicked".to_owned())),
        _ => Ending::Crashed,
    }
}

fn optional<T: DeserializeOwned>(line: &Map<String, Value>, key: &str) -> Result<Option<T>, String> {
    let value = line.get(key).filter(|value| !value.is_null());
    value.map(|value| T::deserialize(value).map_err(|error| format!("`{key}`: {error}"))).transpose()
}

fn required<T: DeserializeOwned>(line: &Map<String, Value>, key: &str) -> Result<T, String> {
    optional(line, key)?.ok_or_else(|| format!("`{key}` is missing"))
}
