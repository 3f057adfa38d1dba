//! Inclusion by antichains: letters are split with guards.

use hyperreg_budget::Stop;

use super::{Counterexample, Pair, word};
use crate::{Bdds, Nfa, split_letters};

fn is_subset(small: &[usize], large: &[usize]) -> bool {
    let mut large = large.iter();
    small.iter().all(|state| large.find(|&other| other >= state) == Some(state))
}

pub(super) fn search(g: &Bdds, left: &Nfa, right: &Nfa) -> Result<Option<Counterexample>, Stop> {
    let mut pairs = Pair::initial(left, right);
    let mut minimal: Vec<Vec<usize>> = vec![Vec::new(); left.len()];
    let mut next = 0;
    while let Some(pair) = pairs.get(next) {
        let (state, answers) = (pair.left, right.edges_from(g, &pair.right));
        for &(letters, target) in left.edges[state].iter().filter(|edge| !edge.0.is_false()) {
            let mut classes = split_letters(g, letters, &answers)?;
            classes.sort_by_key(|(_, targets)| targets.len());
            g.budget().spend(4 + (classes.len() * minimal[target].len()) as u64 / 4)?;
            for (class, targets) in classes {
                if minimal[target].iter().any(|&known| is_subset(&pairs[known].right, &targets)) {
                    continue;
                }
                minimal[target].retain(|&known| !is_subset(&targets, &pairs[known].right));
                minimal[target].push(pairs.len());
                let pair = Pair { left: target, right: targets, from: Some((class, next)) };
                let refutes = pair.refutes(left, right);
                pairs.push(pair);
                if refutes {
                    return Ok(Some(word(&pairs)));
                }
            }
        }
        next += 1;
    }
    Ok(None)
}
