//! Random models and formulas: every way through the pipeline gives one verdict, and the definitions agree.

use fastrand::Rng;
use hyperreg_model::Runs;
use hyperreg_model::finite::{FiniteProblem, Model, Term, When};
use hyperreg_model::interpret::{Interpreter, State};
use hyperreg_model::logic::evaluate::Evaluator;
use hyperreg_model::logic::{Formula, Quantifier};

use super::{budget, combinations, has_tool, one_of, problem, seeds, states};
use crate::config::{Config, Context, Deadlock, Inclusion, OmegaBackend, Step};
use crate::finite::{Decision, check_models};

const TRACES: [&str; 3] = ["A", "B", "C"];

/// `s` follows a random graph, `p` is an input, frozen or computed, and no formula reads `echo`.
fn model(rng: &mut Rng) -> String {
    let condition = |rng: &mut Rng| one_of(rng, &["p", "!p", "s = 0", "s != 1", "s = 2 | p", "s = 1 & !p"]);
    let targets = |rng: &mut Rng| one_of(rng, &["0", "1", "2", "{0, 1}", "{1, 2}", "{0, 2}", "0..2", "(s + 1) mod 3"]);
    let mut text = "MODULE main VAR s : 0..2; p : boolean; echo : boolean; ASSIGN init(echo) := FALSE;".to_owned();
    text += &format!(" next(echo) := echo != p; init(s) := {};", one_of(rng, &["0", "{0, 1}"]));
    text += &format!(
        " next(s) := case {} : {}; {} : {}; TRUE : {}; esac;",
        condition(rng),
        targets(rng),
        condition(rng),
        targets(rng),
        targets(rng)
    );
    text += one_of(rng, &["", "", " next(p) := p;", " p := s = 1;", " next(p) := next(s) > s;"]);
    match rng.usize(..10) {
        0 | 1 => text += &format!(" FAIRNESS {}", condition(rng)),
        2 | 3 => text += &format!(" TRANS ({}) | next(s) = 2", condition(rng)),
        4 => text += &format!(" INVAR {}", condition(rng)),
        5 => text += &format!(" COMPASSION ({}, {})", condition(rng), condition(rng)),
        _ => {}
    }
    text
}

fn body(rng: &mut Rng, traces: &[&str], depth: usize) -> String {
    let (first, second) = (one_of(rng, traces), one_of(rng, traces));
    match if depth == 0 { rng.usize(..4) } else { rng.usize(3..14) } {
        0 => format!("p[{first}]"),
        1 => format!("(s[{first}] = {})", rng.usize(..3)),
        2 => format!("(p[{first}] <-> p[{second}])"),
        3 => format!("(s[{first}] = s[{second}])"),
        4..8 => format!("({} {})", one_of(rng, &["!", "G", "G", "F", "X", "G F", "F G"]), body(rng, traces, depth - 1)),
        12 => format!("({} {})", one_of(rng, &["Y", "Z", "H", "O", "G O", "F Y"]), body(rng, traces, depth - 1)),
        _ => {
            let operator = one_of(rng, &["&", "&", "|", "|", "->", "<->", "U", "W", "R", "S", "T"]);
            format!("({} {operator} {})", body(rng, traces, depth - 1), body(rng, traces, depth - 1))
        }
    }
}

fn random_problem(seed: u64) -> (FiniteProblem, String) {
    let rng = &mut Rng::with_seed(seed);
    let traces = &TRACES[..[1, 2, 2, 2, 3, 3][rng.usize(..6)]];
    let prefix: String = traces.iter().map(|name| format!("{} {name}. ", one_of(rng, &["forall", "exists"]))).collect();
    let mut body = body(rng, traces, 3);
    if traces.len() > 1 && rng.usize(..6) == 0 {
        body = format!("{body} & {}", body.replace("[A]", "[_]").replace("[B]", "[A]").replace("[_]", "[B]"));
    }
    let models: Vec<String> = (0..if rng.usize(..4) == 0 { traces.len() } else { 1 }).map(|_| model(rng)).collect();
    (problem(&format!("{prefix}{body}"), &models), format!("seed {seed}: {prefix}{body}\n{}", models.join("\n")))
}

fn holds_on(formula: &Formula<Term>, models: &[&Model], traces: &[&[State]], loop_start: usize) -> bool {
    let atom = |term: &Term, step: usize, _: &_| {
        Interpreter::new(models.iter().zip(traces).map(|(&model, run)| (model, [&run[step]; 2])).collect()).holds(term)
    };
    let evaluator = Evaluator { steps: traces[0].len(), loop_start, size: &|_| 0, atom: &atom, budget: &budget() };
    evaluator.values(formula, &mut Vec::new()).unwrap()[0]
}

/// The steps of a model, from the interpreter alone.
struct Listed<'a> {
    model: &'a Model,
    states: Vec<State>,
    successors: Vec<Vec<usize>>,
}

impl<'a> Listed<'a> {
    fn new(model: &'a Model, deadlock: Deadlock) -> Listed<'a> {
        let keeps = |when, now: &State, next: &State| Interpreter::new(vec![(model, [now, next])]).keeps(when);
        let states: Vec<State> = states(model).into_iter().filter(|state| keeps(When::Always, state, state)).collect();
        let successors = (0..states.len()).map(|from| {
            let found: Vec<usize> =
                (0..states.len()).filter(|&to| keeps(When::EachStep, &states[from], &states[to])).collect();
            if found.is_empty() && deadlock == Deadlock::Stutter { vec![from] } else { found }
        });
        Listed { model, successors: successors.collect(), states }
    }

    fn is_initial(&self, state: &State) -> bool {
        Interpreter::new(vec![(self.model, [state; 2])]).keeps(When::Initially)
    }

    fn is_trace(&self, run: &[State], loop_start: usize) -> bool {
        let number = |state: &State| self.states.iter().position(|other| other == state);
        let numbers: Option<Vec<usize>> = run.iter().chain([&run[loop_start]]).map(number).collect();
        self.is_initial(&run[0])
            && numbers.is_some_and(|numbers| numbers.windows(2).all(|step| self.successors[step[0]].contains(&step[1])))
            && self.model.assumptions.iter().all(|assumed| holds_on(assumed, &[self.model], &[run], loop_start))
    }

    fn lassos(&self, length: usize, loop_start: usize) -> Vec<Vec<State>> {
        let mut paths: Vec<Vec<usize>> = (0..self.states.len())
            .filter(|&state| self.is_initial(&self.states[state]))
            .map(|state| vec![state])
            .collect();
        for step in 1..length {
            let longer = paths
                .iter()
                .flat_map(|path| self.successors[path[step - 1]].iter().map(move |&to| [&path[..], &[to]].concat()));
            paths = longer.collect();
        }
        let runs = paths.iter().map(|path| path.iter().map(|&state| self.states[state].clone()).collect::<Vec<_>>());
        runs.filter(|run| self.is_trace(run, loop_start)).collect()
    }
}

fn decide(problem: &FiniteProblem, fixed: Option<&Runs<State>>, config: &Config, name: &str) -> Decision<State> {
    check_models(problem, fixed, &Context::new(config.clone()), &budget())
        .unwrap_or_else(|error| panic!("{error}\n{config:?}\n{name}"))
}

/// Decides, and holds the witness against the definitions.
fn checked_verdict(problem: &FiniteProblem, listed: &[Listed], config: &Config, name: &str) -> bool {
    let decision = decide(problem, None, config, name);
    let exists = problem.formula.prefix[0].quantifier == Quantifier::Exists;
    assert_eq!(decision.witness.is_some(), decision.holds == exists, "{name}");
    if let Some(runs) = &decision.witness {
        let loop_start = runs.loop_start.unwrap();
        assert_eq!(runs.traces.len(), problem.formula.outer_block());
        assert!(
            runs.traces.iter().zip(listed).all(|(run, model)| model.is_trace(run, loop_start)),
            "{config:?}\n{name}"
        );
        assert_eq!(decide(problem, Some(runs), config, name).holds, exists, "{config:?}\n{name}");
        if runs.traces.len() == listed.len() {
            assert_eq!(body_holds(problem, &runs.traces, loop_start), exists, "{config:?}\n{name}");
        }
    }
    decision.holds
}

fn body_holds(problem: &FiniteProblem, traces: &[Vec<State>], loop_start: usize) -> bool {
    let models: Vec<&Model> = (0..traces.len()).map(|trace| problem.model(trace)).collect();
    holds_on(&problem.formula.body, &models, &traces.iter().map(Vec::as_slice).collect::<Vec<_>>(), loop_start)
}

/// Calls the test with each random problem, its verdict under the default options, and those options.
fn for_random_problems(usual: u64, mut test: impl FnMut(&FiniteProblem, &[Listed], bool, &Config, &str)) {
    for seed in seeds(usual) {
        let (problem, name) = random_problem(seed);
        let deadlock = if seed % 3 == 0 { Deadlock::Stutter } else { Deadlock::Drop };
        let config = Config { deadlock, jobs: 1, ..Config::default() };
        let listed: Vec<Listed> =
            (0..problem.formula.prefix.len()).map(|trace| Listed::new(problem.model(trace), deadlock)).collect();
        test(&problem, &listed, checked_verdict(&problem, &listed, &config, &name), &config, &name);
    }
}

#[test]
fn no_step_and_no_inclusion_method_changes_a_verdict() {
    let mut held = [0; 2];
    for_random_problems(200, |problem, listed, holds, config, name| {
        let steps = Step::ALL;
        let without = steps.chunks(1).chain([steps]).map(|steps| Config { disabled: steps.to_vec(), ..config.clone() });
        let methods = [Inclusion::Sat, Inclusion::Antichain].map(|inclusion| Config { inclusion, ..config.clone() });
        for config in without.chain(methods) {
            assert_eq!(checked_verdict(problem, listed, &config, name), holds, "{config:?}\n{name}");
        }
        held[usize::from(holds)] += 1;
    });
    assert!(held[0] < 2 * held[1] && held[1] < 2 * held[0], "the verdicts are one-sided: {held:?}");
}

#[test]
fn spot_as_the_backend_gives_the_same_verdicts() {
    if has_tool("autfilt") {
        for_random_problems(100, |problem, listed, holds, config, name| {
            let config = Config { omega_backend: OmegaBackend::Spot, ..config.clone() };
            assert_eq!(checked_verdict(problem, listed, &config, name), holds, "{name}");
        });
    }
}

/// A witness is checked directly, so it remains to see that none is missed. Behind an alternation, the
/// outermost lassos are held against the inner quantifiers one by one.
#[test]
fn brute_force_finds_no_lassos_that_the_pipeline_missed() {
    let mut tried = 0;
    for_random_problems(300, |problem, listed, holds, config, name| {
        let outer = &listed[..problem.formula.outer_block()];
        if holds == (problem.formula.prefix[0].quantifier == Quantifier::Exists) {
            return;
        }
        for (length, loop_start) in (1..=4).flat_map(|length| (0..length).map(move |start| (length, start))) {
            let most = if outer.len() == listed.len() { [400, 25, 8][outer.len() - 1] } else { 2 };
            let spread = |lassos: Vec<Vec<State>>| lassos.iter().step_by(lassos.len() / most + 1).cloned().collect();
            for traces in combinations(outer.iter().map(|model| spread(model.lassos(length, loop_start)))) {
                let found = match outer.len() == listed.len() {
                    true => body_holds(problem, &traces, loop_start),
                    false => decide(problem, Some(&Runs { traces, loop_start: Some(loop_start) }), config, name).holds,
                };
                assert_eq!(found, holds, "{name}");
                tried += 1;
            }
        }
    });
    assert!(tried > 5000, "only {tried} lassos were tried");
}

/// The size that `--stats` would show, with these steps left out.
fn size(formula: &str, disabled: &[Step], step: &str, what: &str) -> Option<u64> {
    let model =
        "MODULE main VAR s : 0..3; p : boolean; echo : boolean; ASSIGN next(s) := (s + 1) mod 4; next(echo) := p;";
    let config = Config { disabled: disabled.to_vec(), inclusion: Inclusion::Antichain, ..Config::default() };
    let context = Context::new(config.clone());
    check_models(&problem(formula, &[model.to_owned()]), None, &context, &budget()).unwrap();
    let measures = context.measures();
    let measure = measures.iter().find(|measure| measure.step == step)?;
    if what == "runs" { Some(measure.runs) } else { Some(measure.sizes.iter().find(|size| size.0 == what)?.1) }
}

#[test]
fn each_step_changes_the_size_that_it_is_for() {
    let parity = "forall A. exists B. G (p[A] <-> s[B] mod 2 = 0)";
    let both =
        |formula, left_out, step, what| [&[][..], &[left_out]].map(|disabled| size(formula, disabled, step, what));
    assert_eq!(both(parity, Step::Quotient, "quotient", "state bits"), [Some(2), Some(4)]);
    assert_eq!(both(parity, Step::Quotient, "quotient", "classes"), [Some(2), None]);
    assert_eq!(size(parity, &[Step::Quotient], "product quotient", "classes"), Some(2));
    assert_eq!(size(parity, &[Step::Quotient, Step::ProductQuotient], "product quotient", "classes"), None);
    let apart = "forall A. exists B. exists C. G (p[A] <-> p[B]) & G (p[A] <-> !p[C])";
    assert_eq!(both(apart, Step::Decomposition, "decomposition", "cases"), [Some(2), Some(1)]);
    let assuming = "forall A. exists B. G F p[A] -> G (p[A] <-> p[B])";
    assert_eq!(both(assuming, Step::Premises, "translation", "runs"), [Some(2), Some(3)]);
    let swapped = "forall A. forall B. G (s[A] = s[B])";
    assert_eq!(both(swapped, Step::Symmetry, "symmetry", "ordered bits"), [Some(2), None]);
    assert_eq!(size("forall A. forall B. G (s[A] <= s[B])", &[], "symmetry", "ordered bits"), None);
    let [merged, listed] =
        both("forall A. exists B. G (s[A] = s[B] | p[A])", Step::Compaction, "inclusion", "classes of letters");
    assert!(merged < listed, "{merged:?} {listed:?}");
    let [reduced, whole] = both("forall A. exists B. F (s[A] = s[B])", Step::Reduction, "inclusion", "sets of states");
    assert!(reduced < whole, "{reduced:?} {whole:?}");
}
