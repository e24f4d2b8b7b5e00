use crate::lww::{self, Leave};
use crate::settings::{Configure, Setting, choices};
use crate::{Address, ConfigError};

/// The settings of [`SeenSet`](super::SeenSet).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config<A> {
    /// Everything that `lww` has, with [`Leave::Handshake`] as the default.
    pub lww: lww::Config<A>,
    /// Whose echoes open the gate.
    pub quorum: Quorum,
}

/// More than half of which members must have echoed a record. Joining and weakly-up ones never count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quorum {
    /// Those that this node can reach, so each side of a split has a quorum.
    Reachable,
    /// All that this node lists, which is fewer once it has deleted the silent ones.
    Members,
}

choices!(Quorum { Reachable => "reachable", Members => "members" });

impl<A> Default for Config<A> {
    fn default() -> Self {
        Self { lww: lww::Config { leave: Leave::Handshake, ..lww::Config::default() }, quorum: Quorum::Reachable }
    }
}

impl<A: Address> Configure for Config<A> {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        let mut settings = self.lww.settings();
        settings.push(Setting::new("quorum", "Of whom more than half must echo a record.", &mut self.quorum));
        settings
    }

    fn validate(&self) -> Result<(), ConfigError> {
        self.lww.validate()
    }
}
