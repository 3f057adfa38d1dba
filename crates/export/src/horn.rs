//! A safety property as constrained Horn clauses, which are satisfiable exactly if it holds.
//!
//! At one size a configuration is a row of Booleans. For every size it is a list of letters.

use hyperreg_automata::mso::Mso;
use hyperreg_automata::system::{Problem, Property};
use hyperreg_automata::{Bdds, Nfa, Var};
use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::{Formula, Index, Quantifier};

use super::signature;
use super::syntax::{Circuit, Syntax};

const SMT: Syntax =
    Syntax { constants: ["false", "true"], not: "not", junctions: ["or", "and"], iff: "=", prefix: true };

/// The traces of the property side by side in one letter.
struct Safety {
    width: usize,
    initial: Nfa,
    step: Nfa,
    bad: Nfa,
    /// Whether a bad configuration counts only on a run that goes on for ever.
    needs_lasso: bool,
}

/// The formula as `premise -> G condition`, where neither part is temporal.
fn split(formula: &Formula) -> Option<(Formula, Formula)> {
    let unconditional =
        |formula: &Formula| split(formula).filter(|parts| parts.0 == Formula::Constant(true)).map(|parts| parts.1);
    let condition = match formula.unquoted() {
        Formula::Always(condition) if !condition.has_temporal() => (**condition).clone(),
        Formula::Quantified(Quantifier::Forall, index, body) => unconditional(body)?.forall(*index),
        Formula::And(parts) => Formula::all(parts.iter().map(unconditional).collect::<Option<Vec<_>>>()?),
        Formula::Or(parts) => {
            let (temporal, excuses): (Vec<&Formula>, Vec<&Formula>) =
                parts.iter().partition(|part| part.has_temporal());
            let [only] = temporal[..] else { return None };
            return split(only)
                .map(|(premise, condition)| (premise.and(!Formula::any(excuses.into_iter().cloned())), condition));
        }
        _ => return None,
    };
    Some((Formula::Constant(true), condition))
}

fn safety(g: &Bdds, Problem { system, property }: &Problem) -> Outcome<Safety> {
    let refusal =
        || Error::usage("Horn clauses hold a safety problem, or `forall … P -> G Q` where P and Q are not temporal");
    let formula = match property {
        Property::Safety { bad } => {
            let [initial, step, bad] = [&system.initial, &system.step, bad].map(|stored| stored.load(g, |var| var));
            return Ok(Safety { width: system.width(), initial, step, bad, needs_lasso: false });
        }
        Property::Formula(formula) if formula.prefix.iter().all(|trace| trace.quantifier == Quantifier::Forall) => {
            formula
        }
        _ => return Err(refusal().into()),
    };
    let ((premise, condition), traces) = (split(&formula.body).ok_or_else(refusal)?, formula.prefix.len());
    let (width, place) = (traces * system.width(), |trace: usize, bit: usize| 2 * (bit * traces + trace) as Var);
    let mso =
        Mso { g, bit: &|trace, bit| g.var(place(trace, bit)), mark: &|index: Index| (2 * width + index.id) as Var };
    let (mut initial, mut step) = (mso.automaton(&premise)?, Nfa::universal());
    for trace in 0..traces {
        let moved = |var: Var| place(trace, var as usize / 2) + var % 2;
        initial = initial.intersect(g, &system.initial.load(g, moved))?;
        step = step.intersect(g, &system.step.load(g, moved))?;
    }
    Ok(Safety { width, initial, step, bad: mso.automaton(&!condition)?, needs_lasso: true })
}

fn bound(definitions: &[(String, String)], body: &str) -> String {
    let lets: String = definitions.iter().map(|(name, text)| format!("\n  (let (({name} {text}))")).collect();
    format!("{lets}\n  {body}{}", ")".repeat(definitions.len()))
}

/// The names and the sorts of the variables that make up one configuration.
type Shape = Vec<(String, &'static str)>;

fn declared(shape: &Shape, copies: &str) -> String {
    let variables =
        copies.chars().flat_map(|copy| shape.iter().map(move |(name, sort)| format!("({copy}{name} {sort})")));
    variables.collect::<Vec<_>>().join(" ")
}

/// Defines `name` on the configurations `x`, and `y` for a transducer, by running the automaton along them.
fn at_size(g: &Bdds, name: &str, nfa: &Nfa, size: usize, parameters: &str) -> Outcome<String> {
    let mut reached: Vec<String> = (0..nfa.len()).map(|state| SMT.constant(nfa.initial.contains(&state))).collect();
    let mut definitions = Vec::new();
    for process in 0..size {
        let test = |var: Var| format!("{}{process}_{}", ["x", "y"][var as usize % 2], var / 2);
        let part = |number: usize| format!("g{process}_{number}");
        reached = Circuit::new(g, &SMT, &test, &part).advance(
            nfa,
            &reached,
            |state| format!("q{process}_{state}"),
            &mut definitions,
        )?;
    }
    Ok(format!("(define-fun {name} ({parameters}) Bool{})\n", bound(&definitions, &SMT.accepts(nfa, reached))))
}

/// Defines `name` on lists, with a predicate for the words that each state accepts.
fn on_lists(g: &Bdds, name: &str, nfa: &Nfa, copies: &str) -> Outcome<String> {
    let each = |text: &dyn Fn(char) -> String| copies.chars().map(text).collect::<Vec<_>>().join(" ");
    let (sorts, tails, words) =
        (each(&|_| "Word".into()), each(&|copy| copy.into()), each(&|copy| format!("(cons {copy}a {copy})")));
    let variables = each(&|copy| format!("({copy}a Letter) ({copy} Word)"));
    let mut text = format!("(declare-fun {name} ({sorts}) Bool)\n");
    text.extend((0..nfa.len()).map(|state| format!("(declare-fun {name}{state} ({sorts}) Bool)\n")));
    for (state, edges) in nfa.edges.iter().enumerate() {
        text.extend(nfa.accepting[state].then(|| format!("(assert ({name}{state} {}))\n", each(&|_| "nil".into()))));
        for &(guard, to) in edges {
            let (test, part) = (
                |var: Var| format!("(bit{} {}a)", var / 2, ["x", "y"][var as usize % 2]),
                |number| format!("g{number}"),
            );
            let mut circuit = Circuit::new(g, &SMT, &test, &part);
            let guard = circuit.text(guard)?;
            let guard = bound(&circuit.definitions, &guard);
            text += &format!(
                "(assert (forall ({variables}) (=> (and ({name}{to} {tails}){guard}) ({name}{state} {words}))))\n"
            );
        }
    }
    // A configuration has at least one letter.
    text.extend(
        nfa.initial
            .iter()
            .map(|state| format!("(assert (forall ({variables}) (=> ({name}{state} {words}) ({name} {words}))))\n")),
    );
    Ok(text)
}

pub fn write(problem: &Problem, size: Option<usize>, budget: &Budget) -> Outcome<String> {
    let g = Bdds::new(budget.clone());
    let Safety { width, initial, step, bad, needs_lasso } = safety(&g, problem)?;
    let scope = size.map_or("for every size".to_owned(), |size| format!("at size {size}"));
    let mut text = format!(
        "; {}\n; `sat` means that the property holds {scope}, and `unsat` that it is violated.\n(set-logic HORN)\n",
        signature()
    );
    let bits = 0..width.max(1);
    let shape: Shape = match size {
        Some(size) => {
            (0..size).flat_map(|process| bits.clone().map(move |bit| (format!("{process}_{bit}"), "Bool"))).collect()
        }
        None => {
            let fields: String = bits.map(|bit| format!(" (bit{bit} Bool)")).collect();
            text += &format!(
                "(declare-datatypes ((Letter 0) (Word 0)) (((letter{fields})) ((nil) (cons (head Letter) (tail Word)))))\n"
            );
            vec![(String::new(), "Word")]
        }
    };
    for (name, nfa, copies) in [("Initial", &initial, "x"), ("Step", &step, "xy"), ("Bad", &bad, "x")] {
        text += &match size {
            Some(size) => at_size(&g, name, nfa, size, &declared(&shape, copies))?,
            None => on_lists(&g, name, nfa, copies)?,
        };
    }
    // Each clause is its premises and its conclusion, each a predicate with the configurations that it takes.
    let mut predicates = vec![("Reached", 1)];
    let mut clauses = vec![("Initial x", "Reached x"), ("Reached x,Step xy", "Reached y")];
    if needs_lasso {
        predicates.extend([("Failed", 1), ("Leads", 2)]);
        clauses.extend([
            ("Reached x,Bad x", "Failed x"),
            ("Failed x,Step xy", "Failed y"),
            ("Failed x,Step xy", "Leads xy"),
            ("Leads zx,Step xy", "Leads zy"),
        ]);
    }
    clauses.push((if needs_lasso { "Leads xx" } else { "Reached x,Bad x" }, "false"));
    for (name, copies) in predicates {
        let sorts: Vec<&str> = shape.iter().map(|variable| variable.1).cycle().take(copies * shape.len()).collect();
        text += &format!("(declare-fun {name} ({}) Bool)\n", sorts.join(" "));
    }
    let applied = |atom: &str| match atom.split_once(' ') {
        Some((name, copies)) => {
            let arguments =
                copies.chars().flat_map(|copy| shape.iter().map(move |variable| format!(" {copy}{}", variable.0)));
            format!("({name}{})", arguments.collect::<String>())
        }
        None => atom.to_owned(),
    };
    for (premises, conclusion) in clauses {
        let copies: String = "xyz"
            .chars()
            .filter(|&copy| premises.split(',').any(|atom| atom.rsplit(' ').take(1).any(|own| own.contains(copy))))
            .collect();
        let premises = SMT.join(true, premises.split(',').map(applied));
        text += &format!(
            "(assert (forall ({})\n  (=> {premises}\n      {})))\n",
            declared(&shape, &copies),
            applied(conclusion)
        );
    }
    Ok(g.check().map(|()| text + "(check-sat)\n")?)
}
