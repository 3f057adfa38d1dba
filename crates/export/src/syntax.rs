//! Names, guards and formulas in the syntax of another tool.

use hyperreg_automata::system::{Variable, Vocabulary};
use hyperreg_automata::{Bdd, Bdds, Nfa, Var};
use hyperreg_budget::Budget;
use hyperreg_model::Value;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::evaluate::{Bindings, Evaluator};
use hyperreg_model::logic::{Atom, Binary, Formula, Hyper, Index, Quantifier};
use rustc_hash::{FxHashMap, FxHashSet};

/// Hands out identifiers that differ from each other and from the reserved words.
pub struct Identifiers(FxHashSet<String>);

impl Identifiers {
    pub fn new(reserved: &str) -> Identifiers {
        Identifiers(reserved.split_whitespace().map(String::from).collect())
    }

    pub fn fresh(&mut self, wanted: &str) -> String {
        let name = self.unused(wanted, |_| true);
        self.0.insert(name.clone());
        name
    }

    /// A name that passes the test and has not been handed out. Words in capitals are keywords in NuSMV
    /// and in TLA+, so it starts in lower case.
    pub(crate) fn unused(&self, wanted: &str, test: impl Fn(&str) -> bool) -> String {
        let mut name = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !name.starts_with(|c: char| c.is_ascii_lowercase()) {
            name.insert_str(0, "v_");
        }
        let mut candidates = (1..).map(|number| if number == 1 { name.clone() } else { format!("{name}_{number}") });
        candidates.find(|candidate| !self.0.contains(candidate) && test(candidate)).unwrap_or_default()
    }
}

/// How a format spells the Boolean operators.
pub struct Syntax {
    /// False and true.
    pub constants: [&'static str; 2],
    pub not: &'static str,
    /// Or and and.
    pub junctions: [&'static str; 2],
    pub iff: &'static str,
    /// Whether operators stand before their operands.
    pub prefix: bool,
}

impl Syntax {
    pub fn constant(&self, value: bool) -> String {
        self.constants[usize::from(value)].to_owned()
    }

    pub(crate) fn negate(&self, text: &str) -> String {
        match self.constants.iter().position(|constant| *constant == text) {
            Some(value) => self.constant(value == 0),
            None if self.prefix => format!("({} {text})", self.not),
            None => text.strip_prefix(self.not).map_or_else(|| format!("{}{text}", self.not), String::from),
        }
    }

    /// From the condition under which each state is reached, that the automaton accepts.
    pub fn accepts(&self, nfa: &Nfa, reached: Vec<String>) -> String {
        self.join(false, reached.into_iter().zip(&nfa.accepting).filter(|(_, end)| **end).map(|(text, _)| text))
    }

    /// The conjunction if `all`, else the disjunction. Like every text here, it needs no more parentheses.
    pub fn join(&self, all: bool, operands: impl IntoIterator<Item = String>) -> String {
        let (symbol, neutral, decisive) = (self.junctions[usize::from(all)], self.constant(all), self.constant(!all));
        let mut operands: Vec<String> = operands.into_iter().filter(|operand| *operand != neutral).collect();
        match operands.len() {
            _ if operands.contains(&decisive) => decisive,
            0 => neutral,
            1 => operands.remove(0),
            _ if self.prefix => format!("({symbol} {})", operands.join(" ")),
            _ => format!("({})", operands.join(&format!(" {symbol} "))),
        }
    }
}

/// Decision diagrams as expressions whose size is linear in that of the guards, since long parts get names.
pub(super) struct Circuit<'a> {
    g: &'a Bdds,
    syntax: &'a Syntax,
    /// The test of a variable.
    test: &'a dyn Fn(Var) -> String,
    /// How to refer to the definition with this number.
    name: &'a dyn Fn(usize) -> String,
    known: FxHashMap<Bdd, String>,
    /// Each refers to earlier ones alone.
    pub definitions: Vec<(String, String)>,
}

impl<'a> Circuit<'a> {
    pub fn new(
        g: &'a Bdds,
        syntax: &'a Syntax,
        test: &'a dyn Fn(Var) -> String,
        name: &'a dyn Fn(usize) -> String,
    ) -> Self {
        Circuit { g, syntax, test, name, known: FxHashMap::default(), definitions: Vec::new() }
    }

    pub fn text(&mut self, guard: Bdd) -> Outcome<String> {
        const LONGEST_UNNAMED: usize = 60;
        let Some((var, low, high)) = self.g.split(guard) else { return Ok(self.syntax.constant(guard == Bdd::TRUE)) };
        if let Some(text) = self.known.get(&guard) {
            return Ok(text.clone());
        }
        self.g.budget().spend(32)?;
        let (syntax, test) = (self.syntax, (self.test)(var));
        let (low_text, high_text) = (self.text(low)?, self.text(high)?);
        let when_low = if high == Bdd::TRUE { low_text } else { syntax.join(true, [syntax.negate(&test), low_text]) };
        let when_high = if low == Bdd::TRUE { high_text } else { syntax.join(true, [test, high_text]) };
        let mut text = syntax.join(false, [when_high, when_low]);
        if text.len() > LONGEST_UNNAMED {
            let name = (self.name)(self.definitions.len());
            self.definitions.push((name.clone(), std::mem::replace(&mut text, name)));
        }
        self.known.insert(guard, text.clone());
        Ok(text)
    }

    /// From the condition under which each state is reached, that for one letter later.
    pub fn advance(
        mut self,
        nfa: &Nfa,
        reached: &[String],
        name: impl Fn(usize) -> String,
        definitions: &mut Vec<(String, String)>,
    ) -> Outcome<Vec<String>> {
        let (syntax, mut ways) = (self.syntax, vec![Vec::new(); nfa.len()]);
        for (edges, source) in nfa.edges.iter().zip(reached).filter(|(_, source)| *source != syntax.constants[0]) {
            self.g.budget().spend(8 * edges.len() as u64)?;
            for &(guard, to) in edges {
                ways[to].push(syntax.join(true, [source.clone(), self.text(guard)?]));
            }
        }
        definitions.append(&mut self.definitions);
        let mut next: Vec<String> = ways.into_iter().map(|ways| syntax.join(false, ways)).collect();
        for (state, text) in next.iter_mut().enumerate().filter(|(_, text)| !syntax.constants.contains(&text.as_str()))
        {
            definitions.push((name(state), std::mem::replace(text, name(state))));
        }
        Ok(next)
    }
}

/// The number of the variable that holds a bit.
pub fn owner(vocabulary: &Vocabulary, bit: usize) -> usize {
    vocabulary.variables.partition_point(|variable| variable.bits.end <= bit)
}

/// The values of a variable that pass a test on the bits of a letter.
pub fn values_where(variable: &Variable, mut test: impl FnMut(&dyn Fn(usize) -> bool) -> bool) -> Vec<Value> {
    let codes = (0..variable.domain.len()).filter(|code| test(&|bit| code >> (variable.bits.end - 1 - bit) & 1 == 1));
    codes.filter_map(|code| variable.domain.value(code)).collect()
}

/// A condition on one variable of one process on one trace.
pub(super) struct Membership {
    pub trace: usize,
    pub variable: usize,
    pub at: Index,
    pub values: Vec<Value>,
}

/// The formula as a condition on values and not on bits, if it reads one variable in one place.
pub(super) fn membership(vocabulary: &Vocabulary, formula: &Formula, budget: &Budget) -> Outcome<Option<Membership>> {
    let place = std::cell::Cell::new(None);
    let strays = formula.contains(&|part| match part {
        Formula::Atom(Atom::Bit { trace, bit, at }) => {
            let own = (*trace, owner(vocabulary, *bit), *at);
            place.replace(Some(own)).is_some_and(|other| other != own)
        }
        _ => part.is_temporal() || matches!(part, Formula::Atom(_) | Formula::Quantified(..)),
    });
    let Some((trace, variable, at)) = place.get().filter(|_| !strays) else { return Ok(None) };
    let values = values_where(&vocabulary.variables[variable], |is_set| {
        let atom = |atom: &Atom, _, _: &Bindings| matches!(atom, Atom::Bit { bit, .. } if is_set(*bit));
        let evaluator = Evaluator { steps: 1, loop_start: 0, size: &|_| 1, atom: &atom, budget };
        evaluator.values(formula, &mut Bindings::new()).is_ok_and(|values| values[0])
    });
    Ok(budget.status().map(|()| Some(Membership { trace, variable, at, values }))?)
}

/// Writes formulas in an infix syntax.
pub trait Writer<A = Atom> {
    const SYNTAX: Syntax;
    /// Always, eventually, next and until; empty where the format has no such operator.
    const TEMPORAL: [&'static str; 4];

    fn budget(&self) -> &Budget;

    /// The text of an atom or a quantified formula, and of any other that the format spells in its own way.
    fn special(&mut self, formula: &Formula<A>) -> Outcome<Option<String>>;

    fn text(&mut self, formula: &Formula<A>) -> Outcome<String> {
        if let Some(text) = self.special(formula)? {
            return Ok(text);
        }
        let (syntax, [always, eventually, next, until]) = (Self::SYNTAX, Self::TEMPORAL);
        let operands = formula.operands().into_iter().map(|operand| self.text(operand)).collect::<Outcome<Vec<_>>>()?;
        self.budget().spend(4 + operands.iter().map(|operand| operand.len() as u64).sum::<u64>())?;
        let negated = |index: usize| syntax.negate(&operands[index]);
        Ok(match formula {
            Formula::Constant(value) => syntax.constant(*value),
            Formula::Written(..) => operands.concat(),
            Formula::Not(_) => negated(0),
            Formula::And(_) | Formula::Or(_) => syntax.join(matches!(formula, Formula::And(_)), operands),
            Formula::Iff(..) => format!("({} {} {})", operands[0], syntax.iff, operands[1]),
            Formula::Always(_) => format!("({always} {})", operands[0]),
            Formula::Eventually(_) => format!("({eventually} {})", operands[0]),
            Formula::Next(_) if !next.is_empty() => format!("({next} {})", operands[0]),
            Formula::Binary(op, ..) if !until.is_empty() => match op {
                Binary::Until => format!("({} {until} {})", operands[0], operands[1]),
                Binary::Release => syntax.negate(&format!("({} {until} {})", negated(0), negated(1))),
                Binary::WeakUntil => {
                    syntax.negate(&format!("({} {until} {})", negated(1), syntax.join(true, [negated(0), negated(1)])))
                }
            },
            _ if formula.is_past() => return Err(Error::usage("past operators cannot be exported").into()),
            _ => return Err(Error::usage("the format has no X, U, W or R").into()),
        })
    }
}

pub fn quantifier(quantifier: Quantifier) -> &'static str {
    if quantifier == Quantifier::Forall { "forall" } else { "exists" }
}

/// The prefix of a formula whose traces have these names.
pub fn prefix(formula: &Hyper, name: impl Fn(usize) -> String) -> String {
    formula
        .prefix
        .iter()
        .enumerate()
        .map(|(number, trace)| format!("{} {}. ", quantifier(trace.quantifier), name(number)))
        .collect()
}

pub fn index_name(index: &Index) -> String {
    format!("{}{}", if index.is_set { 'I' } else { 'i' }, index.id)
}
