//! A panic in a protocol under test, or in a user's invariant, is a finding, so it is caught and kept off standard error.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static MESSAGE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Panics anywhere else still reach the hook that was there before.
pub(crate) fn install_hook() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() {
                return previous(info);
            }
            // Only the file's name, since output holds no paths.
            let file = |path: &str| path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            let place = info.location().map(|at| format!(" at {}:{}", file(at.file()), at.line())).unwrap_or_default();
            MESSAGE.set(Some(format!("panicked{place}: {}", info.payload_as_str().unwrap_or("no message"))));
        }));
    });
}

#[inline(always)]
pub(crate) fn catch<T>(users_code: impl FnOnce() -> T) -> Result<T, String> {
    CATCHING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(users_code));
    CATCHING.set(false);
    // `resume_unwind` skips the hook, and the bridge uses it to pass on the words of a program.
    result.map_err(|payload| {
        MESSAGE.take().or(payload.downcast().ok().map(|text| *text)).unwrap_or_else(|| "panicked".to_owned())
    })
}
