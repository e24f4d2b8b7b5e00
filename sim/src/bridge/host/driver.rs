//! A design whose runs each borrow a process from a pool.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use quorate_core::{Capabilities, ConfigError};

use super::connection::Connection;
use super::remote::{Remote, Session};
use super::{Declaration, Program, ProgramError};
use crate::bridge::lines::{self, Configured, Request};
use crate::design::Driver;
use crate::scenario::Settings;
use crate::world::{AnyWorld, Binding, Setup, World};
use crate::{RunError, SettingInfo};

/// A hunt draws new settings without end.
const SETTINGS_KEPT: usize = 1024;

/// The processes that no run is using.
pub(super) type Pool = Arc<Mutex<Vec<Connection>>>;
type Checked = Result<Capabilities, ConfigError>;

pub(super) struct Bridged {
    program: Program,
    declaration: Arc<Declaration>,
    idle: Pool,
    /// A hunt checks the same settings for most seeds.
    checked: Mutex<BTreeMap<Settings, Checked>>,
    /// How the program failed in [`Driver::check`], which can only blame settings. Every run from then on reports it.
    failure: OnceLock<ProgramError>,
}

impl Bridged {
    pub(super) fn start(program: Program) -> Result<Self, ProgramError> {
        let (connection, declaration) = Connection::open(&program, Declaration::new)?;
        let idle = Arc::new(Mutex::new(vec![connection]));
        let bridged = Self {
            program,
            declaration: Arc::new(declaration),
            idle,
            checked: Mutex::default(),
            failure: OnceLock::new(),
        };
        // Settings may be refused even now, if one of them has to be given.
        let _ = bridged.configure(&Settings::new())?;
        Ok(bridged)
    }

    pub(super) fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn connection(&self) -> Result<Connection, ProgramError> {
        if let Some(failure) = self.failure.get() {
            return Err(failure.clone());
        }
        let idle = lock(&self.idle).pop();
        idle.map_or_else(|| Connection::open(&self.program, |_| Ok(())).map(|(connection, ())| connection), Ok)
    }

    fn configure(&self, settings: &Settings) -> Result<Checked, ProgramError> {
        if let Some(checked) = lock(&self.checked).get(settings) {
            return Ok(checked.clone());
        }
        let values = match self.declaration.values(settings) {
            Ok(values) => values,
            Err(error) => return Ok(Err(error)),
        };
        let mut connection = self.connection()?;
        let checked = connection.ask(Request::Configure { settings: values }, |line, id| {
            lines::read::<Configured>(line, id)?.into_result()
        })?;
        lock(&self.idle).push(connection);
        let mut known = lock(&self.checked);
        if known.len() >= SETTINGS_KEPT {
            known.clear();
        }
        known.insert(settings.clone(), checked.clone());
        Ok(checked)
    }
}

impl Driver for Bridged {
    fn settings(&self) -> Vec<SettingInfo> {
        self.declaration.settings.iter().map(|(info, _)| info.clone()).collect()
    }

    fn marks(&self) -> &[&'static str] {
        &self.declaration.marks
    }

    fn message_types(&self) -> &[&'static str] {
        &self.declaration.message_types
    }

    fn events(&self) -> &[&'static str] {
        &self.declaration.events
    }

    fn check(&self, settings: &Settings) -> Checked {
        self.configure(settings).unwrap_or_else(|failure| {
            self.failure.get_or_init(|| failure);
            Ok(Capabilities::default())
        })
    }

    fn start(&self, setup: Setup) -> Result<Box<dyn AnyWorld>, RunError> {
        let connection = self.connection().map_err(|error| RunError::Driver(error.0))?;
        let session = Session::begin(connection, self.idle.clone(), &setup, self.declaration.clone());
        let (watched, declaration) = (Rc::clone(&session), self.declaration.clone());
        let configure = move |settings: &Settings| Ok(session.config(declaration.values(settings)?));
        let health = Box::new(move || watched.health());
        World::<Remote>::start(setup, Binding { configure: Box::new(configure), health, clone: None })
    }
}

/// Nothing that can panic runs under these locks.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
