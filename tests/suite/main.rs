//! The integration tests. They are one binary, so that they link once.

mod command_line;
mod support;
