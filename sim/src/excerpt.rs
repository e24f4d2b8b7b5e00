//! The beginning of a text that may be too long to keep, or even to write out.

use std::fmt::{self, Write};

use quorate_core::Protocol;

use crate::panics;

/// At most `most` characters of what `write` writes, and `…` if there were more. Its writes fail from then on.
pub(crate) fn excerpt(most: usize, write: impl FnOnce(&mut dyn Write) -> fmt::Result) -> String {
    let mut excerpt = Excerpt { text: String::new(), room: Some(most) };
    let _ = write(&mut excerpt);
    excerpt.text
}

/// What `message` holds. A panic here must not end the process, or watching a run would change it.
pub(crate) fn contents<P: Protocol>(message: &P::Message, most: usize) -> String {
    panics::catch(|| excerpt(most, |out| P::describe(message, out)))
        .unwrap_or_else(|panic| format!("(`describe` {panic})"))
}

struct Excerpt {
    text: String,
    /// `None` once something has not fitted.
    room: Option<usize>,
}

impl Write for Excerpt {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        let room = self.room.take().ok_or(fmt::Error)?;
        if let Some((end, _)) = more.char_indices().nth(room) {
            self.text.extend([&more[..end], "…"]);
            return Err(fmt::Error);
        }
        self.text.push_str(more);
        self.room = Some(room - more.chars().count());
        Ok(())
    }
}
