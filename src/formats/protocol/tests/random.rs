//! Random protocols, each as its text and as closures that interpret it. The interpreter follows
//! `docs/language.md`, and shares nothing with the compiler, not even the parser.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fastrand::Rng;

/// The name and the values of each variable. The last two are shared.
pub const VARIABLES: [(&str, &[i32]); 5] =
    [("b", &[0, 1]), ("e", &[0, 1, 2]), ("n", &[-1, 0, 1]), ("flag", &[0, 1]), ("count", &[1, 2, 3])];
const LOCALS: usize = 3;
const SYMBOLS: [&str; 3] = ["red", "green", "blue"];

/// By process and variable. A shared variable is kept at process 0 and copied to the others.
pub type State = Vec<[i32; 5]>;

#[derive(Clone)]
pub struct Env<'a> {
    pub state: &'a State,
    /// The process of each name `p0`, `p1`…
    pub bound: Vec<usize>,
}

impl Env<'_> {
    fn with(&self, process: usize) -> Self {
        Env { state: self.state, bound: [&self.bound[..], &[process]].concat() }
    }
}

type Operator<T> = (&'static str, fn(i32, i32) -> T);

pub type Part<T> = (String, Rc<dyn Fn(&Env) -> T>);

/// The last value written to each process and variable; `None` for no value or no process.
type Writes = BTreeMap<(Option<usize>, usize), Vec<i32>>;

fn part<T>(text: String, meaning: impl Fn(&Env) -> T + 'static) -> Part<T> {
    (text, Rc::new(meaning))
}

fn then(early: &[Writes], late: &[Writes]) -> Vec<Writes> {
    let both = |a: &Writes, b: &Writes| a.clone().into_iter().chain(b.clone()).collect();
    let ways: BTreeSet<Writes> = early.iter().flat_map(|a| late.iter().map(move |b| both(a, b))).collect();
    ways.into_iter().collect()
}

pub struct Rule {
    pub arity: usize,
    guard: Part<bool>,
    body: Part<Vec<Writes>>,
}

impl Rule {
    pub fn successors(&self, env: &Env) -> BTreeSet<State> {
        let distinct = env.bound.iter().collect::<BTreeSet<_>>().len() == self.arity;
        let ways = if distinct && self.guard.1(env) { self.body.1(env) } else { Vec::new() };
        let apply = |writes: Writes| {
            writes.into_iter().fold(vec![env.state.clone()], |states, ((process, variable), values)| {
                let values = values.iter().filter(|value| process.is_some() && VARIABLES[variable].1.contains(value));
                let set = |(state, &value): (&State, &i32)| {
                    let mut state = state.clone();
                    let chosen =
                        state.iter_mut().enumerate().filter(|(at, _)| variable >= LOCALS || Some(*at) == process);
                    chosen.for_each(|(_, letter)| letter[variable] = value);
                    state
                };
                values.flat_map(|value| states.iter().map(move |state| (state, value))).map(set).collect()
            })
        };
        ways.into_iter().flat_map(apply).collect()
    }
}

pub struct Protocol {
    pub text: String,
    pub is_initial: Rc<dyn Fn(&Env) -> bool>,
    pub rules: Vec<Rule>,
}

pub struct Generator {
    random: Rng,
    ring: bool,
    /// How many processes are bound.
    bound: usize,
    defined: Option<Part<bool>>,
}

impl Generator {
    fn binding<T>(&mut self, count: usize, make: impl FnOnce(&mut Self) -> T) -> T {
        self.bound += count;
        let made = make(self);
        self.bound -= count;
        made
    }

    fn name(&mut self) -> Part<usize> {
        let number = self.random.usize(..self.bound);
        part(format!("p{number}"), move |env| env.bound[number])
    }

    fn neighbour(&mut self, (text, of): Part<Option<usize>>) -> Part<Option<usize>> {
        let (ring, (side, offset)) = (self.ring, [("left", -1), ("right", 1)][self.random.usize(..2)]);
        part(format!("{side}({text})"), move |env| {
            let (at, size) = (of(env)? as i32 + offset, env.state.len() as i32);
            (ring || (0..size).contains(&at)).then(|| at.rem_euclid(size) as usize)
        })
    }

    fn process(&mut self) -> Part<Option<usize>> {
        match self.random.usize(..if self.bound == 0 { 2 } else { 14 }) {
            0 => part("first".into(), |_| Some(0)),
            1 => part("last".into(), |env| Some(env.state.len() - 1)),
            2 | 3 => {
                let of = self.process();
                self.neighbour(of)
            }
            _ => {
                let (text, at) = self.name();
                part(text, move |env| Some(at(env)))
            }
        }
    }

    fn place(&mut self, variable: usize) -> Part<Option<usize>> {
        let ((text, at), name) = (self.process(), VARIABLES[variable].0);
        if variable < LOCALS { (format!("{name}[{text}]"), at) } else { part(name.into(), |_| Some(0)) }
    }

    fn read(&mut self, variable: usize) -> Part<Option<i32>> {
        let (text, at) = self.place(variable);
        part(text, move |env| Some(env.state[at(env)?][variable]))
    }

    /// A value of the same sort as the variable. Some of its values always fit the variable's type.
    fn value(&mut self, variable: usize, depth: usize) -> Part<Option<i32>> {
        let values = VARIABLES[variable].1;
        match self.random.usize(..if depth == 0 { 2 } else { 5 }) {
            _ if values.len() == 2 => {
                let (text, holds) = self.condition(depth);
                part(text, move |env| Some(holds(env).into()))
            }
            0 => {
                let value = values[self.random.usize(..3)];
                part(if variable == 1 { SYMBOLS[value as usize].into() } else { value.to_string() }, move |_| {
                    Some(value)
                })
            }
            2 => {
                let ((c, test), (a, yes), (b, no)) =
                    (self.condition(0), self.value(variable, 0), self.value(variable, depth - 1));
                let text = if self.random.bool() {
                    format!("({c} ? {a} : {b})")
                } else {
                    format!("case {c}: {a}; true: {b}; esac")
                };
                part(text, move |env| if test(env) { yes(env) } else { no(env) })
            }
            3 | 4 if variable != 1 => {
                let operators: [Operator<i32>; 7] = [
                    ("(A + B)", |a, b| a + b),
                    ("(A - B)", |a, b| a - b),
                    ("(A * -B)", |a, b| a * -b),
                    ("(A / (B + 2))", |a, b| a / (b + 2)),
                    ("(A mod (B + 2))", |a, b| a % (b + 2)),
                    ("min(A, B)", i32::min),
                    ("max(A, B)", i32::max),
                ];
                let ((form, apply), (a, left), (b, right)) =
                    (operators[self.random.usize(..7)], self.read(variable), self.read(2));
                part(form.replace('A', &a).replace('B', &b), move |env| Some(apply(left(env)?, right(env)?)))
            }
            _ => self.read(variable),
        }
    }

    fn condition(&mut self, depth: usize) -> Part<bool> {
        match self.random.usize(..if depth == 0 { 8 } else { 16 }) {
            0 | 1 => {
                let variable = [2, 4][self.random.usize(..2)];
                let tests: [Operator<bool>; 5] = [
                    ("=", |a, b| a == b),
                    ("<", |a, b| a < b),
                    ("<=", |a, b| a <= b),
                    (">", |a, b| a > b),
                    (">=", |a, b| a >= b),
                ];
                let ((op, test), (a, left), (b, right)) =
                    (tests[self.random.usize(..5)], self.read(variable), self.value(2, depth));
                part(format!("({a} {op} {b})"), move |env| left(env).zip(right(env)).is_some_and(|(a, b)| test(a, b)))
            }
            2 => {
                let ((a, left), (b, right)) = (self.read(1), self.value(1, depth));
                part(format!("({a} != {b})"), move |env| left(env).is_none() || left(env) != right(env))
            }
            3 => {
                let (text, value) = self.read(1);
                part(format!("({text} in {{red, blue}})"), move |env| matches!(value(env), Some(0 | 2)))
            }
            4 if self.bound > 0 => {
                let ((i, a), (j, b)) = (self.name(), self.name());
                let other = b.clone();
                let (beside, neighbour) = self.neighbour(part(j.clone(), move |env| Some(other(env))));
                match self.random.usize(..6) {
                    0 => part(format!("({i} < {j})"), move |env| a(env) < b(env)),
                    1 => part(format!("({i} != {j})"), move |env| a(env) != b(env)),
                    2 => part(format!("({i} = succ({j}))"), move |env| a(env) == b(env) + 1),
                    3 => part(format!("first({i})"), move |env| a(env) == 0),
                    4 => part(format!("last({i})"), move |env| a(env) + 1 == env.state.len()),
                    _ => part(format!("({i} = {beside})"), move |env| Some(a(env)) == neighbour(env)),
                }
            }
            6 if self.random.bool() => {
                let ((i, a), (j, b), (n, value)) = (self.process(), self.process(), self.read(2));
                match self.random.usize(..3) {
                    0 => part(format!("({i} >= {j})"), move |env| b(env).is_some() && a(env) >= b(env)),
                    1 => part(format!("({i} != {j})"), move |env| a(env).is_none() || a(env) != b(env)),
                    _ => part(format!("({n} in 0..4)"), move |env| value(env) >= Some(0)),
                }
            }
            5 if self.defined.is_some() => {
                let ((text, at), (_, body)) = (self.process(), self.defined.clone().unwrap());
                let holds = move |env: &Env| at(env).is_some_and(|at| body(&Env { state: env.state, bound: vec![at] }));
                part(format!("good({text})"), holds)
            }
            8 => {
                let (text, holds) = self.condition(depth - 1);
                part(format!("(!{text})"), move |env| !holds(env))
            }
            9..=12 => {
                let tables = [("&", 8), ("|", 14), ("->", 11), ("<->", 9), ("xor", 6), ("=", 9)];
                let ((op, table), (a, left), (b, right)) =
                    (tables[self.random.usize(..6)], self.condition(depth - 1), self.condition(depth - 1));
                part(format!("({a} {op} {b})"), move |env| {
                    table >> (2 * u8::from(left(env)) + u8::from(right(env))) & 1 == 1
                })
            }
            13.. => {
                let (all, (text, holds)) = (self.random.bool(), self.binding(1, |inner| inner.condition(depth - 1)));
                let text = format!("({} p{}. {text})", if all { "forall" } else { "exists" }, self.bound);
                part(text, move |env| (0..env.state.len()).any(|at| holds(&env.with(at)) != all) != all)
            }
            _ => {
                let variable = [0, 0, 3][self.random.usize(..3)];
                let (text, value) = self.read(variable);
                part(text, move |env| value(env) == Some(1))
            }
        }
    }

    fn offer(&mut self, variable: usize) -> Part<Vec<i32>> {
        let ((a, one), (b, other)) = (self.value(variable, 1), self.value(variable, 0));
        match self.random.usize(..8) {
            0 => part("any".into(), move |_| VARIABLES[variable].1.to_vec()),
            1 => part(format!("{{{a}, {b}}}"), move |env| one(env).into_iter().chain(other(env)).collect()),
            _ => part(a, move |env| one(env).into_iter().collect()),
        }
    }

    fn statement(&mut self, depth: usize, in_loop: bool) -> Part<Vec<Writes>> {
        match self.random.usize(..if depth == 0 { 1 } else { 7 }) {
            3 => {
                let ((c, test), (a, yes), (b, no)) =
                    (self.condition(1), self.block(depth - 1, in_loop), self.block(depth - 1, in_loop));
                part(format!("if {c} {a} else {b}"), move |env| if test(env) { yes(env) } else { no(env) })
            }
            4 => {
                let ((a, one), (b, other)) = (self.block(depth - 1, in_loop), self.block(depth - 1, in_loop));
                part(format!("either {a} or {b}"), move |env| [one(env), other(env)].concat())
            }
            5 | 6 if !in_loop => {
                let ((c, test), (text, body)) =
                    self.binding(1, |inner| (inner.condition(0), inner.block(depth - 1, true)));
                let filtered = self.random.bool();
                let filter = if filtered { format!(" where {c}") } else { String::new() };
                part(format!("for p{}{filter} {text}", self.bound), move |env| {
                    let each = (0..env.state.len()).map(|at| env.with(at)).filter(|env| !filtered || test(env));
                    each.fold(vec![Writes::new()], |ways, env| then(&ways, &body(&env)))
                })
            }
            _ => {
                let (variable, own) =
                    (self.random.usize(..if in_loop { LOCALS } else { 5 }), self.bound.saturating_sub(1));
                let (target, at) = match in_loop {
                    true => part(format!("{}[p{own}]", VARIABLES[variable].0), move |env| Some(env.bound[own])),
                    false => self.place(variable),
                };
                let (value, offer) = self.offer(variable);
                part(format!("{target} := {value}"), move |env| vec![[((at(env), variable), offer(env))].into()])
            }
        }
    }

    fn block(&mut self, depth: usize, in_loop: bool) -> Part<Vec<Writes>> {
        let (texts, meanings): (Vec<_>, Vec<_>) =
            (0..[1, 1, 2][self.random.usize(..3)]).map(|_| self.statement(depth, in_loop)).unzip();
        let run = move |env: &Env| meanings.iter().fold(vec![Writes::new()], |ways, next| then(&ways, &next(env)));
        part(format!("{{ {} }}", texts.join("\n")), run)
    }

    pub fn protocol(seed: u64) -> Protocol {
        let mut random = Rng::with_seed(seed);
        let (ring, least) = (random.bool(), random.usize(1..3));
        const ARITIES: [&[usize]; 7] = [&[0], &[1], &[1], &[2], &[2], &[0, 1], &[1, 2]];
        let arities = ARITIES[random.usize(..7)];
        let mut maker = Generator { random, ring, bound: 0, defined: None };
        let defined = maker.binding(1, |inner| inner.condition(1));
        let mut text = format!("{} of at least {least} processes\n", if ring { "ring" } else { "line" });
        text += &format!("define good(p0) = {}\n", defined.0);
        maker.defined = Some(defined);
        let ((value, start), (condition, holds)) = (maker.binding(1, |inner| inner.offer(0)), maker.condition(1));
        text += &format!("type Colour = {{red, green, blue}}\nvar b: bool = {}\n", value.replace("p0", "i"));
        text += &format!(
            "var e: Colour\nvar n: -1..1\nshared flag: bool\nshared count: 1..3 = {{1, 3}}\ninit {condition}\n"
        );
        let is_initial = move |env: &Env| {
            let starts = |at: usize| start(&env.with(at)).contains(&env.state[at][0]);
            env.state.len() >= least && (0..env.state.len()).all(starts) && env.state[0][4] != 2 && holds(env)
        };
        let rule = |arity| {
            let (guard, body) = maker.binding(arity, |inner| (inner.condition(1), inner.block(2, false)));
            let parameters = ["", "(p0)", "(p0, p1)"][arity];
            text += &format!("rule r{arity}{parameters} when {} {}\n", guard.0, body.0);
            Rule { arity, guard, body }
        };
        let rules = arities.iter().copied().map(rule).collect();
        Protocol { text, is_initial: Rc::new(is_initial), rules }
    }
}
