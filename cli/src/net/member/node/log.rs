//! The node's log on standard error. A reader that stops reading loses lines, and cannot stall the node.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use tracing::level_filters::LevelFilter;

use crate::output::{note, plain};

const BACKLOG: usize = 4096;
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

enum Entry {
    Line(String),
    /// Dropped once all earlier lines are out.
    Flush(mpsc::Sender<()>),
}

#[derive(Clone)]
pub(super) struct Log {
    entries: SyncSender<Entry>,
    lost: Arc<AtomicU64>,
}

pub(super) fn install(level: LevelFilter) -> Log {
    let ((entries, backlog), lost) = (mpsc::sync_channel(BACKLOG), Arc::<AtomicU64>::default());
    let log = Log { entries, lost: lost.clone() };
    std::thread::spawn(move || {
        for entry in backlog {
            match entry {
                Entry::Line(line) => note!("{}", plain(line.trim_end())),
                Entry::Flush(waiter) => drop(waiter),
            }
            if let count @ 1.. = lost.swap(0, Relaxed) {
                note!("({count} lines of the log were lost, as nobody read them)");
            }
        }
    });
    let writer = log.clone();
    // A program that embeds this command line may have a subscriber of its own already.
    let _ = tracing_subscriber::fmt()
        .with_max_level(level)
        .with_target(false)
        .with_writer(move || writer.clone())
        .try_init();
    log
}

impl Log {
    pub(super) fn flush(&self) {
        let (waiter, done) = mpsc::channel();
        let _ = self.entries.try_send(Entry::Flush(waiter));
        let _ = done.recv_timeout(FLUSH_PATIENCE);
    }
}

/// The subscriber writes each line in one call.
impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.entries.try_send(Entry::Line(String::from_utf8_lossy(line).into_owned())).is_err() {
            self.lost.fetch_add(1, Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
