//! Arguments in, library call, report out. Nothing else prints or exits.

mod arguments;
mod certify;
mod check;
mod conform;
mod console;
mod document;
mod export;
mod files;
mod junit;
mod manual;
mod new;
mod out;
mod simulate;
mod solvers;
mod stated;
mod stored;
mod suite;
mod templates;
mod watched;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use hyperreg::{Error, ErrorKind, Verdict};

use console::Console;
use document::Document;

const AFTER_HELP: &str = "\
Examples:
  hyperreg check --protocol ring.protocol
  hyperreg check --formula f.hltl --model system.smv

Exit codes:
  0  holds      1  violated      2  bad usage or input      3  unknown      4  internal error";

/// A model checker for hyperproperties of systems with any number of processes
#[derive(Parser)]
#[command(name = "hyperreg", version, after_help = AFTER_HELP, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document instead of text
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    /// Print verdicts and errors alone
    #[arg(long, short, global = true, help_heading = "Output")]
    quiet: bool,
}

// Building the flags of every command would be a good part of an easy check.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Decide whether a system has a property
    Check(check::Check),
    /// Try only the invariants and hints that a file states, rule by rule
    Stated(stated::Stated),
    /// Check a certificate that `check --out` wrote
    Certify(certify::Certify),
    /// Run many cases against their expected verdicts
    Suite(suite::Suite),
    /// Print a stored result as text or HTML
    Explain(stored::Explain),
    /// Check a stored witness against a system, and explain it
    Replay(stored::Replay),
    /// Write a problem in the format of another tool
    Export(export::Export),
    /// Run an implementation against its protocol
    Conform(conform::Conform),
    /// Write a stored witness for KLEE or for the TLA+ tools
    Convert(conform::Convert),
    /// Say what each bit of hand-written advice means, and print a file to fill in
    Tracks(check::Tracks),
    /// Write a protocol to start from
    New(new::New),
    /// Show a random run of a parameterized system
    Simulate(simulate::Simulate),
    /// List the property templates, or show what one expands to
    Templates {
        /// The template to show
        name: Option<String>,
    },
    /// List the SAT solvers and say which are installed
    Solvers,
    /// Print the JSON Schema of all that --json prints
    Schema,
    /// Print completions for a shell
    Completions(manual::Completions),
    /// Print the man page
    Man,
}

fn exit_code(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Holds => 0,
        Verdict::Violated => 1,
        Verdict::Unknown => 3,
    }
}

/// What the parser of arguments refuses, without its hints on usage.
fn usage(error: &clap::Error) -> Error {
    let text = error.render().to_string();
    let lines = text.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    Error::usage(lines.flat_map(str::split_whitespace).skip(1).collect::<Vec<_>>().join(" "))
}

fn run(command: Command, console: &Console) -> Result<u8, Error> {
    match command {
        Command::Check(check) => check.run(console),
        Command::Stated(stated) => stated.run(console),
        Command::Certify(certify) => certify.run(console),
        Command::Tracks(tracks) => tracks.run(console),
        Command::Suite(suite) => suite.run(console),
        Command::Explain(explain) => explain.run(console),
        Command::Replay(replay) => replay.run(console),
        Command::Export(export) => export.run(console),
        Command::Schema => manual::schema(console),
        Command::Completions(completions) => completions.run(console),
        Command::Man => manual::man(console),
        Command::New(new) => new.run(console),
        Command::Conform(conform) => conform.run(console),
        Command::Convert(convert) => convert.run(console),
        Command::Simulate(simulate) => simulate.run(console),
        Command::Templates { name } => templates::run(name.as_deref(), console),
        Command::Solvers => solvers::run(console),
    }
}

pub fn main() -> ExitCode {
    // The library recovers from these panics with a plainer picture, so they are no news to the user.
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().ends_with("edge_fixer.rs")) {
            usual(panic);
        }
    }));
    let is_job = std::env::args_os().skip(1).eq([suite::apart::ARGUMENT]);
    let (console, outcome) = match (!is_job).then(Cli::try_parse).transpose() {
        Ok(cli) => {
            let console =
                cli.as_ref().map_or_else(|| Console::new(false, true), |cli| Console::new(cli.json, cli.quiet));
            let work = || cli.map_or_else(|| suite::apart::serve(&console), |cli| run(cli.command, &console));
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
            hyperreg_solvers::process::kill_all();
            let Ok(outcome) = outcome else { return ExitCode::from(4) };
            (console, outcome)
        }
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            (Console::new(true, false), Err(usage(&error)))
        }
        Err(error) => error.exit(),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        console.note(&(error.render() + "\n"));
        let code = match error.kind {
            ErrorKind::Internal => 4,
            _ if console.cancel.is_cancelled() => 3,
            _ => 2,
        };
        // The error is on stderr already, should stdout fail too.
        let _ = console.show(&Document::Error(error), String::new);
        code
    }))
}
