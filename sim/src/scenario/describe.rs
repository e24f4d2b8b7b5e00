//! Steps in words.

use std::fmt::{self, Display};
use std::time::Duration;

use quorate_core::settings::format_duration;
use quorate_core::{Founding, Ratio};

use super::{Act, ActKind, Action, Cue, Frames, Launch, NodeList, Step, Trigger, WorkFault};

/// A clause such as `at 1s, n3 is asked to leave`.
impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.trigger {
            Trigger::At(time) => write!(f, "at {}", format_duration(time))?,
            Trigger::When { node, is, after: Duration::ZERO } => write!(f, "when {node} is {is}")?,
            Trigger::When { node, is, after } => write!(f, "{} after {node} is {is}", format_duration(after))?,
            Trigger::On { ref cue, after: Duration::ZERO } => write!(f, "when {cue}")?,
            Trigger::On { ref cue, after } => write!(f, "{} after {cue}", format_duration(after))?,
        }
        write!(f, ", {}", self.action)?;
        match self.repeat {
            Some(repeat) => write!(f, " ({} times, {} apart)", repeat.times, format_duration(repeat.every)),
            None => Ok(()),
        }
    }
}

/// A clause such as ``n3 sends `prepare` for the 2nd time``.
impl Display for Cue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, name) = (self.act.kind, self.act.name());
        let who = self.by.map_or_else(|| "a node".to_owned(), |node| node.to_string());
        match (kind, name) {
            (ActKind::Sent, _) => write!(f, "{who} sends `{name}`"),
            (ActKind::Mark, _) => write!(f, "{who} reaches `{name}`"),
            (ActKind::Reports, Act::ACQUIRE | Act::RELEASE | Act::REVOKE) => write!(f, "{who} {name}s an item"),
            (ActKind::Event, _) => write!(f, "{who} reports `{name}`"),
            (ActKind::Disk, _) => write!(f, "{who} asks its disk to {name}"),
            (ActKind::Reports, Act::ANSWER) => write!(f, "{who} answers a command"),
            (ActKind::Reports, _) => write!(f, "{who} reports a member {name}"),
            (ActKind::Leader, _) => write!(f, "{who} takes the lead"),
        }?;
        let ending = match (self.nth % 100, self.nth % 10) {
            (11..=13, _) | (_, 0 | 4..) => "th",
            (_, 1) => "st",
            (_, 2) => "nd",
            (_, 3) => "rd",
        };
        if self.nth == 1 { Ok(()) } else { write!(f, " for the {}{ending} time", self.nth) }
    }
}

/// A clause such as `n3 is asked to leave`. Long lists of nodes are cut short.
impl Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Join(launch) => write_launch(f, "starts", launch),
            Self::Restart(launch) => write_launch(f, "restarts", launch),
            Self::Leave { node } => write!(f, "{node} is asked to leave"),
            Self::Crash { node } => write!(f, "{node} crashes"),
            Self::Pause { node, .. } => write!(f, "{node} pauses"),
            Self::Down { node, by } => write!(f, "an operator on {by} declares {node} down"),
            Self::Recover { node } => write!(f, "an operator on {node} accepts the loss of quorum"),
            Self::Partition { groups, .. } => {
                const SHOWN: usize = 6;
                let sides: Vec<_> =
                    groups.iter().take(SHOWN).map(|group| format!("[{}]", NodeList::of(group))).collect();
                write!(f, "the network splits into {}", sides.join(" "))?;
                if groups.len() > SHOWN { write!(f, " and {} more", groups.len() - SHOWN) } else { Ok(()) }
            }
            Self::Cut { from, to, .. } => write!(f, "nothing gets from {} to {}", NodeList::of(from), NodeList::of(to)),
            Self::Drop { frames, count, rate, .. } => write_drop(f, frames, *count, *rate),
            Self::Delay { frames, by, .. } => {
                write!(f, "{} take {} longer", phrase(frames, "frames"), format_duration(*by))
            }
            Self::Heal => f.write_str("the network heals"),
            Self::Skew { node, by_micros } => {
                let by = format_duration(Duration::from_micros(by_micros.unsigned_abs()));
                write!(f, "{node}'s wall clock jumps {by} {}", if *by_micros < 0 { "back" } else { "ahead" })
            }
            Self::Drift { node, rate } => write!(f, "{node}'s clocks run at {rate} times true speed"),
            Self::Fail { fault, runs_for: Duration::ZERO } => write_work(f, fault, "keeps failing"),
            Self::Fail { fault, runs_for } => {
                write_work(f, fault, &format!("fails {} after each start", format_duration(*runs_for)))
            }
            Self::Decline(fault) => write_work(f, fault, "is declined"),
            Self::Hang(fault) => write_work(f, fault, "hangs in any release"),
            Self::RaiseGeneration { node, by } if by.is_zero() => {
                write!(f, "an operator on {node} raises the generation")
            }
            Self::RaiseGeneration { node, by } => {
                write!(f, "an operator on {node} raises the generation to {} ahead of the clock", format_duration(*by))
            }
            Self::Wipe { node } => write!(f, "{node} loses its disk"),
            Self::Stall { node, .. } => write!(f, "{node}'s disk stalls"),
            Self::Fill { node, .. } => write!(f, "{node}'s disk is full"),
            Self::Command { node, name, data } if data.is_null() => write!(f, "{node} is given {name}"),
            Self::Command { node, name, data } => write!(f, "{node} is given {name} {data}"),
        }?;
        self.lasting().map_or(Ok(()), |window| write!(f, " for {}", format_duration(window)))
    }
}

fn write_launch(f: &mut fmt::Formatter<'_>, verb: &str, launch: &Launch) -> fmt::Result {
    write!(f, "{} {verb}", launch.node)?;
    match (launch.founding, launch.seeds.as_deref()) {
        (Some(Founding::Alone), _) => f.write_str(" and founds a cluster")?,
        (Some(Founding::Agreed), _) => f.write_str(", ready to found a cluster if its seeds agree")?,
        (_, Some([])) => f.write_str(" with no seeds")?,
        (_, Some(seeds)) => write!(f, " and joins through {}", NodeList::of(seeds))?,
        (Some(_), None) => f.write_str(", only to join")?,
        (None, None) => {}
    }
    let roles = launch.roles.iter().flatten().map(|role| format!("role {role}"));
    let counts = [("singletons", launch.work.singletons), ("shards", launch.work.shards)];
    let work = counts.into_iter().filter_map(|(name, count)| Some(format!("{name} {}", count?)));
    let settings = launch.settings.iter().map(|(name, value)| format!("{name}={value}"));
    let extras: Vec<_> = roles.chain(work).chain(settings).collect();
    if extras.is_empty() { Ok(()) } else { write!(f, " ({})", extras.join(", ")) }
}

fn write_work(f: &mut fmt::Formatter<'_>, fault: &WorkFault, what: &str) -> fmt::Result {
    const SHOWN: usize = 6;
    match fault.items.as_slice() {
        [] => f.write_str("all work")?,
        [name] if name == "shard" => f.write_str("every shard")?,
        [name] => f.write_str(name)?,
        names if names.len() <= SHOWN => write!(f, "each of {}", names.join(", "))?,
        names => write!(f, "each of {} and {} more", names[..SHOWN].join(", "), names.len() - SHOWN)?,
    }
    match fault.node {
        Some(node) => write!(f, " {what} on {node}"),
        None => write!(f, " {what} on every node"),
    }
}

fn write_drop(f: &mut fmt::Formatter<'_>, frames: &Frames, count: Option<u32>, rate: Option<Ratio>) -> fmt::Result {
    let many = phrase(frames, "frames");
    let percent = rate.map(|rate| f64::from(rate.millionths()) / 10_000.0);
    match (count, percent) {
        (None, None) => write!(f, "all {many} are lost"),
        (Some(1), None) => write!(f, "the next {} is lost", phrase(frames, "frame")),
        (Some(count), None) => write!(f, "the next {count} {many} are lost"),
        (None, Some(percent)) => write!(f, "{percent}% of {many} are lost"),
        (Some(count), Some(percent)) => write!(f, "{percent}% of {many}, {count} at most, are lost"),
    }
}

fn phrase(frames: &Frames, noun: &str) -> String {
    let kind = frames.kind.map(|kind| format!("{kind} "));
    let message_type = frames.message_type.as_ref().map(|name| format!("`{name}` "));
    let mut phrase = kind.unwrap_or_default() + &message_type.unwrap_or_default() + noun;
    for (preposition, nodes) in [("from", &frames.from), ("to", &frames.to)] {
        if !nodes.is_empty() {
            phrase += &format!(" {preposition} {}", NodeList::of(nodes));
        }
    }
    phrase
}
