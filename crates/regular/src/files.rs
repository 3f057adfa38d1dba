//! Advice as Mata files. `docs/advice.md` describes them.

use std::sync::Arc;

use hyperreg_automata::system::{Problem, Property};
use hyperreg_automata::{Bdds, Nfa, StoredNfa};
use hyperreg_check::regular::balance::Balance;
use hyperreg_check::regular::check::Advice;
use hyperreg_check::regular::formula::Movers;
use hyperreg_check::regular::rules::{Plan, Rules, Strategy};
use hyperreg_check::regular::tracks::{NEXT, NOW, Tracks};
use hyperreg_formats::mata::{self, Mata};
use hyperreg_model::error::{Error, Outcome, nearest};
use hyperreg_model::source::Source;

use crate::Proof;

pub(crate) const INVARIANT: &str = "invariant.mata";
pub(crate) const RELATION: &str = "relation.mata";
const STRATEGY_PARTS: [&str; 3] = ["start", "step", "domain"];

fn strategy_file(block: usize, part: &str) -> String {
    format!("strategy{}_{part}.mata", block + 1)
}

/// The tracks that the strategy of each early block may read.
pub(crate) fn strategy_tracks(problem: &Problem) -> Vec<Tracks> {
    let Property::Formula(formula) = &problem.property else { return Vec::new() };
    let Ok(movers) = Movers::new(&problem.system, formula) else { return Vec::new() };
    movers.miniscoped.early_blocks().into_iter().map(|block| movers.tracks(block)).collect()
}

fn plan_keys(plan: &Plan) -> Vec<(&'static str, Vec<String>)> {
    let mut keys = vec![("Prophecy", plan.foreseen.iter().map(usize::to_string).collect::<Vec<_>>())];
    keys.retain(|key| !key.1.is_empty());
    keys.extend(plan.sparse.then_some(("Sparse", Vec::new())));
    for balance in &plan.balances {
        let scope =
            balance.between.map_or("zero".to_owned(), |(first, second)| format!("{}={}", first + 1, second + 1));
        let bits = |letter: &[bool]| letter.iter().map(|&bit| if bit { '1' } else { '0' }).collect::<String>();
        let weights = balance.weights.iter().map(|(letter, weight)| format!("{}:{weight}", bits(letter)));
        keys.push(("Balance", [scope].into_iter().chain(weights).collect()));
    }
    keys
}

/// The file of an automaton, or of a transducer.
pub(crate) fn write(g: &Bdds, tracks: &Tracks, plan: &Plan, nfa: &Nfa, transducer: bool) -> Outcome<String> {
    let (halves, mut edges) = ([tracks.all(NOW), tracks.all(NEXT)], Vec::new());
    for (from, own) in nfa.edges.iter().enumerate() {
        for (cube, to) in own.iter().flat_map(|&(guard, to)| g.cover(guard).into_iter().map(move |cube| (cube, to))) {
            g.budget().spend(halves[0].len() as u64)?;
            let bit = |var: &u32| {
                cube.binary_search_by_key(var, |literal| literal.0).map_or('-', |at| if cube[at].1 { '1' } else { '0' })
            };
            let texts: Vec<String> =
                halves[..=usize::from(transducer)].iter().map(|vars| vars.iter().map(bit).collect()).collect();
            edges.push((from, texts.join("#"), to));
        }
    }
    g.check()?;
    let keys = [vec![mata::version(), ("Tracks", tracks.names())], plan_keys(plan)].concat();
    let accepting: Vec<usize> = (0..nfa.len()).filter(|&state| nfa.accepting[state]).collect();
    Ok(mata::write(
        &keys,
        &nfa.initial,
        &accepting,
        edges.iter().map(|(from, letter, to)| (*from, letter.as_str(), *to)),
    ))
}

/// The name and text of each file of a proof's advice.
pub fn write_all(g: &Bdds, proof: &Proof) -> Outcome<Vec<(String, String)>> {
    let (advice, tracks, mut files) = (proof.accepted.advice(), proof.accepted.tracks(), Vec::new());
    let mut add = |name: String, tracks: &Tracks, plan: &Plan, nfa: &StoredNfa, transducer| {
        write(g, tracks, plan, &nfa.load(g, |var| var), transducer).map(|text| files.push((name, text)))
    };
    add(INVARIANT.into(), tracks, &advice.plan, &advice.invariant, false)?;
    add(RELATION.into(), tracks, &advice.plan, &advice.relation, true)?;
    for (block, (strategy, tracks)) in advice.plan.strategies.iter().zip(&proof.strategy_tracks).enumerate() {
        for (part, nfa) in STRATEGY_PARTS.into_iter().zip([&strategy.start, &strategy.step, &strategy.domain]) {
            add(strategy_file(block, part), tracks, &Plan::default(), nfa, part == "step")?;
        }
    }
    Ok(files)
}

/// The plan that a file states, but for the strategies.
pub(crate) fn read_plan(file: &Mata, problem: &Problem) -> Result<Plan, Error> {
    let Some(names) = file.values("Tracks") else {
        if matches!(&problem.property, Property::Formula(formula) if formula.body.negates_temporal(true)) {
            let cause = "the formula negates a temporal operator, so this file needs a `%Tracks` line; `hyperreg tracks` prints one";
            return Err(file.error_at_key("Tracks", cause));
        }
        return Ok(Plan::default());
    };
    let bad = |token: &str, what: &str| file.source.error_at(token, format!("expected {what}"));
    let numbers = file.values("Prophecy").unwrap_or_default().into_iter();
    let foreseen = numbers.map(|token| token.parse().map_err(|_| bad(token, "the number of a temporal operator")));
    let mut balances: Vec<Balance> = Vec::new();
    for token in file.values("Balance").unwrap_or_default() {
        let trace = |text: &str| text.parse::<usize>().ok()?.checked_sub(1);
        let pair = token.split_once('=').and_then(|(first, second)| trace(first).zip(trace(second)));
        let weight = token.split_once(':').filter(|(bits, _)| bits.bytes().all(|bit| matches!(bit, b'0' | b'1')));
        match (weight.and_then(|(bits, weight)| Some((bits, weight.parse().ok()?))), balances.last_mut()) {
            _ if token == "zero" || pair.is_some() => balances.push(Balance { weights: Vec::new(), between: pair }),
            (Some((bits, weight)), Some(balance)) => {
                balance.weights.push((bits.bytes().map(|bit| bit == b'1').collect(), weight))
            }
            _ => return Err(bad(token, "`zero` or two traces such as `1=2`, then weights such as `01:-1`")),
        }
    }
    let numbered = |name: &&str| name.strip_prefix('w').is_some_and(|digits| digits.parse::<usize>().is_ok());
    Ok(Plan {
        foreseen: foreseen.collect::<Result<_, _>>()?,
        fairness: names.iter().any(numbered),
        concede: names.contains(&"conceded"),
        sparse: file.values("Sparse").is_some(),
        skip_trivial: true,
        strategies: Vec::new(),
        balances,
    })
}

/// The automaton or transducer of a file. Its `%Tracks` line may list the tracks in any order.
pub(crate) fn read(g: &Bdds, file: &Mata, tracks: &Tracks, transducer: bool) -> Outcome<Nfa> {
    let known = tracks.names();
    let spelled: Vec<String> = known.iter().map(|name| mata::spelled(name)).collect();
    let names = file.values("Tracks").unwrap_or_else(|| spelled.iter().map(String::as_str).collect());
    let mut order: Vec<usize> = Vec::new();
    for name in &names {
        let find = |all: &[String]| (0..all.len()).find(|number| all[*number] == *name && !order.contains(number));
        let found = find(&spelled).or_else(|| find(&known));
        let cause = || match known.iter().chain(&spelled).any(|other| other == name) {
            true => format!("the track `{name}` is listed twice"),
            false => format!("unknown track `{name}`{}", nearest(name, known.iter().map(String::as_str))),
        };
        order.push(found.ok_or_else(|| file.source.error_at(name, cause()))?);
    }
    if let Some(missing) = (0..known.len()).find(|number| !order.contains(number)) {
        return Err(file.error_at_key("Tracks", format!("the track `{}` is missing", known[missing])).into());
    }
    let halves = [NOW, NEXT]
        .map(|moment| tracks.all(moment))
        .map(|vars| order.iter().map(|&number| vars[number]).collect::<Vec<_>>());
    let names: Vec<String> = names.into_iter().map(str::to_owned).collect();
    file.automaton(g, transducer, |text, next| file.bits(g, text, &halves[usize::from(next)], &names))
}

/// The strategies that the problem needs. `open` gives the file of a name.
pub(crate) fn read_strategies(
    g: &Bdds,
    problem: &Problem,
    open: impl Fn(&str) -> Result<Source, Error>,
) -> Outcome<Vec<Strategy>> {
    let strategy = |(block, tracks): (usize, Tracks)| {
        let part = |part: &str| -> Outcome<_> {
            Ok(Arc::new(read(g, &Mata::parse(&open(&strategy_file(block, part))?)?, &tracks, part == "step")?.store(g)))
        };
        Ok(Strategy { start: part("start")?, step: part("step")?, domain: part("domain")? })
    };
    strategy_tracks(problem).into_iter().enumerate().map(strategy).collect()
}

/// Reads what [`write_all`] wrote.
pub fn read_all(g: &Bdds, problem: &Problem, open: impl Fn(&str) -> Result<Source, Error>) -> Outcome<Advice> {
    let (invariant, relation) = (open(INVARIANT)?, open(RELATION)?);
    let (invariant, relation) = (Mata::parse(&invariant)?, Mata::parse(&relation)?);
    let plan = Plan { strategies: read_strategies(g, problem, open)?, ..read_plan(&invariant, problem)? };
    let tracks = Rules::new(problem, &plan)?.tracks;
    Ok(Advice {
        invariant: read(g, &invariant, &tracks, false)?.store(g),
        relation: read(g, &relation, &tracks, true)?.store(g),
        plan,
    })
}
