//! Ctrl-C, and the SIGTERM that CI and Kubernetes send.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Once};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::output::note;

/// A signal that comes again this soon is the same request. `timeout` sends one to the program and one to its group.
pub(crate) const ECHO: Duration = Duration::from_millis(250);
const SIGNALS: [i32; 2] = [SIGINT, SIGTERM];

/// The exit status for the signal that has come, or 0.
static STATUS: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From here on, a signal asks the work to stop, and a second one ends the program at once.
pub(crate) fn listen() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let is_impatient = Arc::new(AtomicBool::new(false));
        for signal in SIGNALS {
            // Where that is refused, the signal goes on killing the program.
            let _ = flag::register_conditional_shutdown(signal, 128 + signal, is_impatient.clone())
                .and_then(|_| flag::register_usize(signal, STATUS.clone(), 128 + signal as usize));
        }
        thread::spawn(move || {
            while !is_interrupted() {
                thread::sleep(ECHO / 5);
            }
            thread::sleep(ECHO);
            is_impatient.store(true, Ordering::SeqCst);
            thread::sleep(Duration::from_secs(1));
            note!("Saving what was found. A second signal ends the program at once.");
        });
    });
}

/// What a shell would report if the signal that has come had killed the program.
pub(crate) fn exit_status() -> Option<u8> {
    Some(STATUS.load(Ordering::Relaxed) as u8).filter(|&status| status > 0)
}

pub(crate) fn is_interrupted() -> bool {
    exit_status().is_some()
}
