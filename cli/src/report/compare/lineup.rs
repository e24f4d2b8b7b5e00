//! Which variants the flags ask for.

use quorate_core::settings::normalize_name;
use quorate_sim::Design;
use quorate_sim::measure::Variant;
use quorate_sim::scenario::unknown_name;

use crate::exit::{Error, Result};
use crate::input::{Context, exec_command, flag};

const HANDSHAKE: &str = "lww+handshake=lww,leave=handshake";

#[derive(clap::Args)]
pub(super) struct Lineup {
    /// Designs to compare, or exec:COMMAND (repeatable) [default: all, unless there is a --variant]
    #[arg(long, short, value_name = "A,B")]
    protocol: Vec<String>,
    /// A design or exec:COMMAND with settings, such as acked=lww,leave=handshake (repeatable)
    #[arg(long, value_name = "[NAME=]DESIGN,KEY=VALUE,...")]
    variant: Vec<String>,
    /// Change a setting in every design that has it (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = flag::setting)]
    set: Vec<(String, String)>,
}

/// A variant, and the value of `--protocol` that gives its design.
pub(super) struct Entrant {
    pub(super) variant: Variant,
    pub(super) protocol: String,
    /// The flag's value.
    typed: String,
    /// A program chose the name, so another may have the same.
    is_self_named: bool,
}

impl Entrant {
    fn of(design: Design, typed: &str) -> Self {
        let is_self_named = exec_command(typed).is_some();
        let protocol = if is_self_named { typed } else { design.name() }.to_owned();
        Self { variant: Variant::new(design), protocol, typed: typed.to_owned(), is_self_named }
    }
}

impl Lineup {
    pub(super) fn starts_programs(&self) -> bool {
        self.protocol.iter().any(|text| is_command(text)) || self.variant.iter().any(|text| program(text).is_some())
    }

    /// With the index of the baseline, which becomes the first variant if it names none of them.
    /// An `introduction` to all the designs also has the cheapest cure for a leave.
    pub(super) fn entrants(
        &self,
        context: &Context,
        baseline: Option<&str>,
        introduction: bool,
    ) -> Result<(Vec<Entrant>, Option<usize>)> {
        let mut entrants = Vec::new();
        for text in &self.protocol {
            for protocol in if is_command(text) { vec![text.as_str()] } else { text.split(',').collect() } {
                entrants.push(Entrant::of(context.design_from_flag(protocol)?, protocol));
            }
        }
        for text in &self.variant {
            entrants.push(parse(context, "--variant", text)?);
        }
        if entrants.is_empty() {
            entrants.extend(context.designs().iter().map(|design| Entrant::of(design.clone(), design.name())));
            entrants.extend(parse(context, "--variant", HANDSHAKE).ok().filter(|_| introduction));
        }
        let baseline = baseline.map(|text| find_or_add(context, &mut entrants, text)).transpose()?;
        let names = distinct_names(&entrants);
        entrants.iter_mut().zip(names).for_each(|(entrant, name)| entrant.variant.name = name);
        self.share_settings(&mut entrants)?;
        check(&entrants).map(|()| (entrants, baseline))
    }

    fn share_settings(&self, entrants: &mut [Entrant]) -> Result<()> {
        // The last `--set` of a name wins, and a variant's own setting wins over that.
        for (name, value) in self.set.iter().rev() {
            let known: Vec<_> = entrants.iter().flat_map(|it| setting_names(&it.variant.design)).collect();
            if !known.contains(&name.as_str()) {
                return Err(Error::usage(format!("--set: {}", unknown_name("setting", name, known))));
            }
            for Entrant { variant, .. } in entrants.iter_mut() {
                if setting_names(&variant.design).contains(&name.as_str()) {
                    variant.settings.entry(name.clone()).or_insert_with(|| value.clone());
                }
            }
        }
        Ok(())
    }
}

/// No design's name has a colon, and a command may have commas.
fn is_command(protocol: &str) -> bool {
    protocol.contains(':')
}

fn setting_names(design: &Design) -> Vec<&'static str> {
    design.settings().iter().map(|setting| setting.name).collect()
}

/// Programs that call themselves the same are numbered.
fn distinct_names(entrants: &[Entrant]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for Entrant { variant: Variant { name, .. }, is_self_named, .. } in entrants {
        let mut candidates = [name.clone()].into_iter().chain((2..).map(|nth| format!("{name} ({nth})")));
        names.extend(candidates.find(|candidate| !is_self_named || !names.contains(candidate)));
    }
    names
}

fn find_or_add(context: &Context, entrants: &mut Vec<Entrant>, text: &str) -> Result<usize> {
    let names = distinct_names(entrants);
    let by_name = |same: &dyn Fn(&str) -> bool| names.iter().position(|name| same(name));
    let found = by_name(&|name| name == text).or_else(|| entrants.iter().position(|it| it.typed == text));
    let found = found.or_else(|| by_name(&|name| !is_command(text) && normalize_name(name) == normalize_name(text)));
    if found.is_none() {
        if !text.contains(['=', ':']) && context.design_named(text).is_err() {
            let unknown = unknown_name("variant", text, names.iter().map(String::as_str));
            return Err(Error::usage(format!("--baseline: {unknown}")));
        }
        entrants.insert(0, parse(context, "--baseline", text)?);
    }
    if entrants.len() < 2 {
        return Err(Error::usage("--baseline needs another variant to set against it"));
    }
    Ok(found.unwrap_or(0))
}

/// The name, if any, and the rest of `[NAME=]exec:COMMAND,KEY=VALUE,...`.
fn program(text: &str) -> Option<(Option<&str>, &str)> {
    let named = text.split_once('=').filter(|(name, _)| !name.contains([',', ':']));
    let (name, rest) = named.map_or((None, text), |(name, rest)| (Some(name), rest));
    exec_command(rest).map(|_| (name, rest))
}

/// The settings begin at the first comma outside the shell's quotes that only `KEY=VALUE`s follow.
fn split_off_settings(text: &str) -> (&str, Vec<&str>) {
    let is_name = |name: &str| name.trim().chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    let is_setting = |part: &str| part.split_once('=').is_some_and(|(name, _)| is_name(name));
    let (mut quote, mut is_escaped) = (None, false);
    for (index, character) in text.char_indices() {
        match (character, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            ('\\', None | Some('"')) => is_escaped = true,
            ('\'' | '"', None) => quote = Some(character),
            (_, Some(open)) if character == open => quote = None,
            (',', None) if text[index + 1..].split(',').all(is_setting) => {
                return (&text[..index], text[index + 1..].split(',').collect());
            }
            _ => {}
        }
    }
    (text, Vec::new())
}

fn parse(context: &Context, flag: &str, text: &str) -> Result<Entrant> {
    let refuse = |cause: String| Error::usage(format!("{flag} {text}: {cause}"));
    let (mut entrant, name, settings) = if let Some((name, rest)) = program(text) {
        let (protocol, settings) = split_off_settings(rest);
        let entrant = Entrant::of(context.design_from_flag(protocol)?, protocol);
        let own_name = format!("{}{}", entrant.variant.name, &rest[protocol.len()..]);
        (Entrant { is_self_named: name.is_none(), ..entrant }, name.map_or(own_name, str::to_owned), settings)
    } else {
        let mut parts = text.split([',', ':']);
        let head = parts.next().unwrap_or_default();
        let (name, design) = head.split_once('=').unwrap_or((text, head));
        (Entrant::of(context.design_named(design).map_err(refuse)?.clone(), design), name.to_owned(), parts.collect())
    };
    if name.trim().is_empty() {
        return Err(refuse("write NAME=DESIGN,KEY=VALUE, such as acked=lww,leave=handshake".to_owned()));
    }
    (entrant.variant.name, entrant.typed) = (name.trim().to_owned(), text.to_owned());
    for part in settings {
        let ((setting, value), known) = (flag::setting(part).map_err(refuse)?, setting_names(&entrant.variant.design));
        if !known.contains(&setting.as_str()) {
            return Err(refuse(unknown_name("setting", &setting, known)));
        }
        entrant.variant.settings.insert(setting, value);
    }
    Ok(entrant)
}

fn check(entrants: &[Entrant]) -> Result<()> {
    for (index, Entrant { variant, .. }) in entrants.iter().enumerate() {
        if entrants[..index].iter().any(|earlier| earlier.variant.name == variant.name) {
            return Err(Error::usage(format!("two variants are called {}", variant.name)));
        }
        variant.design.check(&variant.settings).map_err(|error| Error::usage(format!("{}: {error}", variant.name)))?;
    }
    Ok(())
}
