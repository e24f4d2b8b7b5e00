//! The node's log on standard error. A reader that stops reading loses lines, and cannot stall the node.

use std::io::{self, Write};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{ErrorCounter, NonBlocking, NonBlockingBuilder};

use crate::output::{note, plain};

const BACKLOG: usize = 4096;
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);
/// Queued behind the last line.
const END: &[u8] = b"\0";

pub(super) struct Log {
    queue: NonBlocking,
    ended: mpsc::Receiver<()>,
}

pub(super) fn install(level: LevelFilter) -> Log {
    let ((end, ended), lost) = (mpsc::channel(), Arc::new(OnceLock::new()));
    let stderr = Stderr { end, lost: lost.clone(), reported: 0 };
    let (queue, guard) = NonBlockingBuilder::default().buffered_lines_limit(BACKLOG).finish(stderr);
    // The guard's own flush reports a full queue on standard output, which would spoil the trace or block the exit.
    std::mem::forget(guard);
    lost.get_or_init(|| queue.error_counter());
    // A program that embeds this command line may have a subscriber of its own already.
    let _ = tracing_subscriber::fmt().with_max_level(level).with_target(false).with_writer(queue.clone()).try_init();
    Log { queue, ended }
}

impl Log {
    pub(super) fn flush(mut self) {
        let _ = self.queue.write_all(END);
        let _ = self.ended.recv_timeout(FLUSH_PATIENCE);
    }
}

struct Stderr {
    end: mpsc::Sender<()>,
    lost: Arc<OnceLock<ErrorCounter>>,
    reported: usize,
}

/// The queue writes each line in one call.
impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if let count @ 1.. = self.lost.wait().dropped_lines() - self.reported {
            note!("({count} lines of the log were lost, as nobody read them)");
            self.reported += count;
        }
        match line {
            END => _ = self.end.send(()),
            _ => note!("{}", plain(String::from_utf8_lossy(line).trim_end())),
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
