//! One table, for a terminal, Markdown or HTML.

use anstyle::Style;

use super::markup::{html, markdown};
use crate::output::{paint, plain, say, style};

/// Columns that would go beyond this move to a table of their own.
const TERMINAL_WIDTH: usize = 118;
const GAP: usize = 2;

pub(super) struct Table {
    pub(super) header: Vec<String>,
    pub(super) rows: Vec<Vec<Cell>>,
}

pub(super) struct Cell {
    text: String,
    /// It shows something broken.
    alarming: bool,
}

impl Cell {
    pub(super) fn new(text: impl Into<String>, alarming: bool) -> Self {
        Self { text: text.into(), alarming }
    }

    pub(super) fn label(text: impl Into<String>) -> Self {
        Self::new(text, false)
    }
}

impl Table {
    pub(super) fn print(&self) {
        let width = |column: usize| {
            let texts = self.rows.iter().map(|row| &row[column].text).chain([&self.header[column]]);
            texts.map(|text| plain(text).chars().count()).max().unwrap_or(0).min(TERMINAL_WIDTH) + GAP
        };
        let widths: Vec<usize> = (0..self.header.len()).map(width).collect();
        let mut block = vec![0];
        for column in 1..widths.len() {
            let taken: usize = block.iter().map(|&column| widths[column]).sum();
            if block.len() > 1 && taken + widths[column] > TERMINAL_WIDTH + GAP {
                self.print_columns(&block, &widths);
                say!();
                block.truncate(1);
            }
            block.push(column);
        }
        self.print_columns(&block, &widths);
    }

    fn print_columns(&self, columns: &[usize], widths: &[usize]) {
        let line = |cell: &dyn Fn(usize) -> (Style, String)| {
            let padded = columns.iter().map(|&column| {
                let ((look, text), last) = (cell(column), columns.last() == Some(&column));
                format!("{:1$}", paint(look, text), if last { 0 } else { widths[column] })
            });
            say!("{}", padded.collect::<String>());
        };
        line(&|column| (style::STRONG, self.header[column].clone()));
        for row in &self.rows {
            line(&|column| (if row[column].alarming { style::BAD } else { Style::new() }, row[column].text.clone()));
        }
    }

    pub(super) fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let cell =
            |cell: &Cell| if cell.alarming { format!("**{}**", markdown(&cell.text)) } else { markdown(&cell.text) };
        let mut text = line(self.header.iter().map(markdown).collect());
        text += &line(vec!["---".to_owned(); self.header.len()]);
        text.extend(self.rows.iter().map(|row| line(row.iter().map(cell).collect())));
        text
    }

    pub(super) fn html(&self) -> String {
        let mut text = "<div class=\"scroll\" tabindex=\"0\"><table>\n<tr>".to_owned();
        text.extend(self.header.iter().map(|title| format!("<th scope=\"col\">{}</th>", html(title))));
        for row in &self.rows {
            text += &format!("</tr>\n<tr><th scope=\"row\">{}</th>", html(&row[0].text));
            for cell in &row[1..] {
                text += &format!("<td{}>{}</td>", if cell.alarming { " class=\"bad\"" } else { "" }, html(&cell.text));
            }
        }
        text + "</tr>\n</table></div>\n"
    }
}
