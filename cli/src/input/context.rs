use std::env;
use std::path::{Path, PathBuf};

use quorate_core::settings::normalize_name;
use quorate_sim::Design;
use quorate_sim::scenario::unknown_name;

use crate::exit::{Error, Result};
use crate::output::ShellCommand;
use crate::watchdog::long_runs::monitored;

/// What this program knows before it reads its arguments.
pub(crate) struct Context {
    designs: Vec<Design>,
    default: Design,
    program: PathBuf,
}

impl Context {
    pub(crate) fn new(own: Vec<Design>) -> Self {
        let default = monitored(own.first().cloned().unwrap_or_default());
        let mut designs = Design::builtins();
        designs.retain(|builtin| !own.iter().any(|design| normalize_name(design.name()) == builtin.name()));
        designs.extend(own);
        Self { designs: designs.into_iter().map(monitored).collect(), default, program: program() }
    }

    pub(crate) fn designs(&self) -> &[Design] {
        &self.designs
    }

    pub(crate) fn default_design(&self) -> &Design {
        &self.default
    }

    /// Looks a name up, and never starts anything, so it is safe for names from files. The error is a message.
    pub(crate) fn design_named(&self, name: &str) -> std::result::Result<&Design, String> {
        let name = normalize_name(name);
        self.designs.iter().find(|design| normalize_name(design.name()) == name).ok_or_else(|| {
            if name == "exec" || name.starts_with("exec:") {
                "a file never starts a program: to run one that you trust, pass --protocol exec:COMMAND".to_owned()
            } else {
                unknown_name("design", &name, self.designs.iter().map(Design::name))
            }
        })
    }

    /// Resolves the value of `--protocol`. It must never be given text from a file.
    pub(crate) fn design_from_flag(&self, text: &str) -> Result<Design> {
        match exec_command(text) {
            Some(command) => crate::bridge::start(command).map(monitored),
            None => self.design_named(text).cloned().map_err(|cause| Error::usage(format!("--protocol: {cause}"))),
        }
    }

    /// This context with no design but the one that `--protocol` gives, if it does.
    pub(crate) fn narrowed_to(&self, protocol: Option<&str>) -> Result<Self> {
        let chosen = protocol.map(|text| self.design_from_flag(text)).transpose()?;
        let designs = chosen.map_or_else(|| self.designs.clone(), |design| vec![design]);
        Ok(Self { designs, default: self.default.clone(), program: self.program.clone() })
    }

    pub(crate) fn program_name(&self) -> String {
        self.program.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The start of a command line that runs this program's `subcommand`.
    pub(crate) fn command(&self, subcommand: &str) -> ShellCommand {
        ShellCommand::new(&self.program).arg(subcommand)
    }
}

/// The command in `exec:COMMAND`.
pub(crate) fn exec_command(protocol: &str) -> Option<&str> {
    protocol.split_once(':').filter(|(scheme, _)| normalize_name(scheme) == "exec").map(|(_, command)| command.trim())
}

/// This program as it was called, or its bare name if a shell would find it by that.
fn program() -> PathBuf {
    let called = PathBuf::from(env::args_os().next().unwrap_or_else(|| "quorate".into()));
    let name = Path::new(called.file_name().unwrap_or_default());
    let folders = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&folders).find_map(|folder| folder.join(name).canonicalize().ok());
    if found.is_some() && found == called.canonicalize().ok() { name.to_owned() } else { called }
}
