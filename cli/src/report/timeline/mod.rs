//! One run as a page that works offline: its data, and the script in `page/` that draws it.
//!
//! The script is JavaScript modules with types in JSDoc, which the binary joins into one, so that building needs only
//! Rust. Keep each `import` on one line, and top-level names distinct. Playwright is pinned to a release that can drive
//! Debian's Firefox.
//!
//! ```sh
//! .ci/browser                                 # type check, lint, and tests in headless Chromium
//! FIREFOX=/usr/bin/firefox-esr .ci/browser    # the same in Firefox
//! npm --prefix testbed/browser run screenshot # docs/timeline.png
//! ```

mod data;
mod frames;
mod grid;
mod moments;
mod recorder;
mod survey;
mod violations;

use quorate_sim::story::Narrator;
use quorate_sim::{Node, Simulation};

use self::data::{Findings, MOST_STEPS};
use self::recorder::LaneRecorder;
use self::survey::Survey;
use self::violations::Violations;
use super::markup;
use crate::exit::{Error, Result};

/// Each after those that it imports.
const MODULES: [&str; 13] = [
    include_str!("page/dom.js"),
    include_str!("page/run.js"),
    include_str!("page/words.js"),
    include_str!("page/state.js"),
    include_str!("page/link.js"),
    include_str!("page/outages.js"),
    include_str!("page/spans.js"),
    include_str!("page/arrows.js"),
    include_str!("page/lanes.js"),
    include_str!("page/matrix.js"),
    include_str!("page/panels.js"),
    include_str!("page/feed.js"),
    include_str!("page/main.js"),
];

/// The page that `--html` writes for one seed.
pub(crate) fn render(simulation: &Simulation, seed: u64) -> Result<String> {
    let mut survey = Survey::new(Narrator::new(simulation.scenario()));
    let outcome = simulation.observe(seed, &mut survey)?;
    let mut lanes = survey.lanes(&outcome);
    let nodes_without_lanes = survey.nodes.len() - lanes.len();
    lanes.extend(simulation.capabilities().lease_store.then_some(Node::LEASE));

    let mut recorder = LaneRecorder::new(&lanes, survey.moments(&outcome));
    let again = simulation.observe(seed, &mut recorder)?;
    if again.digest != outcome.digest {
        return Err(Error::tool("--html runs the seed twice, and the runs differed: try --check-determinism"));
    }
    let (story, all_steps) = (survey.narrator.finish(&outcome), survey.steps);
    let steps = survey::near(&all_steps, recorder.moments.focus, MOST_STEPS);
    let steps_left_out = all_steps.len() - steps.len();
    let violations = Violations::of(&outcome, &again);
    let findings = Findings {
        simulation,
        outcome: &outcome,
        violations,
        story,
        lanes,
        nodes_without_lanes,
        steps,
        steps_left_out,
    };

    // Only `<` can end a script element, and in JSON it can only be inside a string.
    let data = findings.json(recorder).to_string().replace('<', "\\u003c");
    let body = format!(
        "{}<script type=\"application/json\" id=\"data\">{data}</script>\n<script type=\"module\">\n{}</script>\n",
        include_str!("page/body.html"),
        script()
    );
    Ok(markup::page(&findings.title(), include_str!("page/timeline.css"), &body))
}

/// The modules as one. Their names are all different, and each import takes one line.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line, "\n"]).collect()
}
