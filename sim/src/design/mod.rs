//! A protocol with its type erased, so that it can be chosen by name.

mod builtin;

use std::collections::BTreeSet;
use std::fmt::{self, Debug};
use std::ops::ControlFlow;
use std::sync::Arc;

use quorate_core::settings::{Configure, normalize_name};
use quorate_core::{Capabilities, ConfigError, Protocol};

use crate::judge::{self, Invariant, InvariantInfo, MakeInvariant};
use crate::progress::{Monitor, Progress};
use crate::scenario::{Act, Settings};
use crate::world::{AnyWorld, Binding, Cloner, Setup, World};
use crate::{Node, RunError};

/// A protocol that the simulator can run: a built-in design, or your own. Cheap to clone.
#[derive(Clone)]
pub struct Design {
    name: Arc<str>,
    about: Arc<str>,
    driver: Arc<dyn Driver>,
    acts: Arc<[Act]>,
    extra_invariants: Vec<MakeInvariant>,
    pub(crate) monitor: Option<Monitor>,
}

/// One setting of a [`Design`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SettingInfo {
    /// Its name.
    pub name: &'static str,
    /// What it does.
    pub about: &'static str,
    /// Its value unless it is set.
    pub default: String,
    /// The words it takes, if it is a choice between words.
    pub choices: &'static [&'static str],
}

/// Runs one protocol type in the world.
pub(crate) trait Driver: Send + Sync {
    fn settings(&self) -> Vec<SettingInfo>;
    fn marks(&self) -> &[&'static str];
    fn message_types(&self) -> &[&'static str];
    fn events(&self) -> &[&'static str];
    fn check(&self, settings: &Settings) -> Result<Capabilities, ConfigError>;
    fn start(&self, setup: Setup) -> Result<Box<dyn AnyWorld>, RunError>;
}

impl Design {
    /// The protocol `P`, under `name`. `about` is one sentence.
    pub fn of<P>(name: &str, about: &str) -> Self
    where
        P: Protocol<Address = Node, Config: Configure> + 'static,
    {
        Self::with_driver(name, about, InProcess::<P>(None))
    }

    /// The same as [`of`](Self::of), for a protocol whose runs [`Run::try_clone`](crate::Run::try_clone) can copy.
    /// A clone of a process must share nothing that changes with the original.
    pub fn of_cloneable<P>(name: &str, about: &str) -> Self
    where
        P: Protocol<Address = Node, Config: Configure> + Clone + 'static,
    {
        Self::with_driver(name, about, InProcess::<P>(Some(World::clone)))
    }

    pub(crate) fn with_driver(name: &str, about: &str, driver: impl Driver + 'static) -> Self {
        let fits = |name: &&str| name.len() <= Act::LONGEST_NAME;
        let sent = driver.message_types().iter().copied().filter(fits).map(Act::sent);
        let marks = driver.marks().iter().copied().filter(fits).map(Act::mark);
        let events = driver.events().iter().copied().filter(fits).map(Act::event);
        let acts = sent.chain(Act::common()).chain(marks).chain(events).collect();
        Self {
            name: name.into(),
            about: about.into(),
            driver: Arc::new(driver),
            acts,
            extra_invariants: Vec::new(),
            monitor: None,
        }
    }

    /// This design, judged by one more invariant. `make` gives a fresh one for each run, and to ask its name.
    pub fn with_invariant<I: Invariant + 'static>(mut self, make: impl Fn() -> I + Send + Sync + 'static) -> Self {
        self.extra_invariants.push(Arc::new(move || Box::new(make())));
        self
    }

    /// This design, whose runs each tell `monitor` how far they have come, about once in a thousand events.
    /// If it breaks, the run ends with [`RunError::Stopped`]. It changes nothing else in a run.
    pub fn with_monitor(self, monitor: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self { monitor: Some(Arc::new(monitor)), ..self }
    }

    /// The name that `--protocol` takes.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is, in a sentence.
    pub fn about(&self) -> &str {
        &self.about
    }

    /// Its settings.
    pub fn settings(&self) -> Vec<SettingInfo> {
        self.driver.settings()
    }

    /// The rare paths that it can report.
    pub fn marks(&self) -> &[&'static str] {
        self.driver.marks()
    }

    /// The events of its own that it can report.
    pub fn events(&self) -> &[&'static str] {
        self.driver.events()
    }

    /// Its names for its messages, or else the kinds of frame.
    pub fn message_types(&self) -> &[&'static str] {
        self.driver.message_types()
    }

    /// All that its processes do and that a step can wait for.
    pub fn acts(&self) -> &[Act] {
        &self.acts
    }

    pub(crate) fn shared_acts(&self) -> Arc<[Act]> {
        self.acts.clone()
    }

    /// The invariants that judge it: the built-in ones, then those that were added.
    pub fn invariants(&self) -> Vec<InvariantInfo> {
        judge::invariants(&self.extra_invariants)
    }

    /// What it offers with `settings`, unless it refuses them.
    pub fn check(&self, settings: &Settings) -> Result<Capabilities, ConfigError> {
        self.driver.check(settings)
    }

    /// The first invariant whose name is taken, or is not as files and flags spell it.
    pub(crate) fn misnamed_invariant(&self) -> Option<&'static str> {
        if self.extra_invariants.is_empty() {
            return None;
        }
        // `"holds": "all"` has a meaning of its own.
        let mut taken = BTreeSet::from(["", "all"]);
        self.invariants().iter().map(|it| it.name).find(|name| normalize_name(name) != *name || !taken.insert(name))
    }

    pub(crate) fn driver(&self) -> &dyn Driver {
        self.driver.as_ref()
    }

    pub(crate) fn extra_invariants(&self) -> &[MakeInvariant] {
        &self.extra_invariants
    }
}

impl Debug for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Design").field(&self.name).finish()
    }
}

struct InProcess<P: Protocol<Address = Node>>(Option<Cloner<P>>);

impl<P: Protocol<Address = Node, Config: Configure> + 'static> Driver for InProcess<P> {
    fn settings(&self) -> Vec<SettingInfo> {
        let mut config = P::Config::default();
        let settings = config.settings().into_iter();
        settings
            .map(|s| SettingInfo { name: s.name(), about: s.about(), default: s.text(), choices: s.choices() })
            .collect()
    }

    fn marks(&self) -> &[&'static str] {
        P::MARKS
    }

    fn message_types(&self) -> &[&'static str] {
        P::MESSAGE_TYPES
    }

    fn events(&self) -> &[&'static str] {
        P::EVENTS
    }

    fn check(&self, settings: &Settings) -> Result<Capabilities, ConfigError> {
        configure(settings).map(|config| P::capabilities(&config))
    }

    fn start(&self, setup: Setup) -> Result<Box<dyn AnyWorld>, RunError> {
        World::start(setup, Binding { configure: Box::new(configure), health: Box::new(|| Ok(())), clone: self.0 })
    }
}

/// The default configuration with `settings` applied, validated.
pub(crate) fn configure<C: Configure>(settings: &Settings) -> Result<C, ConfigError> {
    let mut config = C::default();
    for (name, value) in settings {
        config.set(name, value)?;
    }
    config.validate().map(|()| config)
}
