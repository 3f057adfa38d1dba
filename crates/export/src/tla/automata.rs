//! A system that is given as automata.
//!
//! `Init` and `Next` run the automata along the processes and keep only the prefixes that can still
//! be read. An edge builds its letters variable by variable. So TLC lists neither all configurations
//! nor all letters.

use hyperreg_automata::system::{Problem, Property, Vocabulary};
use hyperreg_automata::{Bdd, Bdds, StoredNfa, Var};
use hyperreg_budget::Budget;
use hyperreg_model::Value;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::{Atom, Formula, Index, Quantifier};
use rustc_hash::FxHashMap;

use super::{TEMPORAL, TLA, USUAL_SIZE, equivalence, files, left_out, set, statement, string};
use crate::File;
use crate::syntax::{Identifiers, Membership, Syntax, Writer, index_name, membership};

const OPERATORS: &str = "\
\\* The words that an automaton accepts. Edges(q, i) holds <<letter, target>> for each way on from state q at process i.
Words(Start, Final, Edges(_, _)) ==
  LET Paths[_i \\in 0..N] ==
        IF _i = 0 THEN {<<_q, << >> >> : _q \\in Start}
        ELSE UNION {{<<_e[2], Append(_p[2], _e[1])>> : _e \\in Edges(_p[1], _i)} : _p \\in Paths[_i - 1]}
  IN {_p[2] : _p \\in {_e \\in Paths[N] : _e[1] \\in Final}}
To(_letters, _q) == {<<_b, _q>> : _b \\in _letters}
When(_c, _letters) == IF _c THEN _letters ELSE {}
Before(_values, _letters) == {<<_v>> \\o _b : _v \\in _values, _b \\in _letters}
";

/// What an automaton does with the variables.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Writes,
    Reads,
    /// Reads the current values, and writes the next ones.
    Both,
}

struct Module<'a> {
    vocabulary: &'a Vocabulary,
    names: Vec<String>,
    budget: &'a Budget,
}

fn value(value: &Value) -> String {
    match value {
        Value::Bool(value) => TLA.constant(*value),
        Value::Number(number) => number.to_string(),
        Value::Symbol(name) => string(name),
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

fn union(sets: Vec<String>) -> String {
    if sets.is_empty() { "{}".to_owned() } else { sets.join(" \\cup ") }
}

/// Adds an item to the group with this key.
fn group<K: PartialEq, T>(groups: &mut Vec<(K, Vec<T>)>, key: K, item: T) {
    match groups.iter_mut().find(|(known, _)| *known == key) {
        Some((_, items)) => items.push(item),
        None => groups.push((key, vec![item])),
    }
}

/// The letters of the edges of one automaton, as sets of tuples with a value for each variable that is written.
struct Letters<'a> {
    module: &'a Module<'a>,
    g: &'a Bdds,
    name: &'a str,
    access: Access,
    known: FxHashMap<(Bdd, usize), String>,
    definitions: String,
}

impl Letters<'_> {
    /// The ends, from the variable `first` on, of the letters that a guard over those variables allows at process `_i`.
    fn ends(&mut self, guard: Bdd, first: usize) -> Outcome<String> {
        let Some(variable) = self.module.vocabulary.variables.get(first) else { return Ok("{<< >>}".to_owned()) };
        if let Some(name) = self.known.get(&(guard, first)) {
            return Ok(name.clone());
        }
        let (g, domain) = (self.g, &variable.domain);
        let values: Vec<Value> = (0..domain.len()).filter_map(|code| domain.value(code)).collect();
        let fixed = |guard, value: &Value, side: Var| {
            let bits = variable.bits.clone().map(|bit| 2 * bit as Var + side);
            g.cofactor(guard, g.cube(bits.zip(domain.encode(value).into_iter().flatten())))
        };
        // The written values, grouped by what is left of the guard after them.
        let writes = |guard, side| {
            let mut groups = Vec::new();
            values.iter().for_each(|value| group(&mut groups, fixed(guard, value, side), value));
            groups.retain(|(rest, _)| *rest != Bdd::FALSE);
            groups
        };
        let mut cases = Vec::new();
        for now in &values {
            g.budget().spend(values.len() as u64)?;
            let ways = match self.access {
                Access::Writes => writes(guard, 0),
                Access::Both => writes(fixed(guard, now, 0), 1),
                Access::Reads => {
                    Vec::from_iter(Some((fixed(guard, now, 0), Vec::new())).filter(|it| it.0 != Bdd::FALSE))
                }
            };
            group(&mut cases, ways, now.clone());
        }
        let mut sets = Vec::new();
        for (ways, now) in cases.into_iter().filter(|(ways, _)| !ways.is_empty()) {
            let mut own = Vec::new();
            for (rest, written) in ways {
                let rest = self.ends(rest, first + 1)?;
                own.push(if written.is_empty() { rest } else { format!("Before({}, {rest})", set(written, value)) });
            }
            let test = among(&format!("{}[_i]", self.module.names[first]), &now);
            sets.push(if now.len() == values.len() { union(own) } else { format!("When({test}, {})", union(own)) });
        }
        let name = format!("{}{}(_i)", self.name, self.known.len());
        self.definitions += &format!("{name} == {}\n", union(sets));
        self.known.insert((guard, first), name.clone());
        Ok(name)
    }
}

impl Module<'_> {
    /// Defines `name` as the set of words that the automaton accepts.
    fn automaton(&self, name: &str, stored: &StoredNfa, access: Access) -> Outcome<String> {
        Bdds::scope(self.budget, |g| {
            let (nfa, mut cases) = (stored.load(g, |var| var), String::new());
            let mut letters =
                Letters { module: self, g, name, access, known: FxHashMap::default(), definitions: String::new() };
            for (state, edges) in nfa.edges.iter().enumerate().filter(|(_, edges)| !edges.is_empty()) {
                let ways = edges.iter().map(|&(guard, to)| Ok(format!("To({}, {to})", letters.ends(guard, 0)?)));
                cases += &format!("_q = {state} -> {}\n    [] ", union(ways.collect::<Outcome<_>>()?));
            }
            let start = set(&nfa.initial, usize::to_string);
            let end = set((0..nfa.len()).filter(|&q| nfa.accepting[q]), |q| q.to_string());
            let cases = if cases.is_empty() { "{}".to_owned() } else { format!("CASE {cases}OTHER -> {{}}") };
            let parts = letters.definitions;
            Ok(format!("{parts}{name}Edges(_q, _i) ==\n  {cases}\n{name} == Words({start}, {end}, {name}Edges)\n"))
        })
    }

    /// That the variables, primed or not, spell one of these words.
    fn spell(&self, words: &str, prime: &str) -> String {
        let assign =
            |(name, place): (&String, usize)| format!("  /\\ {name}{prime} = [_i \\in Proc |-> _w[_i][{place}]]\n");
        format!("\\E _w \\in {words} :\n{}", self.names.iter().zip(1..).map(assign).collect::<String>())
    }
}

impl Writer for Module<'_> {
    const SYNTAX: Syntax = TLA;
    const TEMPORAL: [&'static str; 4] = TEMPORAL;

    fn budget(&self) -> &Budget {
        self.budget
    }

    fn special(&mut self, formula: &Formula) -> Outcome<Option<String>> {
        let name = |index: &Index| format!("_{}", index_name(index));
        if let Some(Membership { variable, at, values, .. }) = membership(self.vocabulary, formula, self.budget)? {
            return Ok(Some(among(&format!("{}[{}]", self.names[variable], name(&at)), &values)));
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
            _ => return equivalence(self, formula),
        }))
    }
}

pub fn write(Problem { system, property }: &Problem, size: Option<usize>, budget: &Budget) -> Outcome<Vec<File>> {
    if matches!(property, Property::Game { .. }) || system.vocabulary.variables.is_empty() {
        return Err(Error::usage("TLA+ cannot hold a game, nor a system without variables").into());
    }
    let (vocabulary, mut identifiers) = (&system.vocabulary, Identifiers::new("vars property"));
    let names = vocabulary.variables.iter().map(|variable| identifiers.fresh(&variable.name)).collect();
    let mut module = Module { vocabulary, names, budget };
    let mut text = format!(
        "EXTENDS Integers, Sequences\nCONSTANT N\nVARIABLES {all}\n\n\
         vars == <<{all}>>\nProc == 1..N\nHere == [_i \\in Proc |-> <<{here}>>]\n\n{OPERATORS}\n{starts}\n{steps}\n\
         Init == {init}Next == {next}\n\
         \\* A behaviour stops changing only where the system has a step that changes nothing.\n\
         Spec == Init /\\ [][Next]_vars /\\ ([]<><<Next>>_vars \\/ []<>(Here \\in Successors))\n\n",
        all = module.names.join(", "),
        here = module.names.iter().map(|name| format!("{name}[_i]")).collect::<Vec<_>>().join(", "),
        starts = module.automaton("Starts", &system.initial, Access::Writes)?,
        steps = module.automaton("Successors", &system.step, Access::Both)?,
        init = module.spell("Starts", ""),
        next = module.spell("Successors", "'"),
    );
    let (definitions, check) = match property {
        Property::Safety { bad } => {
            (module.automaton("Bad", bad, Access::Reads)? + "property == Bad = {}\n", "INVARIANT property\n")
        }
        Property::Formula(formula) if let Some(body) = statement(&mut module, formula)? => {
            (format!("property == {body}\n"), "PROPERTY property\n")
        }
        _ => (left_out("property"), ""),
    };
    text += &definitions;
    Ok(files(&text, &format!("CONSTANT N = {}\n", size.unwrap_or(USUAL_SIZE)), check))
}
