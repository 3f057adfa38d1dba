//! Congruences that all samples satisfy, such as `parity = count(j. is_tallied[j] & bit[j]) mod 2`.
//!
//! A *checksum* is a shared variable to which rules add modulo a small prime, or by `xor`. Cubes about it would list the
//! ways to reach each value with one process, with two and with three.

use hyperreg_budget::Stop;
use hyperreg_model::rules::{Arithmetic, Domain, Node, Sort, Term, Terms, Update, Value, Var};
use itertools::Itertools;

use super::kernel::Kernel;
use super::linear::combination;
use super::quantities::divided;
use super::{Search, tuning};

/// The prime by which the update of a shared variable adds to it, if it does.
pub(super) fn modulus(terms: &Terms, update: &Update) -> Option<i64> {
    let is_old = |term: Term| matches!(*terms.node(term), Node::Read { variable, .. } if variable == update.variable);
    let adds = |term: Term| match *terms.node(term) {
        Node::Equal(one, other) if terms.is_boolean(one) && (is_old(one) || is_old(other)) => Some(2),
        Node::Arithmetic(Arithmetic::Remainder, sum, divisor)
            if terms.subterms([sum]).into_iter().any(is_old) && terms.reads([sum]).len() > 1 =>
        {
            [2, 3, 5, 7].into_iter().find(|&prime| terms.value(divisor) == Some(Value::Number(prime)))
        }
        _ => None,
    };
    terms.subterms([update.value]).into_iter().find_map(adds)
}

/// A number as it is, and a condition as 1 or 0.
fn as_number(terms: &mut Terms, value: Term) -> Term {
    let [one, zero] = [1, 0].map(|number| terms.number(number));
    if terms.is_boolean(value) { terms.ite(value, one, zero) } else { value }
}

/// The sums of the tables over a sort, and the counts of one or two of its flags. Each is also taken on either side of
/// each shared pointer, if the sort has an order.
fn totals(terms: &mut Terms, (sort, is_ordered): (Sort, bool), variables: &[Var], shared: &[Term]) -> Vec<Term> {
    let binder = terms.binder("j", Domain::sort(sort));
    let (element, mut totals, mut flags) = (terms.bound(binder), Vec::new(), Vec::new());
    for &variable in variables {
        if matches!(terms.variable(variable).indices[..], [only] if terms.binder_domain(only).as_sort() == Some(sort)) {
            let read = terms.read(variable, 0, &[element]);
            flags.extend(terms.is_boolean(read).then_some(read));
            totals.extend(terms.domain(read).as_range().map(|_| terms.sum(binder, read)));
            for symbol in terms.domain(read).symbols.clone().into_iter().take(tuning::MOST_SPELT_VALUES) {
                flags.push(terms.is(read, Value::Symbol(symbol)));
            }
        }
    }
    for members in flags.iter().copied().combinations(1).chain(flags.iter().copied().combinations(2)) {
        let is_member = terms.and(members);
        totals.push(terms.count(binder, is_member));
    }
    let pointers = shared.iter().filter(|&&it| is_ordered && terms.domain(it).sorts.contains(&sort)).collect_vec();
    let sides = pointers.into_iter().flat_map(|&it| [terms.less(element, it), terms.less(it, element)]).collect_vec();
    let parts = divided(terms, &totals, &sides);
    [totals, parts].concat()
}

impl Search<'_> {
    /// For each checksum, what it is congruent to: always, or else for each value of a shared variable.
    pub(super) fn congruences(&mut self) -> Result<Vec<Term>, Stop> {
        let checksums = self.shape.checksums.clone().into_iter();
        checksums.map(|(checksum, prime)| self.congruences_of(checksum, prime)).flatten_ok().collect()
    }

    fn congruences_of(&mut self, checksum: Var, prime: i64) -> Result<Vec<Term>, Stop> {
        let is_copy = |variable: Var| self.twins.iter().any(|it| it.1 == variable);
        let terms = &mut self.problem.terms;
        let variables =
            terms.state_variables().filter(|&it| it != checksum && is_copy(it) == is_copy(checksum)).collect_vec();
        let shared = variables.iter().filter(|&&it| terms.variable(it).indices.is_empty()).collect_vec();
        let shared = shared.into_iter().map(|&it| terms.read(it, 0, &[])).collect_vec();
        let (mut quantities, mut conditions) = (vec![terms.number(1)], vec![Term::TRUE]);
        for &read in &shared {
            let domain = terms.domain(read).clone();
            quantities.extend((domain.is_boolean() || domain.as_range().is_some()).then(|| as_number(terms, read)));
            for value in domain.constants().take(tuning::MOST_SPELT_VALUES).filter(|_| domain.numbers.is_none()) {
                let has_it = terms.is(read, value);
                conditions.extend([has_it, terms.not(has_it)]);
            }
        }
        for sort in
            (0..terms.sorts.len() as u32).map(Sort).filter(|it| terms.sorts[it.0 as usize].is_finite).collect_vec()
        {
            quantities.extend(totals(terms, (sort, !self.shape.is_symmetric[sort.0 as usize]), &variables, &shared));
        }
        let mut quantities = quantities.into_iter().unique().take(tuning::MOST_QUANTITIES).collect_vec();
        let (own, conditions) = (terms.read(checksum, 0, &[]), conditions.into_iter().unique().collect_vec());
        quantities.push(as_number(terms, own));
        let anyone = terms.binder("i", Domain::sort(Sort::PROCESS));
        let table = self.table(&[&quantities[..], &conditions].concat(), anyone, Sort::PROCESS)?;

        let (terms, last, mut found) = (&mut self.problem.terms, quantities.len() - 1, Vec::new());
        for (at, &condition) in conditions.iter().enumerate() {
            let mut kernel = Kernel::new(quantities.len(), prime);
            table.iter().filter(|row| row[quantities.len() + at] == 1).for_each(|row| kernel.add(row));
            self.budget.spend(table.len() as u64)?;
            let Some((_, coefficients)) = kernel.equations.iter().find(|it| it.0 == last) else { continue };
            let sum = combination(terms, coefficients[..last].iter().map(|it| (prime - it) % prime), &quantities);
            let divisor = terms.number(prime);
            let rest = terms.arithmetic(Arithmetic::Remainder, sum, divisor);
            let agrees = terms.equal(quantities[last], rest);
            found.push((coefficients.iter().filter(|&&it| it != 0).count(), terms.implies(condition, agrees)));
            if condition == Term::TRUE {
                break;
            }
        }
        Ok(found.into_iter().sorted().map(|(_, lemma)| lemma).collect())
    }
}
