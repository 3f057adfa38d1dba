//! A file that is read as a rule system: a protocol, or one in the language of Cubicle, Murphi, mypyvy or Ivy.

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock};

use hyperreg_automata::Bdds;
use hyperreg_automata::compile::{self, Encoding};
use hyperreg_automata::system::Problem;
use hyperreg_budget::Budget;
use hyperreg_formats::language::{self, Outline, Vocabulary};
use hyperreg_formats::{cubicle, ivy, murphi, mypyvy};
use hyperreg_lemmas::Known;
use hyperreg_model::error::{Error, Failure, Outcome, nearest};
use hyperreg_model::limits;
use hyperreg_model::logic::{Formula, Hyper, Quantifier};
use hyperreg_model::rules::{Bound, Check, Goal, Multiset, Property, RuleSystem, Term, Terms};
use hyperreg_model::source::{Source, Span};

use super::input::{Input, Role};
use super::invariants::Review;
use super::question::{Loaded, Question, Subject};
use super::starts::Starts;
use crate::options::{Deadlock, Options};
use crate::report::Answer;
use crate::runs::bounds::finite_forms;
use crate::runs::sizes::small_instances;
use crate::runs::solve;
use crate::tuning;

/// The name of the check that some rule leads on.
pub(crate) const DEADLOCK: &str = "deadlock";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Protocol,
    Cubicle,
    Murphi,
    Mypyvy,
    Ivy,
}

/// The extension of a file's name in small letters; empty if it has none.
pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

impl Language {
    /// The extension of the file's name decides. A file with any other is a protocol.
    pub fn of(source: &Source) -> Language {
        Language::with_extension(&extension(Path::new(source.name()))).unwrap_or(Language::Protocol)
    }

    pub fn with_extension(extension: &str) -> Option<Language> {
        Some(match extension {
            "protocol" => Language::Protocol,
            "cub" => Language::Cubicle,
            "m" | "murphi" => Language::Murphi,
            "pyv" => Language::Mypyvy,
            "ivy" => Language::Ivy,
            _ => return None,
        })
    }

    /// Whether its systems start in any model of some axioms.
    pub fn is_first_order(self) -> bool {
        matches!(self, Language::Mypyvy | Language::Ivy)
    }
}

/// What the options leave open about the reading of a file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reading<'a> {
    /// The only property of a protocol to read.
    pub alone: Option<&'a str>,
    /// Whether a Murphi file keeps the variables that none of its checks depends on.
    pub is_whole: bool,
    /// See [`murphi::Settings::finds_nodes`].
    pub finds_nodes: bool,
    /// See [`murphi::Settings::counts`].
    pub counts: bool,
}

pub(crate) struct RuleFile {
    pub source: Source,
    pub language: Language,
    pub system: RuleSystem,
    /// All that the file declares.
    pub properties: Vec<Property>,
    pub vocabulary: Vocabulary,
    pub outline: Outline,
    pub warnings: Vec<String>,
    pub review: OnceLock<Review>,
    /// What has been proved for every size so far. Later proofs may use it.
    pub proved: Mutex<Known>,
    /// Its rules, if a search of one instance has compiled them all.
    pub compiled: Mutex<Option<hyperreg_instance::explicit::Compiled>>,
    /// See [`murphi::Model::obstacle`].
    pub obstacle: Option<Error>,
    /// See [`cubicle::Model::bar_to_formulas`].
    bar_to_formulas: Option<Error>,
    /// See [`murphi::Model::is_whole`].
    pub is_whole: bool,
    /// Whether a constant of a Murphi file gives the size, although nothing is indexed by processes.
    pub is_varied: bool,
    /// See [`murphi::Model::varied`].
    pub varied: Option<String>,
    /// See [`murphi::Model::could_vary`].
    pub could_vary: bool,
    pub targets: Vec<murphi::Target>,
    /// See [`language::Protocol::faulty_starts`].
    pub faulty_starts: Vec<(Span, Term)>,
    pub starts: OnceLock<Starts>,
    /// See [`RuleSystem::absence_of_errors`].
    no_error: Option<Property>,
    /// The answer for that goal.
    pub on_errors: OnceLock<Answer>,
    /// The last round of refutation that found no error.
    pub rounds_without_error: AtomicUsize,
}

/// What the goal of an [`Asked`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aim {
    Property,
    /// The first property of a Murphi file, which has all its invariants and errors.
    WholeFile,
    /// The same with a last check, that the state is no deadlock.
    WholeFileAndDeadlocks,
    /// One check for each of [`RuleSystem::errors`].
    NoError,
}

/// One property of a rule system.
#[derive(Clone)]
pub(crate) struct Asked {
    pub file: Arc<RuleFile>,
    /// As it was written.
    pub property: Property,
    /// The same as checks on states, if it asks nothing else.
    pub checks: Option<Property>,
    /// See [`RuleSystem::for_property`].
    plain: Option<RuleSystem>,
    pub aim: Aim,
}

impl Asked {
    fn of_checks(&self, property: Property, plain: Option<RuleSystem>, aim: Aim) -> Asked {
        Asked { file: self.file.clone(), checks: Some(property.clone()), property, plain, aim }
    }

    /// The goal that no run-time error is reachable. `None` if none is possible, or the property says so itself.
    pub fn absence_of_errors(&self) -> Option<Asked> {
        let goal = self.file.no_error.as_ref().filter(|_| self.aim == Aim::Property)?;
        Some(self.of_checks(goal.clone(), self.file.system.for_property(goal), Aim::NoError))
    }

    pub(crate) fn counts_deadlocks(&self, options: &Options) -> bool {
        self.aim == Aim::WholeFile && options.deadlock != Deadlock::Stutter
    }

    /// The goal of a whole Murphi file, and that it has no deadlock.
    pub(crate) fn with_deadlock_check(&self) -> Asked {
        let (mut system, mut property) = (self.system().clone(), self.property.clone());
        if let Goal::Safety(checks) = &mut property.goal {
            let can_leave = system.can_leave();
            let holds = system.terms.or([can_leave, system.finished]);
            checks.push(Check { name: DEADLOCK.to_owned(), holds, span: property.span });
        }
        self.of_checks(property, Some(system), Aim::WholeFileAndDeadlocks)
    }

    /// The same property of the twin with this bound, and with no sequence longer than `longest`.
    pub fn twin(&self, bound: Bound, longest: i64) -> Asked {
        let (file, property, checks) = (self.file.clone(), self.property.clone(), self.checks.clone());
        Asked {
            file,
            property,
            checks,
            plain: Some(self.system().twin_with_short_sequences(bound, longest)),
            aim: self.aim,
        }
    }

    /// That a condition holds in every reachable state of another system.
    pub fn invariance(&self, system: RuleSystem, holds: Term) -> Asked {
        let goal = Goal::Safety(vec![Check { name: String::new(), holds, span: Span::default() }]);
        self.of_checks(Property::new("", Span::default(), goal), Some(system), Aim::Property)
    }

    pub fn system(&self) -> &RuleSystem {
        self.plain.as_ref().unwrap_or(&self.file.system)
    }

    /// The problem for the regular engines, and the formula that it stands for if it is a safety problem.
    /// It is a usage error if automata cannot express the system.
    pub fn automata(&self, budget: &Budget) -> Outcome<(Problem, Option<Hyper>)> {
        compile::width(self.system(), &self.property).map_err(Error::usage)?;
        Bdds::scope(budget, |g| Encoding::new(g, self.system())?.problem(&self.property))
    }

    /// The form of the property that is cheapest to decide.
    pub fn goal(&self) -> &Property {
        self.checks.as_ref().unwrap_or(&self.property)
    }
}

/// The condition that a body asks of every reachable state, if it asks nothing else.
pub(crate) fn state_condition(terms: &mut Terms, body: &Formula<Term>) -> Option<Term> {
    match body.unquoted() {
        Formula::Always(condition) => terms.of_formula(condition),
        Formula::Quantified(Quantifier::Forall, index, body) => {
            let inner = state_condition(terms, body)?;
            Some(terms.forall(&[(*index).into()], inner))
        }
        Formula::And(parts) => {
            let parts = parts.iter().map(|part| state_condition(terms, part)).collect::<Option<Vec<_>>>()?;
            Some(terms.and(parts))
        }
        _ => None,
    }
}

fn as_checks(terms: &mut Terms, property: &Property) -> Option<Property> {
    let Goal::Formula(formula) = &property.goal else { return Some(property.clone()) };
    let is_universal = matches!(&formula.prefix[..], [trace] if trace.quantifier == Quantifier::Forall);
    let condition = is_universal.then(|| state_condition(terms, &formula.body))??;
    let check =
        Check { name: property.name.clone(), holds: terms.forall(&property.frozen, condition), span: property.span };
    Some(Property { goal: Goal::Safety(vec![check]), frozen: Vec::new(), ..property.clone() })
}

impl RuleFile {
    pub fn read(source: &Source, options: &Options, reading: Reading, budget: &Budget) -> Outcome<RuleFile> {
        let (language, mut vocabulary, mut faulty_starts) = (Language::of(source), Vocabulary::default(), Vec::new());
        let (mut obstacle, mut bar_to_formulas, mut has_all_variables) = (None, None, true);
        let mut outline = Outline::default();
        let (mut varied, mut could_vary, mut targets) = (None, false, Vec::new());
        let (mut system, properties, warnings) = match language {
            Language::Murphi => {
                let Options { size, sorts, vary, declared_sizes, .. } = options.clone();
                let Reading { is_whole: keeps_unread, finds_nodes, counts, .. } = reading;
                let settings =
                    murphi::Settings { size, sorts, vary, finds_nodes, counts, declared_sizes, keeps_unread };
                let model = murphi::read(source, &settings)?;
                (obstacle, has_all_variables) = (model.obstacle, model.is_whole);
                (varied, could_vary, targets) = (model.varied, model.could_vary, model.targets);
                (model.system, model.properties, model.warnings)
            }
            Language::Cubicle => {
                let model = cubicle::read(source)?;
                bar_to_formulas = model.bar_to_formulas;
                (model.system, model.properties, model.warnings)
            }
            Language::Mypyvy | Language::Ivy => {
                let read = if language == Language::Ivy { ivy::read(source) } else { mypyvy::read(source) }?;
                outline = read.outline;
                (read.system, read.properties, read.notes)
            }
            Language::Protocol => {
                let protocol = language::read_with(source, &options.constants, reading.alone)?;
                (vocabulary, outline, faulty_starts) = (protocol.vocabulary, protocol.outline, protocol.faulty_starts);
                (protocol.system, protocol.properties, protocol.warnings)
            }
        };
        let mut file = RuleFile {
            source: source.clone(),
            language,
            no_error: system.absence_of_errors(),
            system,
            properties,
            vocabulary,
            outline,
            warnings,
            review: OnceLock::new(),
            proved: Mutex::default(),
            compiled: Mutex::default(),
            is_varied: (!options.vary.is_empty() || varied.is_some()) && obstacle.is_some(),
            obstacle,
            bar_to_formulas,
            is_whole: has_all_variables,
            varied,
            could_vary,
            targets,
            faulty_starts,
            starts: OnceLock::new(),
            on_errors: OnceLock::new(),
            rounds_without_error: AtomicUsize::new(0),
        };
        file.fix_sorts(options)?;
        for &fault in &file.faulty_starts {
            file.refuse_faulty_start(fault, small_instances(&file.system), budget)?;
        }
        Ok(file)
    }

    /// It is an error of the input if one of [`RuleFile::faulty_starts`] is possible at one of these sizes.
    pub fn refuse_faulty_start(
        &self,
        (span, fault): (Span, Term),
        sizes: impl IntoIterator<Item = Vec<usize>>,
        budget: &Budget,
    ) -> Outcome<()> {
        // Where the numbers have no bound, a proof rules out the faults that one small twin does not show.
        let Some(system) = finite_forms(&self.system, &[fault]).take(2).last() else { return Ok(()) };
        if solve::is_possible(&system, fault, sizes, budget)? {
            let cause = "this initial value can be outside its variable's type, or be read from a missing process";
            return Err(self.source.error(span, cause).into());
        }
        Ok(())
    }

    fn fix_sorts(&mut self, options: &Options) -> Result<(), Error> {
        let (file, sorts) = (self.source.name(), &mut self.system.terms.sorts);
        if let Some((fixed, size)) = sorts[0].fixed.zip(options.size).filter(|(fixed, size)| fixed != size) {
            return Err(Error::usage(format!("--size {size} does not fit {file}, whose size is fixed at {fixed}")));
        }
        for (name, size) in &options.sorts {
            let Some(place) = sorts.iter().position(|sort| sort.name == *name) else {
                let hint = nearest(name, sorts[1..].iter().map(|sort| sort.name.as_str()));
                return Err(Error::usage(format!("{file} has no open sort `{name}`{hint}")));
            };
            let sort = &mut sorts[place];
            let (least, most) = sort.fixed.map_or((sort.least, limits::SIZE), |fixed| (fixed, fixed));
            if place == 0 {
                return Err(Error::usage(format!("`{name}` is the sort of the processes: pass --size")));
            } else if !(least..=most).contains(size) {
                return Err(Error::usage(format!("the size of `{name}` is from {least} to {most}, not {size}")));
            }
            (sort.fixed, sort.is_finite) = (Some(*size), true);
        }
        Ok(())
    }

    /// The declared properties that are asked: the one of this name, or else all. A Murphi file's first has all the others in it.
    fn chosen(&self, only: Option<&str>) -> Result<Vec<Property>, Error> {
        let all = &self.properties;
        let most = if only.is_none() && self.language == Language::Protocol { all.len() } else { 1 };
        let named = all.iter().filter(|property| only.is_none_or(|name| name == property.name));
        let chosen: Vec<Property> = named.take(most).cloned().collect();
        match only {
            _ if !chosen.is_empty() => Ok(chosen),
            Some(name) if !all.is_empty() => {
                let hint = nearest(name, all.iter().map(|property| property.name.as_str()));
                Err(Error::usage(format!("{} has no property `{name}`{hint}", self.source.name())))
            }
            _ if self.language.is_first_order() => Err(self
                .source
                .error(self.source.end(), "the file claims nothing: declare an `invariant`, or pass --formula")),
            _ => Err(self.source.error(self.source.end(), "declare a `property`, or pass --formula")),
        }
    }

    /// The system without the record of steps that some property may have asked for.
    pub fn plain_system(&self) -> RuleSystem {
        self.system.without_history(&[]).unwrap_or_else(|| self.system.clone())
    }

    pub(crate) fn text(&self, property: &Property) -> String {
        match (self.language, &property.goal) {
            (Language::Cubicle, _) => "no `unsafe` state is reachable".to_owned(),
            (Language::Mypyvy | Language::Ivy, Goal::Safety(checks)) if checks.len() != 1 => {
                "all that the file claims holds in every reachable state".to_owned()
            }
            (Language::Murphi, Goal::Safety(checks)) if checks.len() != 1 => {
                "every invariant and assertion holds, and no error occurs".to_owned()
            }
            _ => self.source.slice(property.span).to_owned(),
        }
    }

    /// A question for each property that the input asks of the file.
    pub fn load(source: &Source, input: &Input, options: &Options, budget: &Budget) -> Outcome<Loaded> {
        RuleFile::load_with(source, input, options, false, budget)
    }

    /// The same, with [`Reading::is_whole`]. A formula always gets the whole file. Its numbers may be those of a range,
    /// so no range varies unless the formula needs that.
    pub(crate) fn load_with(
        source: &Source,
        input: &Input,
        options: &Options,
        is_whole: bool,
        budget: &Budget,
    ) -> Outcome<Loaded> {
        let has_formula = input.get(Role::Formula).is_some();
        let with = |finds_nodes: bool| {
            let alone = input.property().filter(|_| input.skips_others);
            let reading = Reading { alone, is_whole: is_whole || has_formula, finds_nodes, counts: input.counts };
            RuleFile::read(source, options, reading, budget)?.questions(input)
        };
        match with(!input.keeps_ranges && !has_formula) {
            Err(Failure::Error(error))
                if has_formula && !input.keeps_ranges && Language::of(source) == Language::Murphi =>
            {
                with(true).map_err(|_| error.into())
            }
            loaded => loaded,
        }
    }

    fn questions(self, input: &Input) -> Outcome<Loaded> {
        let (formula, mut file) = (input.get(Role::Formula), self);
        let properties = match formula {
            Some(_) if let Some(bar) = file.bar_to_formulas.take() => return Err(bar.into()),
            Some(formula) => {
                let (property, warnings) = language::read_property(formula, &mut file.system, &file.vocabulary)?;
                let read = file.system.terms.reads(property.atoms());
                if file.system.multisets.iter().flat_map(Multiset::variables).any(|it| read.contains(&it)) {
                    let cause =
                        "the formula reads a multiset, whose elements have no order; state it as an `invariant`";
                    return Err(formula.error(property.span, cause).into());
                }
                file.warnings.extend(warnings);
                vec![property]
            }
            None => file.chosen(input.property())?,
        };
        let checks: Vec<_> = properties.iter().map(|property| as_checks(&mut file.system.terms, property)).collect();
        if file.properties.len() >= tuning::PROPERTIES_THAT_SHARE
            || file.system.terms.term_count() >= tuning::TERMS_THAT_SHARE
        {
            file.system.terms.share();
        }
        let is_first = formula.is_none() && properties[0].name == file.properties[0].name;
        let aim = if file.language == Language::Murphi && is_first { Aim::WholeFile } else { Aim::Property };
        let file = Arc::new(file);
        let question = |(property, checks): (Property, _)| Question {
            name: formula.is_none().then(|| property.name.clone()),
            text: formula.map_or_else(|| file.text(&property), |formula| formula.text().trim().to_owned()),
            expected: property.expected,
            invariant: None,
            regrouped: None,
            subject: Subject::Rules(Asked {
                plain: file.system.for_property(&property),
                file: file.clone(),
                property,
                checks,
                aim,
            }),
        };
        Ok(Loaded {
            questions: properties.into_iter().zip(checks).map(question).collect(),
            warnings: file.warnings.clone(),
        })
    }
}
