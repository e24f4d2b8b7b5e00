//! What each directive turns into.

use super::claim;
use super::studies::Studies;
use super::template::Directive;
use crate::output::ShellCommand;
use crate::report::chart::Chart;
use crate::report::compare::{Metric, Reading, invariant_table};
use crate::report::table::{Cell, Table};

pub(super) struct Filler<'a> {
    pub(super) studies: &'a Studies,
    /// The folder of the charts, from the document's.
    pub(super) folder: &'a str,
    /// File names, and their SVG.
    pub(super) charts: Vec<(String, String)>,
    /// With their lines.
    pub(super) contradictions: Vec<(usize, String)>,
}

/// `[TITLE =] SOURCE:FIGURE`, for every variant.
struct Column {
    title: String,
    figure: String,
    readings: Vec<Reading>,
}

impl Filler<'_> {
    pub(super) fn fill(&mut self, Directive { line, verb, rest }: Directive) -> Result<String, String> {
        match verb {
            "study" | "slow-study" => Ok(Self::command(rest)),
            "claim" => {
                self.contradictions.extend(claim::contradictions(rest, self.studies)?.into_iter().map(|it| (line, it)));
                Ok(String::new())
            }
            "invariants" => Ok(invariant_table(self.studies.results(rest)?).markdown().trim_end().to_owned()),
            "table" => self.table(rest),
            "chart" => self.chart(rest),
            address if rest.is_empty() => match &self.studies.read_all(address)?[..] {
                [(_, reading)] => Ok(reading.brief()),
                _ => Err(format!("`{address}` is several figures")),
            },
            _ => Err(format!("`{verb}` is not study, slow-study, claim, invariants, table or chart")),
        }
    }

    /// With the declaration's line breaks.
    fn command(declared: &str) -> String {
        let (name, arguments) = declared.split_once(char::is_whitespace).unwrap_or((declared, ""));
        let quoted = |line: &str| line.split_whitespace().map(|word| format!(" {}", ShellCommand::new(word))).collect();
        let lines: Vec<String> = arguments.lines().map(quoted).collect();
        format!("# {name}\nquorate compare{}", lines.join(" \\\n "))
    }

    /// The rows are the variants of the first column's study.
    fn columns(&self, text: &str) -> Result<(Vec<String>, Vec<Column>), String> {
        let (mut rows, mut columns) = (Vec::new(), Vec::new());
        for column in text.split('|') {
            let (title, address) = column.rsplit_once('=').unwrap_or(("", column));
            let parts = address.trim().split_once(':');
            let (source, figure) = parts.ok_or_else(|| format!("`{}` is not STUDY:FIGURE", address.trim()))?;
            if rows.is_empty() {
                rows = self.studies.variants(source)?;
            }
            let readings = rows.iter().map(|variant| self.studies.read(source, figure, variant));
            let usual = Metric::named(figure).map_or(figure, |metric| metric.title);
            let title = if title.trim().is_empty() { usual } else { title.trim() }.to_owned();
            columns.push(Column { title, figure: figure.to_owned(), readings: readings.collect::<Result<_, _>>()? });
        }
        Ok((rows, columns))
    }

    fn table(&self, text: &str) -> Result<String, String> {
        let (variants, columns) = self.columns(text)?;
        let header = [String::new()].into_iter().chain(columns.iter().map(|column| column.title.clone())).collect();
        let rows = variants.into_iter().enumerate().map(|(index, variant)| {
            let cells = columns.iter().map(|column| column.readings[index].brief_cell());
            [Cell::label(variant)].into_iter().chain(cells).collect()
        });
        Ok(Table { header, rows: rows.collect() }.markdown().trim_end().to_owned())
    }

    /// `NAME TITLE | COLUMN | ...`
    fn chart(&mut self, text: &str) -> Result<String, String> {
        let parts = text.split_once('|').and_then(|(head, columns)| Some((head.split_once(' ')?, columns)));
        let ((name, title), columns) = parts.ok_or("write a chart as NAME TITLE | COLUMN | COLUMN")?;
        if !name.chars().all(|character| character.is_ascii_alphanumeric() || character == '-') {
            return Err(format!("`{name}` names a file, so it may only have letters, digits and hyphens"));
        }
        let (file, (rows, columns)) = (format!("{name}.svg"), self.columns(columns)?);
        if self.charts.iter().any(|(taken, _)| *taken == file) {
            return Err(format!("two charts are called {name}"));
        }
        let panels = columns.into_iter().map(|it| Reading::panel(&it.title, &it.figure, it.readings)).collect();
        let link = format!("![{}](<{}/{file}>)", title.trim(), self.folder);
        self.charts.push((file, Chart { title: title.trim().to_owned(), rows, panels }.svg()));
        Ok(link)
    }
}
