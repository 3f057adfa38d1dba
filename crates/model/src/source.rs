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

/// Whether a file begins as the results, witnesses and proofs that hyperreg writes.
fn is_stored(bytes: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]);
    ["\"hyperreg-", "Written by hyperreg", "%Tracks", "KTEST"].iter().any(|mark| head.contains(mark))
}

/// The bytes of a file that is within the limit. Where one of hyperreg's own files may stand, it has a larger one.
pub fn read_bytes(path: &Path, may_be_stored: bool) -> Result<Vec<u8>, Error> {
    let failed = |cause| Error::io(path, cause);
    let (file, mut bytes, mut limit) = (std::fs::File::open(path).map_err(failed)?, Vec::new(), limits::FILE_BYTES);
    (&file).take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    let mut length = bytes.len() as u64;
    if length > limit && may_be_stored && is_stored(&bytes) {
        (limit, length) = (limits::STORED_BYTES, file.metadata().map_err(failed)?.len());
        if length <= limit {
            (&file).take(limit - limits::FILE_BYTES).read_to_end(&mut bytes).map_err(failed)?;
            length = bytes.len() as u64;
        }
    }
    if length > limit {
        return Err(Error::io(path, format!("the file is past the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

impl Source {
    /// A text from memory. Messages call it `name`.
    pub fn new(name: &str, text: &str) -> Source {
        Source { name: name.into(), text: text.strip_prefix('\u{feff}').unwrap_or(text).into() }
    }

    /// Reads a UTF-8 file. Other bytes become U+FFFD, which the readers take in comments alone.
    pub fn read(path: impl AsRef<Path>) -> Result<Source, Error> {
        Ok(Source::decode(path.as_ref(), &read_bytes(path.as_ref(), false)?))
    }

    /// The same for a result, a witness or a proof, which may be past the limit on inputs if hyperreg wrote it.
    pub fn read_stored(path: impl AsRef<Path>) -> Result<Source, Error> {
        Ok(Source::decode(path.as_ref(), &read_bytes(path.as_ref(), true)?))
    }

    #[doc(hidden)]
    pub fn decode(path: &Path, bytes: &[u8]) -> Source {
        Source::new(&path.display().to_string(), &String::from_utf8_lossy(bytes))
    }

    /// Refuses these bytes of [`Source::text`] if they were not UTF-8. A zero byte shows UTF-16.
    pub fn ensure_utf8(&self, bytes: std::ops::Range<usize>) -> Result<(), Error> {
        let (start, end) = (self.text.floor_char_boundary(bytes.start), self.text.ceil_char_boundary(bytes.end));
        let Some((at, found)) = self.text[start..end.max(start)].match_indices(['\u{fffd}', '\0']).next() else {
            return Ok(());
        };
        let cause = "the text is in another encoding than UTF-8; save the file as UTF-8";
        Err(self.error_in(start + at..start + at + found.len(), cause))
    }

    /// The same for a slice of [`Source::text`].
    #[doc(hidden)]
    pub fn ensure_utf8_at(&self, slice: &str) -> Result<(), Error> {
        let Span { start, end } = self.span_of(slice);
        self.ensure_utf8(start as usize..end as usize)
    }

    /// The error for the first character of this slice of [`Source::text`], which starts no token.
    #[doc(hidden)]
    pub fn unexpected(&self, rest: &str) -> Error {
        let first = &rest[..rest.ceil_char_boundary(1)];
        let stray = || self.error_at(first, format!("unexpected character `{}`", first.escape_debug()));
        self.ensure_utf8_at(first).err().unwrap_or_else(stray)
    }

    /// The name as a word of a command line, where it must not look like a flag.
    pub fn argument(&self) -> String {
        format!("{}{}", if self.name.starts_with('-') { "./" } else { "" }, self.name)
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
