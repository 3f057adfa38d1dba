//! Spot's `ltlcross` and `autcross` judge the translation and the complement.
//!
//! Both run the tool under test as a command. That command is this test binary: a test that finds its
//! input and output in the environment acts as the tool.

use std::process::Command;

use hyperreg_automata::ltl::Ltl;
use hyperreg_automata::omega::Symbolic;
use hyperreg_automata::{Bdd, Bdds, Var, tableau};
use hyperreg_formats::hoa::{self, Hoa};
use hyperreg_model::logic::{Binary, Formula};
use hyperreg_model::source::Source;

use super::{has_tool, seeds};
use crate::config::{Config, Context};
use crate::finite::backend::{Backend, BuiltIn};
use crate::finite::layout::Layout;

const PROPOSITIONS: usize = 3;

struct Tool {
    g: Bdds,
    layout: Layout,
}

impl Tool {
    fn new() -> Tool {
        Tool { g: Bdds::unlimited(), layout: Layout::new(PROPOSITIONS, 1) }
    }

    fn letter(&self, name: &str) -> Bdd {
        self.g.var(self.layout.var(name[1..].parse().unwrap(), 0))
    }

    /// Reads the prefix notation of LBT.
    fn formula<'a>(&self, words: &mut impl Iterator<Item = &'a str>) -> Formula<Bdd> {
        let word = words.next().unwrap();
        let mut operand = || self.formula(words);
        let binary = |op, left, right| Formula::Binary(op, Box::new(left), Box::new(right));
        match word {
            "t" | "f" => Formula::Constant(word == "t"),
            "!" => !operand(),
            "X" => operand().next(),
            "F" => operand().eventually(),
            "G" => operand().always(),
            "&" => operand().and(operand()),
            "|" => operand().or(operand()),
            "i" => operand().implies(operand()),
            "e" | "^" => operand().iff(operand()).signed(word == "e"),
            "U" => binary(Binary::Until, operand(), operand()),
            "V" => binary(Binary::Release, operand(), operand()),
            "W" => binary(Binary::WeakUntil, operand(), operand()),
            "M" => !binary(Binary::WeakUntil, !operand(), !operand()),
            name => Formula::Atom(self.letter(name)),
        }
    }

    fn translate(&mut self, text: &str) -> Symbolic {
        let (formula, mut ltl) = (self.formula(&mut text.split_whitespace()), Ltl::new());
        let mut leaf = |ltl: &mut Ltl, part: &Formula<Bdd>| {
            Ok::<_, ()>(if let Formula::Atom(guard) = part { Some(ltl.guard(*guard)) } else { None })
        };
        let formula = ltl.translate(&self.g, &formula, &mut leaf).unwrap();
        tableau::translate(&self.g, &ltl, formula, &mut self.layout)
    }

    fn names(&self) -> Vec<(Var, String)> {
        (0..PROPOSITIONS).map(|number| (self.layout.var(number, 0), format!("p{number}"))).collect()
    }

    fn complement(&mut self, automaton: &Symbolic) -> Symbolic {
        let every_word = Symbolic { vars: self.names().iter().map(|name| name.0).collect(), ..Symbolic::universal() };
        let config = Config::default();
        let backend = BuiltIn { context: &Context::new(config.clone()), jobs: 1 };
        backend.complement(&self.g, automaton, &every_word, &mut self.layout).unwrap()
    }

    fn answer(&mut self, automaton: &Symbolic) {
        let (g, mut names, letters) = (&self.g, self.names(), automaton.letters(&self.g));
        names.retain(|name| letters.contains(&name.0));
        let buchi = automaton.explicit(g, &letters, &mut self.layout).unwrap().reduce(g).unwrap();
        std::fs::write(std::env::var("JUDGE_OUTPUT").unwrap(), hoa::write(g, &buchi, &names)).unwrap();
    }
}

/// The command with which a judge runs the current test as a tool.
fn as_tool(input: &str) -> String {
    let (binary, thread) = (std::env::current_exe().unwrap(), std::thread::current());
    let binary = shlex::try_quote(binary.to_str().unwrap()).unwrap().replace('%', "%%");
    format!("{input} JUDGE_OUTPUT=%O {binary} --exact {} >/dev/null", thread.name().unwrap())
}

/// Runs the judge on what the generator prints.
fn judge(generator: &str, judge: &str, arguments: &[&str]) {
    let (folder, words) = (tempfile::tempdir().unwrap(), shlex::split(generator).unwrap());
    let inputs = Command::new(&words[0]).args(&words[1..]).output().unwrap();
    assert!(inputs.status.success() && !inputs.stdout.is_empty(), "{inputs:?}");
    std::fs::write(folder.path().join("inputs"), inputs.stdout).unwrap();
    let mut command = Command::new(judge);
    let output =
        command.args(["--stop-on-error", "-F", "inputs"]).args(arguments).current_dir(&folder).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    let end: Vec<&str> = said.lines().rev().take(30).collect();
    assert!(output.status.success() && said.contains("No problem detected"), "last lines first:\n{}", end.join("\n"));
}

#[test]
fn ltlcross_finds_no_fault_in_translation_and_complement() {
    let mut tool = Tool::new();
    if let Ok(text) = std::env::var("JUDGE_TRANSLATE") {
        let automaton = tool.translate(&text);
        tool.answer(&automaton);
    } else if let Ok(text) = std::env::var("JUDGE_NEGATE_TWICE") {
        let negation = tool.translate(&format!("! {text}"));
        let automaton = tool.complement(&negation);
        tool.answer(&automaton);
    } else if has_tool("ltlcross") {
        let generator = format!("randltl {PROPOSITIONS} --seed=1 -n {} --tree-size=6..14 --simplify=0", seeds(60).end);
        let tools = [as_tool("JUDGE_TRANSLATE=%l"), as_tool("JUDGE_NEGATE_TWICE=%l")];
        judge(&generator, "ltlcross", &["--no-complement", "--products=0", "ltl2tgba", &tools[0], &tools[1]]);
    }
}

#[test]
fn autcross_finds_no_fault_in_the_complement() {
    if let Ok(path) = std::env::var("JUDGE_COMPLEMENT") {
        let (mut tool, source) = (Tool::new(), Source::read(path).unwrap());
        let hoa = Hoa::parse(&source).unwrap();
        let letters: Vec<Bdd> = hoa.propositions.iter().map(|name| tool.letter(name)).collect();
        let automaton = hoa.buchi(&source, &tool.g, &letters).unwrap().symbolic(&tool.g, &mut tool.layout);
        let complement = tool.complement(&automaton);
        tool.answer(&complement);
    } else if has_tool("autcross") {
        let generator =
            format!("randaut 2 --ba --seed=1 -n {} -Q2..4 --density=0.5 --acc-probability=0.3", seeds(80).end);
        judge(&generator, "autcross", &["autfilt --complement %H >%O", &as_tool("JUDGE_COMPLEMENT=%H")]);
    }
}
