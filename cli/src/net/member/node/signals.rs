use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

/// The two ways of asking a program to end. From the moment that this exists, neither kills it.
pub(super) struct Signals {
    #[cfg(unix)]
    streams: (Signal, Signal),
    #[cfg(windows)]
    streams: (CtrlC, CtrlBreak),
    count: u32,
}

impl Signals {
    pub(super) fn listen() -> io::Result<Self> {
        #[cfg(unix)]
        let streams = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        #[cfg(windows)]
        let streams = (ctrl_c()?, ctrl_break()?);
        Ok(Self { streams, count: 0 })
    }

    pub(super) async fn next(&mut self) {
        tokio::select! {
            _ = self.streams.0.recv() => {}
            _ = self.streams.1.recv() => {}
        }
        self.count += 1;
    }

    pub(super) fn insisted(&self) -> bool {
        self.count > 1
    }
}
