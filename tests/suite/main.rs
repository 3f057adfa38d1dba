//! The integration tests. They are one binary, so that they link once.

mod adapter;
mod advice;
mod case_studies;
mod certificates;
mod command_line;
mod damage;
mod differential;
mod engines;
mod exports;
mod finite;
mod fixtures;
mod language;
mod limits;
mod pages;
mod proof_rule;
mod readme;
mod replay;
mod results;
mod saved_files;
mod simulation;
mod suggestions;
mod suites;
mod support;
mod templates;
mod tutorial;
mod watchdog;
