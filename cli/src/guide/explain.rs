use std::path::{Path, PathBuf};

use quorate_core::settings::{format_duration, normalize_name};
use quorate_sim::internal::unknown_name;
use quorate_sim::scenario::{Builtin, Expectation};
use quorate_sim::{Design, InvariantInfo, Scenario, SettingInfo};
use serde_json::json;

use super::list::print_table;
use super::topic::{self, Setting};
use crate::exit::{Error, Result, Status};
use crate::input::{Context, ScenarioFile};
use crate::output::{paint, plain, print_json, print_json_text, say, style};

const PARAGRAPH_WIDTH: usize = 100;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A name that `list` shows, or a scenario file
    name: PathBuf,
    /// Print it as JSON. For a scenario that is its file, ready to copy and change
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let name = normalize_name(&args.name.to_string_lossy());
    let (invariants, settings) = (topic::invariants(context), topic::settings(context));
    // One name may have several meanings, as `clean-leave` has.
    let mut meanings = Vec::new();
    meanings.extend(context.design_named(&name).ok().map(Meaning::Design));
    meanings.extend(invariants.iter().find(|it| normalize_name(it.name) == name).map(Meaning::Invariant));
    meanings.extend(settings.iter().find(|it| it.name == name).map(Meaning::Setting));
    let is_file = args.name.exists() || args.name == Path::new("-");
    if Builtin::find(&name).is_some() || (is_file && meanings.is_empty()) {
        meanings.push(Meaning::Scenario(Box::new(ScenarioFile::load(&args.name)?.scenario)));
    }
    let Some(first) = meanings.first() else {
        let known = context.designs().iter().map(Design::name).chain(Builtin::all().iter().map(|it| it.name()));
        let known = known.chain(invariants.iter().map(|it| it.name)).chain(settings.iter().map(|it| it.name));
        let unknown = unknown_name("name", &args.name.to_string_lossy(), known);
        return Err(Error::usage(format!("{unknown}\n`list` shows the scenarios, designs, invariants and settings.")));
    };
    if args.json {
        first.print_json(context)
    } else {
        meanings.iter().for_each(|meaning| meaning.print(context))
    }
    Ok(Status::Sound)
}

enum Meaning<'a> {
    Design(&'a Design),
    Invariant(&'a InvariantInfo),
    Setting(&'a Setting<'a>),
    Scenario(Box<Scenario>),
}

impl Meaning<'_> {
    fn print(&self, context: &Context) {
        match self {
            Self::Design(design) => print_design(design, context),
            Self::Invariant(invariant) => print_invariant(invariant),
            Self::Setting(setting) => print_setting(setting),
            Self::Scenario(scenario) => print_scenario(scenario),
        }
    }

    fn print_json(&self, context: &Context) {
        let mut value = match self {
            Self::Design(design) => topic::design_json(design, context),
            Self::Invariant(invariant) => topic::invariant_json(invariant),
            Self::Setting(setting) => topic::setting_json(setting),
            Self::Scenario(scenario) => return print_json_text(&scenario.to_json()),
        };
        value["version"] = json!(1);
        print_json(&value);
    }
}

fn print_title(name: &str, what: &str, about: &str) {
    say!("{}, {what}", paint(style::STRONG, name));
    print_paragraph(about);
    say!();
}

fn print_paragraph(text: &str) {
    let mut line = String::new();
    for word in text.split_whitespace() {
        if !line.is_empty() && line.len() + word.len() > PARAGRAPH_WIDTH {
            say!("{}", plain(std::mem::take(&mut line).trim_end()));
        }
        line.extend([word, " "]);
    }
    if !line.is_empty() {
        say!("{}", plain(line.trim_end()));
    }
}

fn print_design(design: &Design, context: &Context) {
    print_title(
        design.name(),
        if topic::is_default(design, context) { "the default design" } else { "a design" },
        design.about(),
    );
    print_table(
        "Settings",
        design.settings().iter().map(|info| (info.name, format!("{} ({})", info.about, values(info)))),
    );
    let expects_breach = |it: &&Expectation| it.protocol.as_deref() == Some(design.name()) && it.settings.is_empty();
    let breaches = Builtin::all().iter().filter_map(|builtin| {
        let scenario = builtin.scenario();
        let broken: Vec<_> = scenario.expect.iter().filter(expects_breach).flat_map(|it| it.violates.clone()).collect();
        (!broken.is_empty()).then(|| (builtin.name(), broken.join(", ")))
    });
    print_table("Built-in scenarios in which it is expected to break an invariant", breaches);
}

fn print_invariant(invariant: &InvariantInfo) {
    print_title(invariant.name, "an invariant", invariant.about);
    print_paragraph(invariant.details);
    say!();
    let breaches = Builtin::all().iter().filter_map(|builtin| {
        let scenario = builtin.scenario();
        let broken = scenario.expect.iter().filter(|it| it.violates.iter().any(|name| name == invariant.name));
        let designs: Vec<_> = broken.map(subject).collect();
        (!designs.is_empty()).then(|| (builtin.name(), designs.join(", ")))
    });
    print_table("Built-in scenarios in which a design is expected to break it", breaches);
}

fn print_setting(setting: &Setting) {
    print_title(setting.name, "a setting", setting.about);
    print_table("Designs that have it", setting.uses.iter().map(|(design, info)| (design.name(), values(info))));
}

fn values(info: &SettingInfo) -> String {
    let default =
        if info.default.is_empty() { "not set by default".to_owned() } else { format!("default {}", info.default) };
    if info.choices.is_empty() { default } else { format!("{default}; one of {}", info.choices.join(", ")) }
}

fn print_scenario(scenario: &Scenario) {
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
    say!("  the run goes on for {} more", format_duration(scenario.settle));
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
        ("design", scenario.protocol.clone()),
        ("settings", Some(joined(scenario.settings.iter().map(|(name, value)| format!("{name}={value}"))))),
        ("seed", scenario.seed.map(|seed| seed.to_string())),
        ("network", Some(format!("latency {low}..{high}, loss {}, duplicate {}", network.loss, network.duplicate))),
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
fn subject(expectation: &Expectation) -> String {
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
    ];
    let claims = claims.iter().filter(|(_, objects)| !objects.is_empty());
    claims.map(|(verb, objects)| format!("{verb} {objects}")).collect::<Vec<_>>().join("; ")
}

fn joined(parts: impl IntoIterator<Item = impl ToString>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}
