use std::path::{Path, PathBuf};

use quorate_core::settings::{format_duration, normalize_name};
use quorate_sim::scenario::{Builtin, Expectation, Settings, unknown_name};
use quorate_sim::{Design, InvariantInfo, Scenario, SettingInfo};
use serde_json::json;

use super::layout::{print_paragraph, print_table, print_title};
use super::scenario::{print_scenario, subject};
use super::topic::{self, Setting};
use crate::exit::{Error, Result, Status};
use crate::input::{Context, ScenarioFile, exec_command};
use crate::output::{print_json, print_json_text, say};

const TERMS: &str = "A process is healthy while it runs, has not been told to go, and is not paused or cut off for more than \
    a blip. It is sound once it has been healthy for the grace, which is the time that a design's settings give it to get \
    over a fault. `explain` on a design shows its grace.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A name that `list` shows, a scenario file, or exec:COMMAND
    #[arg(required_unless_present = "protocol")]
    name: Option<PathBuf>,
    /// Look only at this design, or at exec:COMMAND
    #[arg(long, short, value_name = "NAME")]
    protocol: Option<String>,
    /// Print it as JSON. For a scenario that is its file, ready to copy and change
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let program = args.name.as_deref().and_then(Path::to_str).filter(|text| exec_command(text).is_some());
    let context = &context.narrowed_to(args.protocol.as_deref().or(program))?;
    let asked = match args.name.as_deref() {
        Some(asked) if program.is_none() || args.protocol.is_some() => asked,
        _ => Path::new(context.designs()[0].name()),
    };
    let name = normalize_name(&asked.to_string_lossy());
    let (invariants, settings) = (topic::invariants(context), topic::settings(context));
    // One name may have several meanings, as `clean-leave` has.
    let mut meanings = Vec::new();
    meanings.extend(context.design_named(&name).ok().map(Meaning::Design));
    meanings.extend(invariants.iter().find(|it| normalize_name(it.name) == name).map(Meaning::Invariant));
    meanings.extend(settings.iter().find(|it| it.name == name).map(Meaning::Setting));
    let is_file = asked.exists() || asked == Path::new("-");
    if Builtin::find(&name).is_some() || (is_file && meanings.is_empty()) {
        meanings.push(Meaning::Scenario(Box::new(ScenarioFile::load(asked)?.scenario)));
    }
    let Some(first) = meanings.first() else {
        let known = context.designs().iter().map(Design::name).chain(Builtin::all().iter().map(|it| it.name()));
        let known = known.chain(invariants.iter().map(|it| it.name)).chain(settings.iter().map(|it| it.name));
        let unknown = unknown_name("name", &asked.to_string_lossy(), known);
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

fn print_design(design: &Design, context: &Context) {
    print_title(
        design.name(),
        if topic::is_default(design, context) { "the default design" } else { "a design" },
        design.about(),
    );
    print_settings(design);
    let commands = topic::commands(design);
    let commands: Vec<&str> = commands.iter().map(String::as_str).collect();
    for (title, names) in [
        ("Message types", design.message_types()),
        ("Marks", design.marks()),
        ("Events", design.events()),
        ("Commands", &commands),
    ] {
        if !names.is_empty() {
            print_paragraph(&format!("{title}: {}.", names.join(", ")));
            say!();
        }
    }
    if let Ok(capabilities) = design.check(&Settings::new()) {
        print_paragraph(&format!("With these defaults, its grace is {}.", format_duration(capabilities.grace())));
        say!();
    }
    let expects_breach = |it: &&Expectation| it.protocol.as_deref() == Some(design.name()) && it.settings.is_empty();
    let breaches = Builtin::all().iter().filter_map(|builtin| {
        let scenario = builtin.scenario();
        let broken: Vec<_> = scenario.expect.iter().filter(expects_breach).flat_map(|it| it.violates.clone()).collect();
        (!broken.is_empty()).then(|| (builtin.name(), broken.join(", ")))
    });
    print_table("Built-in scenarios in which it is expected to break an invariant", breaches);
}

pub(super) fn print_settings(design: &Design) {
    print_table(
        "Settings",
        design.settings().iter().map(|info| (info.name, format!("{} ({})", info.about, values(info)))),
    );
}

fn print_invariant(invariant: &InvariantInfo) {
    print_title(invariant.name, "an invariant", invariant.about);
    print_paragraph(invariant.details);
    say!();
    if ["sound", "grace"].iter().any(|term| invariant.details.contains(term)) {
        print_paragraph(TERMS);
        say!();
    }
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
