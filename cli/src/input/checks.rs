use quorate_sim::scenario::unknown_name;
use quorate_sim::{Design, Outcome, Verdict};

use crate::exit::{Error, Result};

/// The invariants that decide the exit status: those of `--check`, or else all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Checks(Vec<&'static str>);

impl Checks {
    pub(crate) fn of(names: &[String], design: &Design) -> Result<Self> {
        let find =
            |name: &String| invariant_named(name, design).map_err(|cause| Error::usage(format!("--check: {cause}")));
        names.iter().map(find).collect::<Result<_>>().map(Self)
    }

    /// Those that were named. Each of them must be judged.
    pub(crate) fn names(&self) -> &[&'static str] {
        &self.0
    }

    pub(crate) fn decides(&self, invariant: &str) -> bool {
        self.0.is_empty() || self.0.contains(&invariant)
    }

    /// Whether one run fails, on its own. One that judged nothing does.
    pub(crate) fn fail(&self, outcome: &Outcome) -> bool {
        outcome.verdicts.iter().any(|(name, verdict)| self.fail_on(name, verdict))
            || outcome.verdicts.iter().all(|(_, verdict)| matches!(verdict, Verdict::NotJudged(_)))
    }

    pub(crate) fn fail_on(&self, invariant: &str, verdict: &Verdict) -> bool {
        match verdict {
            Verdict::Held => false,
            Verdict::Violated => self.decides(invariant),
            Verdict::NotJudged(_) => self.0.contains(&invariant),
        }
    }
}

/// `name` is in its plain spelling. The error is a message.
pub(super) fn invariant_named(name: &str, design: &Design) -> std::result::Result<&'static str, String> {
    let known: Vec<_> = design.invariants().iter().map(|invariant| invariant.name).collect();
    let found = known.iter().copied().find(|known| quorate_core::settings::normalize_name(known) == name);
    found.ok_or_else(|| unknown_name("invariant", name, known))
}
