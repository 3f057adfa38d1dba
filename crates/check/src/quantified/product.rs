//! All traces of a property as one rule system, whose steps move each trace by one step.

use hyperreg_model::logic::{Formula, Quantifier};
use hyperreg_model::rules::{
    Binder, Domain, Goal, Kind, Node, Property, Rule, RuleSystem, Side, Sort, Term, Terms, Update, Var,
};
use hyperreg_model::source::Span;

use super::{Checked, Foretold, NO_SETS, Prophecy, Stored, Strategy};

/// The most rules of a product.
pub(super) const MOST_MOVES: usize = 20_000;

/// A rule of the product, for the first few traces.
#[derive(Clone)]
pub(super) struct Move {
    pub rule: Rule,
    /// By trace: the place of the rule that it fires, and the arguments. `None` for a trace that rests.
    pub fired: Vec<Option<(usize, Vec<Term>)>>,
}

impl Move {
    /// The rule that a moving trace fires, and its arguments.
    pub(super) fn fired_on(&self, trace: usize) -> Checked<&(usize, Vec<Term>)> {
        self.fired[trace].as_ref().ok_or_else(|| "a trace that rests is asked for its step".to_owned())
    }

    /// Adds the step of one more trace.
    pub fn with(&self, part: &Rule, rule: usize, arguments: Vec<Term>, terms: &mut Terms) -> Move {
        let mut joint = self.clone();
        joint.rule.name =
            if self.rule.name.is_empty() { part.name.clone() } else { format!("{} and {}", self.rule.name, part.name) };
        joint.rule.parameters.extend(&part.parameters);
        joint.rule.choices.extend(&part.choices);
        joint.rule.guard = terms.and([self.rule.guard, part.guard]);
        joint.rule.updates.extend(&part.updates);
        joint.fired.push(Some((rule, arguments)));
        joint
    }
}

/// The variables of all traces, and the property in terms of them.
#[derive(Clone)]
pub struct Product {
    /// The system itself, with the variables of the product added to its terms.
    pub system: RuleSystem,
    /// By trace, the copy of each variable. Trace 0 has the variables themselves.
    pub copies: Vec<Vec<Var>>,
    /// How many traces are universal. They come first.
    pub universal: usize,
    /// For each binder of [`Property::frozen`], the read of the variable that holds its value.
    pub frozen: Vec<(Binder, Term)>,
    /// See [`Product::add_mirror`].
    pub mirror: Option<(Var, Term)>,
    /// See [`Product::add_prophecies`].
    pub foretold: Vec<Foretold>,
    pub(super) prophecies: Option<Stored<Vec<Prophecy>>>,
    /// The body of the property.
    pub body: Formula<Term>,
    /// The named conditions of a plain safety property.
    pub(super) checks: Option<Vec<(String, Term)>>,
    pub(super) is_fair: bool,
}

/// A variable that may start with any value and never changes.
pub(super) fn freeze(terms: &mut Terms, binder: Binder) -> Term {
    let (name, domain) =
        (format!("#{}@{}", terms.binder_name(binder), terms.variables.len()), terms.binder_domain(binder).clone());
    let variable = terms.add_variable(&name, &[], domain, Kind::Hidden, Span::default());
    terms.read(variable, 0, &[])
}

/// The name of the binder, if the variable comes from [`freeze`].
pub fn frozen_name(terms: &Terms, variable: Var) -> Option<&str> {
    Some(terms.variable(variable).name.strip_prefix('#')?.rsplit_once('@')?.0)
}

/// Changes each atom of a formula.
pub(super) fn map_atoms(formula: &Formula<Term>, map: &mut impl FnMut(Term) -> Term) -> Formula<Term> {
    match formula {
        Formula::Atom(atom) => Formula::Atom(map(*atom)),
        _ => formula.map_operands(|operand| map_atoms(operand, map)),
    }
}

impl Product {
    pub fn new(system: &RuleSystem, property: &Property) -> Checked<Product> {
        let formula = property.formula();
        let universal = formula.prefix.iter().take_while(|trace| trace.quantifier == Quantifier::Forall).count();
        if universal == 0 || formula.prefix[universal..].iter().any(|trace| trace.quantifier == Quantifier::Forall) {
            return Err("quantified lemmas need a prefix of universal traces and then existential ones".to_owned());
        }
        if formula.body.has_past() {
            return Err("quantified lemmas do not cover past operators".to_owned());
        }
        if formula.body.normal_size() > MOST_MOVES
            || formula.body.contains(&|part| matches!(part, Formula::Quantified(_, index, _) if index.is_set))
        {
            return Err("quantified lemmas cover neither sets of processes nor so large a formula".to_owned());
        }
        if system.terms.has_sets(system.roots().chain(property.atoms())) {
            return Err(NO_SETS.to_owned());
        }
        let mut system = system.clone();
        let terms = &mut system.terms;
        let originals = terms.variables.clone();
        let mut copies = vec![(0..originals.len() as u32).map(Var).collect::<Vec<_>>()];
        for trace in 1..formula.prefix.len() {
            copies.push((0..originals.len()).map(|at| Var((terms.variables.len() + at) as u32)).collect());
            for original in &originals {
                let mut copy = original.clone();
                copy.name = format!("{}#{trace}", copy.name);
                terms.variables.push(copy);
            }
        }
        let frozen: Vec<_> = property.frozen.iter().map(|&binder| (binder, freeze(terms, binder))).collect();
        let checks = match &property.goal {
            Goal::Safety(checks) => Some(checks.iter().map(|check| (check.name.clone(), check.holds)).collect()),
            Goal::Formula(_) => None,
        };
        let body = Formula::Constant(true);
        let ((mirror, foretold, prophecies), is_fair) = (Default::default(), property.is_fair);
        let mut product =
            Product { system, copies, universal, frozen, mirror, foretold, prophecies, body, checks, is_fair };
        if product.checks.is_none() {
            product.body = map_atoms(&formula.body, &mut |atom| product.flatten(atom));
        }
        Ok(product)
    }

    /// Adds a variable that never changes, and what is known of it: it gives each process the one that is as far
    /// from the other end. At every size there is such a function, so a case may assume that at the start.
    /// An infinite sort has no ends, and so gets none.
    pub fn add_mirror(&mut self) {
        if self.mirror.is_some() || !self.system.terms.sorts[0].is_finite {
            return;
        }
        let (terms, process) = (&mut self.system.terms, Domain::sort(Sort::PROCESS));
        let image = terms.add_variable(
            "#mirror",
            std::slice::from_ref(&process),
            process.clone(),
            Kind::Hidden,
            Span::default(),
        );
        let binders = ["i", "j"].map(|name| terms.binder(name, process.clone()));
        let [i, j] = binders.map(|binder| terms.bound(binder));
        let [first, last] = [Side::Left, Side::Right].map(|side| terms.end(side, Sort::PROCESS));
        let [of_i, of_j, of_first] = [i, j, first].map(|it| terms.read(image, 0, &[it]));
        let back = terms.read(image, 0, &[of_i]);
        let orders = [terms.less(i, j), terms.less(of_j, of_i)];
        let mut facts = vec![terms.equal(back, i), terms.implies(orders[0], orders[1]), terms.equal(of_first, last)];
        for (side, other) in [(Side::Left, Side::Right), (Side::Right, Side::Left)] {
            let is_ring = self.system.is_ring;
            let (next, facing) = (terms.neighbour(side, is_ring, i), terms.neighbour(other, is_ring, of_i));
            let (are_next, are_facing) = (terms.equal(next, j), terms.equal(facing, of_j));
            facts.push(terms.equal(are_next, are_facing));
        }
        let facts: Vec<Term> = facts.into_iter().map(|fact| terms.forall(&binders, fact)).collect();
        self.mirror = Some((image, terms.and(facts)));
    }

    /// The strategies in the terms of the product, which gets what they need.
    pub fn import(&mut self, strategies: &Stored<Vec<Strategy>>) -> Checked<Vec<Strategy>> {
        if strategies.content.iter().any(|strategy| strategy.is_mirrored) {
            self.add_mirror();
        }
        strategies.import(&mut self.system.terms, 1)
    }

    /// A term of the property, in the variables of the product.
    pub fn flatten(&mut self, term: Term) -> Term {
        let copies = &self.copies;
        let moved = self.system.terms.map_reads(term, &mut |terms, variable, trace, arguments| {
            terms.read(copies[trace][variable.0 as usize], 0, arguments)
        });
        self.system.terms.substitute(moved, &self.frozen)
    }

    /// A term of the system, on one trace.
    pub fn on(&mut self, trace: usize, term: Term) -> Term {
        let copies = &self.copies[trace];
        self.system
            .terms
            .map_reads(term, &mut |terms, variable, _, arguments| terms.read(copies[variable.0 as usize], 0, arguments))
    }

    /// The variable of the system and the trace that a variable of the product stands for.
    pub fn origin(&self, variable: Var) -> Option<(Var, usize)> {
        let (at, count) = (variable.0 as usize, self.copies[0].len());
        (at < count * self.copies.len()).then(|| (Var((at % count) as u32), at / count))
    }

    /// Whether the term reads only the traces before this one.
    pub fn reads_before(&self, term: Term, end: usize) -> bool {
        self.system.terms.reads([term]).into_iter().all(|read| self.origin(read).is_none_or(|(_, trace)| trace < end))
    }

    /// Makes the step of a stuck trace a rule, unless it is one.
    pub(super) fn add_stutter(&mut self) {
        if self.system.history.is_none() {
            let stuck = self.system.stuck();
            self.system.rules.push(Rule::new("stutter", Vec::new(), stuck, Vec::new()));
        }
    }

    /// A rule of the system on one trace, for these arguments. `choose` may fix a choice, as a term
    /// over the choice's indices. The result has no parameters yet.
    pub fn rule_on(&mut self, trace: usize, rule: usize, arguments: &[Term], chosen: &[(Var, Term)]) -> Rule {
        let original = self.system.rules[rule].clone();
        let map: Vec<_> = original.parameters.iter().copied().zip(arguments.iter().copied()).collect();
        let (copies, terms) = (&self.copies[trace], &mut self.system.terms);
        let mut place = |term: Term| {
            let moved = terms.map_reads(term, &mut |terms, variable, _, indices| match chosen
                .iter()
                .find(|(choice, _)| *choice == variable)
            {
                Some(&(_, value)) => terms.select(variable, value, indices),
                None => terms.read(copies[variable.0 as usize], 0, indices),
            });
            terms.substitute(moved, &map)
        };
        let guard = place(original.guard);
        let update = |it: &Update| Update { variable: copies[it.variable.0 as usize], value: place(it.value) };
        let mut placed = Rule::new(&original.name, Vec::new(), guard, original.updates.iter().map(update).collect());
        let is_open = |choice: &&Var| chosen.iter().all(|(fixed, _)| fixed != *choice);
        placed.choices = original.choices.iter().filter(is_open).map(|choice| copies[choice.0 as usize]).collect();
        placed
    }

    /// The universal traces whose steps matter. Any other is copied by no witness, and past its first state the
    /// body reads only those of its variables that never change. So it may as well rest in that state.
    pub(super) fn moving(&self, strategies: &[Strategy]) -> Vec<usize> {
        fn later_atoms(formula: &Formula<Term>, atoms: &mut Vec<Term>) {
            match formula.is_temporal() {
                true => formula.visit_atoms(&mut |&atom| atoms.push(atom)),
                false => formula.operands().into_iter().for_each(|operand| later_atoms(operand, atoms)),
            }
        }
        if self.prophecies.is_some() {
            return (0..self.universal).collect();
        }
        let mut atoms = Vec::new();
        later_atoms(&self.body, &mut atoms);
        let read: Vec<(Var, usize)> =
            self.system.terms.reads(atoms).into_iter().flat_map(|it| self.origin(it)).collect();
        let changes = |variable: Var| self.system.rules.iter().any(|rule| rule.update(variable).is_some());
        let is_watched = |trace: usize| read.iter().any(|&(variable, own)| own == trace && changes(variable));
        let is_copied = |trace: usize| strategies.is_empty() || strategies.iter().any(|it| it.copies == trace);
        (0..self.universal).filter(|&trace| is_copied(trace) || is_watched(trace)).collect()
    }

    /// The ways in which those traces can move together.
    pub(super) fn universal_moves(&mut self, moving: &[usize]) -> Checked<Vec<Move>> {
        let mut moves = vec![Move { rule: Rule::new("", Vec::new(), Term::TRUE, Vec::new()), fired: Vec::new() }];
        for trace in 0..self.universal {
            if !moving.contains(&trace) {
                moves.iter_mut().for_each(|joint| joint.fired.push(None));
                continue;
            }
            if moves.len() * self.system.rules.len() > MOST_MOVES {
                return Err("the traces together have too many rules for quantified lemmas".to_owned());
            }
            let mut longer = Vec::new();
            for rule in 0..self.system.rules.len() {
                let (old, terms) = (self.system.rules[rule].parameters.clone(), &mut self.system.terms);
                let parameters: Vec<Binder> = old.into_iter().map(|parameter| terms.binder_like(parameter)).collect();
                let arguments: Vec<Term> = parameters.iter().map(|&parameter| terms.bound(parameter)).collect();
                let part = Rule { parameters, ..self.rule_on(trace, rule, &arguments, &[]) };
                longer.extend(moves.iter().map(|it| it.with(&part, rule, arguments.clone(), &mut self.system.terms)));
            }
            longer.retain(|joint| joint.rule.guard != Term::FALSE);
            moves = longer;
        }
        Ok(moves)
    }
}

/// A term about one step of a rule, in which trace 1 is the next state, as a term about the state
/// before the step. The term must not bind a parameter of the rule.
pub(super) fn during(terms: &mut Terms, rule: &Rule, term: Term) -> Term {
    terms.rewrite(term, &mut Default::default(), &mut |terms, term, operands| match *terms.node(term) {
        Node::Read { variable, trace: 1, .. } => match rule.update(variable) {
            Some(value) => terms.select(variable, value, operands),
            None => terms.read(variable, 0, operands),
        },
        _ => terms.with_operands(term, operands),
    })
}
