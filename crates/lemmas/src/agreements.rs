//! Finds what a witness can keep equal to the run that it follows, by playing their game in a small instance.
//!
//! The universal traces move at random. The witness may fire any rule that keeps what the formula asks, and takes one
//! that keeps the most of the equalities. An equality that it cannot keep is given up for good.

use hyperreg_budget::{Budget, Stop};
use hyperreg_check::quantified::{Case, Product};
use hyperreg_instance::explicit::{Graph, Sampler};
use hyperreg_model::rules::{Binder, Term, Terms, Var};
use itertools::Itertools;

use crate::columns::Columns;
use crate::samples::small_sizes;
use crate::tuning;

/// Conditions that split the entries of a variable: at each element that the formula names, and elsewhere.
pub(super) fn regions(terms: &mut Terms, indices: &[Binder], named: &[Term]) -> Vec<Term> {
    let mut regions = vec![Term::TRUE];
    for &index in indices {
        let own = terms.bound(index);
        let names = named.iter().filter(|&&name| terms.domain(name) == terms.domain(own)).collect_vec();
        let mut parts = names.into_iter().map(|&name| terms.equal(own, name)).collect_vec();
        let is_named = terms.or(parts.clone());
        parts.push(terms.not(is_named));
        if regions.len() * parts.len() <= tuning::MOST_SPELT_VALUES {
            regions =
                regions.into_iter().cartesian_product(parts).map(|(one, other)| terms.and([one, other])).collect();
        }
    }
    regions
}

/// Those of the equalities that last. In the case, the last trace may give any answer.
pub(super) fn lasting(
    product: &Product,
    case: &Case,
    mut equalities: Vec<Term>,
    budget: &Budget,
) -> Result<Vec<Term>, Stop> {
    let (terms, mut rng) = (&case.system.terms, fastrand::Rng::with_seed(0));
    let sampler = Sampler::new(&case.system, &small_sizes(terms, tuning::PLAYERS, tuning::FEW_VALUES), 0, budget)?;
    let (layout, (plays, steps)) = (&sampler.machine.layout, tuning::PLAYS);
    let is_given = |variable: &Var| product.origin(*variable).is_some_and(|it| it.1 < product.universal);
    let given = terms.state_variables().filter(is_given).flat_map(|it| layout.instance.slots(it)).collect_vec();
    for _ in 0..plays.min(sampler.len() * plays) {
        let mut options = vec![sampler.state(rng.usize(..sampler.len())).to_vec()];
        for _ in 0..steps {
            let mut compiler = Columns::over(terms, layout, options.concat(), budget);
            let truths: Vec<_> = equalities.iter().map(|&it| compiler.bit(terms, it)).try_collect()?;
            let kept = |option: &usize| truths.iter().filter(|&&it| compiler.circuit.holds(it, *option)).count();
            let best = (0..options.len()).max_by_key(kept).unwrap_or(0);
            let mut truths = truths.iter();
            equalities.retain(|_| truths.next().is_some_and(|&it| compiler.circuit.holds(it, best)));

            let graph = Graph::around(&sampler.machine, [&options[best][..]].into_iter(), usize::MAX, budget)?;
            let of_given = |state: &&[u64]| given.iter().map(|&slot| layout.code(state, slot)).collect_vec();
            let next = graph.edges.iter().map(|edge| edge.to).unique().map(|to| graph.state(to as usize));
            let moves = next.sorted_by_cached_key(of_given).chunk_by(of_given);
            let moves = moves.into_iter().map(|(_, answers)| answers.map(<[u64]>::to_vec).collect_vec()).collect_vec();
            let Some(answers) = rng.choice(moves) else { break };
            options = answers;
        }
    }
    Ok(equalities)
}
