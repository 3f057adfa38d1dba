//! What to check: the texts of a system and its properties, and their reading.

use std::collections::BTreeMap;
use std::path::Path;

use hyperreg_automata::Bdds;
use hyperreg_automata::compile::Encoding;
use hyperreg_automata::system::{Problem, Property, System};
use hyperreg_budget::Budget;
use hyperreg_formats::{blocks, mata, parahyper};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::source::Source;
use hyperreg_regular::Supplied;

use super::question::{Loaded, Question, Subject};
use super::rules::{Language, Reading, RuleFile, extension};
use crate::options::{Deadlock, Engine, Options};

/// The part that a text plays in an [`Input`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Role {
    /// A formula of HyperLTL(MSO), or of HyperLTL for finite-state models.
    Formula,
    /// The automaton of the initial configurations.
    InitialConfig,
    /// The transducer of the steps.
    SystemTransducer,
    /// The names of the bits of those two.
    SymbolMapping,
    /// A protocol.
    Protocol,
    /// A safety problem or a game in the block format.
    Problem,
    /// A finite-state model: one for all traces, or one for each.
    Model,
    /// A hand-written invariant.
    Invariant,
    /// A hand-written relation.
    Relation,
}

impl Role {
    /// The role of a file that holds a system, if its ending tells.
    pub fn of_system(path: &Path) -> Option<Role> {
        match extension(path).as_str() {
            "smv" | "hoa" => Some(Role::Model),
            other => Language::with_extension(other).map(|_| Role::Protocol),
        }
    }

    /// The flag of the command line, without its dashes.
    pub fn flag(self) -> &'static str {
        match self {
            Role::Formula => "formula",
            Role::InitialConfig => "initial-config",
            Role::SystemTransducer => "system-transducer",
            Role::SymbolMapping => "symbol-mapping",
            Role::Protocol => "protocol",
            Role::Problem => "problem",
            Role::Model => "model",
            Role::Invariant => "invariant",
            Role::Relation => "relation",
        }
    }
}

/// A system and what to ask of it.
#[derive(Clone, Debug, Default)]
pub struct Input {
    sources: BTreeMap<Role, Vec<Source>>,
    property: Option<String>,
    /// See [`Input::skipping_others`].
    pub(crate) skips_others: bool,
    /// Whether only the first grouping of the formula is asked about, as in a certificate that says so.
    pub(crate) has_one_grouping: bool,
    /// Whether no range of a Murphi file varies unless the options name it, as a certificate's do.
    pub(crate) keeps_ranges: bool,
    /// Whether a Murphi file is read for a proof in which the size is a number too.
    pub(crate) counts: bool,
}

impl Input {
    /// An input without any text yet.
    pub fn new() -> Input {
        Input::default()
    }

    /// Adds a text. Only [`Role::Model`] may be given more than once.
    pub fn with(mut self, role: Role, source: Source) -> Input {
        self.sources.entry(role).or_default().push(source);
        self
    }

    /// Asks only the property of this name, among those that a protocol declares. A specification of a
    /// NuSMV model may also be given by its number.
    pub fn only(self, property: &str) -> Input {
        Input { property: Some(property.to_owned()), ..self }
    }

    /// With [`Input::only`], leaves the other properties of a protocol unread, and so their mistakes unnoticed. This
    /// is for a caller that asks many properties of one file in turn.
    pub fn skipping_others(self) -> Input {
        Input { skips_others: true, ..self }
    }

    /// Every text with its role.
    pub fn sources(&self) -> impl Iterator<Item = (Role, &Source)> {
        self.sources.iter().flat_map(|(&role, sources)| sources.iter().map(move |source| (role, source)))
    }

    pub(crate) fn get(&self, role: Role) -> Option<&Source> {
        self.sources.get(&role)?.first()
    }

    pub(crate) fn property(&self) -> Option<&str> {
        self.property.as_deref()
    }

    fn need(&self, role: Role) -> Result<&Source, Error> {
        self.get(role).ok_or_else(|| Error::usage(format!("this input needs --{}", role.flag())))
    }

    pub(crate) fn supplied(&self) -> Supplied<'_> {
        Supplied { invariant: self.get(Role::Invariant), relation: self.get(Role::Relation) }
    }

    pub(crate) fn without_advice(&self) -> Input {
        let mut input = self.clone();
        input.sources.retain(|role, _| !matches!(role, Role::Invariant | Role::Relation));
        input
    }

    /// The role of the system's text, after a check that the roles fit together.
    fn kind(&self) -> Result<Role, Error> {
        use Role::*;
        let kinds: [&[Role]; 4] = [
            &[Protocol, Formula, Invariant, Relation],
            &[Problem, Invariant, Relation],
            &[Model, Formula],
            &[InitialConfig, SystemTransducer, SymbolMapping, Formula, Invariant, Relation],
        ];
        let Some(kind) = kinds.into_iter().find(|kind| self.sources.contains_key(&kind[0])) else {
            let cause = "name a system: --protocol, --problem, --model, or --initial-config with --system-transducer";
            return Err(Error::usage(cause));
        };
        for (role, sources) in &self.sources {
            if !kind.contains(role) {
                return Err(Error::usage(format!("--{} does not go with --{}", role.flag(), kind[0].flag())));
            }
            if sources.len() > 1 && *role != Model {
                return Err(Error::usage(format!("--{} is given twice", role.flag())));
            }
        }
        if self.property.is_some() && !matches!(kind[0], Protocol | Model) {
            return Err(Error::usage("--property needs --protocol or --model"));
        }
        if self.property.is_some() && self.sources.contains_key(&Formula) {
            return Err(Error::usage("--property does not go with --formula"));
        }
        Ok(kind[0])
    }

    /// Refuses the options that mean nothing for this kind of file.
    pub(crate) fn fits(&self, options: &Options) -> Result<(), Error> {
        let language = self.get(Role::Protocol).map(Language::of);
        let needs = [
            (!options.sorts.is_empty() && language.is_none(), "--sort needs --protocol"),
            (options.engine == Engine::Lemmas && language.is_none(), "--engine lemmas needs --protocol"),
            (
                !options.constants.is_empty() && language != Some(Language::Protocol),
                "--const needs a file in the protocol language",
            ),
            (!options.vary.is_empty() && language != Some(Language::Murphi), "--vary needs a Murphi file"),
            (options.declared_sizes && language != Some(Language::Murphi), "--declared-sizes needs a Murphi file"),
        ];
        needs.into_iter().find(|(is_unmet, _)| *is_unmet).map_or(Ok(()), |(_, cause)| Err(Error::usage(cause)))
    }

    /// The rule system of `--protocol`, with all its variables and every property that it declares.
    pub(crate) fn rules(&self, options: &Options, budget: &Budget) -> Outcome<RuleFile> {
        self.kind()?;
        RuleFile::read(
            self.need(Role::Protocol)?,
            options,
            Reading { is_whole: true, finds_nodes: options.size.is_some(), ..Reading::default() },
            budget,
        )
    }

    /// The parameterized system, as written.
    pub(crate) fn system(&self, g: &Bdds) -> Outcome<System> {
        match self.kind()? {
            Role::Protocol => {
                Ok(Encoding::new(g, &self.rules(&Options::default(), g.budget())?.plain_system())?.system)
            }
            Role::Problem => Ok(blocks::read(g, self.need(Role::Problem)?)?.0.system),
            Role::InitialConfig => {
                let (initial, step) = (self.need(Role::InitialConfig)?, self.need(Role::SystemTransducer)?);
                mata::read_system(g, initial, step, self.get(Role::SymbolMapping))
            }
            _ => Err(Error::usage("this needs a parameterized system").into()),
        }
    }

    fn load_automata(&self, g: &Bdds, deadlock: Deadlock) -> Outcome<Problem> {
        let (system, source) = (self.system(g)?, self.need(Role::Formula)?);
        let Some(formula) = mata::read_formula(source, &system.vocabulary, g.budget())? else {
            return Ok(Problem { property: Property::Safety { bad: system.deadlocks(g)?.store(g) }, system });
        };
        let property = Property::Formula(formula);
        Ok(Problem { system: if deadlock == Deadlock::Stutter { system.stuttering(g)? } else { system }, property })
    }

    /// Reads every text. Under [`Deadlock::Stutter`], the system of a formula has no deadlock left.
    pub(crate) fn load(&self, options: &Options, budget: &Budget) -> Outcome<Loaded> {
        let g = Bdds::new(budget.clone());
        let (question, warnings) = match self.kind()? {
            Role::Protocol => return RuleFile::load(self.need(Role::Protocol)?, self, options, budget),
            Role::Model => {
                let (models, formula) = (&self.sources[&Role::Model], self.get(Role::Formula));
                return Ok(super::models::load(models, formula, self.property.as_deref(), options)?);
            }
            Role::Problem => {
                let (problem, warnings) = blocks::read(&g, self.need(Role::Problem)?)?;
                let text = match problem.property {
                    Property::Game { .. } => "P2 can force a visit to F",
                    _ => "no bad configuration is reachable",
                };
                (Question::new(None, text.to_owned(), Subject::Parameterized(problem)), warnings)
            }
            _ => {
                let (problem, source) = (self.load_automata(&g, options.deadlock)?, self.need(Role::Formula)?);
                let other = parahyper::regrouped(source, &problem.system.vocabulary, budget)?;
                let automata =
                    [Role::InitialConfig, Role::SystemTransducer].into_iter().filter_map(|role| self.get(role));
                let doubts = other.iter().flat_map(|other| other.warnings.clone());
                let warnings = automata.flat_map(mata::warnings).chain(doubts).collect();
                let system = problem.system.clone();
                let question = Question::new(None, source.text().trim().to_owned(), Subject::Parameterized(problem));
                let put = |formula| Subject::Parameterized(Problem { system, property: Property::Formula(formula) });
                (question.or(other, put), warnings)
            }
        };
        g.check()?;
        Ok(Loaded { questions: vec![question], warnings })
    }
}
