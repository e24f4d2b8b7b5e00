//! What to choose, as far as the figures of one comparison can say.

use super::reading::{LOSSES, Metric, TRAFFIC, WAITS};
use super::results::{Results, VariantResults};
use super::sections::{Block, broken};

/// A price is named if it is this many times that of another variant.
const DEARER: f64 = 1.25;

/// A gate has its own verdict, and one variant is no choice.
pub(super) fn blocks(results: &Results) -> Vec<Block> {
    if results.gate.is_some() || results.variants.len() < 2 {
        return Vec::new();
    }
    // Where another variant broke an invariant, not to be judged on it is no pass.
    let doubts =
        |it: &VariantResults| broken(results).filter(|name| !it.figures.share(name).held()).collect::<Vec<_>>();
    let fewest = results.variants.iter().map(|it| doubts(it).len()).min().unwrap_or(0);
    let (best, rest): (Vec<_>, Vec<_>) = results.variants.iter().partition(|it| doubts(it).len() == fewest);
    let names = best.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ");
    let verdict = match (fewest, best.len()) {
        (0, 1) => format!("Choose {names}: it alone keeps every invariant that another breaks in these runs."),
        (0, _) => format!("Choose by price among {names}: they break no invariant in these runs."),
        _ => format!("None keeps every invariant in these runs. Closest: {names}."),
    };
    let describe = |variant: &&VariantResults| {
        let prices = best.iter().any(|it| it.name == variant.name).then(|| prices(results, variant));
        let words = [shortfall(variant, &doubts(variant)), prices].into_iter().flatten().collect::<Vec<_>>();
        (variant.name.clone(), words.join(" "))
    };
    let variants = best.iter().chain(&rest).map(describe).collect();
    vec![Block::Heading("What to choose".to_owned()), Block::Text(verdict), Block::Glossary(variants)]
}

fn shortfall(variant: &VariantResults, doubts: &[&str]) -> Option<String> {
    let (breaks, unjudged): (Vec<_>, Vec<_>) =
        doubts.iter().copied().partition(|it| variant.figures.share(it).violated > 0);
    let listed = |names: Vec<&str>| match names.len() {
        0 => None,
        1..=3 => Some(names.join(", ")),
        count => Some(format!("{count} invariants")),
    };
    let sentences = [
        listed(breaks).map(|names| format!("It breaks {names}.")),
        listed(unjudged).map(|names| format!("It is not judged on {names}.")),
        (variant.figures.bad_endings.violated > 0)
            .then(|| "Some runs end with no leader or with unowned work.".to_owned()),
    ];
    sentences.into_iter().flatten().reduce(|all, next| all + " " + &next)
}

fn prices(results: &Results, variant: &VariantResults) -> String {
    let is_dearer = |metric: &&Metric| {
        let value = |it: &VariantResults| metric.read(&it.figures).value().map(|(value, _)| value);
        results.variants.iter().filter_map(value).any(|other| value(variant) > Some(other * DEARER))
    };
    let dearer = WAITS.iter().chain(&LOSSES).chain(&TRAFFIC).filter(is_dearer);
    let dearer = dearer.map(|metric| format!("{} ({})", metric.title, metric.read(&variant.figures).brief()));
    match dearer.collect::<Vec<_>>().join("; ") {
        none if none.is_empty() => "No other is much cheaper in anything.".to_owned(),
        some => format!("It pays more than some in: {some}."),
    }
}
