//! Turns a step that is a relation into rules.
//!
//! A step has unknown functions, such as the new values of the symbols that it modifies. Each is replaced in turn
//! by what the conjuncts of the step assign to it, and by a free choice wherever they assign nothing. Since
//! those conjuncts force that value, the rules have exactly the successors that the step has.

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::rules::{Binder, Demand, Domain, Kind, Node, Rule, Term, Terms, Update, Var, satisfiable};
use hyperreg_model::source::Span;
use rustc_hash::FxHashSet;

use super::Signature;
use super::assignments::{
    Assignment, Clause, Unknown, assuming, for_some, is_contradictory, is_known, positive, renamed,
};

/// The most rules that one step is split into. Past that, its disjunctions stay in the guard.
const ALTERNATIVES: usize = 32;
/// A larger conjunct is not taken apart, since its parts could repeat a shared term many times.
const LARGEST_SPLIT: u32 = 1 << 14;

/// A relation between two states. A read on a trace other than 0 is one of an unknown function.
#[derive(Clone)]
pub(crate) struct Step {
    pub name: String,
    pub span: Span,
    /// Those that the file declares, which the rules keep even if they do not read them.
    pub declared: Vec<Binder>,
    /// Further values that the step chooses.
    pub chosen: Vec<Binder>,
    pub guard: Vec<Term>,
    pub updates: Vec<Update>,
}

/// What the conjuncts of a step assign to one unknown.
struct Solution {
    unknown: Unknown,
    /// Each with its place in the guard.
    assignments: Vec<(usize, Assignment)>,
    /// Where none of them applies.
    elsewhere: Term,
}

impl Step {
    /// Adds rules to the system that together have the successors of the step.
    pub fn add_rules(self, signature: &mut Signature) -> Result<(), Error> {
        for step in self.solved(signature, ALTERNATIVES)? {
            let system = &mut signature.system;
            let terms = &mut system.terms;
            let (guard, (enabled, is_exact)) = (terms.and(step.guard.iter().copied()), step.enabled(terms));
            if !is_exact {
                system.loosely_enabled.get_or_insert_with(|| step.name.clone());
            }
            let mut updates = step.updates;
            updates.retain(|update| update.value != terms.unchanged(update.variable, 0));
            let roots = Vec::from_iter(updates.iter().map(|update| update.value).chain([guard]));
            let is_read = |binder: &Binder| roots.iter().any(|&root| terms.free(root).contains(binder));
            let parameters = step.declared.into_iter().chain(step.chosen.into_iter().filter(is_read)).collect();
            let (name, span, choices) = (step.name, step.span, choices(terms, roots));
            system.rules.push(Rule { name, span, parameters, choices, guard, enabled, condition: enabled, updates });
        }
        Ok(())
    }

    /// That the step is possible for some parameters and choices. If no first-order condition is found that says
    /// so, then the error is one that also reads the choices.
    pub fn into_condition(self, signature: &mut Signature) -> Result<Result<Term, Term>, Error> {
        let (steps, terms) = (self.solved(signature, 1)?, &mut signature.system.terms);
        let Some(step) = steps.first() else { return Ok(Ok(Term::FALSE)) };
        let (enabled, is_exact) = step.enabled(terms);
        let conjuncts = if is_exact { terms.conjuncts(enabled) } else { step.guard.clone() };
        let parameters = [&step.declared[..], &step.chosen].concat();
        let is_tied = |&conjunct: &Term| terms.free(conjunct).iter().any(|binder| parameters.contains(binder));
        let (tied, apart): (Vec<Term>, Vec<Term>) = conjuncts.into_iter().partition(is_tied);
        let tied = terms.and(tied);
        let tied = for_some(terms, &parameters, tied);
        let whole = terms.and(apart.into_iter().chain([tied]));
        Ok(if is_exact { Ok(whole) } else { Err(whole) })
    }

    /// A condition without choices that every firing meets, and whether it also suffices for one.
    fn enabled(&self, terms: &mut Terms) -> (Term, bool) {
        let (mut parts, mut demands) = (Vec::new(), Vec::new());
        for &conjunct in &self.guard {
            if choices(terms, [conjunct]).is_empty() {
                parts.push(conjunct);
                continue;
            }
            let mut demand = Demand { binders: Vec::new(), body: conjunct };
            while let Node::Forall(binder, body) = *terms.node(demand.body) {
                let (binder, body) = renamed(terms, binder, body);
                demand.binders.push(binder);
                demand.body = body;
            }
            demands.push(demand);
        }
        let rest = satisfiable(terms, &demands);
        (terms.and(parts.into_iter().chain(rest)), rest.is_some())
    }

    /// At most so many steps without unknowns. None has a guard that is plainly false.
    fn solved(self, signature: &mut Signature, most: usize) -> Result<Vec<Step>, Error> {
        let (mut open, mut done) = (vec![self], Vec::new());
        while let Some(mut step) = open.pop() {
            step.simplify(&mut signature.system.terms);
            let roots = Vec::from_iter(step.guard.iter().copied().chain(step.updates.iter().map(|it| it.value)));
            for &root in &roots {
                signature.within_limits(step.span, root)?;
            }
            let terms = &mut signature.system.terms;
            if step.guard.contains(&Term::FALSE) {
                continue;
            }
            let unknowns = Unknown::all_in(terms, roots);
            if unknowns.is_empty() {
                done.push(step);
                continue;
            }
            let clauses = step.clauses(terms);
            let mut solutions = Vec::from_iter(unknowns.into_iter().map(|it| Solution::new(terms, &clauses, it)));
            if solutions.iter().all(|solution| solution.elsewhere != Term::FALSE)
                && let Some(cases) = step.cases(terms).filter(|it| open.len() + done.len() + it.len() <= most)
            {
                open.extend(cases.into_iter().rev());
                continue;
            }
            // An unknown that is assigned everywhere comes first, and one that is assigned nowhere last.
            solutions.sort_by_key(|solution| (solution.elsewhere != Term::FALSE, solution.assignments.is_empty()));
            solutions.truncate(solutions.iter().filter(|solution| solution.elsewhere == Term::FALSE).count().max(1));
            step.apply(terms, &clauses, solutions);
            open.push(step);
        }
        Ok(done)
    }

    /// Takes the guard apart, and simplifies the parts that read an unknown by those that read none.
    fn simplify(&mut self, terms: &mut Terms) {
        loop {
            self.flatten(terms);
            let (known, open): (Vec<Term>, Vec<Term>) = self.guard.iter().partition(|&&it| is_known(terms, it));
            let simpler = Vec::from_iter(open.iter().map(|&conjunct| assuming(terms, &known, conjunct)));
            self.guard = [&known[..], &simpler].concat();
            if simpler == open {
                return;
            }
        }
    }

    /// Makes each conjunct its own part of the guard, and each outermost `exists` a choice of the step.
    fn flatten(&mut self, terms: &mut Terms) {
        let mut open: Vec<Term> = self.guard.drain(..).rev().collect();
        let mut seen = FxHashSet::default();
        while let Some(conjunct) = open.pop() {
            if conjunct == Term::TRUE || !seen.insert(conjunct) {
                continue;
            }
            match positive(terms, conjunct) {
                Node::And(parts) => open.extend(parts.into_iter().rev()),
                Node::Exists(binder, body) if self.declared.len() + self.chosen.len() < limits::PARAMETERS => {
                    let (binder, body) = renamed(terms, binder, body);
                    self.chosen.push(binder);
                    open.push(body);
                }
                Node::Forall(binder, body) if terms.size(body) < LARGEST_SPLIT => {
                    let parts = universal_parts(terms, binder, body);
                    if parts.len() > 1 { open.extend(parts.into_iter().rev()) } else { self.guard.push(conjunct) }
                }
                _ => self.guard.push(conjunct),
            }
        }
    }

    /// The guard, with each conjunct that reads an unknown taken apart as far as possible.
    fn clauses(&self, terms: &mut Terms) -> Vec<(usize, Clause)> {
        let mut open: Vec<(usize, Clause)> = self.guard.iter().map(|&it| Clause::of(it)).enumerate().rev().collect();
        let mut clauses = Vec::new();
        while let Some((place, clause)) = open.pop() {
            let is_whole = terms.size(clause.body) > LARGEST_SPLIT || is_known(terms, clause.body);
            match if is_whole { None } else { clause.parts(terms) } {
                Some(parts) => open.extend(parts.into_iter().rev().map(|part| (place, part))),
                None => clauses.push((place, clause)),
            }
        }
        clauses
    }

    /// One step for each case of the first disjunction that reads an unknown.
    fn cases(&self, terms: &mut Terms) -> Option<Vec<Step>> {
        self.guard.iter().enumerate().find_map(|(place, &conjunct)| {
            let cases = match positive(terms, conjunct) {
                _ if is_known(terms, conjunct) => return None,
                Node::If(test, then, otherwise) => vec![[test, then], [terms.not(test), otherwise]],
                Node::Or(parts) => {
                    let (known, open): (Vec<Term>, Vec<Term>) = parts.into_iter().partition(|&it| is_known(terms, it));
                    let idle = terms.or(known);
                    let needed = terms.not(idle);
                    let idle = (idle != Term::FALSE).then_some([idle, Term::TRUE]);
                    open.into_iter().map(|part| [needed, part]).chain(idle).collect()
                }
                _ => return None,
            };
            let step = |case: [Term; 2]| {
                let mut step = self.clone();
                step.guard.splice(place..=place, case);
                step
            };
            Some(cases.into_iter().map(step).collect())
        })
    }

    /// Replaces the unknowns by their solutions, and the assignments by the demand that they agree.
    fn apply(&mut self, terms: &mut Terms, clauses: &[(usize, Clause)], solutions: Vec<Solution>) {
        let used = Vec::from_iter(solutions.iter().flat_map(|it| it.assignments.iter().map(|pair| pair.0)));
        let (mut values, mut demands) = (Vec::new(), Vec::new());
        for solution in &solutions {
            let (variable, assignments) = (solution.unknown.variable, &solution.assignments);
            let mut value = match assignments.last() {
                Some((_, last)) if solution.elsewhere == Term::FALSE => last.value,
                _ => self.choice(terms, variable, solution.elsewhere),
            };
            for (at, (_, assignment)) in assignments.iter().enumerate().rev() {
                value = terms.ite(assignment.hit, assignment.value, value);
                demands.extend(assignments[..at].iter().map(|other| assignment.agrees_with(terms, variable, &other.1)));
            }
            values.push((solution.unknown, value));
        }
        // A conjunct stays as it is written unless one of its clauses is used up.
        for (place, conjunct) in self.guard.iter_mut().enumerate() {
            if used.iter().any(|&at| clauses[at].0 == place) {
                let left = (0..clauses.len()).filter(|at| clauses[*at].0 == place && !used.contains(at));
                let left = Vec::from_iter(left.map(|at| clauses[at].1.term(terms)));
                *conjunct = terms.and(left);
            }
        }
        let facts = Vec::from_iter(self.guard.iter().copied().filter(|&conjunct| is_known(terms, conjunct)));
        self.guard.extend(demands.into_iter().map(|demand| assuming(terms, &facts, demand)));
        for term in self.guard.iter_mut().chain(self.updates.iter_mut().map(|update| &mut update.value)) {
            *term = terms.map_reads(*term, &mut |terms, variable, trace, arguments| match values
                .iter()
                .find(|(unknown, _)| *unknown == Unknown { variable, trace })
            {
                Some(&(_, value)) => terms.select(variable, value, arguments),
                None => terms.read(variable, trace, arguments),
            });
        }
    }

    /// Any value for each entry of the variable that meets the condition. An index that the condition fixes is no
    /// index of the choice, and a choice without indices is a parameter.
    fn choice(&mut self, terms: &mut Terms, variable: Var, condition: Term) -> Term {
        let (declared, conjuncts) = (terms.variable(variable).clone(), terms.conjuncts(condition));
        let is_fixed = |&index: &Binder| {
            let fixes = |one: Term, other: Term| {
                *terms.node(one) == Node::Bound(index)
                    && !terms.free(other).iter().any(|it| declared.indices.contains(it))
            };
            conjuncts.iter().any(|&it| matches!(*terms.node(it), Node::Equal(a, b) if fixes(a, b) || fixes(b, a)))
        };
        let indices = Vec::from_iter(declared.indices.iter().copied().filter(|index| !is_fixed(index)));
        if indices.is_empty() {
            let parameter = terms.binder(&format!("new_{}", declared.name), declared.domain);
            self.chosen.push(parameter);
            return terms.bound(parameter);
        }
        let domains: Vec<Domain> = indices.iter().map(|&index| terms.binder_domain(index).clone()).collect();
        let name = format!("{}.any{}", declared.name, terms.variables.len());
        let choice = terms.add_variable(&name, &domains, declared.domain, Kind::Choice, self.span);
        let arguments = Vec::from_iter(indices.into_iter().map(|index| terms.bound(index)));
        terms.read(choice, 0, &arguments)
    }
}

impl Solution {
    fn new(terms: &mut Terms, clauses: &[(usize, Clause)], unknown: Unknown) -> Solution {
        let (mut assignments, mut elsewhere) = (Vec::new(), Term::TRUE);
        for (place, (_, clause)) in clauses.iter().enumerate() {
            let Some(assignment) = clause.as_assignment(terms, unknown) else { continue };
            let misses = terms.not(assignment.hit);
            elsewhere = terms.and([elsewhere, misses]);
            assignments.push((place, assignment));
            if is_contradictory(terms, elsewhere) {
                elsewhere = Term::FALSE;
            }
            if elsewhere == Term::FALSE || assignments.len() == limits::PARAMETERS {
                break;
            }
        }
        Solution { unknown, assignments, elsewhere }
    }
}

/// The conjuncts of a universal condition, each under its own quantifiers.
fn universal_parts(terms: &mut Terms, binder: Binder, body: Term) -> Vec<Term> {
    let mut parts = Vec::new();
    for conjunct in terms.conjuncts(body) {
        match *terms.node(conjunct) {
            Node::Forall(inner, body) => parts.extend(universal_parts(terms, inner, body)),
            _ => parts.push(conjunct),
        }
    }
    parts.into_iter().map(|part| terms.forall(&[binder], part)).collect()
}

fn choices(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<Var> {
    terms.reads(roots).into_iter().filter(|&variable| terms.variable(variable).kind == Kind::Choice).collect()
}
