use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::MultiGzDecoder;

use crate::diagnostic::Problem;

const MAX_MEGABYTES: u64 = 1000;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const MAX_QUOTED_CHARS: usize = 40;

/// The text of a trace, with every line ending in `\n`.
pub struct TraceFile {
    name: String,
    pub text: String,
}

impl TraceFile {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self { name: name.into(), text: text.replace("\r\n", "\n").replace('\r', "\n") }
    }

    pub fn read(path: &Path) -> Result<Self, Problem> {
        let limit = MAX_MEGABYTES * 1_000_000;
        let too_large = || {
            Problem::new(format!("`{}` is over the limit of {MAX_MEGABYTES} MB for a trace", path.display()))
        };
        if path.metadata().is_ok_and(|file| file.len() > limit) {
            return Err(too_large());
        }
        let bytes = decode(path, limit + 1).map_err(|error| Problem::unreadable(path, &error))?;
        if bytes.len() as u64 > limit {
            return Err(too_large());
        }
        // Only names can hold odd bytes and still be read, and no result depends on a name.
        let text = String::from_utf8_lossy(&bytes);
        let file = Self::new(path.display().to_string(), text.trim_start_matches('\u{feff}'));
        if text.contains('\0') {
            return Err(file.problem("is not text").hint("save it as plain text in UTF-8"));
        }
        Ok(file)
    }

    /// A problem with the whole file; `predicate` follows its name.
    pub fn problem(&self, predicate: impl Display) -> Problem {
        Problem::new(format!("`{}` {predicate}", self.name))
    }

    pub fn problem_at(&self, line: usize, cause: impl Display) -> Problem {
        Problem::new(format!("{}:{line}: {cause}", self.name))
    }
}

fn decode(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut file = BufReader::new(File::open(path)?);
    let zipped = file.fill_buf()?.starts_with(&GZIP_MAGIC);
    let plain: Box<dyn Read> = if zipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(plain).take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A value from a file in backticks, made short and printable.
pub fn quoted(value: &str) -> String {
    let shown: String = value.chars().take(MAX_QUOTED_CHARS).filter(|c| !c.is_control()).collect();
    let more = if value.chars().count() > MAX_QUOTED_CHARS { "…" } else { "" };
    format!("`{shown}{more}`")
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::write::GzEncoder;

    use super::*;

    fn read(bytes: &[u8]) -> Result<String, Problem> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(bytes).unwrap();
        TraceFile::read(file.path()).map(|file| file.text)
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let utf16: Vec<u8> = "\u{feff}é\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let two_members = [gzip("é\n".as_bytes()), gzip(b"b\n")].concat();
        for bytes in
            ["\u{feff}é\r\nb\r\n".as_bytes(), "é\rb\r".as_bytes(), &utf16, &gzip(&utf16), &two_members]
        {
            assert_eq!(read(bytes).unwrap(), "é\nb\n");
        }
    }

    #[test]
    fn binary_and_truncated_files_are_refused() {
        assert!(read(b"PK\x03\x04\0\0").unwrap_err().message().ends_with("is not text"));
        let whole = gzip(b"a 1 0 10\n");
        assert!(read(&whole[..whole.len() - 4]).unwrap_err().message().starts_with("cannot read"));
    }
}
