//! The things that `list` and `explain` know of, and their JSON.

use quorate_sim::scenario::{Builtin, Settings};
use quorate_sim::{Design, InvariantInfo, SettingInfo};
use serde_json::{Value, json};

use crate::input::Context;

/// One setting, as each design that has it defines it.
pub(super) struct Setting<'a> {
    pub(super) name: &'static str,
    pub(super) about: &'static str,
    pub(super) uses: Vec<(&'a Design, SettingInfo)>,
}

/// Those of all designs, each once.
pub(super) fn settings(context: &Context) -> Vec<Setting<'_>> {
    let mut settings: Vec<Setting> = Vec::new();
    for design in context.designs() {
        for info in design.settings() {
            match settings.iter_mut().find(|setting| setting.name == info.name) {
                Some(setting) => setting.uses.push((design, info)),
                None => settings.push(Setting { name: info.name, about: info.about, uses: vec![(design, info)] }),
            }
        }
    }
    settings
}

/// Those of all designs, each once.
pub(super) fn invariants(context: &Context) -> Vec<InvariantInfo> {
    let mut invariants: Vec<InvariantInfo> = Vec::new();
    for invariant in context.designs().iter().flat_map(Design::invariants) {
        if !invariants.iter().any(|known| known.name == invariant.name) {
            invariants.push(invariant);
        }
    }
    invariants
}

pub(super) fn is_default(design: &Design, context: &Context) -> bool {
    design.name() == context.default_design().name()
}

pub(super) fn builtin_json(builtin: &Builtin) -> Value {
    json!({"name": builtin.name(), "group": builtin.group(), "about": builtin.scenario().about})
}

pub(super) fn design_json(design: &Design, context: &Context) -> Value {
    let settings: Vec<_> = design.settings().iter().map(|info| use_json("name", info.name, info)).collect();
    json!({"name": design.name(), "about": design.about(), "default": is_default(design, context), "settings": settings,
        "message_types": design.message_types(), "marks": design.marks(), "events": design.events(),
        "commands": commands(design)})
}

/// The names of the commands of its own that it takes with its default settings.
pub(super) fn commands(design: &Design) -> Vec<String> {
    design.check(&Settings::new()).into_iter().flat_map(|it| it.commands).map(|command| command.name).collect()
}

pub(super) fn invariant_json(invariant: &InvariantInfo) -> Value {
    json!({"name": invariant.name, "about": invariant.about, "details": invariant.details})
}

pub(super) fn setting_json(setting: &Setting) -> Value {
    let designs: Vec<_> = setting.uses.iter().map(|(design, info)| use_json("design", design.name(), info)).collect();
    json!({"name": setting.name, "about": setting.about, "designs": designs})
}

fn use_json(key: &str, name: &str, info: &SettingInfo) -> Value {
    json!({key: name, "about": info.about, "default": info.default, "choices": info.choices})
}
