//! The integration tests. They are one binary, so that they link once.

mod certificates;
mod command_line;
mod damage;
mod differential;
mod exports;
mod fixtures;
mod pages;
mod readme;
mod replay;
mod results;
mod suggestions;
mod suites;
mod support;
