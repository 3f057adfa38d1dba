//! The text of an input, and errors that point into it.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Location};
use crate::limits;

/// A named text: a formula, an automaton, a protocol or a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    name: Arc<str>,
    text: Arc<str>,
}

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// The bytes of a file that is within the limit.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(|cause| Error::io(path, cause))?;
    file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| Error::io(path, cause))?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err(Error::io(path, format!("the file is past the limit of {} MiB", limits::FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

impl Source {
    /// A text from memory. Messages call it `name`.
    pub fn new(name: &str, text: &str) -> Source {
        Source { name: name.into(), text: text.strip_prefix('\u{feff}').unwrap_or(text).into() }
    }

    /// Reads a UTF-8 file.
    pub fn read(path: impl AsRef<Path>) -> Result<Source, Error> {
        Source::decode(path.as_ref(), read_bytes(path.as_ref())?)
    }

    #[doc(hidden)]
    pub fn decode(path: &Path, bytes: Vec<u8>) -> Result<Source, Error> {
        let name = path.display().to_string();
        // UTF-16 without a byte-order mark is valid UTF-8, with many zero bytes.
        let valid = bytes.utf8_chunks().next().and_then(|chunk| chunk.valid().split('\0').next()).unwrap_or_default();
        let source = Source::new(&name, valid);
        if valid.len() < bytes.len() {
            return Err(
                source.error(source.end(), "the text is in another encoding than UTF-8; save the file as UTF-8")
            );
        }
        Ok(source)
    }

    /// The name that messages use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text, without a byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The span of a slice of [`Source::text`].
    #[doc(hidden)]
    pub fn span_of(&self, slice: &str) -> Span {
        let start = (slice.as_ptr() as usize).wrapping_sub(self.text.as_ptr() as usize).min(self.text.len());
        Span { start: start as u32, end: (start + slice.len()) as u32 }
    }

    #[doc(hidden)]
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// The place just after the last visible character.
    #[doc(hidden)]
    pub fn end(&self) -> Span {
        let end = self.text.trim_end().len() as u32;
        Span { start: end, end }
    }

    #[doc(hidden)]
    pub fn error(&self, span: Span, message: impl ToString) -> Error {
        const CONTEXT: usize = 100;
        let text = self.text();
        let at = text.floor_char_boundary(span.start as usize);
        let line_start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length);
        let from = text.floor_char_boundary(at.saturating_sub(CONTEXT)).max(line_start);
        let to = text.floor_char_boundary(at + CONTEXT).min(line_end);
        let location = Location {
            file: self.name().to_owned(),
            line: text[..at].matches('\n').count() + 1,
            column: text[line_start..at].chars().count() + 1,
            excerpt: text[from..to].to_owned(),
            marked: at - from..text.floor_char_boundary(span.end as usize).clamp(at, to) - from,
        };
        Error { location: Some(Box::new(location)), ..Error::input(message) }
    }

    /// An error that points at these bytes of [`Source::text`].
    pub fn error_in(&self, bytes: std::ops::Range<usize>, message: impl ToString) -> Error {
        self.error(Span { start: bytes.start as u32, end: bytes.end as u32 }, message)
    }

    /// An error that points at a slice of [`Source::text`].
    #[doc(hidden)]
    pub fn error_at(&self, slice: &str, message: impl ToString) -> Error {
        self.error(self.span_of(slice), message)
    }
}
