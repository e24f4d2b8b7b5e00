use clap::ValueEnum;
use quorate_sim::scenario::Builtin;
use serde_json::{Value, json};

use super::explain::print_settings;
use super::layout::print_table;
use super::topic;
use crate::exit::{Result, Status};
use crate::input::Context;
use crate::output::{plain, print_json, say};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// List only these
    #[arg(ignore_case = true)]
    what: Option<Section>,
    /// List only what this design has, or exec:COMMAND
    #[arg(long, short, value_name = "NAME")]
    protocol: Option<String>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Section {
    Scenarios,
    #[value(alias = "protocols")]
    Designs,
    Invariants,
    Settings,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let context = &context.narrowed_to(args.protocol.as_deref())?;
    let sections = args.what.as_ref().map_or(Section::value_variants(), std::slice::from_ref);
    if args.json {
        let mut lists = json!({"version": 1});
        for section in sections {
            let (name, entries) = section.json(context);
            lists[name] = entries;
        }
        print_json(&lists);
    } else {
        sections.iter().for_each(|section| section.print(context));
        let explain = args.protocol.iter().fold(context.command("explain"), |it, name| it.flag("--protocol", name));
        say!("To read about one: {explain} NAME");
    }
    Ok(Status::Sound)
}

impl Section {
    fn json(self, context: &Context) -> (&'static str, Value) {
        match self {
            Self::Scenarios => ("scenarios", Builtin::all().iter().map(topic::builtin_json).collect()),
            Self::Designs => ("designs", context.designs().iter().map(|it| topic::design_json(it, context)).collect()),
            Self::Invariants => ("invariants", topic::invariants(context).iter().map(topic::invariant_json).collect()),
            Self::Settings => ("settings", topic::settings(context).iter().map(topic::setting_json).collect()),
        }
    }

    fn print(self, context: &Context) {
        match self {
            Self::Scenarios => {
                for group in Builtin::all().chunk_by(|a, b| a.group() == b.group()) {
                    let rows = group.iter().map(|builtin| (builtin.name(), builtin.scenario().about));
                    print_table(&format!("Scenarios: {}", group[0].group()), rows);
                }
            }
            Self::Designs => {
                let mark = |design| if topic::is_default(design, context) { " (default)" } else { "" };
                print_table(
                    "Designs",
                    context.designs().iter().map(|it| (it.name(), format!("{}{}", it.about(), mark(it)))),
                );
            }
            Self::Invariants => {
                print_table("Invariants", topic::invariants(context).iter().map(|it| (it.name, it.about)))
            }
            Self::Settings => match context.designs() {
                [only] if only.settings().is_empty() => say!("{} has no settings.\n", plain(only.name())),
                [only] => print_settings(only),
                _ => print_table("Settings", topic::settings(context).iter().map(|it| (it.name, it.about))),
            },
        }
    }
}
