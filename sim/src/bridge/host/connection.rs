//! Requests and answers with one process, and the report when that goes wrong.

use std::fmt::Write;

use quorate_core::settings::format_duration;
use serde_json::value::RawValue;

use super::child::Child;
use super::{Program, ProgramError, Remains, Silence};
use crate::bridge::lines::{Hello, Numbered, Request, VERSION};

const QUOTED_BYTES: usize = 400;
const STDERR_LINES: usize = 20;

pub(super) struct Connection {
    program: Program,
    child: Child,
    request: Vec<u8>,
    id: u64,
}

impl Connection {
    /// Starts a process, and gives what `accept` makes of its answer to `hello`.
    pub(super) fn open<T>(
        program: &Program,
        accept: impl FnOnce(Hello) -> Result<T, String>,
    ) -> Result<(Self, T), ProgramError> {
        let child = Child::spawn(&program.command, program.timeout)
            .map_err(|error| ProgramError(format!("the program `{}` cannot start: {error}", program.command)))?;
        let mut connection = Self { program: program.clone(), child, request: Vec::new(), id: 0 };
        let accepted =
            connection.ask(Request::Hello { version: VERSION }, |line, id| accept(Hello::read(line, id)?))?;
        Ok((connection, accepted))
    }

    /// `read` gets the answer and the `id` that it must have. After an error the process is gone.
    pub(super) fn ask<T>(
        &mut self,
        request: Request<&RawValue>,
        read: impl FnOnce(&[u8], u64) -> Result<T, String>,
    ) -> Result<T, ProgramError> {
        self.id += 1;
        self.request.clear();
        serde_json::to_writer(&mut self.request, &Numbered { id: self.id, content: request })
            .expect("a request is plain data");
        self.request.push(b'\n');
        let answer = self.child.exchange(&self.request).map(|()| read(self.child.line(), self.id));
        if let Ok(Ok(answer)) = answer {
            return Ok(answer);
        }
        let Remains { status, stderr } = self.child.end();
        let problem = match (answer, status) {
            (Ok(wrong), _) => {
                let reason = wrong.err().unwrap_or_default();
                format!("printed a line that is not the answer: {}", quote(reason.as_bytes()))
            }
            (Err(Silence::Closed), Some(status)) => format!("ended without an answer ({status})"),
            (Err(Silence::Closed), None) => "closed its output without an answer".to_owned(),
            (Err(Silence::TooLong { limit }), _) => format!("printed a line of more than {} MiB", limit >> 20),
            (Err(Silence::TimedOut), _) => format!(
                "gave no answer within {} (it must end each answer with a newline, and flush it)",
                format_duration(self.program.timeout)
            ),
        };
        Err(self.report(&problem, &stderr))
    }

    fn report(&self, problem: &str, stderr: &str) -> ProgramError {
        let mut text = format!("the program `{}` {problem}", self.program.command);
        let _ = write!(text, "\nasked:   {}", quote(self.request.trim_ascii_end()));
        if !self.child.line().is_empty() {
            let _ = write!(text, "\nprinted: {}", quote(self.child.line()));
        }
        let lines: Vec<&str> = stderr.trim_end().lines().collect();
        text.push_str(if lines.is_empty() { "\nits standard error is empty" } else { "\nits standard error ends:" });
        for line in &lines[lines.len().saturating_sub(STDERR_LINES)..] {
            let _ = write!(text, "\n  {line}");
        }
        ProgramError(text)
    }
}

/// The start of `line`, if it is long.
fn quote(line: &[u8]) -> String {
    let start = String::from_utf8_lossy(&line[..line.len().min(QUOTED_BYTES)]);
    if line.len() > QUOTED_BYTES { format!("{start}… ({} bytes)", line.len()) } else { start.into_owned() }
}
