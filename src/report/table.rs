//! Aligned columns of plain text.

use unicode_width::UnicodeWidthStr;

use super::format::printable;

const GAP: &str = "  ";
/// It is fixed, so that a report is the same bytes wherever it is printed.
const TERMINAL_WIDTH: usize = 100;

/// Rows of cells. Columns hold numbers and align to the right, unless they are named as text.
pub struct Table {
    text_columns: Vec<usize>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(text_columns: impl IntoIterator<Item = usize>) -> Table {
        Table { text_columns: text_columns.into_iter().collect(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push(cells.into_iter().map(|cell| printable(cell.as_ref())).collect());
    }

    /// A line a row. A column with nothing in it takes no room.
    pub fn render(&self) -> String {
        self.render_columns(&self.columns())
    }

    pub fn fits(&self) -> bool {
        width(&self.columns()) <= TERMINAL_WIDTH
    }

    /// The columns that a terminal has no room for go on below, beside the first `repeated` ones again.
    pub fn render_fitted(&self, repeated: usize) -> String {
        let (keys, others): (Vec<_>, Vec<_>) = self.columns().into_iter().partition(|it| it.0 < repeated);
        let mut blocks = vec![keys.clone()];
        for column in others {
            let block = blocks.last_mut().expect("there is a first block");
            if block.len() == keys.len() || width(block) + GAP.len() + column.1 <= TERMINAL_WIDTH {
                block.push(column);
            } else {
                blocks.push([&keys[..], &[column]].concat());
            }
        }
        Vec::from_iter(blocks.iter().map(|block| self.render_columns(block))).join("\n")
    }

    /// The index and the width of each that holds anything.
    fn columns(&self) -> Vec<(usize, usize)> {
        let widest = |column| {
            self.rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.width()).max()
        };
        (0..).map_while(|column| Some((column, widest(column)?))).filter(|&(_, width)| width > 0).collect()
    }

    fn render_columns(&self, columns: &[(usize, usize)]) -> String {
        let line = |row: &Vec<String>| {
            let cells = columns.iter().map_while(|&(column, width)| {
                let cell = row.get(column)?;
                let padding = " ".repeat(width - cell.width());
                Some(if self.text_columns.contains(&column) {
                    format!("{cell}{padding}")
                } else {
                    padding + cell
                })
            });
            format!("{}\n", cells.collect::<Vec<_>>().join(GAP).trim_end())
        };
        self.rows.iter().map(line).collect()
    }
}

fn width(columns: &[(usize, usize)]) -> usize {
    columns.iter().map(|(_, width)| width + GAP.len()).sum::<usize>().saturating_sub(GAP.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_letters_line_up_and_control_characters_are_escaped() {
        let mut table = Table::new([0]);
        table.row(["東京", "", "1"]);
        table.row(["a\nb", "", "200"]);
        table.row(["c"]);
        assert_eq!(table.render(), "東京    1\na\\nb  200\nc\n");
    }
}
