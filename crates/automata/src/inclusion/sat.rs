//! Inclusion as SAT: the solver is asked for a letter that leads from the pairs of one length to a
//! pair that nothing known subsumes.

use std::collections::BTreeMap;

use hyperreg_model::error::{Outcome, ensured};
use hyperreg_solvers::{Backend, Builder, Lit};

use super::{Counterexample, Pair, word};
use crate::{Bdds, Nfa, Var};

/// One step of an automaton: which states are active before it, and which after.
struct Step {
    before: Vec<Lit>,
    after: Vec<Lit>,
}

fn encode_step(g: &Bdds, nfa: &Nfa, builder: &mut Builder, letter: &mut BTreeMap<Var, Lit>) -> Step {
    let open =
        g.export(nfa.guards()).encode(builder, |builder, var| *letter.entry(var).or_insert_with(|| builder.fresh()));
    let before: Vec<Lit> = (0..nfa.len()).map(|_| builder.fresh()).collect();
    let mut arrivals = vec![Vec::new(); nfa.len()];
    let edges = nfa.edges.iter().enumerate().flat_map(|(from, edges)| edges.iter().map(move |edge| (from, edge.1)));
    for ((from, to), open) in edges.zip(open) {
        arrivals[to].push(builder.and([before[from], open]));
    }
    Step { before, after: arrivals.into_iter().map(|ways| builder.or(ways)).collect() }
}

pub(super) fn search(g: &Bdds, left: &Nfa, right: &Nfa, backend: &Backend) -> Outcome<Option<Counterexample>> {
    let mut builder = Builder::new(backend.open(g.budget().interrupt()));
    let mut letter = BTreeMap::new();
    let left_step = encode_step(g, left, &mut builder, &mut letter);
    let right_step = encode_step(g, right, &mut builder, &mut letter);
    builder.at_most_one(&left_step.before);
    let chosen: Vec<Lit> = left_step.after.iter().map(|_| builder.fresh()).collect();
    chosen.iter().zip(&left_step.after).for_each(|(&chosen, &reached)| builder.clause([!chosen, reached]));
    builder.clause(chosen.iter().copied());

    let mut pairs = Pair::initial(left, right);
    let mut layer = 0..pairs.len();
    while !layer.is_empty() {
        let sources: Vec<Lit> = layer.clone().map(|_| builder.fresh()).collect();
        for (&source, pair) in sources.iter().zip(&pairs[layer.clone()]) {
            builder.clause([!source, left_step.before[pair.left]]);
            for (state, &active) in right_step.before.iter().enumerate() {
                builder.clause([!source, if pair.right.binary_search(&state).is_ok() { active } else { !active }]);
            }
        }
        let some_source = builder.or(sources.iter().copied());
        while let Some(model) = builder.solve(&[some_source])? {
            g.budget().spend(100 + (left.len() + right.len()) as u64)?;
            let source = ensured(sources.iter().position(|&source| model.value(source)), "source of a step")?;
            let target = ensured(chosen.iter().position(|&chosen| model.value(chosen)), "target of a step")?;
            let targets: Vec<usize> = (0..right.len()).filter(|&state| model.value(right_step.after[state])).collect();
            builder.clause(targets.iter().map(|&state| !right_step.after[state]).chain([!chosen[target]]));
            let letters = g.cube(letter.iter().map(|(&var, &lit)| (var, model.value(lit))));
            let pair = Pair { left: target, right: targets, from: Some((letters, layer.start + source)) };
            let refutes = pair.refutes(left, right);
            pairs.push(pair);
            if refutes {
                return Ok(Some(word(&pairs)));
            }
        }
        layer = layer.end..pairs.len();
    }
    Ok(None)
}
