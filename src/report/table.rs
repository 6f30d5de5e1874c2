//! Aligned columns of plain text.

use unicode_width::UnicodeWidthStr;

use super::format::printable;

const GAP: &str = "  ";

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
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let widest = |column| {
            self.rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.width()).max()
        };
        let widths: Vec<usize> = (0..columns).map(|column| widest(column).unwrap_or(0)).collect();
        let line = |row: &Vec<String>| {
            let cells =
                row.iter().enumerate().filter(|&(column, _)| widths[column] > 0).map(|(column, cell)| {
                    let padding = " ".repeat(widths[column] - cell.width());
                    if self.text_columns.contains(&column) {
                        format!("{cell}{padding}")
                    } else {
                        padding + cell
                    }
                });
            format!("{}\n", cells.collect::<Vec<_>>().join(GAP).trim_end())
        };
        self.rows.iter().map(line).collect()
    }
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
