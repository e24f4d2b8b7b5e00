//! Every frame and event of a founding, a join, a leave and a takeover, as text files that show how a change alters them.
//!
//! To rewrite the files, run `QUORATE_REWRITE=1 cargo test -p quorate-core transcripts`, and read the difference.

use std::time::Duration;
use std::{env, fs};

use super::cluster::{Cluster, Frame, Report};
use crate::consensus::frames::{Answer, Body, Delta, Round, ViewUpdate};
use crate::{Command, Effect, Event, Founding, Input, Ratio, WorkPlan};

const LEGEND: &str = "# Each frame takes 1 ms. A line has the time in ms, the process, and what it sends or reports.
# v7 is the view of epoch 7. The one after the receiver is the sender's own.";

fn work() -> WorkPlan {
    WorkPlan::numbered(0, 3, None).unwrap()
}

fn settled(size: u8) -> Cluster {
    let mut cluster = Cluster::default();
    for newest in 0..size {
        cluster.launch(&work());
        record(&mut cluster, &(0..=newest).collect::<Vec<_>>(), 600);
    }
    cluster
}

/// Runs the processes that are `alive` for `millis`, and tells what they do. Releases take no time.
fn record(cluster: &mut Cluster, alive: &[u8], millis: u32) -> String {
    let mut text = String::new();
    for now in 0..millis {
        let arriving = std::mem::take(&mut cluster.in_flight);
        let mut lines: Vec<_> = arriving.iter().map(|frame| (frame.from, frame_line(frame))).collect();
        let sent = lines.len();
        for &at in alive {
            let mut reports = Vec::new();
            for frame in arriving.iter().filter(|frame| frame.to == at) {
                cluster.deliver(frame, &mut |_, new| reports.extend_from_slice(new));
            }
            cluster.wait(at, Duration::from_millis(1), &mut |_, new| reports.extend_from_slice(new));
            // The frames show each view's number already.
            reports.retain(|report| !matches!(report, Effect::Event(Event::View { .. })));
            for report in reports {
                lines.push((at, report_line(&report)));
                if let Effect::Release(item) = report {
                    cluster.step(at, Input::Command(Command::Released(item)), &mut |_, _| {});
                }
            }
        }
        for (index, (at, line)) in lines.iter().enumerate() {
            let (gap, time) = (if index == 0 { "\n" } else { "" }, now + u32::from(index >= sent));
            text += &format!("{gap}{time:4} n{at} {line}\n");
        }
    }
    text
}

fn check(name: &str, title: &str, mut cluster: Cluster, alive: &[u8], millis: u32) {
    let text = format!("# {title}\n{LEGEND}\n{}", record(&mut cluster, alive, millis));
    assert!(text.contains("->"), "nothing was sent");
    let path = format!("{}/src/consensus/tests/transcripts/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    if env::var_os("QUORATE_REWRITE").is_some() {
        fs::write(&path, &text).unwrap();
    }
    let kept = fs::read_to_string(&path).unwrap();
    assert!(
        kept.lines().eq(text.lines()),
        "{path} differs. If that is meant, run again with QUORATE_REWRITE=1.\n{text}"
    );
}

fn frame_line(Frame { to, message, .. }: &Frame) -> String {
    let body = match &message.body {
        Body::Round(round) => round_text(round),
        Body::Answer(Answer { round, votes, .. }) => format!("Answer {round}{}", if *votes { ", accepts" } else { "" }),
        Body::Update(update) => format!("Update, {}", update_text(update)),
        Body::Propose(vote) => format!("Propose {}", delta_text(&vote.delta)),
        Body::Refer(leader, _) => format!("Refer to n{leader}"),
        Body::Amend(amendment) => format!("Amend, {amendment:?}"),
        other => format!("{other:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    };
    format!("-> n{to} v{} {body}", message.version.epoch)
}

fn round_text(round: &Round<u8>) -> String {
    let mut parts = vec![format!("Round {}", round.number)];
    if let Some(attached) = &round.attachments {
        parts.extend(attached.update.iter().map(update_text));
        parts.extend(attached.proposal.iter().map(|delta| format!("proposes {}", delta_text(delta))));
        parts.extend(
            attached.silent.iter().flat_map(|all| all.iter()).map(|it| format!("n{} is silent", it.member.address)),
        );
    }
    parts.join(", ")
}

fn update_text(update: &ViewUpdate<u8>) -> String {
    match update {
        ViewUpdate::Delta(delta) => format!("v{} is decided", delta.version.epoch),
        ViewUpdate::Snapshot(view) => format!("snapshot of v{}", view.epoch()),
    }
}

fn delta_text(delta: &Delta<u8>) -> String {
    let mut parts = vec![format!("n{} leads", delta.leader.address)];
    parts.extend(delta.removed.iter().map(|(id, exit)| format!("n{} {exit:?}", id.address)));
    parts.extend(delta.changed.iter().map(|entry| format!("n{} {:?}", entry.id.address, entry.status)));
    parts.extend(delta.grants.iter().map(|(item, grant)| match grant.owner {
        Some(owner) if grant.releasing => format!("item {} back from n{owner}", item.0),
        Some(owner) if grant.wait > Ratio::ZERO => format!("item {} to n{owner} after {} W", item.0, grant.wait),
        Some(owner) => format!("item {} to n{owner}", item.0),
        None => format!("item {} unplaced", item.0),
    }));
    format!("v{} ({})", delta.version.epoch, parts.join(", "))
}

fn report_line(report: &Report) -> String {
    match report {
        Effect::Event(Event::Member { member, status }) => format!("sees n{} {status:?}", member.address),
        Effect::Event(Event::Promoted { member, .. }) => format!("promotes n{}", member.address),
        Effect::Event(Event::Leader(Some(leader))) => format!("sees n{} lead", leader.address),
        Effect::Event(Event::Leader(None)) => "sees no leader".to_owned(),
        Effect::Event(Event::Reachability { member, reachable }) => {
            format!("sees n{} {}reachable", member.address, if *reachable { "" } else { "un" })
        }
        Effect::Acquire { item, .. } => format!("acquires item {}", item.0),
        Effect::Release(item) => format!("releases item {}", item.0),
        Effect::Mark(mark) => format!("marks {mark}"),
        other => format!("{other:?}"),
    }
}

#[test]
fn founding() {
    let mut cluster = Cluster::default();
    for _ in 0..2 {
        cluster.launch_as(Founding::Agreed, vec![0, 1], &work());
    }
    check("founding", "The seeds n0 and n1 start. n0 listens and founds, and its work waits.", cluster, &[0, 1], 1100);
}

#[test]
fn join() {
    let mut cluster = settled(2);
    cluster.launch(&work());
    check(
        "join",
        "n2 joins n0 and n1, as the cluster forms, and is given one of three shards.",
        cluster,
        &[0, 1, 2],
        1100,
    );
}

#[test]
fn leave() {
    let mut cluster = settled(3);
    cluster.step(2, Input::Command(Command::Leave), &mut |_, _| {});
    check("leave", "n2 leaves, and hands its shard over first.", cluster, &[0, 1, 2], 100);
}

#[test]
fn takeover() {
    check("takeover", "The leader n0 has crashed, and n1 takes over.", settled(3), &[1, 2], 1950);
}
