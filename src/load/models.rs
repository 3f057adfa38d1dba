//! The questions about finite-state models: a formula, or else the specifications of a NuSMV file.

use hyperreg_formats::{hyperltl, read_model};
use hyperreg_model::Domain;
use hyperreg_model::error::{Error, nearest};
use hyperreg_model::finite::{FiniteProblem, Model, Role, Specification, SpecificationKind, Term, TermKind, When};
use hyperreg_model::logic::{Formula, Hyper, Quantifier, Trace};
use hyperreg_model::source::Source;
use itertools::Itertools;

use super::question::{Loaded, Question, Subject};
use crate::options::Options;

/// A new variable that says whether the step before satisfied the condition. It starts true.
fn record(model: &mut Model, condition: &Term) -> Term {
    let names: Vec<String> = model.names.keys().cloned().collect();
    let variable = model.declare(&Model::unused_name("_last_step_", &names), Domain::Bool);
    model.assign(When::Initially, variable, Term::truth(true));
    model.assign(When::EachStep, variable, condition.clone());
    Term::variable(variable)
}

/// The formula of a specification over conditions on one state. `atom` gives the atom for such a condition.
fn over_states(model: &mut Model, formula: &Formula<Term>, atom: fn(&mut Model, Term) -> Term) -> Formula<Term> {
    let Formula::Atom(term) = formula else { return formula.map_operands(|part| over_states(model, part, atom)) };
    if model.reads(term).iter().any(|&(_, next)| next) {
        let recorded = record(model, term);
        return Formula::Atom(atom(model, recorded)).next();
    }
    Formula::Atom(atom(model, term.clone()))
}

/// The condition on the only trace. As a definition, it is an input error wherever it has no value.
fn observed(model: &mut Model, condition: Term) -> Term {
    let span = condition.span;
    model.definitions.push(condition);
    Term::new(TermKind::Definition(model.definitions.len() - 1), Vec::new()).at(span).wrap(TermKind::On(0))
}

fn problem(model: &Model, specification: &Specification) -> Result<FiniteProblem, Error> {
    let (mut model, formula) = (model.clone(), specification.formula.as_ref().map_err(Error::clone)?);
    let body = match (specification.kind, formula.unquoted()) {
        (SpecificationKind::Invariant, Formula::Atom(condition)) => {
            // An input belongs to a step, so a condition that reads one speaks of the steps that can be taken.
            let is_of_steps =
                model.reads(condition).iter().any(|&(read, next)| next || model.variables[read].role == Role::Input);
            let condition = if is_of_steps { record(&mut model, condition) } else { condition.clone() };
            (model.assumptions, model.counts_every_path) = (Vec::new(), true);
            Formula::Atom(observed(&mut model, condition)).always()
        }
        _ => over_states(&mut model, formula, observed),
    };
    let prefix = vec![Trace { quantifier: Quantifier::Forall, name: "run".to_owned() }];
    let formula = Hyper { prefix, body, index_names: Vec::new() };
    Ok(FiniteProblem { source: model.source.clone(), models: vec![model], formula })
}

/// Those of CTL and PSL come last in the numbering. `COMPUTE` claims nothing, so it has no number.
fn own_specifications(mut model: Model, wanted: Option<&str>) -> Result<Loaded, Error> {
    let specifications = std::mem::take(&mut model.specifications);
    let (computed, mut all): (Vec<_>, Vec<_>) =
        specifications.iter().partition(|specification| specification.kind == SpecificationKind::Skipped("COMPUTE"));
    let is_late = |it: &Specification| !matches!(it.kind, SpecificationKind::Ltl | SpecificationKind::Invariant);
    all.sort_by_key(|specification| is_late(specification));
    // A name may become that of a folder, so one that is not plain or not unique gives way to the number.
    let uses = all.iter().filter_map(|it| Some((it.name.as_ref()?, is_late(it)))).counts();
    let label = |at: usize| {
        let count = |name: &String, is_late: bool| uses.get(&(name, is_late)).copied().unwrap_or(0);
        let is_plain = |name: &&String| name.chars().all(|c| c.is_alphanumeric() || "_-.$#[]".contains(c));
        let is_unique = |name: &&String| count(name, false) + if is_late(all[at]) { count(name, true) } else { 0 } == 1;
        all[at].name.as_ref().filter(is_plain).filter(is_unique).cloned().unwrap_or_else(|| (at + 1).to_string())
    };
    let is_asked = |&at: &usize| {
        wanted.is_none_or(|wanted| wanted.parse() == Ok(at + 1) || all[at].name.as_deref() == Some(wanted))
    };
    let question = |at: usize| {
        let subject = match all[at].kind {
            SpecificationKind::Skipped(language) => Subject::Skipped(language),
            SpecificationKind::Ctl => Subject::Branching(problem(&model, all[at])?),
            _ => Subject::Finite(problem(&model, all[at])?),
        };
        Ok(Question::new(Some(label(at)), all[at].text.clone(), subject))
    };
    let questions = (0..all.len()).filter(is_asked).map(question).collect::<Result<Vec<_>, Error>>()?;
    match wanted {
        _ if all.is_empty() => Err(Error::usage(format!(
            "{} has no LTLSPEC, INVARSPEC or CTLSPEC, so this input needs --formula",
            model.source.name()
        ))),
        Some(wanted) if questions.is_empty() => {
            let hint = nearest(wanted, all.iter().filter_map(|specification| specification.name.as_deref()));
            Err(Error::usage(format!(
                "the model has no specification `{wanted}`: give a name, or a number from 1 to {}{hint}",
                all.len()
            )))
        }
        _ => {
            let notes = computed.iter().filter(|_| wanted.is_none()).map(|query| {
                model.source.error(query.span, format!("skipped `COMPUTE {:.100}`", query.text)).to_string()
            });
            Ok(Loaded { questions, warnings: model.warnings.iter().cloned().chain(notes).collect() })
        }
    }
}

/// Under `--assume-specs` the `LTLSPEC`s restrict the traces. Otherwise there is a warning.
fn assume_specifications(model: &mut Model, options: &Options) -> Result<(), Error> {
    let all = std::mem::take(&mut model.specifications).into_iter();
    for specification in all.filter(|specification| specification.kind == SpecificationKind::Ltl) {
        if !options.assume_specs {
            let name = model.source.name();
            model
                .warnings
                .push(format!("{name}: its LTLSPECs were skipped; --assume-specs makes them restrict its traces"));
            break;
        }
        let assumption = over_states(model, &specification.formula?, |_, term| term);
        model.assumptions.push(assumption);
    }
    Ok(())
}

pub(super) fn load(
    models: &[Source],
    formula: Option<&Source>,
    property: Option<&str>,
    options: &Options,
) -> Result<Loaded, Error> {
    let mut models = models.iter().map(read_model).collect::<Result<Vec<_>, _>>()?;
    let Some(source) = formula else {
        return match &models[..] {
            [_] if !options.assume_specs => own_specifications(models.swap_remove(0), property),
            [_] => Err(Error::usage("--assume-specs needs --formula")),
            _ => Err(Error::usage("several models need --formula")),
        };
    };
    models.iter_mut().try_for_each(|model| assume_specifications(model, options))?;
    let (formula, other) = hyperltl::read(source, &models)?;
    let doubts = other.iter().flat_map(|other| other.warnings.clone());
    let warnings = models.iter().flat_map(|model| model.warnings.clone()).chain(doubts).collect();
    let put = |formula| Subject::Finite(FiniteProblem { formula, models: models.clone(), source: source.clone() });
    let question = Question::new(None, source.text().trim().to_owned(), put(formula)).or(other, put);
    Ok(Loaded { questions: vec![question], warnings })
}
