//! Commands to paste that run a failure again.

use quorate_sim::Simulation;

use super::context::exec_command;
use super::file::Origin;
use super::{Context, Options, ScenarioFile};
use crate::output::ShellCommand;

/// A scenario with no file goes into the command itself, up to this many bytes.
const LONGEST_INLINE: usize = 4_000;

impl Context {
    /// The `run` command for one seed of `simulation`, which was made from `file` and `options`.
    pub(crate) fn run_command(
        &self,
        file: &ScenarioFile,
        simulation: &Simulation,
        options: &Options,
        seed: u64,
    ) -> ShellCommand {
        let with_flags = |command: ShellCommand| {
            let protocol = options.exec_protocol().unwrap_or(simulation.design().name());
            let settings = simulation.scenario().settings.iter();
            let changed = settings.filter(|&(name, value)| file.scenario.settings.get(name) != Some(value));
            command.flag("--protocol", protocol).settings(changed).checks_and_limit(options).flag("--seed", seed)
        };
        let run = self.command("run");
        match &file.origin {
            Origin::Builtin(builtin) => with_flags(run.arg(builtin.name())),
            Origin::Path(path) if path.is_file() && !path.starts_with("/dev/stdin") => with_flags(run.path(path)),
            _ => {
                let (json, run) =
                    (file.scenario.to_json().lines().map(str::trim).collect::<String>(), with_flags(run.arg("-")));
                if json.len() > LONGEST_INLINE {
                    return run.with_comment("with the same scenario on standard input");
                }
                ShellCommand::new("printf").arg("%s").arg(json).piped_to(&run)
            }
        }
    }
}

impl Options {
    fn exec_protocol(&self) -> Option<&str> {
        self.protocol.as_deref().filter(|text| exec_command(text).is_some())
    }
}

impl ShellCommand {
    /// Repeats `--check` and `--max-events`.
    pub(crate) fn checks_and_limit(mut self, options: &Options) -> Self {
        if !options.check.is_empty() {
            self = self.flag("--check", options.check.join(","));
        }
        options.max_events.into_iter().fold(self, |command, limit| command.flag("--max-events", limit))
    }

    /// Repeats `--protocol exec:COMMAND`, which no saved failure can supply.
    pub(crate) fn protocol_if_exec(self, options: &Options) -> Self {
        match options.exec_protocol() {
            Some(protocol) => self.flag("--protocol", protocol),
            None => self,
        }
    }
}
