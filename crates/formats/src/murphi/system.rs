//! A program to a rule system.
//!
//! The program is run on hopeful assumptions, which a [`Plan`] holds: that no variable is ever
//! undefined, and that the order of no loop matters. What the terms show to be wrong is given up,
//! and the program is run again, until the terms bear the plan out.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use hyperreg_model::rules::{
    Binder, Check, Goal, Kind, Multiset, Node, Part, Property, Rule, RuleSystem, RunTimeError, Term, Terms, Update, Var,
};
use hyperreg_model::source::{Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::{Namer, assuming, for_all, without};
use super::execute::{Cause, Content, Effect, Executor, Fault, Halt};
use super::tree::{Item, Program};
use super::types::{Leaf, TypeId};
use super::{Model, Target};

#[derive(Clone, Default, PartialEq)]
struct Plan {
    /// By leaf: whether a state can leave it undefined.
    undefined: Vec<bool>,
    /// The leaves that are left out, each with the loop on whose order it depends.
    sliced: FxHashMap<usize, Span>,
    unrolled: FxHashSet<Span>,
    keeps_order: bool,
}

/// A leaf of a global variable.
struct Field {
    leaf: Leaf,
    name: String,
    of: TypeId,
    span: Span,
}

fn fields(program: &Program) -> Vec<Field> {
    let mut fields = Vec::new();
    for global in &program.globals {
        let mut root = Leaf { path: vec![Part::Name(global.name.clone())], ..Leaf::default() };
        program.types.visit_leaves(global.of, &mut root, &mut |leaf, of| {
            let names =
                leaf.path.iter().filter_map(|part| if let Part::Name(name) = part { Some(&**name) } else { None });
            fields.push(Field { leaf: leaf.clone(), name: names.collect::<Vec<_>>().join("."), of, span: global.span });
        });
    }
    fields
}

/// Unless it `keeps_unread` ones, the system lacks the variables that depend on the order of a loop and
/// on which no guard or check depends.
pub(super) fn translate(source: &Source, program: &Program, keeps_unread: bool) -> Result<Model, Halt> {
    let (fields, namer) = (fields(program), Namer::new(source));
    let (mut plan, mut work) = (Plan { undefined: vec![false; fields.len()], ..Plan::default() }, 0);
    loop {
        let unrolled = plan.unrolled.clone();
        let mut executor = Executor::new(source, program, &unrolled);
        (executor.order.is_kept, executor.work) = (plan.keeps_order, work);
        let (variables, values, leaves, targets) = Default::default();
        let mut pass =
            Pass { program, fields: &fields, namer: &namer, executor, plan, variables, values, leaves, targets };
        let (system, properties) = pass.run()?;
        plan = pass.revised_plan(&system, &properties[0], keeps_unread);
        work = pass.executor.work + pass.executor.terms.term_count();
        if plan == pass.plan {
            let sliced = (0..fields.len()).filter_map(|leaf| Some((&fields[leaf].name, *plan.sliced.get(&leaf)?)));
            let cause = "depends on the order of this loop, and nothing that is checked reads it, so it is left out";
            let warnings = sliced.map(|(name, span)| source.error(span, format!("`{name}` {cause}")).to_string());
            let (warnings, is_whole) = (warnings.collect(), plan.sliced.is_empty());
            let system = RuleSystem { terms: pass.executor.terms, ..system };
            return Ok(Model {
                system,
                properties,
                warnings,
                is_whole,
                targets: pass.targets,
                varied: None,
                could_vary: false,
                obstacle: None,
            });
        }
    }
}

/// One run of the whole program.
struct Pass<'a> {
    program: &'a Program,
    fields: &'a [Field],
    namer: &'a Namer<'a>,
    executor: Executor<'a>,
    plan: Plan,
    /// By leaf; `None` for one that is sliced.
    variables: Vec<Option<Var>>,
    /// By variable.
    leaves: Vec<usize>,
    /// Each value that a start state or a rule gives a leaf.
    values: Vec<(usize, Term)>,
    targets: Vec<Target>,
}

fn any_fault<'a>(terms: &mut Terms, faults: impl Iterator<Item = &'a Fault<'a>>) -> Term {
    terms.or(faults.filter(|fault| fault.cause.is_error()).map(|fault| fault.condition))
}

fn ends_firing(cause: Cause) -> bool {
    !matches!(cause, Cause::Covered)
}

/// That all the conditions hold for some values of the parameters.
fn for_some(terms: &mut Terms, parameters: &[Binder], conditions: impl IntoIterator<Item = Term>) -> Term {
    let all = terms.and(conditions);
    let fails = terms.not(all);
    let never = for_all(terms, parameters, fails);
    terms.not(never)
}

impl<'a> Pass<'a> {
    /// The system, whose terms are still in the executor, and its properties.
    fn run(&mut self) -> Result<(RuleSystem, Vec<Property>), Halt> {
        let program = self.program;
        let blank = Rc::new(program.globals.iter().flat_map(|global| self.executor.blank(global.of)).collect());
        let (mut system, mut starts, mut all) = (RuleSystem::new(Terms::default()), Vec::new(), Vec::new());
        for (message, span) in &program.cover_statements {
            let name = message
                .as_ref()
                .map_or(format!("the cover in line {}", self.namer.line(*span)), |it| format!("cover \"{it}\""));
            self.targets.push(Target { name, span: *span, holds: Term::FALSE, from_every_state: None });
        }
        for item in &program.starts {
            let mut effect = self.executor.run(item, &blank, false)?;
            self.assume(&mut effect)?;
            let errors = self.errors(None, &effect);
            self.note_covers(&effect);
            all.extend(self.checks("start state", item, &errors));
            system.errors.extend(errors);
            // A start that runs into an error before it fails an `assume` stays, so that its check can fail.
            let (terms, faults) = (&mut self.executor.terms, [&effect.early_faults[..], &effect.faults].concat());
            if faults.iter().any(|fault| fault.cause == Cause::Assumed) {
                let (assumed, faults) = (without(terms, &faults, |it| it == Cause::Assumed), assuming(terms, &faults));
                let ways = [terms.and(assumed), any_fault(terms, faults.iter())];
                let stays = terms.or(ways);
                effect.range = terms.and([effect.range, stays]);
            }
            starts.push((self.start_values(&effect)?, effect));
        }
        let state = Rc::new(blank.iter().enumerate().map(|(leaf, content)| self.declare(leaf, content)).collect());
        let alternatives: Vec<Term> = starts.iter().map(|(values, effect)| self.initial(effect, values)).collect();
        system.initial = self.executor.terms.or(alternatives);

        let (mut singles, mut numbers) = (Vec::<(&Item, Vec<Check>)>::new(), FxHashMap::default());
        for item in &program.invariants {
            let effect = self.executor.run(item, &state, true)?;
            // An invariant that cannot be evaluated fails, but it is no error of the system.
            let errors = self.errors(None, &effect);
            let mut checks = self.checks("invariant", item, &errors);
            let holds = self.executor.terms.implies(effect.range, effect.condition);
            let holds = for_all(&mut self.executor.terms, &effect.parameters, holds);
            checks.push(Check { name: format!("invariant \"{}\"", item.name), holds, span: item.span });
            all.extend_from_slice(&checks);
            let at = *numbers.entry(&item.name).or_insert(singles.len());
            singles.extend((at == singles.len()).then(|| (item, Vec::new())));
            singles[at].1.extend(checks);
        }
        for (kind, items) in [("cover", &program.covers), ("liveness", &program.liveness)] {
            for item in items {
                let effect = self.executor.run(item, &state, true)?;
                let errors = self.errors(None, &effect);
                all.extend(self.checks(kind, item, &errors));
                let (name, terms) = (format!("{kind} \"{}\"", item.name), &mut self.executor.terms);
                let (parameters, holds) = match kind {
                    "cover" => (None, for_some(terms, &effect.parameters, [effect.range, effect.condition])),
                    _ => (Some(effect.parameters), terms.implies(effect.range, effect.condition)),
                };
                self.targets.push(Target { name, span: item.span, holds, from_every_state: parameters });
            }
        }
        for item in &program.rules {
            let mut effect = self.executor.run(item, &state, false)?;
            // Rumur counts a step as a way out of a deadlock even if an assumption discards the state after it.
            let discarded = self.assume(&mut effect)?;
            system.finished = self.executor.terms.or([system.finished, discarded]);
            let errors = self.errors(Some(&item.name), &effect);
            self.note_covers(&effect);
            all.extend(self.checks("rule", item, &errors));
            system.errors.extend(errors);
            system.rules.push(self.rule(item, effect, &state)?);
        }
        system.multisets = self.multisets();
        for term in system.roots().chain(all.iter().map(|check| check.holds)) {
            self.executor.shallow(term)?;
        }
        let span = program.invariants.first().unwrap_or(&program.starts[0]).span;
        let singles =
            singles.into_iter().map(|(item, checks)| Property::new(&item.name, item.span, Goal::Safety(checks)));
        Ok((system, std::iter::once(Property::new("safety", span, Goal::Safety(all))).chain(singles).collect()))
    }

    /// Adds to the faults that the new state breaks an assumption of the file. Returns that some firing does so.
    fn assume(&mut self, effect: &mut Effect<'a>) -> Result<Term, Halt> {
        let terms = &mut self.executor.terms;
        let mut fires = without(terms, effect.early_faults.iter().chain(&effect.faults), ends_firing);
        let mut broken = Vec::new();
        for item in &self.program.assumptions {
            let own = self.executor.run(item, &effect.store, true)?;
            let terms = &mut self.executor.terms;
            for mut fault in own.early_faults {
                fault.condition = for_some(terms, &own.parameters, [own.range, fault.condition]);
                effect.faults.push(fault);
            }
            let fails = terms.not(own.condition);
            let fails = for_some(terms, &own.parameters, [own.range, fails]);
            effect.faults.push(Fault::new(fails, Cause::Assumed, item.span));
            broken.push(fails);
        }
        let terms = &mut self.executor.terms;
        fires.extend([effect.range, effect.condition, terms.or(broken)]);
        Ok(for_some(terms, &effect.parameters, fires))
    }

    /// Adds the ways in which the item meets a `cover` statement.
    fn note_covers(&mut self, effect: &Effect) {
        let terms = &mut self.executor.terms;
        for (at, fault) in assuming(terms, &[&effect.early_faults[..], &effect.faults].concat()).iter().enumerate() {
            let Cause::Covered = fault.cause else { continue };
            let guard = if at < effect.early_faults.len() { Term::TRUE } else { effect.condition };
            let met = for_some(terms, &effect.parameters, [effect.range, guard, fault.condition]);
            for target in self.targets.iter_mut().filter(|target| target.span == fault.span) {
                target.holds = terms.or([target.holds, met]);
            }
        }
    }

    /// The variables of each multiset.
    fn multisets(&self) -> Vec<Multiset> {
        let starts = self.fields.iter().enumerate().filter(|(_, field)| field.of == TypeId::HELD);
        let multiset = |(first, _)| {
            let is_part =
                |leaf: &usize| self.fields[*leaf].leaf.place.is_some() && self.fields[*leaf].of != TypeId::HELD;
            let fields = (first + 1..self.fields.len()).take_while(is_part).map(|leaf| self.variables[leaf]);
            Some(Multiset { held: self.variables[first]?, fields: fields.flatten().collect() })
        };
        starts.filter_map(multiset).collect()
    }

    fn errors(&mut self, rule: Option<&str>, effect: &Effect) -> Vec<RunTimeError> {
        let terms = &mut self.executor.terms;
        let assumed = without(terms, &effect.early_faults, |cause| cause == Cause::Assumed);
        let fires = terms.and([effect.range, effect.condition].into_iter().chain(assumed));
        let mut errors = self.namer.errors(terms, rule, &effect.parameters, effect.range, &effect.early_faults);
        errors.extend(self.namer.errors(terms, rule, &effect.parameters, fires, &effect.faults));
        errors
    }

    fn checks(&mut self, kind: &str, item: &Item, errors: &[RunTimeError]) -> Vec<Check> {
        let owner = format!("{kind} \"{}\"", item.name);
        errors.iter().map(|error| self.namer.check(&mut self.executor.terms, &owner, error)).collect()
    }

    /// The value of each leaf in a start state. One that runs into a fault still gives some state, in
    /// which its check can fail.
    fn start_values(&mut self, effect: &Effect) -> Result<Vec<Term>, Halt> {
        let fails = any_fault(&mut self.executor.terms, effect.early_faults.iter().chain(&effect.faults));
        let mut values = Vec::new();
        for (leaf, field) in self.fields.iter().enumerate() {
            let terms = &mut self.executor.terms;
            let any = self.program.types[field.of].domain.constants().next().unwrap_or(self.executor.undefined);
            let (any, value) = (terms.constant(any), effect.store[leaf].read(terms, &[]));
            let value = terms.ite(fails, any, value);
            self.plan.undefined[leaf] |= self.executor.may_be_undefined(value);
            self.values.push((leaf, value));
            values.push(self.executor.shallow(value)?);
        }
        Ok(values)
    }

    /// Adds the variable of a leaf, and returns what the leaf holds before a rule.
    fn declare(&mut self, leaf: usize, blank: &Content) -> Rc<Content> {
        let (field, types, terms) = (&self.fields[leaf], &self.program.types, &mut self.executor.terms);
        let domain = &types[field.of].domain;
        let domain = if self.plan.undefined[leaf] { domain.with(self.executor.undefined) } else { domain.clone() };
        let value = if let Some(&span) = self.plan.sliced.get(&leaf) {
            let unknown = terms.binder("any", domain);
            self.executor.unknowns.insert(unknown, span);
            self.variables.push(None);
            terms.bound(unknown)
        } else {
            let indices: Vec<_> = field.leaf.indices.iter().map(|&index| types[index].domain.clone()).collect();
            let variable = terms.add_variable(&field.name, &indices, domain, Kind::State, field.span);
            terms.variables[variable.0 as usize].path.clone_from(&field.leaf.path);
            self.variables.push(Some(variable));
            self.leaves.push(leaf);
            let arguments: Vec<Term> = blank.indices.iter().map(|&index| terms.bound(index)).collect();
            terms.read(variable, 0, &arguments)
        };
        Rc::new(blank.holding(value))
    }

    /// A leaf's value, in terms of the indices of its variable.
    fn own_indices(&mut self, variable: Var, content: &Content, value: Term) -> Term {
        let terms = &mut self.executor.terms;
        let own = terms.variable(variable).indices.clone();
        let map: Vec<_> = content.indices.iter().zip(own).map(|(&shared, own)| (shared, terms.bound(own))).collect();
        terms.substitute(value, &map)
    }

    /// That the state is one that the start state gives. A variable that takes a parameter stands in for it.
    fn initial(&mut self, effect: &Effect, values: &[Term]) -> Term {
        let (mut parts, mut map) = (vec![effect.range], Vec::new());
        for (leaf, &value) in values.iter().enumerate() {
            let Some(variable) = self.variables[leaf] else { continue };
            let terms = &mut self.executor.terms;
            let (read, indices) = (terms.unchanged(variable, 0), terms.variable(variable).indices.clone());
            match *terms.node(value) {
                Node::Bound(binder)
                    if indices.is_empty()
                        && effect.parameters.contains(&binder)
                        && terms.binder_domain(binder).is_boolean() == terms.is_boolean(read)
                        && map.iter().all(|&(known, _)| known != binder) =>
                {
                    parts.push(terms.within(read, &terms.binder_domain(binder).clone()));
                    map.push((binder, read));
                }
                _ => {
                    let value = self.own_indices(variable, &effect.store[leaf], value);
                    let equal = self.executor.terms.equal(read, value);
                    parts.push(for_all(&mut self.executor.terms, &indices, equal));
                }
            }
        }
        let terms = &mut self.executor.terms;
        let all = terms.and(parts);
        let all = terms.substitute(all, &map);
        terms.exists(&effect.parameters, all)
    }

    fn rule(&mut self, item: &Item, effect: Effect, before: &[Rc<Content>]) -> Result<Rule, Halt> {
        let mut updates = Vec::new();
        for (leaf, (old, new)) in before.iter().zip(effect.store.iter()).enumerate() {
            if Rc::ptr_eq(old, new) {
                continue;
            }
            let value = new.read(&mut self.executor.terms, &[]);
            self.values.push((leaf, self.executor.shallow(value)?));
            let Some(variable) = self.variables[leaf] else { continue };
            let value = self.own_indices(variable, new, value);
            updates.extend((value != self.executor.terms.unchanged(variable, 0)).then_some(Update { variable, value }));
        }
        let terms = &mut self.executor.terms;
        let passes = without(terms, effect.early_faults.iter().chain(&effect.faults), ends_firing);
        let guard = terms.and([effect.range, effect.condition].into_iter().chain(passes));
        Ok(Rule { span: item.span, ..Rule::new(&item.name, effect.parameters, guard, updates) })
    }

    fn revised_plan(&self, system: &RuleSystem, safety: &Property, keeps_unread: bool) -> Plan {
        let (mut plan, order) = (self.plan.clone(), self.executor.order);
        plan.keeps_order |= order.is_ignored && order.matters;
        self.spread_undefined(&mut plan.undefined);
        if self.executor.unknowns.is_empty() {
            return plan;
        }
        let (terms, tainted) = (&self.executor.terms, self.tainted());
        let checks = if let Goal::Safety(checks) = &safety.goal { &checks[..] } else { &[] };
        let asked = || checks.iter().map(|check| check.holds).chain(self.targets.iter().map(|target| target.holds));
        let roots = || system.rules.iter().map(|rule| rule.guard).chain(asked());
        let read = terms.reads(roots()).into_iter().filter_map(|it| tainted.get(&self.leaves[it.0 as usize]));
        let named = roots().flat_map(|root| terms.free(root)).filter_map(|binder| self.executor.unknowns.get(binder));
        plan.unrolled.extend(read.chain(named).chain(tainted.values().filter(|_| keeps_unread)));
        if plan.unrolled == self.plan.unrolled {
            plan.sliced.extend(tainted)
        } else {
            plan.sliced.clear()
        }
        plan
    }

    /// Marks the leaves that are given an undefined value, and those to which it may be copied from there.
    fn spread_undefined(&self, undefined: &mut [bool]) {
        let terms = &self.executor.terms;
        let is_new =
            |&&(leaf, value): &&(usize, Term)| !self.plan.undefined[leaf] && self.executor.may_be_undefined(value);
        let mut open: Vec<usize> = self.values.iter().filter(is_new).map(|&(leaf, _)| leaf).collect();
        if open.is_empty() {
            return;
        }
        let mut copies = vec![Vec::new(); undefined.len()];
        for &(leaf, value) in &self.values {
            let (mut branches, mut seen) = (vec![value], FxHashSet::default());
            while let Some(branch) = branches.pop() {
                match *terms.node(branch) {
                    Node::If(_, then, otherwise) if seen.insert(branch) => branches.extend([then, otherwise]),
                    // A Boolean read may be all that is left of a formula, which is defined whatever it reads.
                    Node::Read { variable, .. } if !terms.is_boolean(branch) => {
                        copies[self.leaves[variable.0 as usize]].push(leaf);
                    }
                    _ => {}
                }
            }
        }
        while let Some(leaf) = open.pop() {
            if !std::mem::replace(&mut undefined[leaf], true) {
                open.extend(&copies[leaf]);
            }
        }
    }

    /// The leaves whose values depend on the order of a loop, each with one such loop.
    fn tainted(&self) -> FxHashMap<usize, Span> {
        let (terms, mut readers, mut open) = (&self.executor.terms, vec![Vec::new(); self.fields.len()], Vec::new());
        for &(leaf, value) in &self.values {
            open.extend(
                terms.free(value).iter().filter_map(|binder| Some((leaf, *self.executor.unknowns.get(binder)?))),
            );
            terms.reads([value]).into_iter().for_each(|read| readers[self.leaves[read.0 as usize]].push(leaf));
        }
        let mut tainted = self.plan.sliced.clone();
        while let Some((leaf, span)) = open.pop() {
            if let Entry::Vacant(entry) = tainted.entry(leaf) {
                entry.insert(span);
                open.extend(readers[leaf].iter().map(|&reader| (reader, span)));
            }
        }
        tainted
    }
}
