//! Progress bars, which only a terminal gets, and Ctrl-C.

use std::ops::ControlFlow;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::exit::Status;
use crate::output::note;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A bar over `runs` runs, or a counter if there is no telling how many. It goes away when it is dropped.
///
/// From here on, Ctrl-C asks the work to stop, and a second one ends the program at once.
pub(super) fn bar(runs: Option<u64>) -> ProgressBar {
    static HANDLER: Once = Once::new();
    // If a program that embeds us has its own handler, that one stays.
    HANDLER.call_once(|| drop(ctrlc::set_handler(interrupt)));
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

fn interrupt() {
    if INTERRUPTED.swap(true, Ordering::Relaxed) {
        std::process::exit(130);
    }
    // One run of a large cluster can take minutes, which must not look like a hang.
    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(1));
        note!("Finishing the runs that are under way. Ctrl-C again ends the program at once.");
    });
}

pub(super) fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// What a watcher answers: stop if it is `done`, or after Ctrl-C.
pub(super) fn stop_if(done: bool) -> ControlFlow<()> {
    if done || is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// Work that was interrupted has not passed.
pub(super) fn status(broken: bool) -> Status {
    if is_interrupted() && !broken { Status::Interrupted } else { Status::broken_if(broken) }
}
