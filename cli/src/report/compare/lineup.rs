//! Which variants the flags ask for.

use quorate_sim::Design;
use quorate_sim::measure::Variant;
use quorate_sim::scenario::unknown_name;

use crate::exit::{Error, Result};
use crate::input::{Context, flag};

#[derive(clap::Args)]
pub(super) struct Lineup {
    /// Designs to compare, or exec:COMMAND (repeatable) [default: all, unless there is a --variant]
    #[arg(long, short, value_name = "A,B")]
    protocol: Vec<String>,
    /// A design with settings, such as acked=lww,leave=handshake (repeatable)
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
}

impl Lineup {
    pub(super) fn starts_programs(&self) -> bool {
        self.protocol.iter().any(|text| is_command(text))
    }

    pub(super) fn entrants(&self, context: &Context) -> Result<Vec<Entrant>> {
        let mut entrants = Vec::new();
        for text in &self.protocol {
            for protocol in if is_command(text) { vec![text.as_str()] } else { text.split(',').collect() } {
                let variant = Variant::new(context.design_from_flag(protocol)?);
                let protocol = if is_command(text) { protocol } else { variant.design.name() }.to_owned();
                entrants.push(Entrant { variant, protocol });
            }
        }
        let known = |variant: Variant| Entrant { protocol: variant.design.name().to_owned(), variant };
        for text in &self.variant {
            let variant = parse(context, text).map_err(|cause| Error::usage(format!("--variant {text}: {cause}")))?;
            entrants.push(known(variant));
        }
        if entrants.is_empty() {
            entrants.extend(context.designs().iter().cloned().map(Variant::new).map(known));
        }
        self.share_settings(&mut entrants)?;
        check(&entrants).map(|()| entrants)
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

fn parse(context: &Context, text: &str) -> std::result::Result<Variant, String> {
    let mut parts = text.split([',', ':']);
    let head = parts.next().unwrap_or_default();
    let (name, design) = head.split_once('=').unwrap_or((text, head));
    if name.trim().is_empty() {
        return Err("write NAME=DESIGN,KEY=VALUE, such as acked=lww,leave=handshake".to_owned());
    }
    let mut variant = Variant::new(context.design_named(design)?.clone()).named(name.trim());
    for part in parts {
        let ((setting, value), known) = (flag::setting(part)?, setting_names(&variant.design));
        if !known.contains(&setting.as_str()) {
            return Err(unknown_name("setting", &setting, known));
        }
        variant = variant.with_setting(setting, value);
    }
    Ok(variant)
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
