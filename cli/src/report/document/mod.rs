//! `quorate report`: a document whose figures are all measured, and whose claims are checked against them.

mod claim;
mod fill;
mod studies;
mod template;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::fill::Filler;
use self::studies::{Declared, Finished, Studies};
use self::template::Piece;
use super::compare::VERSION;
use crate::exit::{Error, Result, Status};
use crate::input::Context;
use crate::output::{OutputFile, paint, plain, say, style};

const TEMPLATE: &str = "template.md";
const STORE: &str = "slow-studies.json";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder with a template.md. The charts go into it, and the document beside it as FOLDER.md
    folder: PathBuf,
    /// Write nothing, and fail if the document or a chart is stale. Slow studies are not run again
    #[arg(long)]
    check: bool,
    /// Take the slow studies' figures from the last full run
    #[arg(long, conflicts_with = "check")]
    quick: bool,
}

/// The results of the slow studies.
#[derive(Default, Serialize, Deserialize)]
struct Store {
    version: u32,
    studies: BTreeMap<String, Finished>,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<Status> {
    let name =
        args.folder.file_name().ok_or_else(|| Error::usage("name the folder itself, such as reports/decision"))?;
    let (name, document) = (name.to_string_lossy(), args.folder.with_file_name(name).with_added_extension("md"));
    let template = args.read(TEMPLATE)?;
    let pieces = template::parse(&template).map_err(|line| args.error_at(line, "nothing closes this `{{`"))?;
    let studies = args.studies(&pieces, context)?;

    let mut filler = Filler { studies: &studies, folder: &name, charts: vec![], contradictions: vec![] };
    let mut text = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(words) => text += words,
            Piece::Directive(it) => text += &filler.fill(it).map_err(|cause| args.error_at(it.line, cause))?,
        }
    }
    if !filler.contradictions.is_empty() {
        filler.contradictions.iter().for_each(|(line, sentence)| say!("{}", plain(args.at(*line, sentence))));
        say!("{}", paint(style::BAD, "The figures contradict the text, so the document is left as it was."));
        return Ok(Status::Broken);
    }
    let charts = filler.charts.into_iter().map(|(file, svg)| (args.folder.join(file), svg));
    let files: Vec<_> = [(document, text)].into_iter().chain(charts).collect();
    if args.check {
        return Ok(args.check_files(&files, context));
    }
    for (path, contents) in files {
        OutputFile::reserve(&path)?.write(contents)?;
        say!("Wrote {}", plain(path.display()));
    }
    Ok(Status::Sound)
}

impl Args {
    fn at(&self, line: usize, message: impl Display) -> String {
        format!("{}:{line}: {message}", self.folder.join(TEMPLATE).display())
    }

    fn error_at(&self, line: usize, message: impl Display) -> Error {
        Error::usage(self.at(line, message))
    }

    fn read(&self, file: &str) -> Result<String> {
        let path = self.folder.join(file);
        read_text(&path).map_err(|error| Error::usage(format!("cannot read {}: {error}", path.display())))
    }

    /// Every declaration is checked before the first one runs.
    fn studies(&self, pieces: &[Piece], context: &Context) -> Result<Studies> {
        let mut declared: Vec<(_, Declared)> = Vec::new();
        for piece in pieces {
            let Piece::Directive(directive @ template::Directive { verb: "study" | "slow-study", .. }) = piece else {
                continue;
            };
            let study = Declared::read(directive.rest).map_err(|cause| self.error_at(directive.line, cause))?;
            if declared.iter().any(|(_, earlier)| earlier.name == study.name) {
                return Err(self.error_at(directive.line, format!("two studies are called {}", study.name)));
            }
            declared.push((directive, study));
        }
        let ready = declared.iter().map(|(_, it)| it.plan.study(context, None)).collect::<Result<Vec<_>>>()?;
        let (mut studies, mut store) = (Studies::default(), Store { version: VERSION, ..Store::default() });
        for ((directive, Declared { name, .. }), study) in declared.iter().zip(ready) {
            let declared = directive.rest.split_whitespace().collect::<Vec<_>>().join(" ");
            let slow = directive.verb == "slow-study";
            if slow && (self.check || self.quick) {
                let stored = self.stored(name)?.filter(|stored| stored.declared == declared);
                let missing = || self.error_at(directive.line, "this study has no stored figures: make a full run");
                studies.0.insert(name.clone(), stored.ok_or_else(missing)?);
            } else {
                let finished = Finished { declared, results: study.run()? };
                store.studies.extend(slow.then(|| (name.clone(), finished.clone())));
                studies.0.insert(name.clone(), finished);
            }
        }
        // Stored even if a claim then fails, so that --quick can follow once the text is put right.
        if !store.studies.is_empty() {
            let json = serde_json::to_string(&store).map_err(Error::tool)?;
            OutputFile::reserve(&self.folder.join(STORE))?.write(json + "\n")?;
        }
        Ok(studies)
    }

    fn stored(&self, study: &str) -> Result<Option<Finished>> {
        if !self.folder.join(STORE).exists() {
            return Ok(None);
        }
        let store = serde_json::from_str::<Store>(&self.read(STORE)?).ok().filter(|store| store.version == VERSION);
        Ok(store.and_then(|mut store| store.studies.remove(study)))
    }

    fn check_files(&self, files: &[(PathBuf, String)], context: &Context) -> Status {
        let mut stale = false;
        for (path, fresh) in files {
            let kept = read_text(path).unwrap_or_default();
            if kept != *fresh {
                let same = kept.lines().zip(fresh.lines()).take_while(|(kept, fresh)| kept == fresh).count();
                say!("{} is stale from line {}", plain(path.display()), same + 1);
                stale = true;
            }
        }
        if stale {
            say!("Bring it up to date with:\n  {}", context.command("report").path(&self.folder));
        } else {
            say!("{} is up to date, and its claims hold.", plain(files[0].0.display()));
        }
        Status::broken_if(stale)
    }
}

/// A checkout may have changed the line ends.
fn read_text(path: &Path) -> std::io::Result<String> {
    fs::read_to_string(path).map(|text| text.replace("\r\n", "\n"))
}
