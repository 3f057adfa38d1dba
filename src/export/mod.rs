//! A problem in the formats of other tools.

mod automata;
pub(crate) mod choice;
mod parahyper;

use clap::ValueEnum;

use crate::report::File;

/// What [`export`](crate::export()) writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// The automata as Mata files, with the symbol mapping and the formula
    Mata,
    /// The automata for Graphviz
    Dot,
    /// One size as a NuSMV model, with the formula in HyperLasso's syntax
    Smv,
    /// A TLA+ module with the size as a constant, and a configuration for TLC
    Tla,
    /// A safety property as constrained Horn clauses in SMT-LIB
    Horn,
    /// The system at one size and the formula's body as Büchi automata
    Hoa,
    /// The query for an invariant of --max-states states
    Dimacs,
    /// An adapter in C: a header, a skeleton to fill in, and a harness for `conform` and KLEE
    C,
}

impl Format {
    /// The files of an export as one text that a reader of the format takes. Where it takes only one
    /// file, the others follow as comments.
    pub fn join(self, files: &[File]) -> String {
        let (comment, all_count) = match self {
            Format::Smv => ("-- ", false),
            Format::Tla => ("\\* ", false),
            Format::Mata => ("# ", true),
            _ => return files.iter().map(|file| file.text.as_str()).collect(),
        };
        let part = |(number, File { name, text, .. }): (usize, &File)| match all_count {
            true if name.ends_with(".mata") => format!("{comment}{name}\n{text}\n"),
            false if number == 0 => text.clone(),
            _ => {
                format!("{comment}{name}\n")
                    + &text.lines().map(|line| format!("{comment}  {line}\n")).collect::<String>()
            }
        };
        files.iter().enumerate().map(part).collect()
    }
}
