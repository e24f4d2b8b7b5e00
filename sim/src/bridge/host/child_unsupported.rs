//! Without process groups, nothing could promise that no child is left behind.

use std::io;
use std::time::Duration;

use super::{Remains, Silence};

pub(super) enum Child {}

impl Child {
    pub(super) fn spawn(_command: &str, _timeout: Duration) -> io::Result<Self> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "the bridge needs a Unix system, such as WSL on Windows"))
    }

    pub(super) fn exchange(&mut self, _request: &[u8]) -> Result<(), Silence> {
        match *self {}
    }

    pub(super) fn line(&self) -> &[u8] {
        match *self {}
    }

    pub(super) fn end(&mut self) -> Remains {
        match *self {}
    }
}
