//! What a proof must satisfy, stated once more for MONA, from the rules and not from the checker's automata.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::Arc;

use hyperreg_automata::system::{Problem, System};
use hyperreg_automata::{Bdd, Bdds, Nfa, StoredNfa};
use hyperreg_check::quantified::{Session, Words};
use hyperreg_check::regular::balance::Balance;
use hyperreg_check::regular::check::Advice;
use hyperreg_check::regular::language::Language;
use hyperreg_check::regular::rules::{Placed, Rules};
use hyperreg_check::regular::tracks::{NEXT, NOW, Player, THIRD, same, var};
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::Formula;

use super::ws1s::{Printer, set};

const HEADER: &str = "\
# The obligations of a hyperreg certificate. It stands if MONA says \"Formula is valid\".
# There are n processes. Each track is a set of them: A now, B next, C and D at two more moments.
ws1s;
var1 n;
";

/// What it says, and two languages of which the first must lie within the second.
type Obligation = (String, Language, Language);

/// The three conditions of the proof rule.
fn conditions(rules: &Rules, advice: &Advice) -> [Obligation; 3] {
    let (invariant, relation) = (Arc::new(advice.invariant.clone()), Arc::new(advice.relation.clone()));
    let at = |nfa: &Arc<StoredNfa>, from, to| {
        let vars = (0..rules.tracks.slots).flat_map(|slot| [from, to, to, to].map(|moment| var(slot, moment)));
        Language::Automaton(nfa.clone(), vars.collect())
    };
    let (inside, related) = (|moment| at(&invariant, moment, moment), |from, to| at(&relation, from, to));
    let own: Vec<usize> = rules.tracks.slots_of(Player::Prover).collect();
    let descends = related(NOW, NEXT).and(!rules.fair.clone().and(related(NEXT, NOW)));
    let moves = Language::All(vec![rules.domain.clone(), inside(NOW), rules.refuter_move.clone()]);
    let answer = Language::All(vec![rules.prover_move.clone(), inside(NEXT), rules.accepting.clone().or(descends)]);
    let chain = [related(NOW, NEXT), related(NEXT, THIRD)].into_iter().chain([NOW, NEXT, THIRD].map(inside));
    [
        (
            "Start: the prover completes each start of the refuter to a state of the invariant.".into(),
            rules.refuter_start.clone(),
            rules.prover_start.clone().and(inside(NOW)).hide(&own, NOW),
        ),
        (
            "Step: each move from the invariant has an answer in it that accepts or descends.".into(),
            moves.clone(),
            // Repeating the move changes nothing, and leaves MONA less to determinize.
            moves.and(answer).hide(&own, NEXT),
        ),
        (
            "Order: the relation is transitive on the invariant.".into(),
            Language::All(chain.collect()),
            related(NOW, THIRD),
        ),
    ]
}

/// An automaton that adds up weights and accepts at zero. Its states are the sums that one path to
/// each state of `words` has. If all those words have the sum zero, their prefixes have no other sums.
fn counter(g: &Bdds, words: &StoredNfa, weights: &[(i64, Bdd)]) -> Outcome<StoredNfa> {
    let words = words.load(g, |var| var).trim();
    let (mut sums, mut pending) = (BTreeMap::new(), words.initial.iter().map(|&state| (state, 0)).collect::<Vec<_>>());
    while let Some((state, sum)) = pending.pop() {
        if let std::collections::btree_map::Entry::Vacant(entry) = sums.entry(state) {
            entry.insert(sum);
            for &(guard, to) in &words.edges[state] {
                pending.extend(weights.iter().find(|own| g.meets(guard, own.1)).map(|own| (to, sum + own.0)));
            }
        }
    }
    let sums: BTreeSet<i64> = sums.into_values().collect();
    let nfa = Nfa::explore(g, [0], |&sum, edges| {
        edges.extend(weights.iter().map(|own| (own.1, sum + own.0)).filter(|edge| sums.contains(&edge.1)));
        Ok(sum == 0)
    })?;
    Ok(nfa.store(g))
}

fn conserved(g: &Bdds, system: &System, balance: &Balance) -> Outcome<Vec<Obligation>> {
    let slots: Vec<usize> = (0..system.width()).collect();
    let placed = |nfa: StoredNfa| Language::of_system(&Arc::new(nfa), &slots, NOW, NEXT);
    let mut sums = vec![("no step changes the count", &system.step, balance.changes(g))];
    sums.extend(
        balance.between.is_none().then(|| ("the count starts at zero", &system.initial, balance.classes(g, false))),
    );
    let obligation = |(what, words, weights): (&str, &StoredNfa, Vec<_>)| {
        Ok((format!("Balance: {what}."), placed(words.clone()), placed(counter(g, words, &weights)?)))
    };
    sums.into_iter().map(obligation).collect()
}

/// How the input states the steps, where the transducer was computed from something else.
pub(super) struct Written {
    /// Over the first slots.
    pub steps: Language,
    /// Whether a configuration without a step repeats.
    pub stutters: bool,
}

/// That the transducer has just the steps that the input states, wherever a run can be.
fn faithful(system: &System, Written { steps, stutters }: Written) -> [Obligation; 2] {
    let (placed, slots) = (Placed::new(system), (0..system.width()).collect::<Vec<_>>());
    let possible = placed.invariant(&slots, NOW).and(placed.initial(&slots, THIRD).hide(&slots, THIRD));
    let repeats = (!steps.clone().hide(&slots, NEXT)).and(same(slots.clone(), NOW, NEXT));
    let (written, computed) = (if stutters { steps.or(repeats) } else { steps }, placed.step(&slots, NOW, NEXT));
    [
        ("The transducer has every step of the input.".into(), possible.clone().and(written.clone()), computed.clone()),
        ("The transducer has no other step.".into(), possible.and(computed), written),
    ]
}

pub(super) fn obligations(g: &Bdds, problem: &Problem, advice: &Advice, written: Option<Written>) -> Outcome<String> {
    let rules = Rules::new(problem, &advice.plan)?;
    let mut all = Vec::from(conditions(&rules, advice));
    all.extend(
        rules
            .lemmas
            .iter()
            .map(|own| (format!("It is false that {}.", own.fault), own.all.clone(), own.within.clone())),
    );
    for balance in &advice.plan.balances {
        all.extend(conserved(g, &problem.system, balance)?);
    }
    all.extend(written.into_iter().flat_map(|written| faithful(&problem.system, written)));
    let mut text = HEADER.to_owned();
    for slot in 0..rules.tracks.slots {
        let track = rules.tracks.list.iter().find(|track| track.slot == slot);
        let meaning = track.map_or(String::new(), |track| format!(" # {}: {}", track.name, track.meaning));
        let sets = [0, 1, 2, 3].map(|moment| set(var(slot, moment))).join(", ");
        let _ = writeln!(text, "var2 {sets};{}", meaning.replace(|c: char| !c.is_ascii() || c.is_control(), "?"));
    }
    let (mut printer, mut claims) = (Printer::new(g), String::new());
    for (what, all, within) in &all {
        let (all, within) = (printer.language(all)?, printer.language(within)?);
        let _ = writeln!(claims, "\n# {}\n(n > 0 & {all})\n  => {within};", what.replace(|c: char| !c.is_ascii(), "?"));
    }
    g.check()?;
    Ok(format!("{text}\n{}{claims}", printer.predicates))
}

/// The obligations of a proof by lemmas. Each assumes only the lemmas that it needs, which spares MONA
/// their product. One that does not hold is written as false.
pub(super) fn of_lemmas(g: &Bdds, cases: &[Session]) -> Outcome<String> {
    let (mut printer, mut claims, mut width) = (Printer::new(g), String::new(), 0);
    for goals in cases.iter().map(Session::goals) {
        let mut words = Words::new(g, goals)?;
        width = words.conditions.width().max(width);
        for goal in 0..goals.list.len() {
            let broken = printer.language(&words.refutation(goal)?.unwrap_or(Formula::Constant(true)).into())?;
            let what = goals.describe(goal).replace(|c: char| !c.is_ascii() || c.is_control(), "?");
            let _ = writeln!(claims, "\n# {what}\nn >= {} => ~({broken});", words.least_size());
        }
    }
    let sets: String = (0..width).map(|bit| format!("var2 {};\n", set(var(bit, NOW)))).collect();
    Ok(g.check().map(|()| format!("{HEADER}{sets}true;\n{claims}"))?)
}
