//! Random protocols, each as its text and as closures that interpret it. The closures follow
//! `docs/language.md`, and share nothing with the reader, not even the parser.

mod expressions;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use Sort::*;
use fastrand::Rng;
use hyperreg_model::rules::{self, Instance, Terms, Value};
use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Bool,
    Colour,
    Small,
    Level,
    Process,
    /// A process or [`NONE`].
    Pointer,
    Data,
}

const NONE: i32 = -1;
/// On offer in place of a missing value. No type has it.
const MISSING: i32 = i32::MAX;
const SYMBOLS: [&str; 3] = ["red", "green", "blue"];

/// How each variable is written, its indices and its values. Automata can hold the first [`NARROW`].
const VARIABLES: [(&str, &[Sort], Sort); 13] = [
    ("b[]", &[Process], Bool),
    ("e[]", &[Process], Colour),
    ("n[]", &[Process], Small),
    ("flag", &[], Bool),
    ("count", &[], Level),
    ("slot[]", &[Bool], Bool),
    ("next[]", &[Process], Pointer),
    ("tail", &[], Pointer),
    ("heard[][]", &[Process, Process], Bool),
    ("box[].kind", &[Process], Colour),
    ("box[].data", &[Process], Data),
    ("memory", &[], Data),
    ("grid[][]", &[Process, Colour], Small),
];
const NARROW: usize = 6;
const HEARD: usize = 8;
const BOX: [usize; 2] = [9, 10];

/// By variable and indices. That is the order of the slots of an instance, too.
pub type State = BTreeMap<(usize, Vec<i32>), i32>;

#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub processes: i32,
    pub data: i32,
}

impl Sizes {
    pub fn values(self, sort: Sort) -> std::ops::Range<i32> {
        match sort {
            Bool => 0..2,
            Colour => 0..3,
            Small => -1..2,
            Level => 1..4,
            Process => 0..self.processes,
            Pointer => NONE..self.processes,
            Data => 0..self.data,
        }
    }

    pub fn tuples(self, sorts: &[Sort]) -> Vec<Vec<i32>> {
        sorts.iter().map(|&sort| self.values(sort).collect_vec()).multi_cartesian_product().collect()
    }

    pub fn instance(self, terms: &Terms) -> Instance {
        Instance::new(terms, [self.processes as usize, self.data as usize][..terms.sorts.len()].to_vec())
    }
}

/// A value as the rule system has it.
pub fn value(terms: &Terms, sort: Sort, value: i32) -> Value {
    match sort {
        Bool => Value::Bool(value == 1),
        Colour => Value::Symbol(terms.find_symbol(SYMBOLS[value as usize]).unwrap()),
        Small | Level => Value::Number(value.into()),
        Pointer if value == NONE => Value::NONE,
        Process | Pointer => Value::process(value as usize),
        Data => Value::Element(rules::Sort(1), value as u32),
    }
}

pub fn slots(terms: &Terms, state: &State) -> rules::State {
    state.iter().map(|((variable, _), &own)| value(terms, VARIABLES[*variable].2, own)).collect()
}

#[derive(Clone)]
pub struct Env<'a> {
    pub state: &'a State,
    pub sizes: Sizes,
    /// The value of each name `p0`, `p1`…; `None` if it is missing.
    pub bound: Vec<Option<i32>>,
}

impl Env<'_> {
    fn with(&self, value: Option<i32>) -> Self {
        Env { bound: [&self.bound[..], &[value]].concat(), ..*self }
    }
}

type Part<T> = (String, Rc<dyn Fn(&Env) -> T>);

/// For each variable and indices, the place of its last assignment in the text, and the values on offer.
type Writes = BTreeMap<(usize, Vec<Option<i32>>), (usize, Vec<i32>)>;

fn part<T>(text: String, meaning: impl Fn(&Env) -> T + 'static) -> Part<T> {
    (text, Rc::new(meaning))
}

fn then(early: &[Writes], late: &[Writes]) -> Vec<Writes> {
    let both = |a: &Writes, b: &Writes| {
        let is_later = |(place, write): &(_, (usize, _))| a.get(place).is_none_or(|other| other.0 < write.0);
        a.clone().into_iter().chain(b.clone().into_iter().filter(is_later)).collect()
    };
    let ways: BTreeSet<Writes> = early.iter().flat_map(|a| late.iter().map(move |b| both(a, b))).collect();
    ways.into_iter().collect()
}

pub struct Rule {
    pub parameters: &'static [Sort],
    guard: Part<bool>,
    body: Part<Vec<Writes>>,
}

impl Rule {
    fn ways(&self, state: &State, sizes: Sizes, arguments: &[i32]) -> Vec<Writes> {
        let env = &Env { state, sizes, bound: arguments.iter().copied().map(Some).collect() };
        let clash = self.parameters.starts_with(&[Process, Process]) && arguments[0] == arguments[1];
        if !clash && self.guard.1(env) { self.body.1(env) } else { Vec::new() }
    }

    /// Whether the guard holds, and some choice writes to no place or leaves a value outside its type.
    pub fn can_misfire(&self, state: &State, sizes: Sizes, arguments: &[i32]) -> bool {
        self.ways(state, sizes, arguments).into_iter().flatten().any(|((variable, indices), (_, values))| {
            let place = indices.into_iter().collect::<Option<Vec<i32>>>();
            place.is_none_or(|indices| !state.contains_key(&(variable, indices)))
                || values.iter().any(|value| !sizes.values(VARIABLES[variable].2).contains(value))
        })
    }

    pub fn successors(&self, state: &State, sizes: Sizes, arguments: &[i32]) -> BTreeSet<State> {
        let ways = self.ways(state, sizes, arguments);
        let apply = |writes: Writes| {
            writes.into_iter().fold(vec![state.clone()], |states, ((variable, indices), (_, mut values))| {
                let place = indices.into_iter().collect::<Option<Vec<i32>>>().map(|indices| (variable, indices));
                let Some(place) = place.filter(|place| state.contains_key(place)) else { return Vec::new() };
                values.retain(|value| sizes.values(VARIABLES[variable].2).contains(value));
                let set = |state: &State, value| state.clone().into_iter().chain([(place.clone(), value)]).collect();
                values.iter().flat_map(|&value| states.iter().map(move |state| set(state, value))).collect()
            })
        };
        ways.into_iter().flat_map(apply).collect()
    }
}

pub struct Protocol {
    pub text: String,
    pub is_initial: Rc<dyn Fn(&Env) -> bool>,
    pub rules: Vec<Rule>,
    variables: usize,
}

impl Protocol {
    pub fn random_state(&self, sizes: Sizes, dice: &mut Rng) -> State {
        let places =
            (0..self.variables).flat_map(|at| sizes.tuples(VARIABLES[at].1).into_iter().map(move |it| (at, it)));
        places.map(|place| (place.clone(), dice.i32(sizes.values(VARIABLES[place.0].2)))).collect()
    }
}

pub struct Generator {
    random: Rng,
    ring: bool,
    /// How many of the variables there are.
    variables: usize,
    /// The sort of each name.
    bound: Vec<Sort>,
    /// The names of the enclosing loops.
    loops: Vec<usize>,
    defined: Option<Part<bool>>,
    /// How many assignments there are so far.
    assignments: usize,
}

fn declared(name: usize, sort: Sort) -> String {
    let of_type =
        [(Bool, ": bool"), (Colour, ": Colour"), (Small, ": -1..One"), (Pointer, ": process?"), (Data, ": Data")];
    format!("p{name}{}", of_type.iter().find(|row| row.0 == sort).map_or("", |row| row.1))
}

impl Generator {
    fn binding<T>(&mut self, sorts: &[Sort], make: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.bound.len();
        self.bound.extend(sorts);
        let made = make(self);
        self.bound.truncate(before);
        made
    }

    fn is_wide(&self) -> bool {
        self.variables > NARROW
    }

    fn offer(&mut self, sort: Sort) -> Part<Vec<i32>> {
        let ((a, one), (b, other)) = (self.value(sort, 1), self.value(sort, 0));
        match self.random.usize(..8) {
            0 => part("any".into(), move |env| env.sizes.values(sort).collect()),
            1 => {
                part(format!("{{{a}, {b}}}"), move |env| [one(env), other(env)].map(|it| it.unwrap_or(MISSING)).into())
            }
            _ => part(a, move |env| vec![one(env).unwrap_or(MISSING)]),
        }
    }

    /// An assignment to a variable that has the names of all loops among its indices.
    fn assignment(&mut self) -> Part<Vec<Writes>> {
        self.assignments += 1;
        let order = self.assignments;
        for _ in 0..100 {
            let variable = self.random.usize(..self.variables);
            let (sorts, mut open) = (VARIABLES[variable].1, self.loops.clone());
            let mut indices: Vec<_> = sorts.iter().map(|&sort| self.value(sort, 0)).collect();
            let mut places: Vec<usize> = (0..sorts.len()).collect();
            self.random.shuffle(&mut places);
            for place in places {
                if let Some(at) = open.iter().position(|&name| self.bound[name] == sorts[place]) {
                    indices[place] = expressions::name(open.remove(at));
                }
            }
            if open.is_empty() {
                let ((target, at), (value, offer)) =
                    (expressions::place(variable, indices), self.offer(VARIABLES[variable].2));
                return part(format!("{target} := {value}"), move |env| {
                    vec![[((variable, at(env)), (order, offer(env)))].into()]
                });
            }
        }
        part("if false { }".into(), |_| vec![Writes::new()])
    }

    /// An assignment to a whole record or a whole row.
    fn bulk_assignment(&mut self) -> Part<Vec<Writes>> {
        self.assignments += 1;
        let order = self.assignments;
        let ((to, target), (from, source)) = (self.value(Process, 0), self.value(Process, 0));
        let record = move |env: &Env, fields: [Option<i32>; 2]| -> Writes {
            BOX.into_iter()
                .zip(fields)
                .map(|(field, value)| ((field, vec![target(env)]), (order, vec![value.unwrap_or(MISSING)])))
                .collect()
        };
        let read = move |env: &Env, variable, rest: &[i32]| {
            env.state.get(&(variable, [&[source(env)?], rest].concat())).copied()
        };
        let ((kind, colour), (data, datum)) = (self.value(Colour, 0), self.value(Data, 0));
        let ((row, process), (value, offer)) = (self.value(Process, 0), self.offer(Bool));
        let entries = move |env: &Env, values: &dyn Fn(i32) -> Vec<i32>| -> Vec<Writes> {
            vec![
                env.sizes
                    .values(Process)
                    .map(|at| ((HEARD, vec![process(env), Some(at)]), (order, values(at))))
                    .collect(),
            ]
        };
        match self.random.usize(..3) {
            0 => part(format!("box[{to}] := {{box[{from}], {{data: {data}, kind: {kind}}}}}"), move |env| {
                vec![record(env, BOX.map(|field| read(env, field, &[]))), record(env, [colour(env), datum(env)])]
            }),
            1 => part(format!("heard[{row}] := heard[{from}]"), move |env| {
                entries(env, &|at| vec![read(env, HEARD, &[at]).unwrap_or(0)])
            }),
            _ => part(format!("heard[{row}] := {value}"), move |env| entries(env, &|_| offer(env))),
        }
    }

    fn statement(&mut self, depth: usize) -> Part<Vec<Writes>> {
        match self.random.usize(..if depth == 0 { 2 } else { 9 }) {
            1 if self.is_wide() && self.loops.is_empty() && self.random.bool() => self.bulk_assignment(),
            3 => {
                let ((c, test), (a, yes), (b, no)) = (self.condition(1), self.block(depth - 1), self.block(depth - 1));
                part(format!("if {c} {a} else {b}"), move |env| if test(env) { yes(env) } else { no(env) })
            }
            4 => {
                let ((a, one), (b, other)) = (self.block(depth - 1), self.block(depth - 1));
                part(format!("either {a} or {b}"), move |env| [one(env), other(env)].concat())
            }
            5..=7 if self.loops.len() < 1 + usize::from(self.is_wide()) => {
                let (name, sort) = (
                    self.bound.len(),
                    [Process, Process, Process, if self.is_wide() { Colour } else { Bool }][self.random.usize(..4)],
                );
                self.loops.push(name);
                let ((c, test), (text, body)) =
                    self.binding(&[sort], |inner| (inner.condition(0), inner.block(depth - 1)));
                self.loops.pop();
                let filtered = self.random.bool();
                let filter = if filtered { format!(" where {c}") } else { String::new() };
                part(format!("for {}{filter} {text}", declared(name, sort)), move |env| {
                    let each = env.sizes.values(sort).map(|at| env.with(Some(at))).filter(|env| !filtered || test(env));
                    each.fold(vec![Writes::new()], |ways, env| then(&ways, &body(&env)))
                })
            }
            8 => {
                let sort = [Bool, Colour, Small, Process][self.random.usize(..4)];
                let (name, (value, meaning)) = (self.bound.len(), self.value(sort, 1));
                let (text, body) = self.binding(&[sort], |inner| inner.statement(depth - 1));
                part(format!("if true {{ let p{name} = {value}\n{text} }}"), move |env| body(&env.with(meaning(env))))
            }
            _ => self.assignment(),
        }
    }

    fn block(&mut self, depth: usize) -> Part<Vec<Writes>> {
        let (texts, meanings): (Vec<_>, Vec<_>) =
            (0..[1, 1, 2][self.random.usize(..3)]).map(|_| self.statement(depth)).unzip();
        let run = move |env: &Env| meanings.iter().fold(vec![Writes::new()], |ways, next| then(&ways, &next(env)));
        part(format!("{{ {} }}", texts.join("\n")), run)
    }

    /// A wide protocol has pointers, tables, records, an open sort and counts, which automata cannot express.
    pub fn protocol(seed: u64, is_wide: bool) -> Protocol {
        let mut random = Rng::with_seed(seed);
        let (ring, variables) = (random.bool(), if is_wide { VARIABLES.len() } else { NARROW });
        let mut maker =
            Generator { random, ring, variables, bound: Vec::new(), loops: Vec::new(), defined: None, assignments: 0 };
        let defined = maker.binding(&[Process, Colour], |inner| inner.condition(1));
        let mut text =
            format!("{}\nconst One = 3 - 2\ntype Colour = {{red, green, blue}}\n", if ring { "ring" } else { "line" });
        text += &format!("define good(p0, p1: Colour) = {}\n", defined.0);
        maker.defined = Some(defined);
        let ((value, start), (condition, holds)) =
            (maker.binding(&[Process], |inner| inner.offer(Bool)), maker.condition(1));
        text += &format!("var b: bool = {}\nvar e: Colour\nvar n: -One..One\n", value.replace("p0", "i"));
        text +=
            &format!("shared flag: bool\nshared count: 1..3 = {{1, 3}}\nshared slot: bool -> bool\ninit {condition}\n");
        if is_wide {
            text += "type Data\nvar next: process?\nshared tail: process? = {none, first, last}\nvar heard: process -> bool\n";
            text += "var box: record { kind: Colour, data: Data }\nshared memory: Data\nvar grid: Colour -> -1..1\n";
        }
        let is_initial = move |env: &Env| {
            let starts = |at: i32| start(&env.with(Some(at))).contains(&env.state[&(0, vec![at])]);
            let is_at_an_end =
                env.state.get(&(7, vec![])).is_none_or(|tail| [NONE, 0, env.sizes.processes - 1].contains(tail));
            env.sizes.values(Process).all(starts) && env.state[&(4, vec![])] != 2 && is_at_an_end && holds(env)
        };
        const HEADS: [&[Sort]; 8] = [
            &[],
            &[Process],
            &[Process],
            &[Process, Process],
            &[Process, Colour],
            &[Small],
            &[Process, Data],
            &[Process, Pointer],
        ];
        let mut rules = Vec::new();
        for number in 0..1 + usize::from(is_wide || maker.random.usize(..4) == 0) {
            let parameters = HEADS[maker.random.usize(..if is_wide { 8 } else { 6 })];
            let depth = 2 + usize::from(is_wide);
            let (guard, body) = maker.binding(parameters, |inner| (inner.condition(1), inner.block(depth)));
            let head: Vec<String> = parameters.iter().enumerate().map(|(name, &sort)| declared(name, sort)).collect();
            text += &format!("rule r{number}({}) when {} {}\n", head.join(", "), guard.0, body.0);
            rules.push(Rule { parameters, guard, body });
        }
        Protocol { text, is_initial: Rc::new(is_initial), rules, variables }
    }
}
