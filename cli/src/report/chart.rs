//! Bar charts as SVG: one row for each variant, and panels side by side. Every bar carries its figure.

use super::markup::html;

const PANELS_ACROSS: usize = 4;
const PANEL_WIDTH: usize = 244;
const LONGEST_BAR: f64 = 84.0;
const ROW_HEIGHT: usize = 20;
const HEADING_HEIGHT: usize = 30;
const TITLE_HEIGHT: usize = 26;
const MARGIN: usize = 12;
/// In characters. Longer text is cut short.
const LONGEST_LABEL: usize = 32;

pub(super) struct Chart {
    pub(super) title: String,
    pub(super) rows: Vec<String>,
    pub(super) panels: Vec<Panel>,
}

pub(super) struct Panel {
    pub(super) title: String,
    /// Panels with the same scale are drawn in proportion to each other.
    pub(super) scale: String,
    /// One for each row.
    pub(super) bars: Vec<Bar>,
}

pub(super) struct Bar {
    pub(super) value: f64,
    pub(super) whisker: Option<(f64, f64)>,
    pub(super) label: String,
    pub(super) alarming: bool,
}

impl Bar {
    fn reach(&self) -> f64 {
        self.whisker.map_or(self.value, |(_, high)| high)
    }
}

impl Chart {
    pub(super) fn svg(&self) -> String {
        let longest = self.rows.iter().map(|row| row.chars().count()).max().unwrap_or(0).min(LONGEST_LABEL);
        let left = 2 * MARGIN + longest * 7;
        let band_height = HEADING_HEIGHT + self.rows.len() * ROW_HEIGHT;
        let width = (left + self.panels.len().min(PANELS_ACROSS) * PANEL_WIDTH).max(self.title.len() * 8 + 2 * MARGIN);
        let height = TITLE_HEIGHT + self.panels.len().div_ceil(PANELS_ACROSS) * band_height + MARGIN;
        let title = html(&self.title);
        let mut svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" aria-label="{title}" font-family="system-ui, sans-serif" font-size="12" fill="#1c2330">
<rect width="100%" height="100%" fill="#fff"/>
<text x="{MARGIN}" y="20" font-size="13" font-weight="bold">{title}</text>
"##
        );
        for (band, panels) in self.panels.chunks(PANELS_ACROSS).enumerate() {
            let top = TITLE_HEIGHT + band * band_height + HEADING_HEIGHT;
            for (index, row) in self.rows.iter().enumerate() {
                let (x, y) = (left - MARGIN, top + index * ROW_HEIGHT);
                if index % 2 == 0 {
                    svg += &format!("<rect y=\"{y}\" width=\"100%\" height=\"{ROW_HEIGHT}\" fill=\"#f3f5f8\"/>\n");
                }
                svg += &format!("<text x=\"{x}\" y=\"{}\" text-anchor=\"end\">{}</text>\n", y + 14, short(row));
            }
            for (index, panel) in panels.iter().enumerate() {
                let (x, bars) = (left + index * PANEL_WIDTH, self.panel(panel));
                svg += &format!("<g transform=\"translate({x} {top})\">\n{bars}</g>\n");
            }
        }
        svg + "</svg>\n"
    }

    fn panel(&self, panel: &Panel) -> String {
        let alike = self.panels.iter().filter(|other| other.scale == panel.scale);
        let most = alike.flat_map(|panel| &panel.bars).map(Bar::reach).fold(f64::EPSILON, f64::max);
        let x = |value: f64| value / most * LONGEST_BAR;
        let mut svg = format!("<text y=\"-7\" font-weight=\"bold\">{}</text>\n", short(&panel.title));
        svg += &format!("<path d=\"M0 0V{}\" stroke=\"#9aa3b2\"/>\n", panel.bars.len() * ROW_HEIGHT);
        for (index, bar) in panel.bars.iter().enumerate() {
            let (y, fill) = (index * ROW_HEIGHT, if bar.alarming { "#e0776f" } else { "#7aa5e0" });
            svg += &format!(r#"<rect y="{}" width="{:.1}" height="12" fill="{fill}"/>"#, y + 4, x(bar.value));
            if let Some((low, high)) = bar.whisker {
                let (low, high) = (x(low), x(high));
                svg += &format!(r##"<path d="M{low:.1} {}H{high:.1}m0 -4v8" stroke="#1c2330" fill="none"/>"##, y + 10);
            }
            let (after, label) = (x(bar.reach()) + 5.0, html(&bar.label));
            svg += &format!("<text x=\"{after:.1}\" y=\"{}\" font-size=\"11\">{label}</text>\n", y + 14);
        }
        svg
    }
}

fn short(text: &str) -> String {
    match text.char_indices().nth(LONGEST_LABEL) {
        Some((end, _)) => html(format_args!("{}…", &text[..end])),
        None => html(text),
    }
}
