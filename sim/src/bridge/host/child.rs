//! One operating-system process and its pipes. No call waits for longer than the timeout.
#![expect(clippy::disallowed_types, reason = "real time limits the waiting, and never enters a run")]

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{self, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::ioctl_fionbio;
use rustix::process::{Pid, Signal, kill_process_group};

use super::{Remains, Silence};

const LINE_LIMIT: usize = 16 << 20;
const STDERR_KEPT: usize = 4 << 10;
const CHUNK: usize = 64 << 10;
/// How long a program has to end by itself once its input is closed.
const GRACE: Duration = Duration::from_millis(500);
/// How often to look whether a silent program has exited, while a child of its own keeps the pipe open.
const GLANCE: Duration = Duration::from_millis(100);
/// How long to stay awake for an answer. Waking an idle core takes longer than most steps do.
const EAGER: Duration = Duration::from_micros(100);

pub(super) struct Child {
    process: process::Child,
    stdin: Option<ChildStdin>,
    stdout: ChildStdout,
    stderr: Option<ChildStderr>,
    group: Option<Group>,
    timeout: Duration,
    /// Output from the start of the latest line, which takes `line_len` bytes with its end.
    output: Vec<u8>,
    line_len: usize,
    stderr_tail: Vec<u8>,
    chunk: Box<[u8]>,
}

/// A process group that cannot outlive us.
///
/// Its leader is a shell that waits on a pipe from us, and then kills the group. The kernel closes that pipe however
/// we end, SIGKILL included, so no signal handler is needed. Ctrl-C does not reach the group, so a sweep can finish.
struct Group(process::Child);

impl Group {
    fn new() -> io::Result<Self> {
        let mut leader = shell("trap '' HUP INT TERM; read -r line; kill -s KILL 0");
        leader.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.0)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // The leader is reaped only afterwards, so the id cannot have passed to another group.
        let _ = kill_process_group(self.id(), Signal::KILL);
        let _ = self.0.wait();
    }
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "--", script]).stdin(Stdio::piped());
    command
}

impl Child {
    pub(super) fn spawn(command: &str, timeout: Duration) -> io::Result<Self> {
        let group = Group::new()?;
        let mut program = shell(command);
        program.process_group(group.id().as_raw_nonzero().get()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = program.spawn()?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take())
        else {
            unreachable!("all three are piped");
        };
        ioctl_fionbio(&stdin, true)?;
        Ok(Self {
            process,
            stdin: Some(stdin),
            stdout,
            stderr: Some(stderr),
            group: Some(group),
            timeout,
            output: Vec::new(),
            line_len: 0,
            stderr_tail: Vec::new(),
            chunk: vec![0; CHUNK].into(),
        })
    }

    /// Writes `request`, and waits for the next [`line`](Self::line).
    pub(super) fn exchange(&mut self, mut request: &[u8]) -> Result<(), Silence> {
        self.output.drain(..std::mem::take(&mut self.line_len));
        let (began, mut searched, mut overdue) = (Instant::now(), 0, false);
        loop {
            request = self.write(request);
            if let Some(end) = self.output[searched..].iter().position(|&byte| byte == b'\n') {
                self.line_len = searched + end + 1;
                return Ok(());
            }
            searched = self.output.len();
            if searched > LINE_LIMIT {
                return Err(Silence::TooLong { limit: LINE_LIMIT });
            }
            if overdue {
                return Err(Silence::TimedOut);
            }
            // One more look after the deadline, in case it was we who were suspended.
            let waited = began.elapsed();
            overdue = waited >= self.timeout;
            if waited < EAGER {
                std::thread::yield_now();
            }
            self.take_output(!request.is_empty(), if waited < EAGER { Duration::ZERO } else { GLANCE })?;
        }
    }

    /// The latest line, or as much of it as came.
    pub(super) fn line(&self) -> &[u8] {
        if self.line_len == 0 { &self.output } else { self.output[..self.line_len].trim_ascii_end() }
    }

    /// Gives what is left to write. A program that no longer reads is judged by what it printed.
    fn write<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let Some(stdin) = self.stdin.as_mut().filter(|_| !bytes.is_empty()) else { return &[] };
        match stdin.write(bytes) {
            Ok(written) => &bytes[written..],
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => bytes,
            Err(_) => &[],
        }
    }

    /// Waits up to `limit` for output, or for room to write.
    fn take_output(&mut self, writing: bool, limit: Duration) -> Result<(), Silence> {
        let mut pipes = Vec::with_capacity(3);
        pipes.push(PollFd::new(&self.stdout, PollFlags::IN));
        pipes.extend(self.stderr.as_ref().map(|stderr| PollFd::new(stderr, PollFlags::IN)));
        pipes.extend(self.stdin.as_ref().filter(|_| writing).map(|stdin| PollFd::new(stdin, PollFlags::OUT)));
        let fell_silent = !wait(&mut pipes, limit) && !limit.is_zero();
        let is_ready = |index: usize| !pipes[index].revents().is_empty();
        let (has_output, has_stderr) = (is_ready(0), self.stderr.is_some() && is_ready(1));
        if has_stderr {
            self.take_stderr();
        }
        if has_output {
            match self.stdout.read(&mut self.chunk) {
                Ok(0) | Err(_) => return Err(Silence::Closed),
                Ok(count) => self.output.extend_from_slice(&self.chunk[..count]),
            }
        } else if fell_silent
            && self.has_exited()
            && !wait(&mut [PollFd::new(&self.stdout, PollFlags::IN)], Duration::ZERO)
        {
            return Err(Silence::Closed);
        }
        Ok(())
    }

    /// Call it only when the pipe is ready.
    fn take_stderr(&mut self) {
        match self.stderr.as_mut().map(|stderr| stderr.read(&mut self.chunk)) {
            Some(Ok(count @ 1..)) => {
                self.stderr_tail.extend_from_slice(&self.chunk[..count]);
                self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(STDERR_KEPT));
            }
            _ => self.stderr = None,
        }
    }

    fn has_exited(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }

    /// Closes the program's input, lets it finish briefly, and kills whatever is left of its group.
    pub(super) fn end(&mut self) -> Remains {
        self.stdin = None;
        let (began, pause) = (Instant::now(), Duration::from_millis(2));
        while self.group.is_some() && began.elapsed() < GRACE {
            let exited = self.has_exited();
            let mut stderr: Vec<_> = self.stderr.iter().map(|stderr| PollFd::new(stderr, PollFlags::IN)).collect();
            if wait(&mut stderr, if exited { Duration::ZERO } else { pause }) {
                self.take_stderr();
            } else if exited {
                break;
            }
        }
        let status = self.process.try_wait().ok().flatten();
        self.group = None;
        // It may have left the group.
        let _ = self.process.kill().and_then(|()| self.process.wait());
        Remains { status, stderr: String::from_utf8_lossy(&self.stderr_tail).into_owned() }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

/// Whether one of `pipes` became ready in time. A signal cuts the wait short.
fn wait(pipes: &mut [PollFd<'_>], limit: Duration) -> bool {
    poll(pipes, Some(&Timespec::try_from(limit).unwrap_or_default())).is_ok_and(|ready| ready > 0)
}
