//! The questions about finite-state models: a formula, or else the specifications of a NuSMV file.

use hyperreg_check::witness::Flaw;
use hyperreg_formats::{hyperltl, read_model};
use hyperreg_instance::finite;
use hyperreg_model::error::{Error, Outcome, nearest};
use hyperreg_model::finite::{FiniteProblem, Model, Role, Specification, SpecificationKind, Term, TermKind, When};
use hyperreg_model::interpret::{Interpreter, State};
use hyperreg_model::logic::{Formula, Hyper, Quantifier, Trace};
use hyperreg_model::source::Source;
use hyperreg_model::text::count;
use hyperreg_model::{Domain, Runs};

use super::input::{Loaded, Question, Subject};
use super::semantics::{Models, Semantics};
use super::{Case, describe, explain, own_check, vacuity, validate};
use crate::options::Options;
use crate::report::{Answer, Cause, Doubt, Explanation, Verdict, WitnessKind};

/// A new variable that says whether the step before satisfied the condition. It starts true.
fn record(model: &mut Model, condition: &Term) -> Term {
    let names: Vec<String> = model.names.keys().cloned().collect();
    let variable = model.declare(&Model::unused_name("_last_step_", &names), Domain::Bool);
    model.assign(When::Initially, variable, Term::truth(true));
    model.assign(When::EachStep, variable, condition.clone());
    Term::variable(variable)
}

/// The formula of an `LTLSPEC` over conditions on one state. `atom` gives the atom for such a condition.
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

/// The specifications that are checked come first in the numbering. `COMPUTE` claims nothing, so it has no number.
fn own_specifications(model: &Model, wanted: Option<&str>) -> Result<Loaded, Error> {
    let is_skipped = |specification: &&Specification| matches!(specification.kind, SpecificationKind::Skipped(_));
    let (skipped, mut all): (Vec<_>, Vec<_>) = model.specifications.iter().partition(is_skipped);
    let (computed, skipped): (Vec<_>, Vec<_>) =
        skipped.into_iter().partition(|specification| specification.kind == SpecificationKind::Skipped("COMPUTE"));
    let checked = all.len();
    all.extend(skipped);
    // A name may become that of a folder, so one that is not plain or not unique gives way to the number.
    let label = |at: usize| {
        let rivals = if at < checked { &all[..checked] } else { &all[..] };
        let is_plain = |name: &&String| name.chars().all(|c| c.is_alphanumeric() || "_-.$#[]".contains(c));
        let is_unique = |name: &&String| rivals.iter().filter(|other| other.name.as_ref() == Some(name)).count() == 1;
        all[at].name.as_ref().filter(is_plain).filter(is_unique).cloned().unwrap_or_else(|| (at + 1).to_string())
    };
    let is_asked = |&at: &usize| {
        wanted.is_none_or(|wanted| wanted.parse() == Ok(at + 1) || all[at].name.as_deref() == Some(wanted))
    };
    let question = |at: usize| {
        let subject = match all[at].kind {
            SpecificationKind::Skipped(language) => Subject::Skipped(language),
            _ => Subject::Finite(problem(model, all[at])?),
        };
        Ok(Question::new(Some(label(at)), all[at].text.clone(), subject))
    };
    let questions = (0..all.len()).filter(is_asked).map(question).collect::<Result<Vec<_>, Error>>()?;
    match wanted {
        _ if all.is_empty() => Err(Error::usage(format!(
            "{} has no LTLSPEC or INVARSPEC, so this input needs --formula",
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
            [model] if !options.assume_specs => own_specifications(model, property),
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

impl Case<'_> {
    pub(super) fn skipped(&self, language: &str) -> Answer {
        let reason = format!("{language} is not supported, so `{:.100}` was not checked", self.question.text);
        Answer { doubt: Some(Doubt::new(Cause::Unsupported, reason)), ..Answer::new(Verdict::Unknown, false) }
    }

    /// Decides an `INVARSPEC`.
    pub(super) fn invariant_of_model(&self, problem: &FiniteProblem) -> Outcome<Answer> {
        let decision = finite::check_models(problem, None, &self.context.for_instance(), self.budget)?;
        self.budget.status()?;
        let Some(path) = decision.witness else {
            let answer = Answer::new(Verdict::Holds, false);
            return Ok(if decision.traceless {
                vacuity::withdrawn(answer, "the model has no initial state")
            } else {
                answer
            });
        };
        own_check(self.context.timed("witness check", || self.flaw_of_path(problem, &path))?)?;
        Ok(self.broken_invariant(problem, &path))
    }

    /// Why the runs are not one path of the model to a state that breaks its `INVARSPEC`.
    pub(super) fn flaw_of_path(&self, problem: &FiniteProblem, path: &Runs<State>) -> Outcome<Flaw> {
        let models = Models { problem, options: self.context.options };
        if let Some(flaw) = validate::shape(path, 1, |trace, state| models.fits(trace, state))? {
            return Ok(Some(flaw));
        }
        let (last, mut holds) = (&path.traces[0][path.traces[0].len() - 1], true);
        let interpreter = Interpreter::new(vec![(problem.model(0), [last; 2])]);
        problem.formula.body.visit_atoms(&mut |condition| holds &= interpreter.holds(condition));
        Ok(validate::moves(&models, path, self.budget)?
            .or(holds.then(|| "its last state keeps the invariant".to_owned())))
    }

    pub(super) fn broken_invariant(&self, problem: &FiniteProblem, path: &Runs<State>) -> Answer {
        let (last, mut answer) = (path.traces[0].len() - 1, Answer::new(Verdict::Violated, false));
        let summary = format!("The invariant is broken after {}.", count(last, "step"));
        answer.explanation =
            Some(Explanation { step: Some(last), part: Some(self.question.text.clone()), ..explain::plain(summary) });
        answer.witness = Some(describe::states(problem, path, 0, WitnessKind::Path));
        answer
    }
}
