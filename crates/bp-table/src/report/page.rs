//! Builds an HTML page in which every text stays text.

use bp_core::chart::escape;

use super::plot::Plot;
use crate::Error;

/// A cell of a table.
pub(super) enum Cell {
    Text(String),
    /// A count, shaded by its share of its row.
    Count(u64, f64),
    /// A bar that is filled to this share.
    Bar(f64),
}

impl<T: ToString> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::Text(text.to_string())
    }
}

pub(super) struct Page(String);

impl Page {
    pub fn new(language_tag: &str, title: &str) -> Self {
        let title = escape(title);
        let style = include_str!("style.css");
        Self(format!(
            "{}\n<html lang=\"{language_tag}\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>\n",
            super::Report::START
        ))
    }

    pub fn text(&mut self, tag: &str, text: &str) {
        self.0 += &format!("<{tag}>{}</{tag}>\n", escape(text));
    }

    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) {
        self.0 += "<table>\n<tr>";
        header.iter().for_each(|name| self.text("th", name));
        for row in rows {
            self.0 += "<tr>";
            row.into_iter().for_each(|cell| self.cell(cell));
        }
        self.0 += "</table>\n";
    }

    fn cell(&mut self, cell: Cell) {
        match cell {
            Cell::Text(text) => self.text("td", &text),
            Cell::Count(count, share) => {
                let shade = 0.55 * share;
                self.0 += &format!(
                    "<td style=\"background: rgb(0 114 178 / {shade:.2})\">{count}</td>\n"
                );
            }
            Cell::Bar(share) => {
                self.0 += &format!("<td><meter value=\"{share:.3}\"></meter></td>\n")
            }
        }
    }

    pub fn figure(&mut self, caption: &str, plot: &Plot) -> Result<(), Error> {
        self.0 += "<figure>";
        self.text("figcaption", caption);
        self.0 += &plot.to_svg()?;
        self.0 += "</figure>\n";
        Ok(())
    }

    pub fn finish(self) -> String {
        self.0 + "</html>\n"
    }
}
