use std::io;
use std::time::Instant;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

use crate::watchdog::signals::ECHO;

/// The two ways of asking a program to end. From the moment that this exists, neither kills it.
pub(super) struct Signals {
    #[cfg(unix)]
    streams: (Signal, Signal),
    #[cfg(windows)]
    streams: (CtrlC, CtrlBreak),
    count: u32,
    /// For each stream, when it last counted.
    counted_at: [Option<Instant>; 2],
}

impl Signals {
    pub(super) fn listen() -> io::Result<Self> {
        #[cfg(unix)]
        let streams = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        #[cfg(windows)]
        let streams = (ctrl_c()?, ctrl_break()?);
        Ok(Self { streams, count: 0, counted_at: [None; 2] })
    }

    pub(super) async fn next(&mut self) {
        loop {
            let counted_at = tokio::select! {
                _ = self.streams.0.recv() => &mut self.counted_at[0],
                _ = self.streams.1.recv() => &mut self.counted_at[1],
            };
            if counted_at.is_none_or(|at| at.elapsed() >= ECHO) {
                *counted_at = Some(Instant::now());
                self.count += 1;
                return;
            }
        }
    }

    pub(super) fn insisted(&self) -> bool {
        self.count > 1
    }
}
