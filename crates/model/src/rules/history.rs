//! Hidden variables that record the last step, so that a formula can speak of the rule that fires.

use super::{Binder, Domain, Kind, Rule, RuleSystem, Sort, Term, Update, Value, Var};
use crate::logic::Formula;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct History {
    /// The place of the first rule with the name of the one that fired last; -1 at the start.
    pub rule: Var,
    /// The processes for which it fired, and `none` beyond those that it has.
    pub processes: Vec<Var>,
    /// Its other arguments, once a formula has asked for them. The rules share one variable for each type and place.
    pub arguments: Vec<Var>,
    /// The place of the added rule, the last, which fires exactly when no other can. Being stuck is
    /// a step too, and must be recorded.
    pub stutter: usize,
}

impl RuleSystem {
    /// The place of the first rule with the same name as this one.
    pub fn first_alternative(&self, rule: usize) -> usize {
        let is_stutter = self.history.as_ref().is_some_and(|history| history.stutter == rule);
        let first = self.rules.iter().position(|other| other.name == self.rules[rule].name);
        first.filter(|_| !is_stutter).unwrap_or(rule)
    }

    /// Starts to record steps, unless the system does already. All rules must be there.
    pub fn record_steps(&mut self) -> History {
        if let Some(history) = &self.history {
            return history.clone();
        }
        let (stuck, stutter) = (self.stuck(), self.rules.len());
        self.rules.push(Rule::new("stutter", Vec::new(), stuck, Vec::new()));
        let most = self.rules.iter().map(|rule| rule.processes(&self.terms).count()).max().unwrap_or(0);
        let mut hidden = |name: &str, domain| self.terms.add_variable(name, &[], domain, Kind::Hidden, Span::default());
        let rule = hidden("#rule", Domain::range(-1, stutter as i64));
        let pointer = Domain::sort(Sort::PROCESS).with(Value::NONE);
        let processes: Vec<Var> = (1..=most).map(|at| hidden(&format!("#process{at}"), pointer.clone())).collect();
        let history = History { rule, processes, arguments: Vec::new(), stutter };
        self.history = Some(history.clone());

        let none = self.terms.constant(Value::NONE);
        for place in 0..self.rules.len() {
            let name = self.first_alternative(place) as i64;
            let own: Vec<_> = self.rules[place].processes(&self.terms).collect();
            self.rules[place].updates.push(Update { variable: rule, value: self.terms.number(name) });
            for (at, &variable) in history.processes.iter().enumerate() {
                let value = own.get(at).map_or(none, |&process| self.terms.bound(process));
                self.rules[place].updates.push(Update { variable, value });
            }
        }
        let mut start = vec![self.initial];
        for (variable, value) in
            history.processes.iter().map(|&at| (at, Value::NONE)).chain([(rule, Value::Number(-1))])
        {
            let read = self.terms.read(variable, 0, &[]);
            start.push(self.terms.is(read, value));
        }
        self.initial = self.terms.and(start);
        history
    }

    /// That the last step of the trace fired a rule of this one's name, with its first processes as given.
    pub fn fired(&mut self, trace: usize, rule: usize, processes: &[Term]) -> Term {
        let (history, name) = (self.record_steps(), self.first_alternative(rule) as i64);
        let last = self.terms.read(history.rule, trace, &[]);
        let mut parts = vec![self.terms.is(last, Value::Number(name))];
        for (&variable, &process) in history.processes.iter().zip(processes) {
            let recorded = self.terms.read(variable, trace, &[]);
            parts.push(self.terms.equal(recorded, process));
        }
        self.terms.and(parts)
    }

    /// That the last steps of two traces fired the same rule for the same processes.
    pub(crate) fn took_same_step(&mut self, first: usize, second: usize) -> Term {
        let history = self.record_steps();
        let mut parts = Vec::new();
        for &variable in std::iter::once(&history.rule).chain(&history.processes) {
            let (left, right) =
                (self.terms.read(variable, first.min(second), &[]), self.terms.read(variable, first.max(second), &[]));
            parts.push(self.terms.equal(left, right));
        }
        self.terms.and(parts)
    }

    /// That two traces now fire the same rule for the same processes.
    pub fn same_step(&mut self, first: usize, second: usize) -> Formula<Term> {
        Formula::Atom(self.took_same_step(first, second)).next()
    }

    /// Starts to record the arguments that are no processes, unless the system does already.
    fn record_arguments(&mut self) -> Vec<Var> {
        let mut history = self.record_steps();
        let (terms, mut slots) = (&mut self.terms, Vec::<(Domain, usize)>::new());
        let mut placed = Vec::new();
        for rule in self.rules.iter().filter(|_| history.arguments.is_empty()) {
            let data = |rule: &Rule| -> Vec<Binder> {
                rule.parameters.iter().copied().filter(|&it| rule.processes(terms).all(|other| other != it)).collect()
            };
            let alternatives: Vec<_> = self.rules.iter().filter(|other| other.name == rule.name).map(data).collect();
            let mut own: Vec<(usize, Binder)> = Vec::new();
            for (place, parameter) in data(rule).into_iter().enumerate() {
                // Alternatives count as one rule, so each place has one variable for them all.
                let theirs = alternatives.iter().filter_map(|it| it.get(place)).map(|&it| terms.binder_domain(it));
                let domain = theirs.cloned().reduce(|all, it| all.union(&it)).unwrap_or_else(Domain::boolean);
                let earlier = own.iter().filter(|it| slots[it.0].0 == domain).count();
                let slot = (domain, earlier);
                slots.extend((!slots.contains(&slot)).then(|| slot.clone()));
                own.extend(slots.iter().position(|it| *it == slot).map(|at| (at, parameter)));
            }
            placed.push(own);
        }
        let none = terms.constant(Value::NONE);
        for (at, (domain, _)) in slots.iter().enumerate() {
            let name = format!("#argument{}", at + 1);
            let variable = terms.add_variable(&name, &[], domain.with(Value::NONE), Kind::Hidden, Span::default());
            for (rule, own) in self.rules.iter_mut().zip(&placed) {
                let value = own.iter().find(|it| it.0 == at).map_or(none, |it| terms.bound(it.1));
                rule.updates.push(Update { variable, value });
            }
            let read = terms.read(variable, 0, &[]);
            let start = [self.initial, terms.equal(read, none)];
            self.initial = terms.and(start);
            history.arguments.push(variable);
        }
        self.history.insert(history).arguments.clone()
    }

    /// That two traces now fire the same rule with the same arguments.
    pub fn same_action(&mut self, first: usize, second: usize) -> Formula<Term> {
        let mut parts = vec![self.took_same_step(first, second)];
        for variable in self.record_arguments() {
            let [left, right] = [first.min(second), first.max(second)].map(|it| self.terms.read(variable, it, &[]));
            parts.push(self.terms.equal(left, right));
        }
        Formula::Atom(self.terms.and(parts)).next()
    }

    /// That two traces could now fire the same rules for the same processes.
    pub fn same_enabled(&mut self, first: usize, second: usize) -> Term {
        let own = self.history.as_ref().map_or(self.rules.len(), |history| history.stutter);
        let kind = |system: &RuleSystem, rule: usize| {
            (system.first_alternative(rule), system.rules[rule].processes(&system.terms).count())
        };
        let kinds: Vec<(usize, usize)> = (0..own).map(|rule| kind(self, rule)).collect();
        let mut parts = Vec::new();
        for rule in (0..own).filter(|&rule| !kinds[..rule].contains(&kinds[rule])) {
            let parameters: Vec<_> = self.rules[rule].processes(&self.terms).collect();
            let binders: Vec<_> = parameters.into_iter().map(|parameter| self.terms.binder_like(parameter)).collect();
            let processes: Vec<Term> = binders.iter().map(|&binder| self.terms.bound(binder)).collect();
            let alike = (rule..own).filter(|&other| kinds[other] == kinds[rule]);
            let ways: Vec<Term> = alike.map(|other| self.rules[other].can_fire(&mut self.terms, &processes)).collect();
            let enabled = self.terms.or(ways);
            let (left, right) = (self.terms.on_trace(enabled, first), self.terms.on_trace(enabled, second));
            let same = self.terms.equal(left, right);
            parts.push(self.terms.forall(&binders, same));
        }
        self.terms.and(parts)
    }
}
