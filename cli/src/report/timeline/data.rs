//! The run as the page's script reads it. `page/run.js` has the same shape as a type.

use quorate_core::{Status, WorkPlan};
use quorate_sim::story::Story;
use quorate_sim::{Node, Outcome, Simulation, Time, Verdict};
use serde_json::{Value, json};

use super::frames::KeptFrames;
use super::grid::{Grid, Micros, Thinning, nearest};
use super::moments::Nearest;
use super::recorder::{LaneRecorder, MOST_ITEMS, Remark};
use super::survey::Fired;
use super::violations::Violations;
use crate::output::{design_label, plain};

/// With the frames' own limits, these keep a page under 5 MB.
const MOST_VIEW_CHANGES: usize = 75_000;
const MOST_OTHER_CHANGES: usize = 15_000;
const MOST_PROMOTIONS: usize = 2_000;
pub(super) const MOST_STEPS: usize = 400;
const LONGEST_TEXT: usize = 500;

/// All that the two runs found.
pub(super) struct Findings<'a> {
    pub(super) simulation: &'a Simulation,
    pub(super) outcome: &'a Outcome,
    pub(super) violations: Violations<'a>,
    pub(super) story: Story,
    pub(super) lanes: Vec<Node>,
    pub(super) nodes_without_lanes: usize,
    pub(super) steps: &'a [Fired],
    pub(super) steps_left_out: usize,
}

impl Findings<'_> {
    pub(super) fn title(&self) -> String {
        let scenario = self.simulation.scenario();
        let design = design_label(self.simulation.design().name(), &scenario.settings);
        format!("{} under {}, seed {}", text(&scenario.name), text(design), self.outcome.seed)
    }

    pub(super) fn json(&self, mut recorder: LaneRecorder) -> Value {
        let (outcome, mut left_out) = (self.outcome, self.trim(&mut recorder));
        let lanes_of = |nodes: &[Node]| nodes.iter().filter_map(|&node| recorder.lane(node)).collect::<Vec<_>>();
        let violations = self.violations.listed.iter().map(|it| {
            json!({ "at": it.at.as_micros(), "invariant": it.invariant, "message": text(&it.message), "lanes": lanes_of(&it.nodes) })
        });
        let steps = self.steps.iter().map(|step| {
            let (targets, until) = (step.targets(), step.until.map(|until| until.min(outcome.ended_at).as_micros()));
            let ignored = step.ignored.map(|reason| format!(" (ignored: {reason})")).unwrap_or_default();
            let (words, lanes) = (text(&step.action) + &ignored, (!targets.is_empty()).then(|| lanes_of(&targets)));
            json!({ "at": step.at.as_micros(), "until": until, "text": words, "lanes": lanes })
        });
        let verdicts = outcome.verdicts.iter().map(|(name, verdict)| {
            let reason = if let Verdict::NotJudged(reason) = verdict { text(reason) } else { String::new() };
            json!({ "invariant": name, "verdict": verdict.name(), "reason": reason, "unlisted": self.violations.unlisted.get(name).unwrap_or(&0) })
        });
        let story = self
            .story
            .lines
            .iter()
            .map(|line| json!({ "at": line.at.as_micros(), "when": line.when(), "sign": line.kind.sign(), "text": text(&line.text) }));
        let (violations, steps): (Vec<_>, Vec<_>) = (violations.collect(), steps.collect());
        let frames: Vec<_> = recorder.samplers.into_iter().map(|sampler| sampler.finish(&recorder.moments)).collect();
        left_out.extend(frames.iter().flat_map(frames_left_out));
        let mut remarks = |all: Nearest<Remark>, what: &str| {
            let (offered, kept) = (all.offered, all.into_items());
            left_out.extend(only_the_nearest(offered, kept.len(), what));
            kept
        };
        let (logs, own) = (remarks(recorder.logs, "log lines"), remarks(recorder.own, "events of the protocol's own"));
        json!({
            "title": self.title(),
            "about": text(&self.simulation.scenario().about),
            "digest": outcome.digest,
            "release": env!("CARGO_PKG_VERSION"),
            "start": recorder.first_start.unwrap_or(0).min(0),
            "end": outcome.ended_at.as_micros(),
            "focus": recorder.moments.focus,
            "lanes": self.lanes,
            "hasAllLanes": self.nodes_without_lanes == 0,
            "statuses": Status::ALL.map(Status::name),
            "endings": recorder.endings,
            "items": self.item_names(),
            "singletons": self.simulation.scenario().all_work().singletons,
            "selves": recorder.selves.flat(),
            "views": recorder.views.flat(),
            "work": recorder.work.flat(),
            "promotions": recorder.promotions,
            "frames": frames,
            "logs": logs,
            "own": own,
            "steps": steps,
            "violations": violations,
            "verdicts": verdicts.collect::<Vec<_>>(),
            "badEnding": outcome.availability.bad_ending().map(text),
            "notes": outcome.notes.iter().map(text).collect::<Vec<_>>(),
            "story": story.collect::<Vec<_>>(),
            "ending": self.story.ending.iter().map(text).collect::<Vec<_>>(),
            "leftOut": left_out,
        })
    }

    fn plan(&self) -> WorkPlan {
        let has_work = self.simulation.capabilities().work;
        if has_work { self.simulation.scenario().all_work().plan(None) } else { WorkPlan::default() }
    }

    fn item_names(&self) -> Vec<String> {
        let plan = self.plan();
        plan.items().take(MOST_ITEMS as usize).map(|item| plan.name(item)).collect()
    }

    /// Cuts the recording down to size, and says in sentences what is missing from the page.
    fn trim(&self, recorder: &mut LaneRecorder) -> Vec<String> {
        let focus = recorder.moments.focus;
        let promotions = recorder.promotions.len();
        let kept =
            nearest(&recorder.promotions, recorder.promotions.partition_point(|it| it.0 < focus), MOST_PROMOTIONS);
        recorder.promotions = recorder.promotions[kept].to_vec();
        let counts = [
            (self.nodes_without_lanes, "more nodes have no lane, and their views, work and frames are not shown"),
            (self.plan().len().saturating_sub(MOST_ITEMS as usize), "more work items are not shown"),
            (self.steps_left_out, "more steps are not shown"),
            (promotions - recorder.promotions.len(), "more promotions are not shown"),
            (self.story.left_out, "more lines of the story are not listed"),
        ];
        let counted =
            counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}."));
        let thinned = [
            thin(&mut recorder.selves, "Statuses and leaders", focus, MOST_OTHER_CHANGES),
            thin(&mut recorder.views, "Views", focus, MOST_VIEW_CHANGES),
            thin(&mut recorder.work, "Holdings", focus, MOST_OTHER_CHANGES),
        ];
        counted.chain(thinned.into_iter().flatten()).collect()
    }
}

fn frames_left_out(frames: &KeptFrames) -> impl Iterator<Item = String> {
    let KeptFrames { kind, sent, kept, without_contents, .. } = *frames;
    let contents =
        format!("{without_contents} {kind} frames, the furthest from steps and violations, lack their contents.");
    only_the_nearest(sent, kept, &format!("{kind} frames"))
        .into_iter()
        .chain((without_contents > 0).then_some(contents))
}

fn only_the_nearest(all: u64, kept: usize, what: &str) -> Option<String> {
    ((kept as u64) < all).then(|| format!("Of {all} {what}, the {kept} nearest to steps and violations are kept."))
}

fn thin(changes: &mut Grid, what: &str, focus: Micros, most: usize) -> Option<String> {
    let Thinning { exact: (from, to), slot } = changes.thin(focus, most)?;
    let [from, to, slot] = [from, to, slot].map(Time::from_micros);
    Some(format!("{what} are exact from {from} to {to}. Elsewhere they show only the last change in each {slot}."))
}

/// On one line, and of a bounded length.
pub(super) fn text(words: impl std::fmt::Display) -> String {
    let words = plain(words);
    words.char_indices().nth(LONGEST_TEXT).map_or_else(|| words.clone(), |(end, _)| format!("{}…", &words[..end]))
}
