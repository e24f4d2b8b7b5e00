//! A scenario in words.

use quorate_core::settings::format_duration;
use quorate_sim::Scenario;
use quorate_sim::scenario::Expectation;

use super::layout::{print_table, print_title};
use crate::output::{paint, plain, say, style};

pub(super) fn print_scenario(scenario: &Scenario) {
    print_title(
        &scenario.name,
        if scenario.digest.is_some() { "a saved failure" } else { "a scenario" },
        &scenario.about,
    );
    print_table("Cluster", cluster(scenario).into_iter());
    say!("{}", paint(style::STRONG, "Steps"));
    scenario.steps.iter().for_each(|step| say!("  {}", plain(step)));
    if let Some(chaos) = &scenario.chaos {
        say!("  each seed adds {} of its own within {}", chaos.steps, format_duration(chaos.lasting));
    }
    let at_least = if scenario.settle.is_some() { "" } else { "at least " };
    say!(
        "  the run goes on for {at_least}{} more",
        format_duration(scenario.settle.unwrap_or(Scenario::DEFAULT_SETTLE))
    );
    if !scenario.expect.is_empty() {
        say!("\n{}", paint(style::STRONG, "Expected"));
    }
    for expectation in &scenario.expect {
        say!("  {}: {}", plain(subject(expectation)), plain(claims(expectation)));
        if !expectation.about.is_empty() {
            say!("    {}", paint(style::FAINT, &expectation.about));
        }
    }
}

fn cluster(scenario: &Scenario) -> Vec<(&'static str, String)> {
    let (network, work) = (&scenario.network, &scenario.work);
    let (low, high) = (format_duration(*network.latency.start()), format_duration(*network.latency.end()));
    let (singletons, shards, handoff) = (work.singletons, work.shards, format_duration(work.handoff));
    let rows = [
        ("nodes", Some(scenario.nodes.to_string())),
        ("seeds", Some(joined(&scenario.seeds))),
        ("rejoin", scenario.rejoin.then(|| "yes".to_owned())),
        ("design", scenario.protocol.clone()),
        ("settings", Some(joined(scenario.settings.iter().map(|(name, value)| format!("{name}={value}"))))),
        ("seed", scenario.seed.map(|seed| seed.to_string())),
        ("network", Some(format!("latency {low}..{high}, loss {}, duplicate {}", network.loss, network.duplicate))),
        ("transport", network.transport.map(|transport| transport.name().to_owned())),
        ("bandwidth", network.bandwidth.map(|bandwidth| bandwidth.to_string())),
        ("frame cost", (!network.frame_cost.is_zero()).then(|| format_duration(network.frame_cost))),
        (
            "work",
            (singletons + shards > 0).then(|| format!("singletons {singletons}, shards {shards}, handoff {handoff}")),
        ),
        ("work's role", work.role.clone()),
        ("roles", Some(joined(scenario.roles.iter().map(|(node, roles)| format!("{node} ({})", roles.join(", ")))))),
        ("supervise", scenario.supervise.map(format_duration)),
    ];
    rows.into_iter().filter_map(|(name, text)| Some((name, text.filter(|text| !text.is_empty())?))).collect()
}

/// The design and settings that an expectation is about.
pub(super) fn subject(expectation: &Expectation) -> String {
    let settings: String = expectation.settings.iter().map(|(name, value)| format!(" {name}={value}")).collect();
    format!("{}{settings}", expectation.protocol.as_deref().unwrap_or("its design"))
}

fn claims(expectation: &Expectation) -> String {
    let everything = if expectation.violates.is_empty() { "everything" } else { "everything else" };
    let claims = [
        ("breaks", joined(&expectation.violates)),
        (
            "keeps",
            joined(expectation.holds.iter().map(String::as_str).chain(expectation.holds_all.then_some(everything))),
        ),
        ("ends with", joined(&expectation.running)),
        ("ends without", joined(&expectation.gone)),
        ("stays within", joined(expectation.at_most.iter().map(|(name, most)| format!("{name} {most}")))),
        ("exceeds", joined(expectation.exceeds.iter().map(|(name, least)| format!("{name} {least}")))),
    ];
    let claims = claims.iter().filter(|(_, objects)| !objects.is_empty());
    claims.map(|(verb, objects)| format!("{verb} {objects}")).collect::<Vec<_>>().join("; ")
}

fn joined(parts: impl IntoIterator<Item = impl ToString>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}
