//! Infers the weights of letters whose sum no step changes.
//!
//! A transducer keeps a sum exactly if each of its states has a potential: what the letters so far have
//! changed. That is one linear equation for each edge and pair of letters.

use hyperreg_automata::system::{Problem, Property};
use hyperreg_automata::{Bdds, Nfa, Var};
use hyperreg_budget::Stop;
use hyperreg_check::regular::balance::Balance;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::Quantifier;

use crate::tuning;

/// A basis of the solutions of the equations so far. The first unknowns are the weights.
#[derive(Clone)]
struct Solutions(Vec<Vec<i64>>);

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Solutions {
    /// Keeps the solutions in which these multiples of unknowns sum to zero.
    fn require(&mut self, terms: &[(i64, usize)]) {
        let value = |vector: &[i64]| terms.iter().map(|&(factor, unknown)| factor * vector[unknown]).sum::<i64>();
        let Some(pivot) = self.0.iter().rposition(|vector| value(vector) != 0) else { return };
        let pivot = self.0.remove(pivot);
        for vector in &mut self.0 {
            let (own, other) = (value(vector), value(&pivot));
            if own != 0 {
                vector.iter_mut().zip(&pivot).for_each(|(entry, step)| *entry = *entry * other - step * own);
                let common = vector.iter().fold(0, |common, &entry| gcd(common, entry)).max(1);
                vector.iter_mut().for_each(|entry| *entry /= common);
            }
        }
        self.0.retain(|vector| vector.iter().all(|entry| entry.abs() <= tuning::LARGEST_WEIGHT));
    }

    /// Requires the sum zero of every word, or for a transducer of every change. The potentials are
    /// the unknowns from `first` on.
    fn balance(
        &mut self,
        g: &Bdds,
        nfa: &Nfa,
        first: usize,
        letters: &[Vec<bool>],
        transducer: bool,
    ) -> Result<(), Stop> {
        let cube = |letter: &[bool], next| {
            g.cube(letter.iter().enumerate().map(|(bit, &value)| (2 * bit as Var + next, value)))
        };
        let (now, next): (Vec<_>, Vec<_>) = letters.iter().map(|letter| (cube(letter, 0), cube(letter, 1))).unzip();
        let ends = (0..nfa.len()).filter(|&state| nfa.accepting[state]).chain(nfa.initial.iter().copied());
        ends.for_each(|state| self.require(&[(1, first + state)]));
        for (from, edges) in nfa.edges.iter().enumerate() {
            for (&(guard, to), before) in
                edges.iter().flat_map(|edge| (0..letters.len()).map(move |letter| (edge, letter)))
            {
                let (rest, terms) =
                    (g.cofactor(guard, now[before]), [(1, before), (1, first + from), (-1, first + to)]);
                if !transducer && !rest.is_false() {
                    self.require(&terms);
                }
                for after in (0..letters.len()).filter(|&after| transducer && g.meets(rest, next[after])) {
                    self.require(&[&terms[..], &[(-1, after)]].concat());
                    g.budget().spend(self.0.len() as u64)?;
                }
                g.check()?;
            }
        }
        Ok(())
    }

    fn balances<'a>(
        &'a self,
        letters: &'a [Vec<bool>],
        between: Option<(usize, usize)>,
    ) -> impl Iterator<Item = Balance> + 'a {
        let weights = |vector: &Vec<i64>| {
            letters
                .iter()
                .cloned()
                .zip(vector.iter().map(|&weight| weight as i32))
                .filter(|entry| entry.1 != 0)
                .collect()
        };
        self.0
            .iter()
            .map(move |vector| Balance { weights: weights(vector), between })
            .filter(|balance| !balance.weights.is_empty())
    }
}

/// The counts that are zero in every run, and those that two of the refuter's traces may share.
pub(super) fn balances(g: &Bdds, problem: &Problem) -> Outcome<Vec<Balance>> {
    let traces = match &problem.property {
        Property::Formula(formula) => {
            formula.prefix.iter().rposition(|trace| trace.quantifier == Quantifier::Forall).map_or(0, |last| last + 1)
        }
        Property::Safety { .. } => 1,
        Property::Game { .. } => 0,
    };
    let [initial, step] = [&problem.system.initial, &problem.system.step].map(|nfa| nfa.load(g, |var| var).trim());
    let now: Vec<Var> = (0..problem.system.width() as Var).map(|bit| 2 * bit).collect();
    let (any, next) = (g.any(step.guards()), g.vars(now.iter().map(|var| var + 1)));
    let used = g.any(initial.guards().chain([g.exists(next, any), g.unprime(g.exists(g.vars(now.clone()), any))]));
    let letters = g.assignments(used, &now, tuning::COUNTING_LETTERS + 1);
    if traces == 0
        || !(2..=tuning::COUNTING_LETTERS).contains(&letters.len())
        || initial.len() + step.len() > tuning::COUNTING_STATES
    {
        return Ok(Vec::new());
    }
    let unknowns = letters.len() + step.len() + initial.len();
    let mut kept =
        Solutions((0..unknowns).map(|one| (0..unknowns).map(|unknown| i64::from(unknown == one)).collect()).collect());
    kept.balance(g, &step, letters.len(), &letters, true)?;
    let mut zero = kept.clone();
    zero.balance(g, &initial, letters.len() + step.len(), &letters, false)?;
    // Traces have one size, so a constant may be added to every weight.
    kept.require(&[(1, 0)]);
    let shared = (1..traces).flat_map(|second| kept.balances(&letters, Some((second - 1, second))));
    Ok(zero.balances(&letters, None).chain(shared).take(tuning::MOST_BALANCES).collect())
}
