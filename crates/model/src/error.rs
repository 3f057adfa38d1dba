//! Errors, and the places in files that they point to.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use hyperreg_budget::{SolverError, Stop};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file cannot be read or written, is malformed, or is past a limit.
    Input,
    /// The options do not fit the input or each other.
    Usage,
    /// A solver or another external program is missing or failed.
    Tool,
    /// One of hyperreg's own checks failed. No verdict is given.
    Internal,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Location {
    /// The file's name as it was given.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// The line's text, cut to the surroundings of the column if it is long.
    pub excerpt: String,
    /// The bytes of the excerpt that are meant.
    pub marked: std::ops::Range<usize>,
}

/// Why a request has no result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Error {
    /// What kind of thing went wrong.
    pub kind: ErrorKind,
    /// The cause, in words.
    pub message: String,
    /// Where, if the cause lies in a file.
    pub location: Option<Box<Location>>,
}

impl Error {
    fn new(kind: ErrorKind, message: impl ToString) -> Error {
        Error { kind, message: message.to_string(), location: None }
    }

    /// An error in an input that has no place to point to.
    pub fn input(message: impl ToString) -> Error {
        Error::new(ErrorKind::Input, message)
    }

    /// An error in how something was asked for.
    pub fn usage(message: impl ToString) -> Error {
        Error::new(ErrorKind::Usage, message)
    }

    #[doc(hidden)]
    pub fn tool(message: impl ToString) -> Error {
        Error::new(ErrorKind::Tool, message)
    }

    #[doc(hidden)]
    pub fn internal(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Internal, format!("internal error, so no verdict: {message}"))
    }

    #[doc(hidden)]
    pub fn io(path: &std::path::Path, cause: impl fmt::Display) -> Error {
        Error::input(format!("{}: {cause}", path.display()))
    }

    /// The message, and below it the marked line if there is one.
    pub fn render(&self) -> String {
        let Some(at) = self.location.as_ref().filter(|at| at.excerpt.get(at.marked.clone()).is_some()) else {
            return format!("error: {self}");
        };
        let marked = AnnotationKind::Primary.span(at.marked.clone());
        let snippet = Snippet::source(&at.excerpt).line_start(at.line).annotation(marked);
        Renderer::plain().render(&[Level::ERROR.primary_title(self.to_string()).element(snippet)])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(at) => write!(out, "{}:{}:{}: {}", at.file, at.line, at.column, self.message),
            None => write!(out, "{}", self.message),
        }
    }
}

impl std::error::Error for Error {}

/// Why a computation has no result: an error, or a budget that ran out.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Error(#[from] Error),
    #[error("{}", .0.reason())]
    Stopped(Stop),
}

pub type Outcome<T> = Result<T, Failure>;

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Failure {
        Failure::Stopped(stop)
    }
}

impl From<SolverError> for Failure {
    fn from(error: SolverError) -> Failure {
        match error {
            // The budget that asked for the interrupt remembers its reason.
            SolverError::Interrupted => Failure::Stopped(Stop::Yielded),
            error => Error::tool(error).into(),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        match failure {
            Failure::Error(error) => error,
            Failure::Stopped(stop) => Error::input(stop.reason()),
        }
    }
}

/// Unwraps what an algorithm guarantees to exist.
pub fn ensured<T>(value: Option<T>, what: &str) -> Outcome<T> {
    value.ok_or_else(|| Error::internal(format!("missing {what}")).into())
}

/// A hint at the known name that is nearest to a misspelt one, to append to a message. It is empty unless
/// that name is close: at most a third of its letters differ, or one of the two names begins the other.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let short = |text: &str| text.chars().take(100).collect::<String>().to_lowercase();
    let name = short(name);
    let close = known.into_iter().filter_map(|written| {
        let other = short(written);
        let (distance, lengths) =
            (strsim::osa_distance(&name, &other), [&name, &other].map(|text| text.chars().count()));
        let (shorter, longer) = (lengths[0].min(lengths[1]), lengths[0].max(lengths[1]));
        let begins = shorter >= 3 && (name.starts_with(&other) || other.starts_with(&name));
        (distance <= (longer / 3).max(1) && distance < longer || begins).then_some((distance, written))
    });
    close.min().map_or(String::new(), |(_, other)| format!("; did you mean `{other}`?"))
}
