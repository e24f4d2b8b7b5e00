//! A comparison's blocks on a terminal, in Markdown and in HTML.

use super::sections::Block;
use crate::output::{paint, plain, say, style};
use crate::report::markup::{self, html, markdown};

/// A longer term on a terminal is not lined up with the rest.
const WIDEST_TERM: usize = 40;

pub(super) fn print(title: &str, blocks: &[Block]) {
    say!("{}", paint(style::STRONG, title));
    for block in blocks {
        match block {
            Block::Heading(text) => say!("\n{}", paint(style::STRONG, text)),
            Block::Text(text) => say!("{}", plain(text)),
            Block::Glossary(terms) => {
                let width = terms.iter().map(|(term, _)| term.chars().count()).max().unwrap_or(0).min(WIDEST_TERM);
                terms.iter().for_each(|(term, meaning)| say!("  {:width$}  {}", plain(term), plain(meaning)));
            }
            Block::Table(table) => table.print(),
            Block::Commands(commands) => {
                commands.iter().for_each(|(label, command)| say!("{}: {command}", paint(style::FAINT, label)));
            }
            Block::Chart(_) | Block::Appendix(_) => {}
        }
    }
}

pub(super) fn as_markdown(title: &str, blocks: &[Block]) -> String {
    format!("# {}\n{}", markdown(title), blocks.iter().map(markdown_block).collect::<String>())
}

fn markdown_block(block: &Block) -> String {
    match block {
        Block::Heading(text) => format!("\n## {}\n", markdown(text)),
        Block::Text(text) => format!("\n{}\n", markdown(text)),
        Block::Glossary(terms) => {
            let items =
                terms.iter().map(|(term, meaning)| format!("- **{}**: {}\n", markdown(term), markdown(meaning)));
            format!("\n{}", items.collect::<String>())
        }
        Block::Table(table) => format!("\n{}", table.markdown()),
        // No line starts with users' text, so none can close the fence.
        Block::Commands(commands) => {
            let lines = commands.iter().map(|(label, command)| format!("# {}\n{command}\n", plain(label)));
            format!("\n```sh\n{}```\n", lines.collect::<String>())
        }
        Block::Chart(_) => String::new(),
        Block::Appendix(blocks) => blocks.iter().map(markdown_block).collect(),
    }
}

pub(super) fn as_html(title: &str, blocks: &[Block]) -> String {
    let body =
        format!("<main>\n<h1>{}</h1>\n{}</main>\n", html(title), blocks.iter().map(html_block).collect::<String>());
    markup::page(title, include_str!("compare.css"), &body)
}

fn html_block(block: &Block) -> String {
    let list = |items: String| format!("<dl>\n{items}</dl>\n");
    match block {
        Block::Heading(text) => format!("<h2>{}</h2>\n", html(text)),
        Block::Text(text) => format!("<p>{}</p>\n", html(text)),
        Block::Glossary(terms) => list(
            terms
                .iter()
                .map(|(term, meaning)| format!("<dt>{}</dt><dd>{}</dd>\n", html(term), html(meaning)))
                .collect(),
        ),
        Block::Table(table) => table.html(),
        Block::Chart(chart) => format!("<figure>{}</figure>\n", chart.svg()),
        Block::Commands(commands) => {
            let item = |(label, command): &(String, _)| {
                format!("<dt>{}</dt><dd><code>{}</code></dd>\n", html(label), html(command))
            };
            list(commands.iter().map(item).collect())
        }
        Block::Appendix(blocks) => blocks.iter().map(html_block).collect(),
    }
}
