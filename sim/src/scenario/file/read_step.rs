use jsonc_parser::ast::NodeKind;
use quorate_core::{Founding, FrameKind, Ratio, Status};

use super::fields::{Fields, settings};
use super::json::Json;
use super::scalar::Read;
use crate::Node;
use crate::scenario::{Act, ActKind, Action, Cue, Frames, Launch, OwnWork, Repeat, Step, StepKind, Trigger, WorkFault};

const TIMING: &[&str] = &["at", "when", "after", "every", "times"];

fn fields_of(kind: StepKind) -> &'static [&'static str] {
    match kind {
        StepKind::Join | StepKind::Restart => &["node", "seeds", "found", "roles", "settings", "work"],
        StepKind::Leave | StepKind::Crash | StepKind::Recover | StepKind::Wipe => &["node"],
        StepKind::Fail => &["node", "items", "runs-for", "for"],
        StepKind::Decline | StepKind::Hang => &["node", "items", "for"],
        StepKind::Pause | StepKind::Stall | StepKind::Fill => &["node", "for"],
        StepKind::Command => &["node", "name", "data"],
        StepKind::Down | StepKind::Skew | StepKind::RaiseGeneration => &["node", "by"],
        StepKind::Partition => &["groups", "for"],
        StepKind::Cut => &["from", "to", "for"],
        StepKind::Drop => &["kind", "type", "from", "to", "count", "rate", "for"],
        StepKind::Delay => &["kind", "type", "from", "to", "by", "for"],
        StepKind::Heal => &[],
        StepKind::Drift => &["node", "rate"],
    }
}

pub(super) fn verb(json: Json) -> Read<StepKind> {
    json.choice("verb", StepKind::ALL, StepKind::name)
}

pub(super) fn step(json: Json) -> Read<Step> {
    let (kind, fields) = open(json, TIMING)?;
    Ok(Step { trigger: trigger(json, &fields)?, repeat: repeat(&fields)?, action: action(kind, &fields)? })
}

/// A step with no timing, as in a trace.
pub(super) fn lone_action(json: Json) -> Read<Action> {
    let (kind, fields) = open(json, &[])?;
    action(kind, &fields)
}

/// Finds the verb, and refuses fields that neither it nor `timing` has.
fn open<'a>(json: Json<'a>, timing: &[&'static str]) -> Read<(StepKind, Fields<'a>)> {
    let every_field = || StepKind::ALL.iter().flat_map(|&kind| fields_of(kind));
    // Programs that write every field of every verb leave `null` in those that do not apply.
    let fields = Fields::of(json, "this step")?.without_null(|name| every_field().any(|&field| field == name));
    let mut known = match fields.optional("do", verb)? {
        Some(kind) => fields_of(kind).to_vec(),
        None => every_field().copied().collect(),
    };
    known.extend(timing.iter().chain(&["do"]));
    known.sort_unstable();
    known.dedup();
    let fields = fields.only(&known)?;
    Ok((fields.required("do", verb)?, fields))
}

fn trigger(step: Json, fields: &Fields) -> Read<Trigger> {
    match (fields.get("at"), fields.get("when"), fields.get("after")) {
        (Some(at), None, None) => Ok(Trigger::At(at.duration()?)),
        (None, Some(json), beside) => when(json, beside),
        (Some(_), Some(when), _) => Err(when.error("a step has either `at` or `when`, not both")),
        (_, None, Some(after)) => Err(after.error("`after` goes with `when`: for a fixed time, use only `at`")),
        (None, None, None) => Err(step.error("this step needs the field `at`, or else `when`")),
    }
}

fn when(json: Json, beside: Option<Json>) -> Read<Trigger> {
    let when = Fields::of(json, "`when`")?;
    let mut acts = ActKind::ALL.iter().filter_map(|&kind| Some((kind, when.get(kind.name())?)));
    let (act, another) = (acts.next(), acts.next());
    if let Some((_, extra)) = another.or(act.filter(|_| when.get("is").is_some())) {
        return Err(extra.error("a `when` waits for one thing: keep only one"));
    }
    let after = match (beside, when.get("after")) {
        (Some(beside), Some(_)) => {
            return Err(beside.error("`after` is given both here and inside `when`: keep only one"));
        }
        (beside, inside) => beside.or(inside).map(Json::duration).transpose()?.unwrap_or_default(),
    };
    let Some((kind, name)) = act else {
        let for_cues = ["by", "nth"].into_iter().filter(|_| when.get("is").is_none());
        let known = ActKind::ALL.iter().map(|kind| kind.name()).chain(for_cues).chain(["node", "is", "after"]);
        let known: Vec<_> = known.collect();
        let when = when.only(&known)?;
        if when.get("node").or(when.get("is")).is_none() {
            return Err(json.error(
                "`when` needs `node` and `is`, or one of `sent`, `mark`, `reports`, `leader`, `event` and `disk`",
            ));
        }
        let node = when.required("node", Json::node)?;
        let is = when.required("is", |json| json.choice("status", &Status::ALL, Status::name))?;
        return Ok(Trigger::When { node, is, after });
    };
    let when = when.only(&[kind.name(), "by", "nth", "after"])?;
    let (by, nth) = (when.optional("by", Json::node)?, when.optional("nth", Json::count)?.unwrap_or(1));
    Ok(Trigger::On { cue: Cue { act: Act::new(kind, &name.name()?), by, nth }, after })
}

fn repeat(fields: &Fields) -> Read<Option<Repeat>> {
    match (fields.get("every"), fields.get("times")) {
        (Some(every), Some(times)) => Ok(Some(Repeat { every: every.duration()?, times: times.count()? })),
        (Some(every), None) => Err(every.error("`every` needs `times`, which says how often the step fires")),
        (None, Some(times)) if times.count()? != 1 => {
            Err(times.error("`times` needs `every`, the time between firings"))
        }
        (None, _) => Ok(None),
    }
}

fn action(kind: StepKind, fields: &Fields) -> Read<Action> {
    let node = || fields.required("node", Json::node);
    let lasting = fields.optional("for", Json::duration)?;
    Ok(match kind {
        StepKind::Join => Action::Join(launch(fields)?),
        StepKind::Restart => Action::Restart(launch(fields)?),
        StepKind::Leave => Action::leave(node()?),
        StepKind::Crash => Action::crash(node()?),
        StepKind::Pause => Action::pause(node()?, fields.required("for", Json::duration)?),
        StepKind::Down => Action::down(node()?, fields.required("by", Json::node)?),
        StepKind::Recover => Action::recover(node()?),
        StepKind::Partition => {
            Action::Partition { groups: fields.required("groups", |json| json.list(group))?, lasting }
        }
        StepKind::Cut => {
            Action::Cut { from: fields.required("from", ends)?, to: fields.required("to", ends)?, lasting }
        }
        StepKind::Drop => Action::Drop {
            frames: frames(fields)?,
            count: fields.optional("count", Json::count)?,
            rate: fields.optional("rate", Json::ratio)?,
            lasting,
        },
        StepKind::Delay => {
            Action::Delay { frames: frames(fields)?, by: fields.required("by", Json::duration)?, lasting }
        }
        StepKind::Heal => Action::Heal,
        StepKind::Skew => Action::skew(node()?, fields.required("by", Json::signed_micros)?),
        StepKind::Drift => Action::drift(node()?, fields.required("rate", clock_rate)?),
        StepKind::Fail => Action::fail(work_fault(fields)?, fields.or_default("runs-for", Json::duration)?),
        StepKind::Decline => Action::Decline(work_fault(fields)?),
        StepKind::Hang => Action::Hang(work_fault(fields)?),
        StepKind::RaiseGeneration => Action::raise_generation(node()?, fields.or_default("by", Json::duration)?),
        StepKind::Wipe => Action::wipe(node()?),
        StepKind::Stall => Action::stall(node()?, fields.required("for", Json::duration)?),
        StepKind::Fill => Action::fill(node()?, fields.required("for", Json::duration)?),
        StepKind::Command => {
            Action::command(node()?, &fields.required("name", Json::name)?, fields.or_default("data", Json::data)?)
        }
    })
}

fn launch(fields: &Fields) -> Read<Launch> {
    Ok(Launch {
        node: fields.required("node", Json::node)?,
        seeds: fields.optional("seeds", Json::nodes)?,
        founding: fields.optional("found", founding)?,
        roles: fields.optional("roles", Json::labels)?,
        settings: fields.or_default("settings", settings)?,
        work: fields.or_default("work", own_work)?,
    })
}

fn own_work(json: Json) -> Read<OwnWork> {
    let fields = Fields::of(json, "the work of this process")?.only(&["singletons", "shards"])?;
    Ok(OwnWork {
        singletons: fields.optional("singletons", Json::count)?,
        shards: fields.optional("shards", Json::count)?,
    })
}

fn work_fault(fields: &Fields) -> Read<WorkFault> {
    let items = |json: Json| match json.list(Json::name)? {
        names if names.is_empty() => Err(json.error("an empty list could mean no item or every item: name some")),
        names => Ok(names),
    };
    Ok(WorkFault {
        node: fields.optional("node", Json::node)?,
        items: fields.or_default("items", items)?,
        lasting: fields.optional("for", Json::duration)?,
    })
}

fn founding(json: Json) -> Read<Founding> {
    let words = [
        ("true", Founding::Alone),
        ("false", Founding::Never),
        ("agreed", Founding::Agreed),
        ("yes", Founding::Alone),
        ("no", Founding::Never),
    ];
    json.choice("value", &words, |(word, _)| word).map(|(_, founding)| founding)
}

fn group(json: Json) -> Read<Vec<Node>> {
    // ["n1", "n2"] could be one group or two.
    if json.kind() != NodeKind::Array {
        return Err(json.mismatch("a list of nodes for each group, as in [[\"n1\"], [\"n2\", \"n3\"]]"));
    }
    json.nodes()
}

fn ends(json: Json) -> Read<Vec<Node>> {
    let nodes = json.nodes()?;
    if nodes.is_empty() {
        Err(json.error("an empty list could mean no node or every node: name some"))
    } else {
        Ok(nodes)
    }
}

fn frames(fields: &Fields) -> Read<Frames> {
    Ok(Frames {
        kind: fields.optional("kind", |json| json.choice("frame kind", FrameKind::ALL, FrameKind::name))?,
        message_type: fields.optional("type", Json::name)?,
        from: fields.or_default("from", ends)?,
        to: fields.or_default("to", ends)?,
    })
}

fn clock_rate(json: Json) -> Read<Ratio> {
    let (rate, text) = (json.ratio()?, json.label()?);
    if text.ends_with('%') && rate < Ratio::from_percent(50) {
        let fast = Ratio::from_millionths(Ratio::ONE.millionths() + rate.millionths());
        return Err(
            json.error(format!("{text:?} can be read in two ways: for a clock that is {text} fast, write {fast}"))
        );
    }
    Ok(rate)
}
