//! Finding a table's header, and with it the layout of its rows.

use std::cmp::Reverse;

use super::records::{Records, RowLayout, width};
use super::title::{Title, key};
use super::vocabulary;
use crate::trace::text::file::TraceFile;
use crate::trace::text::stream::TextStream;

const SEPARATORS: [u8; 4] = *b",\t;|";
const MAX_TITLE_ROWS: usize = 50;

pub(super) struct Header {
    pub layout: RowLayout,
    pub line: usize,
    pub titles: Vec<Title>,
}

/// The lines and the trimmed cells of the first rows of a file.
pub fn first_rows(file: &TraceFile, layout: &RowLayout) -> Vec<(usize, Vec<String>)> {
    let (mut records, mut rows) = (Records::new(file, TextStream::head(file), layout), Vec::new());
    for _ in 0..=MAX_TITLE_ROWS {
        match records.advance() {
            Ok(Some(line)) => {
                let cells = records.cells.iter().take(width(&records.cells));
                rows.push((line, cells.map(|cell| cell.trim().to_owned()).collect()));
            }
            Ok(None) => break,
            // A title need not fit the layout. A row that does not is refused when the table is read.
            Err(_) => {}
        }
    }
    rows
}

impl Header {
    /// The first row with the most titles that the vocabulary, the user or the reader knows, and then with the most cells.
    pub fn find(file: &TraceFile, titles: &[&str]) -> Option<Self> {
        let ruled = file.head.lines().take(MAX_TITLE_ROWS).find_map(RowLayout::under);
        let layouts: Vec<RowLayout> = match ruled {
            Some(boxed @ RowLayout::Ruled { is_boxed: true, .. }) => vec![boxed],
            _ => ruled
                .into_iter()
                .chain(SEPARATORS.map(RowLayout::Quoted))
                .chain([RowLayout::Words(None)])
                .collect(),
        };
        let named = file
            .options
            .columns
            .iter()
            .filter_map(|(_, title)| title.as_deref())
            .chain(titles.iter().copied());
        let named: Vec<String> =
            named.flat_map(|title| Title::new(title).keys).filter(|key| !key.is_empty()).collect();
        let is_known = |cell: &&String| {
            cell.contains(char::is_alphabetic) && {
                let title = Title::new(cell);
                vocabulary::is_known(&title) || title.keys.iter().any(|key| named.contains(key))
            }
        };
        let mut best: Option<(_, RowLayout, Vec<String>)> = None;
        for layout in layouts {
            let mut rows = first_rows(file, &layout).into_iter().peekable();
            while let Some((line, mut cells)) = rows.next() {
                let below = rows.peek().map_or(&[][..], |(_, cells)| cells);
                if layout == RowLayout::Words(None) && !is_spaced_header(&mut cells, below) {
                    continue;
                }
                // A lone word above wider rows is a title, whatever it says.
                let known = if cells.len() == 1 && below.len() > 1 {
                    0
                } else {
                    cells.iter().filter(is_known).count()
                };
                let rank = (known, cells.len(), Reverse(line), below.len());
                if best.as_ref().is_none_or(|(best, ..)| rank > *best) {
                    best = Some((rank, layout.clone(), cells));
                }
            }
        }
        let ((_, count, Reverse(line), _), layout, cells) = best?;
        let layout = if layout == RowLayout::Words(None) { RowLayout::Words(Some(count)) } else { layout };
        Some(Self { layout, line, titles: cells.iter().map(|cell| Title::new(cell)).collect() })
    }
}

/// Whether these words are the titles of the row below, and not a sentence. A `#` before them is removed.
fn is_spaced_header(words: &mut Vec<String>, below: &[String]) -> bool {
    if words.len() < 2 || words.iter().any(|word| word.contains([',', ';', '|', ' '])) {
        return false;
    }
    if words[0] == "#" {
        words.remove(0);
    }
    // The Failure Trace Archive separates its titles with spaces, and its cells with tabs.
    let is_archive = words.iter().any(|word| key(word) == "eventtype");
    let has_number = |cells: &[String]| cells.iter().any(|cell| cell.parse::<f64>().is_ok());
    is_archive
        || (words.len() == below.len()
            && has_number(below)
            && !has_number(words)
            && !words.iter().any(|word| word.starts_with('(')))
}
