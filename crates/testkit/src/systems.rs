//! Seeded random rule systems with every feature, and their reachable states by brute force.

use fastrand::Rng;
use hyperreg_budget::Budget;
use hyperreg_model::rules::{
    Arithmetic, Binder, Check, Domain, Instance, Interpreter, Kind, Rule, RuleSystem, Side, Sort, SortInfo, State,
    Step, Term, Terms, Update, Value, Var,
};
use hyperreg_model::source::Span;
use rustc_hash::FxHashSet;

/// A system over the sorts `process` and `data`, with checks. About two in three treat all processes alike.
pub fn system(seed: u64) -> (RuleSystem, Vec<Check>) {
    let (mut rng, mut terms) = (Rng::with_seed(seed), Terms::default());
    let data = Domain::sort(terms.add_sort(SortInfo::open("data")));
    let phases = Domain::enumeration(["idle", "wait", "busy"].map(|name| terms.symbol(name)));
    let (process, boolean) = (Domain::sort(Sort::PROCESS), Domain::boolean());
    let pointer = process.with(Value::NONE);
    let (is_ordered, counts) = (rng.u8(..3) == 0, rng.u8(..3) == 0);
    let mut shapes = vec![(vec![process.clone()], phases.clone())];
    for _ in 0..rng.usize(1..4) {
        let domain = match rng.u8(..10) {
            0..3 => boolean.clone(),
            3 => phases.clone(),
            4 => Domain::range(-1, 1),
            5 => process.clone(),
            6 | 7 => pointer.clone(),
            8 => data.clone(),
            _ => boolean.with(Value::NONE),
        };
        let indices = match rng.u8(..12) {
            0..5 => vec![],
            5 if domain == boolean => vec![process.clone(), process.clone()],
            6 => vec![[&data, &pointer, &Domain::range(0, 1)][rng.usize(..3)].clone()],
            _ => vec![process.clone()],
        };
        shapes.push((indices, domain));
    }
    let declare = |(at, (indices, domain)): (usize, &(Vec<Domain>, Domain))| {
        terms.add_variable(&format!("v{at}"), indices, domain.clone(), Kind::State, Span::default())
    };
    let variables = shapes.iter().enumerate().map(declare).collect();
    let mut maker = Maker { rng, terms, variables, scope: Vec::new(), is_ordered, counts };
    let initial = maker.initial();
    let rules = (0..maker.rng.usize(2..6)).map(|at| maker.rule(at)).collect();
    let check = |at| Check { name: format!("check{at}"), holds: maker.check(), span: Span::default() };
    let checks = (0..1 + seed % 2).map(check).collect();
    (RuleSystem { initial, rules, ..RuleSystem::new(maker.terms) }, checks)
}

/// Closed conditions on the states of a [`system`], with every feature that some system has.
pub fn conditions(terms: &mut Terms, seed: u64, count: usize) -> Vec<Term> {
    let (mut rng, variables) = (Rng::with_seed(seed), terms.state_variables().collect());
    let (is_ordered, counts) = (rng.bool(), rng.bool());
    let mut maker = Maker { rng, terms: std::mem::take(terms), variables, scope: Vec::new(), is_ordered, counts };
    let mut condition = || {
        let binders: Vec<Binder> = (0..maker.rng.usize(1..3)).map(|_| maker.process_binder()).collect();
        let body = maker.within(&binders, |this| this.condition(2));
        binders.iter().fold(body, |body, &binder| match maker.rng.u8(..3) {
            0 => maker.terms.exists(&[binder], body),
            _ => maker.terms.forall(&[binder], body),
        })
    };
    let conditions = (0..count).map(|_| condition()).collect();
    *terms = maker.terms;
    conditions
}

struct Maker {
    rng: Rng,
    terms: Terms,
    variables: Vec<Var>,
    scope: Vec<Binder>,
    is_ordered: bool,
    /// Whether it uses counts and sets.
    counts: bool,
}

impl Maker {
    fn variable(&mut self) -> Var {
        self.variables[self.rng.usize(..self.variables.len())]
    }

    fn within<T>(&mut self, binders: &[Binder], make: impl FnOnce(&mut Maker) -> T) -> T {
        self.scope.extend(binders);
        let made = make(self);
        self.scope.truncate(self.scope.len() - binders.len());
        made
    }

    fn process_binder(&mut self) -> Binder {
        self.terms.binder(&format!("p{}", self.terms.binder_count()), Domain::sort(Sort::PROCESS))
    }

    fn constant(&mut self, domain: &Domain) -> Option<Term> {
        let value = self.rng.choice(domain.constants().collect::<Vec<_>>())?;
        Some(self.terms.constant(value))
    }

    fn read(&mut self, variable: Var, depth: u32) -> Option<Term> {
        let mut arguments = Vec::new();
        for index in self.terms.variable(variable).indices.clone() {
            arguments.push(self.value(&self.terms.binder_domain(index).clone(), depth)?);
        }
        Some(self.terms.read(variable, 0, &arguments))
    }

    /// A term whose values are mostly in the domain, if one is found.
    fn value(&mut self, domain: &Domain, depth: u32) -> Option<Term> {
        (0..12).find_map(|_| match self.rng.u8(..12) {
            0..5 => {
                let fitting = self.scope.iter().filter(|&&binder| self.terms.binder_domain(binder).is_within(domain));
                let binder = *self.rng.choice(fitting.collect::<Vec<_>>())?;
                Some(self.terms.bound(binder))
            }
            5..8 => self.constant(domain),
            _ if depth == 0 => None,
            8 if domain.is_boolean() => Some(self.condition(depth - 1)),
            8 if domain.numbers.is_some() => {
                use Arithmetic::{Add, Divide, Multiply, Remainder, Subtract};
                let op = self.rng.choice([Add, Add, Subtract, Multiply, Divide, Remainder])?;
                let (variable, right) = (self.variable(), self.value(domain, depth - 1)?);
                let left = self.read(variable, depth - 1).filter(|&left| self.terms.domain(left).meets(domain))?;
                Some(self.terms.arithmetic(op, left, right))
            }
            8 if self.is_ordered && domain.sorts.contains(&Sort::PROCESS) => {
                let side = self.rng.choice([Side::Left, Side::Right])?;
                Some(match self.value(domain, depth - 1).filter(|_| self.rng.u8(..4) > 0) {
                    Some(of) => self.terms.neighbour(side, self.rng.bool(), of),
                    None => self.terms.end(side, Sort::PROCESS),
                })
            }
            9 if self.rng.bool() => {
                let (then, otherwise) = (self.value(domain, depth - 1)?, self.value(domain, depth - 1)?);
                let test = self.condition(depth - 1);
                Some(self.terms.ite(test, then, otherwise))
            }
            _ => {
                let variable = self.variable();
                self.terms.variable(variable).domain.meets(domain).then(|| self.read(variable, depth - 1))?
            }
        })
    }

    fn literal(&mut self) -> Term {
        let variable = self.variable();
        let domain = self.terms.variable(variable).domain.clone();
        let (Some(left), Some(right)) = (self.read(variable, 1), self.value(&domain, 1)) else { return Term::TRUE };
        let is_ordered = domain.numbers.is_some() || (self.is_ordered && domain.sorts.contains(&Sort::PROCESS));
        let atom =
            if is_ordered && self.rng.bool() { self.terms.less(left, right) } else { self.terms.equal(left, right) };
        self.terms.signed(atom, self.rng.u8(..3) > 0)
    }

    fn condition(&mut self, depth: u32) -> Term {
        match if depth == 0 { 0 } else { self.rng.u8(..12) } {
            4..7 => {
                let operands = [self.condition(depth - 1), self.condition(depth - 1)];
                match self.rng.u8(..5) {
                    0 => self.terms.equal(operands[0], operands[1]),
                    1 | 2 => self.terms.and(operands),
                    _ => self.terms.or(operands),
                }
            }
            7..10 => {
                let (binder, outer) = (self.process_binder(), self.value(&Domain::sort(Sort::PROCESS), 0));
                let (body, own) = (self.within(&[binder], |this| this.condition(depth - 1)), self.terms.bound(binder));
                let range = match outer {
                    Some(outer) if self.is_ordered && self.rng.bool() => self.terms.less(own, outer),
                    Some(outer) if self.rng.bool() => self.terms.differ(own, outer),
                    _ => Term::TRUE,
                };
                let body = self.terms.and([range, body]);
                let some = self.terms.exists(&[binder], body);
                self.terms.signed(some, self.rng.u8(..3) == 0)
            }
            10 if self.counts => {
                let binder = self.process_binder();
                let sides = [(); 2].map(|()| self.within(&[binder], Maker::literal));
                let [count, other] = sides.map(|body| self.terms.count(binder, body));
                let bound = if self.rng.bool() { other } else { self.terms.number(self.rng.i64(1..3)) };
                if self.rng.bool() { self.terms.less(count, bound) } else { self.terms.equal(count, bound) }
            }
            11 if self.counts && self.rng.u8(..4) == 0 => {
                let (set, binder) = (self.terms.set_binder("set"), self.process_binder());
                let (own, literal) = (self.terms.bound(binder), self.within(&[binder], Maker::literal));
                let (member, other) = (self.terms.member(own, set), self.within(&[binder], Maker::literal));
                let (body, some) = (self.terms.implies(member, literal), self.terms.and([member, other]));
                let parts = [self.terms.forall(&[binder], body), self.terms.exists(&[binder], some)];
                let body = self.terms.and(parts);
                self.terms.exists(&[set], body)
            }
            _ => self.literal(),
        }
    }

    fn initial(&mut self) -> Term {
        let mut parts = Vec::new();
        for variable in self.variables.clone() {
            let (declared, own) = (self.terms.variable(variable).clone(), self.terms.unchanged(variable, 0));
            let is_free = variable.0 > 0 && self.rng.u8(..4) == 0;
            if let Some(value) = self.constant(&declared.domain).filter(|_| !is_free) {
                let equal = self.terms.equal(own, value);
                let other =
                    if self.rng.u8(..8) == 0 { self.within(&declared.indices, Maker::literal) } else { Term::FALSE };
                let either = self.terms.or([equal, other]);
                parts.push(self.terms.forall(&declared.indices, either));
            }
        }
        if self.rng.u8(..6) == 0 {
            parts.push(self.condition(2));
        }
        self.terms.and(parts)
    }

    fn rule(&mut self, at: usize) -> Rule {
        let mut parameters: Vec<Binder> =
            (0..[0, 1, 1, 1, 2][self.rng.usize(..5)]).map(|_| self.process_binder()).collect();
        let distinct = if self.rng.bool() { self.terms.distinct(&parameters) } else { Term::TRUE };
        if self.rng.u8(..4) == 0 {
            let variable = self.variable();
            parameters.push(self.terms.binder(&format!("x{at}"), self.terms.variable(variable).domain.clone()));
        }
        self.scope.clone_from(&parameters);
        let mut parts = vec![distinct, self.literal(), if self.rng.bool() { self.condition(2) } else { Term::TRUE }];
        let condition = self.terms.and(parts.clone());
        let (mut updates, mut choices) = (Vec::<Update>::new(), Vec::new());
        for _ in 0..self.rng.usize(1..4) {
            let variable = self.variable();
            if updates.iter().all(|update| update.variable != variable) {
                let value = self.update(variable, &mut choices);
                let declared = self.terms.variable(variable).clone();
                let fits = self.terms.within(value, &declared.domain);
                parts.push(self.terms.forall(&declared.indices, fits));
                updates.push(Update { variable, value });
            }
        }
        let enabled = self.terms.and(parts);
        let mut rule = Rule { condition, choices, ..Rule::new(&format!("rule{at}"), parameters, enabled, updates) };
        // A guard may restrict a choice that has no indices.
        if let Some(&choice) = rule.choices.iter().find(|&&choice| self.terms.variable(choice).indices.is_empty()) {
            let domain = self.terms.variable(choice).domain.clone();
            if let Some(excluded) = self.value(&domain, 1) {
                let (binder, chosen) = (self.terms.binder("chosen", domain), self.terms.read(choice, 0, &[]));
                let any = self.terms.bound(binder);
                let [allowed, any_allowed] = [chosen, any].map(|value| self.terms.differ(value, excluded));
                let some_allowed = self.terms.exists(&[binder], any_allowed);
                (rule.guard, rule.enabled) =
                    (self.terms.and([enabled, allowed]), self.terms.and([enabled, some_allowed]));
            }
        }
        self.scope.clear();
        rule
    }

    /// Writes one place, or all those that pass a test. At most one update of a rule makes a choice.
    fn update(&mut self, variable: Var, choices: &mut Vec<Var>) -> Term {
        let (declared, own) = (self.terms.variable(variable).clone(), self.terms.unchanged(variable, 0));
        let domains: Vec<Domain> = declared.indices.iter().map(|&it| self.terms.binder_domain(it).clone()).collect();
        let place: Option<Vec<Term>> = domains.iter().map(|domain| self.value(domain, 1)).collect();
        let place = place.filter(|_| self.rng.u8(..4) > 0);
        let indices = if place.is_some() { &[][..] } else { &declared.indices[..] };
        let value = if choices.is_empty() && indices.len() < 2 && self.rng.u8(..5) == 0 {
            let name = format!("choice{}", self.terms.variables.len());
            let (domains, domain) = (&domains[..indices.len()], declared.domain.clone());
            choices.push(self.terms.add_variable(&name, domains, domain, Kind::Choice, Span::default()));
            let arguments: Vec<Term> = indices.iter().map(|&index| self.terms.bound(index)).collect();
            self.terms.read(choices[0], 0, &arguments)
        } else {
            self.within(indices, |this| this.value(&declared.domain, 2)).unwrap_or(own)
        };
        match place {
            Some(place) => self.terms.assign(variable, own, &place, value),
            None => {
                let test = self.within(indices, |this| this.condition(1));
                self.terms.ite(test, value, own)
            }
        }
    }

    /// That no one or two processes satisfy a few literals.
    fn check(&mut self) -> Term {
        let binders: Vec<Binder> = (0..self.rng.usize(1..3)).map(|_| self.process_binder()).collect();
        let mut parts: Vec<Term> = (0..self.rng.usize(2..5)).map(|_| self.within(&binders, Maker::literal)).collect();
        parts.push(self.terms.distinct(&binders));
        parts.push(if self.rng.u8(..4) == 0 { self.within(&binders, |this| this.condition(2)) } else { Term::TRUE });
        let bad = self.terms.and(parts);
        let some = self.terms.exists(&binders, bad);
        self.terms.not(some)
    }
}

pub fn holds(system: &RuleSystem, instance: &Instance, term: Term, state: &[Value]) -> bool {
    Interpreter::new(&system.terms, instance, &[state], &Budget::unlimited()).holds(term).unwrap()
}

/// Every step from the state, with every state to which it leads.
pub fn successors(system: &RuleSystem, instance: &Instance, state: &[Value]) -> Vec<(Step, State)> {
    let (budget, mut found) = (Budget::unlimited(), Vec::new());
    let mut interpreter = Interpreter::new(&system.terms, instance, &[state], &budget);
    for (at, rule) in system.rules.iter().enumerate() {
        for arguments in instance.tuples(&system.terms, &rule.parameters) {
            let states = interpreter.successors(rule, &arguments).unwrap();
            found.extend(states.into_iter().map(|after| (Step { rule: at, arguments: arguments.clone() }, after)));
        }
    }
    found
}

/// The reachable states with their distances from an initial one, nearest first; `None` if there are more than `most`.
pub fn reachable(system: &RuleSystem, sizes: &[usize], most: usize) -> Option<Vec<(State, usize)>> {
    let (terms, instance) = (&system.terms, Instance::new(&system.terms, sizes.to_vec()));
    // Variable by variable, so that each part of the initial condition filters as soon as it can.
    let mut initial = vec![State::new()];
    for variable in terms.state_variables() {
        for _ in instance.slots(variable) {
            let values = || terms.variable(variable).domain.values(sizes);
            initial = initial.iter().flat_map(|state| values().map(|value| [&state[..], &[value]].concat())).collect();
            if initial.len() > 30 * most {
                return None;
            }
        }
        for part in terms.conjuncts(system.initial) {
            if terms.reads([part]).last().map_or(0, |last| last.0) == variable.0 {
                initial.retain(|state| holds(system, &instance, part, state));
            }
        }
    }
    let mut seen: FxHashSet<State> = initial.iter().cloned().collect();
    let (mut found, mut next): (Vec<_>, _) = (initial.into_iter().map(|state| (state, 0)).collect(), 0);
    while next < found.len() && found.len() <= most {
        let (new, depth) = (successors(system, &instance, &found[next].0), found[next].1 + 1);
        found.extend(new.into_iter().filter(|(_, after)| seen.insert(after.clone())).map(|(_, after)| (after, depth)));
        next += 1;
    }
    (found.len() <= most).then_some(found)
}
