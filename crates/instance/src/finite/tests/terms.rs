//! Terms as diagrams, against the interpreter.

use fastrand::Rng;
use hyperreg_automata::Bdds;
use hyperreg_model::interpret::Interpreter;
use hyperreg_model::logic::Formula;

use super::{one_of, problem, seeds, states};
use crate::config::{Config, Context, Step};
use crate::finite::systems::translation::Translator;

const MODEL: &str = "MODULE main VAR a : -3..2; b : {-5, 1, 6}; c : {red, green, 1}; p : boolean;
    DEFINE some := case p : {a, 2}; a < 0 : 1..3; TRUE : b; esac;";

fn number(rng: &mut Rng, depth: usize) -> String {
    match if depth == 0 { rng.usize(..2) } else { rng.usize(..7) } {
        0 => one_of(rng, &["a[A]", "b[A]"]).to_owned(),
        1 => format!("({})", rng.i32(-4..9)),
        2 => format!(
            "case {} : {}; {} : {}; esac",
            truth(rng, depth - 1),
            number(rng, depth - 1),
            truth(rng, 0),
            number(rng, 0)
        ),
        3 => format!("{}({}, {})", one_of(rng, &["min", "max"]), number(rng, depth - 1), number(rng, depth - 1)),
        _ => format!(
            "({} {} {})",
            number(rng, depth - 1),
            one_of(rng, &["+", "-", "*", "/", "mod"]),
            number(rng, depth - 1)
        ),
    }
}

fn truth(rng: &mut Rng, depth: usize) -> String {
    match if depth == 0 { 0 } else { rng.usize(..6) } {
        0 => one_of(rng, &["p[A]", "(c[A] = red)", "(c[A] = b[A])", "(c[A] in {green, 1})", "(a[A] != 2)"]).to_owned(),
        1 => format!("(!{} {} {})", truth(rng, depth - 1), one_of(rng, &["&", "|"]), truth(rng, depth - 1)),
        2 => format!("({} in {})", number(rng, depth - 1), one_of(rng, &["some[A]", "(some[A] + {0, 2})", "-1..1"])),
        _ => format!(
            "({} {} {})",
            number(rng, depth),
            one_of(rng, &["=", "!=", "<", "<=", ">", ">="]),
            number(rng, depth - 1)
        ),
    }
}

#[test]
fn a_term_holds_where_the_interpreter_says() {
    let config = Config { disabled: vec![Step::Compaction], ..Config::default() };
    for seed in seeds(400) {
        let text = format!("forall A. toint({}) = {}", truth(&mut Rng::with_seed(seed), 3), seed % 2);
        let problem = problem(&text, &[MODEL.to_owned()]);
        let Formula::Atom(term) = problem.formula.body.unquoted() else { panic!("{text} is no atom") };
        let context = Context::new(config.clone());
        let translator = Translator::new(&problem, &context);
        let g = Bdds::unlimited();
        let translation = translator.translate(&g, &translator.orders()[0]).unwrap();
        let guard = translation.ltl.guards(translation.body).next().unwrap();
        for state in states(problem.model(0)) {
            let literals = translation.traces[0].literals(&state).unwrap();
            let expected = Interpreter::new(vec![(problem.model(0), [&state, &state])]).holds(term);
            assert_eq!(g.holds(guard, |var| literals.contains(&(var, true))), expected, "{text} in {state:?}");
        }
    }
}
