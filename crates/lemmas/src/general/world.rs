//! A system with its goals in one instance: their gates, and the bits of each literal.

use hyperreg_budget::{Budget, Stop};
use hyperreg_check::quantified::Obligation;
use hyperreg_circuit::{Circuit, Compiler};
use hyperreg_model::rules::{
    Binder, Domain, Instance, Kind, Rule, RuleSystem, Sort, State, Term, Terms, Update, Value, Var, Variable,
};
use hyperreg_model::source::Span;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::block::{self, Block, LANES, Row};
use super::cube::{Atoms, BOUND, Literal, Numbers, Plain, Tuple, add_witnessed};
use super::gates::{Bit, FALSE, Gates, TRUE};
use super::point::Point;
use super::samples::Batch;
use super::tuning;
use super::walks::Plan;
use crate::kinds::Kinds;
use crate::numbers;

/// A rule, or a goal as a rule whose guard says that it is broken.
pub(super) struct Action {
    pub rule: Rule,
    /// For each parameter, the free choice that stands for it in the gates.
    pub choices: Vec<Var>,
    /// The rule with those in place of its parameters.
    symbolic: Rule,
}

/// All of a search that does not depend on the instance.
pub(super) struct Problem {
    pub terms: Terms,
    pub atoms: Atoms,
    pub initial: Term,
    /// The rules, and then the goals.
    pub actions: Vec<Action>,
    pub rules: usize,
    /// The axioms that say that some element exists. A lemma may be about that one.
    pub witnessed: Vec<Term>,
    /// The variables that only record that their cause has held, each with that cause in terms of its indices.
    pub outputs: FxHashMap<Var, Term>,
    /// For each sort, the choices that stand for the first parameter of that sort, for the second, and so on.
    pub parameters: Vec<(Sort, Vec<Term>)>,
    pub has_sequences: bool,
    /// See [`Problem::give_headroom`].
    pub clocks: Vec<Var>,
    /// See [`crate::scans::atoms`].
    pub scans: Vec<Term>,
    /// The binder that stands for the count in a threshold, once there is one.
    pub hole: Option<Binder>,
}

impl Problem {
    pub fn new(system: RuleSystem, goals: &[Obligation]) -> Problem {
        let RuleSystem { mut terms, initial, rules: mut all, .. } = system;
        let (rules, sorts) = (all.len(), terms.sorts.len() as u32);
        let mut atoms = Atoms::default();
        atoms.numbers = Numbers::new(&mut terms);
        for goal in goals {
            for part in goal.conclusions.iter().flat_map(|(_, it)| terms.conjuncts(*it)).collect::<Vec<_>>() {
                let (mut parameters, mut conjuncts) = (goal.parameters.clone(), vec![goal.premise]);
                add_witnessed(&mut terms, &atoms, part, false, &mut parameters, &mut conjuncts);
                all.push(Rule::new(&goal.name, parameters, terms.and(conjuncts), Vec::new()));
            }
        }
        let scans = crate::scans::atoms(&mut terms, all.iter());
        // All rules share these choices, and with them the gates that read a variable at a parameter.
        let mut shared: FxHashMap<(Domain, usize), Var> = FxHashMap::default();
        let action = |rule: Rule| {
            let domains: Vec<Domain> = rule.parameters.iter().map(|&it| terms.binder_domain(it).clone()).collect();
            let mut choice = |at: usize| {
                let key = (domains[at].clone(), domains[..at].iter().filter(|&it| *it == domains[at]).count());
                let name = format!("#parameter{}", shared.len());
                let add = || terms.add_variable(&name, &[], domains[at].clone(), Kind::Choice, Span::default());
                *shared.entry(key).or_insert_with(add)
            };
            let choices: Vec<Var> = (0..domains.len()).map(&mut choice).collect();
            let map: Vec<_> =
                rule.parameters.iter().zip(&choices).map(|(&it, &by)| (it, terms.read(by, 0, &[]))).collect();
            let updates = rule.updates.iter().map(|it| Update { value: terms.substitute(it.value, &map), ..*it });
            let updates = updates.collect();
            let symbolic = Rule::new(&rule.name, Vec::new(), terms.substitute(rule.guard, &map), updates);
            Action { rule, choices, symbolic }
        };
        let actions = all.into_iter().map(action).collect();
        let mut parameters = |sort: Sort| {
            let choices = (0..).map_while(|at| shared.get(&(Domain::sort(sort), at)));
            (sort, choices.map(|&choice| terms.read(choice, 0, &[])).collect())
        };
        let parameters = (0..sorts).map(Sort).map(&mut parameters).collect();
        Problem {
            has_sequences: terms.variables.iter().any(Variable::is_length),
            terms,
            scans,
            clocks: Vec::new(),
            parameters,
            witnessed: Vec::new(),
            outputs: FxHashMap::default(),
            atoms,
            initial,
            actions,
            rules,
            hole: None,
        }
    }

    /// Lets the numbers that rules change, and that meet no binder, go far beyond the cut in a walk. Where each step
    /// moves a clock, walks would otherwise end after a few, and lemmas would be true of the samples for want of time.
    /// The solver keeps within the cut.
    pub fn give_headroom(&mut self, kinds: &Kinds) {
        self.clocks = kinds.unbound(&self.terms);
        self.clocks.retain(|&it| self.actions.iter().any(|action| action.rule.update(it).is_some()));
        if !self.clocks.is_empty() {
            numbers::extend_some(&mut self.terms, &self.clocks, tuning::GREATEST_OF_A_CLOCK);
        }
    }
}

/// Whether a literal is read before a step or after it.
#[derive(Clone, Copy)]
pub(super) enum Time {
    Now,
    Next,
}

/// The bits of one atom, by the tuple of its arguments.
#[derive(Default)]
struct Table {
    /// The size of the sort of each argument.
    sizes: SmallVec<[u8; 8]>,
    /// By [`Time`]. A bit is compiled when it is first asked for.
    bits: [Vec<Bit>; 2],
}

const UNCOMPILED: Bit = Bit::MAX;

pub(super) struct World {
    pub compiler: Compiler<Gates>,
    pub initial: Bit,
    pub start: Plan,
    /// By action.
    pub guards: Vec<Bit>,
    pub plans: Vec<Plan>,
    /// The field that says which rule fires. Its first value is for none.
    pub firing: usize,
    /// The fields of the state that no rule changes.
    pub constants: Vec<usize>,
    numbers: Option<Numbers>,
    /// By atom.
    tables: Vec<Table>,
    /// One state and one step from it.
    pub point: Point,
}

impl World {
    pub fn new(problem: &Problem, sizes: Vec<usize>, budget: &Budget) -> Result<World, Stop> {
        let (terms, instance) = (&problem.terms, Instance::new(&problem.terms, sizes));
        if instance.all_slots > 1 << 16 {
            budget.reserve(instance.all_slots.saturating_mul(1 << 10))?;
        }
        let mut compiler = Compiler::new(Gates::new(terms, &instance), instance, budget);
        let firing = compiler.circuit.add_field((0..=problem.rules as i64).map(Value::Number));
        let mut initial = vec![compiler.bit(terms, problem.initial)?];
        for (&clock, numbers) in problem.clocks.iter().cartesian_product(problem.atoms.numbers) {
            for slot in compiler.instance.slots(clock) {
                initial.push(compiler.circuit.confine(slot, numbers.greatest(terms)));
            }
        }
        let initial = compiler.circuit.and(&initial);
        let start = Plan::of_start(&mut compiler.circuit, initial);
        let (mut guards, mut plans, mut obeyed) = (Vec::new(), Vec::new(), Vec::new());
        for (at, action) in problem.actions.iter().enumerate() {
            let compiled = compiler.firing(terms, &action.symbolic, &[])?;
            let (mut guard, changed) = compiled.map_or((FALSE, Vec::new()), |it| (it.guard, it.changes));
            let (gates, mut changes) = (&mut compiler.circuit, Vec::new());
            let fires = gates.fields[firing].cases.get(at + 1).map_or(FALSE, |case| case.1);
            for (slot, new) in changed {
                // A step beyond the numbers of the instance is left out.
                if problem.atoms.numbers.is_some() {
                    let old = gates.slot(0, slot);
                    let misfits = new.iter().filter(|case| old.iter().all(|it| it.0 != case.0)).map(|it| it.1 ^ 1);
                    guard = gates.and(&misfits.chain([guard]).collect_vec());
                }
                let inputs = gates.slot(0, slot).into_iter().filter(|case| case.1 & 1 == 0);
                changes.extend(
                    inputs.map(|(value, it)| (it, new.iter().find(|it| it.0 == value).map_or(FALSE, |it| it.1))),
                );
                gates.writers[slot].push((fires, new));
            }
            obeyed.push(gates.or(&[fires ^ 1, guard]));
            guards.push(guard);
            plans.push(Plan::of_step(gates, guard, changes));
        }
        compiler.circuit.fields[firing].valid = compiler.circuit.and(&obeyed);
        let (sorts, writers) = (compiler.circuit.sorts(), &compiler.circuit.writers);
        let constants = (0..sorts + writers.len()).filter(|&at| at < sorts || writers[at - sorts].is_empty()).collect();
        let ((tables, point), numbers) = (Default::default(), problem.atoms.numbers);
        Ok(World { compiler, initial, start, guards, plans, firing, constants, numbers, tables, point })
    }

    #[inline]
    pub fn gates(&self) -> &Gates {
        &self.compiler.circuit
    }

    pub fn sizes(&self) -> &[usize] {
        &self.compiler.instance.sizes
    }

    #[inline]
    pub fn plain(&mut self, problem: &mut Problem, plain: &Plain, tuple: &Tuple, time: Time) -> Result<Bit, Stop> {
        if let Some(table) = self.tables.get(plain.atom) {
            let digits = plain.arguments.iter().zip(&table.sizes);
            let place = digits.fold(0, |place, (&at, &size)| place * size as usize + tuple[at as usize] as usize);
            if let Some(&bit) = table.bits[time as usize].get(place).filter(|&&bit| bit != UNCOMPILED) {
                return Ok(bit ^ Bit::from(plain.is_negated));
            }
        }
        self.compile(problem, plain, tuple, time)
    }

    #[cold]
    fn compile(&mut self, problem: &mut Problem, plain: &Plain, tuple: &Tuple, time: Time) -> Result<Bit, Stop> {
        self.tables.resize_with(problem.atoms.len(), Table::default);
        let ((term, own), table) = (problem.atoms.get(plain.atom), &mut self.tables[plain.atom]);
        table.sizes = own.iter().map(|&(_, sort)| self.compiler.instance.size(sort) as u8).collect();
        let (mut binders, mut values, mut place) = (SmallVec::<[Binder; 8]>::new(), SmallVec::<[Value; 8]>::new(), 0);
        for ((&(binder, sort), &at), &size) in own.iter().zip(&plain.arguments).zip(&table.sizes) {
            binders.push(binder);
            values.push(Numbers::meaning(self.numbers, Value::Element(sort, tuple[at as usize].into())));
            place = place * size as usize + tuple[at as usize] as usize;
        }
        let term = if matches!(time, Time::Now) { term } else { problem.terms.on_trace(term, 1) };
        let bit = self.compiler.with(&binders, &values, |compiler| compiler.bit(&problem.terms, term))?;
        let bits = &mut table.bits[time as usize];
        bits.resize(bits.len().max(place + 1), UNCOMPILED);
        bits[place] = bit;
        Ok(bit ^ Bit::from(plain.is_negated))
    }

    pub fn literal(
        &mut self,
        problem: &mut Problem,
        literal: &Literal,
        tuple: &Tuple,
        time: Time,
    ) -> Result<Bit, Stop> {
        let (sort, clause) = match literal {
            Literal::Plain(plain) => return self.plain(problem, plain, tuple, time),
            Literal::All(sort, clause) => (*sort, clause),
        };
        let (mut tuple, mut parts) = (*tuple, SmallVec::<[Bit; 8]>::new());
        for element in 0..self.compiler.instance.size(sort) {
            tuple[BOUND as usize] = element as u8;
            let mut ways = SmallVec::<[Bit; 8]>::from_slice(&[self.gates().presence(sort.0 as usize)[element] ^ 1]);
            clause.iter().try_for_each(|plain| self.plain(problem, plain, &tuple, time).map(|bit| ways.push(bit)))?;
            parts.push(self.compiler.circuit.or(&ways));
        }
        Ok(self.compiler.circuit.and(&parts))
    }

    /// The place of the value of a field at the point.
    pub fn choice(&self, field: usize) -> usize {
        self.point.choice(field)
    }

    /// Whether a bit holds at the point.
    pub fn holds(&mut self, bit: Bit) -> bool {
        self.point.holds(&self.compiler.circuit, bit)
    }

    /// The value of a term at the point.
    pub fn value(&mut self, terms: &Terms, term: Term, binders: &[Binder], values: &[Value]) -> Result<Value, Stop> {
        let values: SmallVec<[Value; 8]> = values.iter().map(|&value| Numbers::meaning(self.numbers, value)).collect();
        let values = &values[..];
        if terms.is_boolean(term) {
            let bit = self.compiler.with(binders, values, |compiler| compiler.bit(terms, term))?;
            return Ok(Value::Bool(self.holds(bit)));
        }
        let cases = self.compiler.with(binders, values, |compiler| compiler.cases(terms, term))?;
        Ok(cases.into_iter().find(|case| self.holds(case.1)).map_or(Value::MISSING, |case| case.0))
    }

    /// The size of a sort at the point.
    pub fn size(&self, sort: Sort) -> usize {
        self.compiler.instance.size(sort) - self.choice(sort.0 as usize)
    }

    /// The state of the point, or the one after its step.
    pub fn row(&mut self, time: Time) -> Row {
        let mut bits: Vec<Bit> = (1..=self.gates().state_inputs as Bit).map(|input| 2 * input).collect();
        if let (Time::Next, Some(rule)) = (time, self.choice(self.firing).checked_sub(1)) {
            self.plans[rule].changes.iter().for_each(|&(input, new)| bits[input as usize / 2 - 1] = new);
        }
        self.point.row(&self.compiler.circuit, &bits)
    }

    /// For each field of the state, the bit of the value that it has in a row.
    pub fn pinned(&self, row: &Row) -> Vec<Bit> {
        let holds = |&bit: &Bit| block::has(row, bit);
        let fields = self.gates().fields[..self.gates().state_fields].iter();
        fields.map(|field| field.cases.iter().map(|case| case.1).find(holds).unwrap_or(TRUE)).collect()
    }

    /// The states of a smaller world as states of this one.
    pub fn embed<'r>(&self, terms: &Terms, smaller: &World, rows: impl IntoIterator<Item = &'r Row>) -> Vec<Row> {
        let (instance, sorts) = (&smaller.compiler.instance, self.gates().sorts());
        let mut fields: Vec<(usize, usize)> = (0..sorts).map(|sort| (sort, sort)).collect();
        for variable in terms.state_variables() {
            let tuples = instance.tuples(terms, &terms.variable(variable).indices);
            let own = tuples.iter().filter_map(|tuple| self.compiler.instance.slot(variable, tuple));
            fields.extend(instance.slots(variable).zip(own).map(|(old, new)| (sorts + old, sorts + new)));
        }
        // Each input of this world that the smaller one has too, with its bit there.
        let mut inputs: Vec<(Bit, Bit)> = Vec::new();
        for (old, new) in fields {
            for &(value, input) in self.gates().fields[new].cases.iter().filter(|case| case.1 & 1 == 0) {
                let case = smaller.gates().fields[old].cases.iter().find(|case| case.0 == value);
                inputs.extend(case.map(|case| (input, case.1)));
            }
        }
        let mut embedded = Vec::new();
        for rows in &rows.into_iter().chunks(LANES) {
            let mut batch = Batch::new(smaller.gates(), 0, &rows.collect_vec());
            let mut columns = vec![Block::NONE; self.gates().state_inputs];
            inputs.iter().for_each(|&(new, old)| columns[new as usize / 2 - 1] = batch.column(smaller.gates(), old));
            embedded.extend(block::rows(&columns, batch.lanes));
        }
        embedded
    }

    /// A row as a state of an instance of other terms, which have the same variables. `None` if it does not fit.
    pub fn state_of(&self, row: &Row, terms: &Terms, instance: &Instance) -> Option<State> {
        let (pinned, sorts, own) = (self.pinned(row), self.gates().sorts(), &self.compiler.instance);
        let value = |(variable, tuple): (Var, Vec<Value>)| {
            let field = sorts + own.slot(variable, &tuple).filter(|&slot| slot < own.state_slots)?;
            let case = self.gates().fields[field].cases.iter().find(|case| case.1 == pinned[field])?;
            terms.variable(variable).domain.position(case.0, &instance.sizes).map(|_| case.0)
        };
        terms.state_variables().flat_map(|it| instance.entries(it).map(move |tuple| (it, tuple))).map(value).collect()
    }

    /// The size of each sort in a row.
    pub fn sizes_of(&self, row: &Row) -> Vec<usize> {
        let fields = self.sizes().iter().zip(&self.gates().fields).zip(self.pinned(row));
        fields.map(|((most, field), bit)| most - field.cases.iter().position(|it| it.1 == bit).unwrap_or(0)).collect()
    }
}
