//! A TLA+ module whose constant is the size, with a configuration for TLC.
//!
//! `Init` and `Next` run the automata along the processes and keep only the prefixes that can still
//! be read, so that TLC never lists all configurations.

use super::automata::index_name;
use super::syntax::{Circuit, Identifiers, Membership, Syntax, Writer, membership, owner, values_where};
use super::{problem, signature};
use crate::automata::{Bdds, StoredNfa, Var};
use crate::budget::Budget;
use crate::driver::input::Question;
use crate::error::{Error, ErrorKind, Failure, Outcome, ensured};
use crate::logic::{Atom, Formula, Hyper, Index, Quantifier};
use crate::model::{Domain, Problem, Property, Value, Vocabulary};
use crate::report::File;

const TLA: Syntax =
    Syntax { constants: ["FALSE", "TRUE"], not: "~", junctions: ["\\/", "/\\"], iff: "<=>", prefix: false };
const USUAL_SIZE: usize = 3;

/// The module's own names have a capital or start with `_`, which those of the user never do.
const OPERATORS: &str = "\
\\* The words that an automaton accepts. Edges(q, i, b) are the targets of state q when process i takes letter b.
Words(Start, Final, Edges(_, _, _), Choices(_)) ==
  LET Paths[_i \\in 0..N] ==
        IF _i = 0 THEN {<<_q, << >> >> : _q \\in Start}
        ELSE UNION {{<<_r, Append(_p[2], _b)>> : _r \\in Edges(_p[1], _i, _b)} : _p \\in Paths[_i - 1], _b \\in Choices(_i)}
  IN {_p[2] : _p \\in {_e \\in Paths[N] : _e[1] \\in Final}}
When(_c, _q) == IF _c THEN {_q} ELSE {}
Free(_i) == Letters
Own(_i) == {Here(_i)}
";

struct Module<'a> {
    vocabulary: &'a Vocabulary,
    names: Vec<String>,
    budget: &'a Budget,
}

fn set<T>(members: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    format!("{{{}}}", members.into_iter().map(text).collect::<Vec<_>>().join(", "))
}

fn value(value: &Value) -> String {
    match value {
        Value::Bool(value) => TLA.constant(*value),
        Value::Number(number) => number.to_string(),
        Value::Symbol(name) => format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")),
    }
}

fn among(place: &str, values: &[Value]) -> String {
    match values {
        [Value::Bool(true)] => place.to_owned(),
        [Value::Bool(false)] => TLA.negate(place),
        [only] => format!("({place} = {})", value(only)),
        _ => format!("({place} \\in {})", set(values, value)),
    }
}

impl Module<'_> {
    /// For each variable, a text made of its name and whether it is shared.
    fn each(&self, separator: &str, text: impl Fn(&str, bool) -> String) -> String {
        let variables = self.names.iter().zip(&self.vocabulary.variables);
        variables.map(|(name, variable)| text(name, variable.shared)).collect::<Vec<_>>().join(separator)
    }

    /// Defines `name` as the set of words that the automaton accepts, with letters from `choices`.
    fn automaton(&self, name: &str, stored: &StoredNfa, transducer: bool, choices: &str) -> Outcome<String> {
        let g = Bdds::new(self.budget.clone());
        let nfa = stored.load(&g, |var| var);
        let test = |var: Var| {
            let (bit, variable) = (var as usize / 2, owner(self.vocabulary, var as usize / 2));
            let letter = if transducer && var.is_multiple_of(2) { "Here(_i)" } else { "_b" };
            among(
                &format!("{letter}.{}", self.names[variable]),
                &values_where(&self.vocabulary.variables[variable], |is_set| is_set(bit)),
            )
        };
        let part = |number: usize| format!("{name}{number}(_i, _b)");
        let (mut circuit, mut cases) = (Circuit::new(&g, &TLA, &test, &part), String::new());
        for (state, edges) in nfa.edges.iter().enumerate().filter(|(_, edges)| !edges.is_empty()) {
            let targets = edges.iter().map(|&(guard, to)| Ok(format!("When({}, {to})", circuit.text(guard)?)));
            cases += &format!("_q = {state} -> {}\n    [] ", targets.collect::<Outcome<Vec<_>>>()?.join(" \\cup "));
        }
        let parts: String = circuit.definitions.iter().map(|(name, body)| format!("{name} == {body}\n")).collect();
        let (start, end) =
            (set(&nfa.initial, usize::to_string), set((0..nfa.len()).filter(|&q| nfa.accepting[q]), |q| q.to_string()));
        let cases = if cases.is_empty() { "{}".to_owned() } else { format!("CASE {cases}OTHER -> {{}}") };
        Ok(format!(
            "{parts}{name}Edges(_q, _i, _b) ==\n  {cases}\n{name} == Words({start}, {end}, {name}Edges, {choices})\n"
        ))
    }

    /// That the variables, primed or not, spell one of these words.
    fn spell(&self, words: &str, prime: &str) -> String {
        let assign = |name: &str, shared| match shared {
            true => format!("{name}{prime} = _w[1].{name}"),
            false => format!("{name}{prime} = [_i \\in Proc |-> _w[_i].{name}]"),
        };
        format!("\\E _w \\in {words} :\n  /\\ {}\n", self.each("\n  /\\ ", assign))
    }

    /// The definitions for a property, and the keyword that TLC checks it under; `None` if TLA+ cannot state it.
    fn property(
        &mut self,
        name: &str,
        property: &Property,
        formula: Option<&Hyper>,
    ) -> Outcome<Option<(String, &'static str)>> {
        Ok(match (property, formula) {
            (_, Some(formula)) if matches!(&formula.prefix[..], [only] if only.quantifier == Quantifier::Forall) => {
                match self.text(&formula.body) {
                    Err(Failure::Error(Error { kind: ErrorKind::Usage, .. })) => None,
                    text => Some((format!("{name} == {}\n", text?), "PROPERTY")),
                }
            }
            (Property::Safety { bad }, _) => {
                let words = format!("Bad_{name}_");
                Some((self.automaton(&words, bad, false, "Own")? + &format!("{name} == {words} = {{}}\n"), "INVARIANT"))
            }
            _ => None,
        })
    }
}

impl Writer for Module<'_> {
    const SYNTAX: Syntax = TLA;
    const TEMPORAL: [&'static str; 4] = ["[]", "<>", "", ""];

    fn budget(&self) -> &Budget {
        self.budget
    }

    fn special(&mut self, formula: &Formula) -> Outcome<Option<String>> {
        let name = |index: &Index| format!("_{}", index_name(index));
        if let Some(Membership { variable, at, values, .. }) = membership(self.vocabulary, formula, self.budget)? {
            let (own, shared) = (&self.names[variable], self.vocabulary.variables[variable].shared);
            return Ok(Some(among(&if shared { own.clone() } else { format!("{own}[{}]", name(&at)) }, &values)));
        }
        Ok(Some(match formula {
            Formula::Atom(Atom::Equal(i, j)) => format!("({} = {})", name(i), name(j)),
            Formula::Atom(Atom::Less(i, j)) => format!("({} < {})", name(i), name(j)),
            Formula::Atom(Atom::Successor(i, j)) => format!("({} = {} + 1)", name(i), name(j)),
            Formula::Atom(Atom::First(i)) => format!("({} = 1)", name(i)),
            Formula::Atom(Atom::Last(i)) => format!("({} = N)", name(i)),
            Formula::Atom(Atom::Within(i, j)) => {
                format!("({} \\{} {})", name(i), if i.is_set { "subseteq" } else { "in" }, name(j))
            }
            Formula::Quantified(quantifier, index, body) => {
                let symbol = if *quantifier == Quantifier::Forall { 'A' } else { 'E' };
                format!(
                    "(\\{symbol} {} \\in {}Proc : {})",
                    name(index),
                    if index.is_set { "SUBSET " } else { "" },
                    self.text(body)?
                )
            }
            _ => return Ok(None),
        }))
    }
}

pub(super) fn write(questions: &[Question], size: Option<usize>, budget: &Budget) -> Outcome<Vec<File>> {
    let problems = questions.iter().map(problem).collect::<Result<Vec<_>, _>>()?;
    // The properties of a protocol share its system, to which fairness adds variables and formulas add stuttering.
    let fullest = problems
        .iter()
        .max_by_key(|problem| (problem.system.width(), matches!(problem.property, Property::Formula(_))));
    let Problem { system, property } = ensured(fullest, "property")?;
    if matches!(property, Property::Game { .. }) || system.vocabulary.variables.is_empty() {
        return Err(Error::usage("TLA+ cannot hold a game, nor a system without variables").into());
    }
    let (vocabulary, mut identifiers) = (&system.vocabulary, Identifiers::new("vars"));
    let names = vocabulary.variables.iter().map(|variable| identifiers.fresh(&variable.name)).collect();
    let mut module = Module { vocabulary, names, budget };
    let kinds = module.names.iter().zip(&vocabulary.variables).map(|(name, variable)| match &variable.domain {
        Domain::Bool => format!("{name} : BOOLEAN"),
        Domain::Range(low, high) => format!("{name} : ({low})..({high})"),
        Domain::Values(values) => format!("{name} : {}", set(values, value)),
    });
    let mut text = format!(
        "---- MODULE System ----\n\\* {signature}\nEXTENDS Integers, Sequences\nCONSTANT N\nVARIABLES {all}\n\n\
         vars == <<{all}>>\nProc == 1..N\nLetters == [{kinds}]\nHere(_i) == [{here}]\n\n{OPERATORS}\n{starts}\n{steps}\n\
         Init == {init}Next == {next}\n\
         \\* A behaviour stops changing only where the system has a step that changes nothing.\n\
         Spec == Init /\\ [][Next]_vars /\\ ([]<><<Next>>_vars \\/ []<>([_i \\in Proc |-> Here(_i)] \\in Successors))\n\n",
        signature = signature(),
        all = module.names.join(", "),
        kinds = kinds.collect::<Vec<_>>().join(", "),
        here = module.each(", ", |name, shared| format!("{name} |-> {name}{}", if shared { "" } else { "[_i]" })),
        starts = module.automaton("Starts", &system.initial, false, "Free")?,
        steps = module.automaton("Successors", &system.step, true, "Free")?,
        init = module.spell("Starts", ""),
        next = module.spell("Successors", "'"),
    );
    let size = size.unwrap_or(USUAL_SIZE);
    let mut configuration =
        format!("\\* {}\nCONSTANT N = {size}\nSPECIFICATION Spec\nCHECK_DEADLOCK FALSE\n", signature());
    for (question, problem) in questions.iter().zip(problems) {
        let name = identifiers.fresh(question.name.as_deref().unwrap_or("property"));
        let fits = vocabulary.bit_names().starts_with(&problem.system.vocabulary.bit_names());
        match if fits { module.property(&name, &problem.property, question.formula())? } else { None } {
            Some((definitions, keyword)) => {
                text += &definitions;
                configuration += &format!("{keyword} {name}\n");
            }
            None => {
                text +=
                    &format!("\\* {name} is left out: TLA+ speaks of every single trace, and has no X, U, W or R.\n")
            }
        }
    }
    Ok(vec![File::new("System.tla", text + "====\n"), File::new("System.cfg", configuration)])
}
