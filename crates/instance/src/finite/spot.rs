//! Complement and inclusion by Spot's `autfilt`, through HOA.

use std::process::{Command, Output};

use hyperreg_automata::omega::{Buchi, Graph, Lasso, Symbolic};
use hyperreg_automata::{Bdd, Bdds, Nfa, Var};
use hyperreg_formats::hoa::{self, Hoa};
use hyperreg_model::error::{Error, Outcome, ensured};
use hyperreg_model::source::Source;

use super::backend::Backend;
use super::layout::Layout;

pub(super) struct Spot {
    /// Whether automata are reduced before they are sent.
    pub reduce: bool,
}

/// Runs `autfilt` with each text in a file, which is named in the argument after its prefix.
fn autfilt(g: &Bdds, arguments: &[&str], texts: &[(&str, &str)]) -> Outcome<Output> {
    let folder = tempfile::tempdir().map_err(Error::tool)?;
    let mut command = Command::new("autfilt");
    command.args(arguments);
    for (number, (prefix, text)) in texts.iter().enumerate() {
        let (path, mut argument) = (folder.path().join(format!("{number}.hoa")), std::ffi::OsString::from(prefix));
        std::fs::write(&path, text).map_err(|cause| Error::io(&path, cause))?;
        argument.push(path);
        command.arg(argument);
    }
    let output = hyperreg_solvers::process::run(command, &g.budget().interrupt());
    g.check()?;
    match output? {
        output if matches!(output.status.code(), Some(0 | 1)) => Ok(output),
        output => {
            Err(Error::tool(format!("`autfilt` failed: {}", String::from_utf8_lossy(&output.stderr).trim())).into())
        }
    }
}

impl Spot {
    /// The text of the union of the automata. Each proposition is named after its variable.
    fn text(&self, g: &Bdds, automata: &[Symbolic], letters: &[Var], layout: &Layout) -> Outcome<String> {
        let mut union = Buchi(Nfa::empty());
        for automaton in automata {
            union.0 = union.0.union(&automaton.explicit(g, letters, &mut layout.clone())?.0);
        }
        let names: Vec<(Var, String)> = letters.iter().map(|&var| (var, format!("v{var}"))).collect();
        let text = hoa::write(g, &if self.reduce { union.reduce(g)? } else { union }, &names);
        Ok(g.check().map(|()| text)?)
    }

    fn complement_of(g: &Bdds, text: &str, letters: &[Var], layout: &mut Layout) -> Outcome<Symbolic> {
        let output = autfilt(g, &["--complement", "--buchi", "--state-based-acceptance", "--low"], &[("", text)])?;
        let source = Source::new("the output of autfilt", &String::from_utf8_lossy(&output.stdout));
        let hoa = Hoa::parse(&source).map_err(Error::tool)?;
        let letter = |name: &String| name.strip_prefix('v')?.parse().ok().filter(|var| letters.contains(var));
        let read: Option<Vec<Bdd>> = hoa.propositions.iter().map(|name| Some(g.var(letter(name)?))).collect();
        let buchi = read.and_then(|letters| hoa.buchi(&source, g, &letters));
        Ok(buchi.ok_or_else(|| Error::tool("`autfilt` did not answer with a Büchi automaton"))?.symbolic(g, layout))
    }
}

impl Backend for Spot {
    fn complement(&self, g: &Bdds, automaton: &Symbolic, _: &Symbolic, layout: &mut Layout) -> Outcome<Symbolic> {
        let letters = automaton.letters(g);
        Spot::complement_of(g, &self.text(g, std::slice::from_ref(automaton), &letters, layout)?, &letters, layout)
    }

    fn counterexample(&self, g: &Bdds, left: &Symbolic, right: &[Symbolic], layout: &Layout) -> Outcome<Option<Lasso>> {
        let mut letters: Vec<Var> = right.iter().flat_map(|automaton| automaton.letters(g)).collect();
        letters.sort_unstable();
        letters.dedup();
        let (smaller, larger) =
            (self.text(g, std::slice::from_ref(left), &letters, layout)?, self.text(g, right, &letters, layout)?);
        if autfilt(g, &["--quiet"], &[("--included-in=", &larger), ("", &smaller)])?.status.success() {
            return Ok(None);
        }
        // `autfilt` says only whether the inclusion holds; the run comes from its complement.
        let product = Spot::complement_of(g, &larger, &letters, &mut layout.clone())?.and(g, left);
        ensured(Graph::new(g, &product).accepting_run()?, "counterexample to what `autfilt` denies").map(Some)
    }
}
