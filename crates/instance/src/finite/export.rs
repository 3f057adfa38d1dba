//! Systems and formula bodies as Büchi automata in HOA.

use hyperreg_automata::ltl::Ltl;
use hyperreg_automata::omega::Symbolic;
use hyperreg_automata::system::System;
use hyperreg_automata::{Bdd, Bdds, Var, tableau};
use hyperreg_budget::Budget;
use hyperreg_formats::hoa;
use hyperreg_model::Domain;
use hyperreg_model::error::Outcome;
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::logic::Hyper;

use super::layout::Layout;
use super::systems::Placed;
use super::systems::instance::Processes;
use super::systems::translation::{Translation, Translator};
use crate::config::{Config, Context, Step};

type Names = Vec<(Var, String)>;

fn text(g: &Bdds, automaton: &Symbolic, names: &Names, layout: &mut Layout) -> Outcome<String> {
    let mut letters: Vec<Var> = names.iter().map(|name| name.0).collect();
    letters.sort_unstable();
    let text = hoa::write(g, &automaton.explicit(g, &letters, layout)?.reduce(g)?, names);
    Ok(g.check().map(|()| text)?)
}

/// The automaton of a formula, over the propositions that it reads.
fn formula_text(g: &Bdds, automaton: &Symbolic, mut names: Names, layout: &mut Layout) -> Outcome<String> {
    let read = automaton.letters(g);
    names.retain(|name| read.binary_search(&name.0).is_ok());
    text(g, automaton, &names, layout)
}

/// A Boolean has its own name, and bit `k` of a code is `name.k`.
fn model_names(placed: &Placed, suffix: &str) -> Names {
    let variables = placed.model.variables.iter().zip(&placed.bits);
    let names = variables.flat_map(|(variable, bits)| {
        bits.iter().rev().enumerate().map(move |(bit, &var)| match variable.domain {
            Domain::Bool => (var, format!("{}{suffix}", variable.name)),
            _ => (var, format!("{}.{bit}{suffix}", variable.name)),
        })
    });
    names.collect()
}

fn instance_names(instance: &Processes, system: &System, size: usize, trace: usize, suffix: &str) -> Names {
    let names = system.vocabulary.bit_names();
    let bits = (0..size).flat_map(|process| names.iter().enumerate().map(move |(bit, name)| (process, bit, name)));
    bits.map(|(process, bit, name)| (instance.var(trace, process, bit), format!("{name}{suffix}[{process}]"))).collect()
}

/// Gives `write` the translation in which the models' own variables are the only ones.
fn translated(
    problem: &FiniteProblem,
    config: &Config,
    budget: &Budget,
    write: impl FnOnce(&Bdds, Translation) -> Outcome<String>,
) -> Outcome<String> {
    let config = Config { disabled: vec![Step::Compaction], ..config.clone() };
    let context = Context::new(config);
    let translator = Translator::new(problem, &context);
    let order = translator.best(&translator.orders(), budget)?;
    Bdds::scope(budget, |g| write(g, translator.translate(g, &order)?))
}

/// The body of the formula, with propositions such as `x[A]`.
pub fn body_hoa(problem: &FiniteProblem, config: &Config, budget: &Budget) -> Outcome<String> {
    translated(problem, config, budget, |g, Translation { mut layout, traces, ltl, body, .. }| {
        let names = traces
            .iter()
            .zip(&problem.formula.prefix)
            .flat_map(|(placed, trace)| model_names(placed, &format!("[{}]", trace.name)));
        formula_text(g, &tableau::translate(g, &ltl, body, &mut layout), names.collect(), &mut layout)
    })
}

/// The traces of the model of one trace quantifier.
pub fn model_hoa(problem: &FiniteProblem, trace: usize, config: &Config, budget: &Budget) -> Outcome<String> {
    translated(problem, config, budget, |g, Translation { mut layout, traces, machines, .. }| {
        text(g, &machines[trace].whole(g), &model_names(&traces[trace], ""), &mut layout)
    })
}

/// The body of the formula at one size, with propositions such as `p_t1[0]`.
pub fn instance_body_hoa(system: &System, formula: &Hyper, size: usize, budget: &Budget) -> Outcome<String> {
    Bdds::scope(budget, |g| {
        let mut ltl = Ltl::new();
        let mut instance = Processes::new(g, system, size, formula.prefix.len());
        let body = instance.formula(&mut ltl, &formula.body, &mut Vec::new())?;
        let traces = formula.prefix.iter().enumerate();
        let names = traces
            .flat_map(|(number, trace)| instance_names(&instance, system, size, number, &format!("_{}", trace.name)))
            .collect();
        formula_text(g, &tableau::translate(g, &ltl, body, &mut instance.layout), names, &mut instance.layout)
    })
}

/// The traces of a system at one size, with propositions such as `p[0]`.
pub fn instance_hoa(system: &System, size: usize, budget: &Budget) -> Outcome<String> {
    Bdds::scope(budget, |g| {
        let mut instance = Processes::new(g, system, size, 1);
        let automaton =
            instance.machines(system, 1).map_or(Symbolic::starting(Bdd::FALSE), |machines| machines[0].whole(g));
        text(g, &automaton, &instance_names(&instance, system, size, 0, ""), &mut instance.layout)
    })
}
