//! Progress bars, which only a terminal gets, and work that is asked to stop.

use std::ops::ControlFlow;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::exit::Status;
use crate::watchdog::signals;
pub(super) use crate::watchdog::signals::is_interrupted;

/// A bar over `runs` runs, or a counter if there is no telling how many. It goes away when it is dropped.
///
/// From here on, a signal asks the work to stop.
pub(super) fn bar(runs: Option<u64>) -> ProgressBar {
    signals::listen();
    let (bar, template) = match runs {
        Some(runs) => (ProgressBar::new(runs), "{bar:28} {human_pos}/{human_len} runs, {rate}, {eta} left  {wide_msg}"),
        None => (ProgressBar::no_length(), "{spinner} {human_pos} runs, {rate}, {elapsed}  {wide_msg}"),
    };
    let rate =
        |state: &ProgressState, out: &mut dyn std::fmt::Write| write!(out, "{:.0}/s", state.per_sec()).unwrap_or(());
    let style = ProgressStyle::with_template(template).expect("the templates are valid").with_key("rate", rate);
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}

/// What a watcher answers: stop if it is `done`, or after a signal.
pub(super) fn stop_if(done: bool) -> ControlFlow<()> {
    if done || is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// Work that was interrupted has not passed.
pub(super) fn status(broken: bool) -> Status {
    signals::exit_status().filter(|_| !broken).map_or(Status::broken_if(broken), Status::Interrupted)
}
