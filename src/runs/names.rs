//! States and steps of a rule system in the file's names, and back.
//!
//! A witness has one value for a shared variable and a list for a variable of the processes. So the
//! first index that can be a process becomes the list, and every other index becomes part of the name.
//! Only an index without a bound becomes part of the value: see [`super::tables`].

use hyperreg_check::witness::Execution;
use hyperreg_model::error::Error;
use hyperreg_model::rules::{Domain, Firing, Instance, Kind, Part, RuleSystem, Sort, State, Step, Terms, Value, Var};
use hyperreg_model::{Runs, limits};

use super::decode;
use super::sizes::{has_processes, other_sorts};
use super::tables::{self, Table};
use crate::report::{Action, Argument, Datum, Entry, Moment, Run, Variable, Witness, WitnessKind};

/// The values of some slots of a state.
pub(crate) type Sketch = Vec<Option<Value>>;

/// The name of the step of a run that is stuck.
const STUTTER: &str = "(stutter)";

pub(crate) fn datum(terms: &Terms, value: Value) -> Datum {
    match value {
        Value::Bool(truth) => Datum::Bool(truth),
        Value::Number(number) => Datum::Number(number),
        Value::Symbol(symbol) => Datum::Text(terms.symbol_name(symbol).to_owned()),
        Value::Element(sort, at) => {
            let stem =
                if sort == Sort::PROCESS { "p".to_owned() } else { format!("{}_", terms.sorts[sort.0 as usize].name) };
            let is_taken = terms.find_symbol(&format!("{stem}{at}")).is_some();
            Datum::Text(format!("{stem}{}{at}", if is_taken { "#" } else { "" }))
        }
    }
}

/// The value of the domain that the text names. Numbers and names stand for each other, as ITF cannot mix them.
pub(super) fn value(terms: &Terms, instance: &Instance, domain: &Domain, text: &str) -> Option<Value> {
    let digits = text.rfind(|c: char| !c.is_ascii_digit()).and_then(|at| text.get(at + 1..)?.parse().ok());
    let elements = domain.sorts.iter().filter_map(|&sort| Some(Value::Element(sort, digits?)));
    let symbols = domain.symbols.iter().copied().map(Value::Symbol);
    let mut readings =
        (symbols.chain(elements).chain(text.parse().map(Value::Number))).chain(text.parse().map(Value::Bool));
    readings.find(|&it| domain.position(it, &instance.sizes).is_some() && datum(terms, it).to_string() == text)
}

pub(crate) fn action(system: &RuleSystem, step: Option<&Step>) -> Action {
    let is_own = |step: &&Step| system.history.as_ref().is_none_or(|history| history.stutter != step.rule);
    let Some(step) = step.filter(is_own) else { return Action::new(STUTTER, Vec::new()) };
    let (rule, terms) = (&system.rules[step.rule], &system.terms);
    let mut action = Action::new(&rule.name, Vec::new());
    for (&parameter, &argument) in rule.parameters.iter().zip(&step.arguments) {
        match (terms.binder_domain(parameter).as_sort(), argument) {
            (Some(Sort::PROCESS), Value::Element(_, process)) => action.processes.push(process as usize),
            _ => {
                let name = terms.binder_name(parameter).to_owned();
                action.arguments.push(Argument { name, value: datum(terms, argument) });
            }
        }
    }
    action
}

/// One variable of a witness.
struct Column {
    shown: Variable,
    variable: Var,
    /// One slot with its indices, or one for each process. An index without a bound has its first value.
    cells: Vec<(usize, Vec<Value>)>,
    is_list: bool,
}

/// How the slots of an instance appear in a witness.
pub(crate) struct Names<'a> {
    system: &'a RuleSystem,
    instance: &'a Instance,
    columns: Vec<Column>,
}

/// The path with each index spelt out, but with `hole` for the one at `listed`.
fn spelt(table: Table, tuple: &[Value], listed: Option<usize>, hole: &str) -> String {
    let (terms, mut text, mut indices) = (table.terms, String::new(), tuple.iter().enumerate());
    for part in &terms.variable(table.variable).path {
        match (part, if matches!(part, Part::Index | Part::Entry) { indices.next() } else { None }) {
            (Part::Name(name), _) => text += &format!("{}{name}", if text.is_empty() { "" } else { "." }),
            (_, Some((at, _))) if table.next_open(at) == Some(at) => {}
            (_, Some((at, &value))) if Some(at) != listed => text += &format!("[{}]", datum(terms, value)),
            _ => text += hole,
        }
    }
    text
}

impl<'a> Names<'a> {
    pub fn new(system: &'a RuleSystem, instance: &'a Instance) -> Names<'a> {
        let (terms, mut columns) = (&system.terms, Vec::new());
        for variable in terms.state_variables().filter(|&variable| !terms.variable(variable).is_length()) {
            let (declared, table) = (terms.variable(variable), Table { terms, instance, variable });
            let is_open = |at: usize| table.next_open(at) == Some(at);
            let domains = instance.indices(variable);
            let first = (0..domains.len()).find(|&at| !is_open(at) && domains[at].sorts.contains(&Sort::PROCESS));
            for (slot, mut tuple) in instance.slots(variable).zip(instance.entries(variable)) {
                if (0..tuple.len()).any(|at| is_open(at) && domains[at].position(tuple[at], &instance.sizes) != Some(0))
                {
                    continue;
                }
                let listed = first.filter(|&at| matches!(tuple[at], Value::Element(Sort::PROCESS, _)));
                if listed.is_some_and(|at| tuple[at] != Value::process(0)) {
                    continue;
                }
                let [name, pattern] = ["", "[]"].map(|hole| spelt(table, &tuple, listed, hole));
                let pattern = (listed.is_some() && pattern != format!("{name}[]")).then_some(pattern);
                let cells = listed.map_or(vec![(slot, tuple.clone())], |at| {
                    let of = |process| {
                        tuple[at] = Value::process(process);
                        Some((instance.slot(variable, &tuple)?, tuple.clone()))
                    };
                    (0..instance.size(Sort::PROCESS)).filter_map(of).collect()
                });
                let shown = Variable { name, hidden: declared.kind == Kind::Hidden, pattern };
                columns.push(Column { shown, variable, cells, is_list: listed.is_some() });
            }
        }
        Names { system, instance, columns }
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.columns.iter().map(|column| &column.shown)
    }

    /// The names under which a witness shows these variables.
    pub fn of_variables(&self, variables: &[Var]) -> Vec<String> {
        let shown = self.columns.iter().filter(|column| !column.shown.hidden && variables.contains(&column.variable));
        shown.map(|column| column.shown.name.clone()).collect()
    }

    /// The name and the process under which a witness shows one entry of a variable. A length is shown as its sequence.
    pub fn place(&self, variable: Var, tuple: &[Value]) -> Option<(String, Option<usize>)> {
        let (terms, declared) = (&self.system.terms, self.system.terms.variable(variable));
        let path = &declared.path[..declared.path.len() - usize::from(declared.is_length())];
        let shows_it = |own: Var| own == variable || declared.is_length() && terms.variable(own).path.starts_with(path);
        self.columns.iter().filter(|column| !column.shown.hidden && shows_it(column.variable)).find_map(|column| {
            let is_open = |at: usize| self.table(column.variable).next_open(at) == Some(at);
            let is_it =
                |own: &[Value]| own.iter().zip(tuple).enumerate().all(|(at, (own, it))| own == it || is_open(at));
            let process = column.cells.iter().position(|(_, own)| is_it(own))?;
            Some((column.shown.name.clone(), column.is_list.then_some(process)))
        })
    }

    fn table(&self, variable: Var) -> Table<'a> {
        Table { terms: &self.system.terms, instance: self.instance, variable }
    }

    /// A bound that holds what the witness gives the variables without one, and the arguments of its steps.
    pub fn reach(&self, witness: &Witness) -> i64 {
        let whole = self.system.origin.as_deref().unwrap_or(self.system);
        let columns: Vec<&Column> = self.columns.iter().filter(|it| whole.terms.is_unbounded(it.variable)).collect();
        let of_moment = |moment: &Moment| {
            let data = columns.iter().filter_map(|column| moment.values.get(&column.shown.name)).flat_map(Entry::data);
            let arguments = moment.action.iter().flat_map(|action| &action.arguments).map(|argument| &argument.value);
            data.chain(arguments).map(|datum| tables::reach(&datum.to_string())).max()
        };
        witness.traces.iter().flat_map(|run| &run.steps).filter_map(of_moment).chain(witness.bound).fold(1, i64::max)
    }

    fn entry(&self, column: &Column, state: &[Value]) -> Entry {
        let table = self.table(column.variable);
        let cell = |(slot, tuple): &(usize, Vec<Value>)| match table.next_open(0) {
            Some(_) => Datum::Text(table.text(state, &mut tuple.clone(), 0)),
            None => datum(table.terms, state[*slot]),
        };
        let mut data: Vec<Datum> = column.cells.iter().map(cell).collect();
        if column.is_list { Entry::Each(data) } else { Entry::One(data.swap_remove(0)) }
    }

    /// For each process, the values that it holds and the shared ones.
    pub fn letters(&self, state: &[Value]) -> Vec<String> {
        let shown = self.columns.iter().filter(|column| !column.shown.hidden);
        let entries: Vec<(&str, Entry)> = shown.map(|it| (it.shown.name.as_str(), self.entry(it, state))).collect();
        let letter = |process: usize| {
            let words = entries.iter().filter_map(|(name, entry)| match entry.at(process)? {
                Datum::Bool(is_set) => is_set.then(|| (*name).to_owned()),
                datum => Some(format!("{name}={datum}")),
            });
            Some(words.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty()).unwrap_or_else(|| "-".into())
        };
        (0..self.instance.size(Sort::PROCESS)).map(letter).collect()
    }

    pub fn witness(&self, Execution { runs, firings }: &Execution, traces: &[&str], kind: WitnessKind) -> Witness {
        let run = |((states, firings), &name): ((&Vec<State>, &Vec<Option<_>>), &&str)| {
            let moment = |step: usize| {
                let values = self.columns.iter().map(|it| (it.shown.name.clone(), self.entry(it, &states[step])));
                let firing: Option<&Firing> = firings[step].as_ref();
                let action = runs.after(step).map(|_| action(self.system, firing.map(|firing| &firing.step)));
                Moment { values: values.collect(), action }
            };
            let variables = self.variables().cloned().collect();
            Run { name: name.to_owned(), variables, steps: (0..states.len()).map(moment).collect() }
        };
        Witness {
            kind,
            size: has_processes(self.system).then(|| self.instance.size(Sort::PROCESS)),
            sorts: other_sorts(self.system, &self.instance.sizes),
            bound: self.system.bound.map(|bound| bound.greatest),
            loop_start: runs.loop_start,
            traces: runs.traces.iter().zip(firings).zip(traces).map(run).collect(),
        }
    }

    fn sketch(&self, moment: &Moment) -> Result<Sketch, String> {
        let mut sketch = vec![None; self.instance.state_slots];
        for Column { shown: Variable { name, hidden, .. }, variable, cells, is_list } in &self.columns {
            let size = self.instance.size(Sort::PROCESS);
            let entry = match moment.values.get(name) {
                None if *hidden => continue,
                None => return Err(format!("`{name}` has no value")),
                Some(Entry::Each(data)) if data.len() != size => {
                    return Err(format!("`{name}` does not have {size} values"));
                }
                Some(Entry::Each(data)) if !is_list && data.iter().any(|other| *other != data[0]) => {
                    return Err(format!("`{name}` is shared, but has several values"));
                }
                Some(entry) => entry,
            };
            for (datum, (_, tuple)) in (0..).map_while(|process| entry.at(process)).zip(cells) {
                let found = self.table(*variable).read(&datum.to_string(), &mut tuple.clone(), 0, &mut sketch);
                found.ok_or_else(|| format!("`{name}` is `{datum}`, which is not in its type"))?;
            }
        }
        Ok(sketch)
    }

    /// The states of a stored witness. Hidden variables may be missing from it, and it has no entries beyond the end of a sequence.
    pub fn sketches(&self, witness: &Witness) -> Result<Runs<Sketch>, Error> {
        let witness = witness.restricted(|_| self.variables().map(|variable| variable.name.as_str()).collect())?;
        decode::decode(&witness, |_, moment| self.sketch(moment))
    }
}

/// Refuses a system that has no finite instance.
pub(crate) fn ensure_finite(terms: &Terms) -> Result<(), Error> {
    match terms.declares_unbounded_numbers() {
        true => Err(Error::usage(
            "this needs finitely many states, but the system has numbers or sequences without a bound",
        )),
        false => Ok(()),
    }
}

/// The instance, unless its states are too large to hold.
pub(crate) fn instance(terms: &Terms, sizes: &[usize]) -> Result<Instance, Error> {
    ensure_finite(terms)?;
    let instance = Instance::new(terms, sizes.to_vec());
    match instance.state_slots > limits::SLOTS {
        true => Err(Error::usage(format!("a state of this size is past the limit of {} values", limits::SLOTS))),
        false => Ok(instance),
    }
}
