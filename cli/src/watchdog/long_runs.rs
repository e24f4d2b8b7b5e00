//! One run of a large cluster can take hours, which must not look like a hang or outlast the wish to stop.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use quorate_sim::{Design, Progress};

use super::signals;
use crate::output::note;

/// A run is first told of when it has taken this long. The pauses between reports then double.
const LONG: Duration = Duration::from_secs(4);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

struct Watch {
    is_abandoning: bool,
    deadline: Option<Instant>,
    /// When a run was last told of, and the pause until the next.
    reported: Option<(Instant, Duration)>,
}

static WATCH: Mutex<Watch> = Mutex::new(Watch { is_abandoning: false, deadline: None, reported: None });

thread_local! {
    /// When this thread's run was first heard of, and its last progress.
    static RUN: Cell<Option<(Instant, Progress)>> = const { Cell::new(None) };
}

fn watch() -> MutexGuard<'static, Watch> {
    WATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While this lives, runs are given up at a signal or at its deadline.
pub(crate) struct Abandonment(());

impl Abandonment {
    pub(crate) fn begin() -> Self {
        watch().is_abandoning = true;
        Self(())
    }

    pub(crate) fn after(&self, wait: Duration) {
        watch().deadline = Instant::now().checked_add(wait);
    }
}

impl Drop for Abandonment {
    fn drop(&mut self) {
        let mut watch = watch();
        (watch.is_abandoning, watch.deadline) = (false, None);
    }
}

pub(crate) fn monitored(design: Design) -> Design {
    design.with_monitor(hear)
}

fn hear(progress: &Progress) -> ControlFlow<()> {
    let now = Instant::now();
    let same_run = RUN.get().filter(|(_, last)| last.seed == progress.seed && last.events < progress.events);
    let began = same_run.map_or(now, |(began, _)| began);
    RUN.set(Some((began, *progress)));

    let mut watch = watch();
    if watch.is_abandoning && (signals::is_interrupted() || watch.deadline.is_some_and(|deadline| now >= deadline)) {
        return ControlFlow::Break(());
    }
    if now - began >= LONG && watch.reported.is_none_or(|(at, pause)| now >= at + pause) {
        watch.reported = Some((now, watch.reported.map_or(LONG, |(_, pause)| LONGEST_PAUSE.min(2 * pause))));
        drop(watch);
        note!("Seed {} has run for {}s: {progress}. Ctrl-C stops it.", progress.seed, (now - began).as_secs());
    }
    ControlFlow::Continue(())
}
