//! The flags that name an input and say how to check it. Several commands share them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use hyperreg::{Backend, Deadlock, Engine, Error, Inclusion, Input, OmegaBackend, Options, Role, Source, Step};

use super::Console;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Input")]
pub struct Inputs {
    /// A system, known by its ending: it stands for --protocol, or for --model if that is .smv or .hoa
    #[arg(value_name = "SYSTEM", value_parser = PathBufValueParser::new().try_map(system))]
    system: Option<(Role, PathBuf)>,
    /// A protocol, or a file of Cubicle (.cub), Murphi (.m), mypyvy (.pyv) or Ivy (.ivy); without --formula, every property that it declares is checked
    #[arg(long, value_name = "FILE")]
    pub protocol: Option<PathBuf>,
    /// Only this property of the protocol, or this specification of the model: a name, or a number from 1
    #[arg(long, value_name = "NAME")]
    pub property: Option<String>,
    /// A formula of HyperLTL(MSO), or of HyperLTL for --model
    #[arg(long, value_name = "FILE")]
    formula: Option<PathBuf>,
    /// The automaton of the initial configurations
    #[arg(long, alias = "initial_config", value_name = "FILE")]
    initial_config: Option<PathBuf>,
    /// The transducer of the steps
    #[arg(long, alias = "system_transducer", value_name = "FILE")]
    system_transducer: Option<PathBuf>,
    /// The names of the bits of a letter, one per line
    #[arg(long, alias = "symbol_mapping", value_name = "FILE")]
    symbol_mapping: Option<PathBuf>,
    /// A safety problem or a game in the block format
    #[arg(long, value_name = "FILE")]
    problem: Option<PathBuf>,
    /// A finite-state model: one for all traces, or one per trace quantifier
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
    /// A hand-written invariant, used as given
    #[arg(long, value_name = "FILE")]
    invariant: Option<PathBuf>,
    /// A hand-written relation, used as given
    #[arg(long, value_name = "FILE")]
    relation: Option<PathBuf>,
}

fn system(path: PathBuf) -> Result<(Role, PathBuf), &'static str> {
    let cause = "its ending is none of .protocol, .pyv, .ivy, .cub, .m, .smv and .hoa, \
                 so name it with --protocol, --model or --problem";
    Ok((Role::of_system(&path).ok_or(cause)?, path))
}

fn is_advice(role: Role) -> bool {
    matches!(role, Role::Invariant | Role::Relation)
}

/// The files of strategies, which are read from beside hand-written advice.
fn strategies(advice: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = advice.with_file_name(".").read_dir().into_iter().flatten().flatten();
    let is_strategy = |name: &str| name.starts_with("strategy") && name.ends_with(".mata");
    entries.filter(move |entry| entry.file_name().to_str().is_some_and(is_strategy)).map(|entry| entry.path())
}

impl Inputs {
    pub fn of_protocol(protocol: PathBuf, property: Option<String>, formula: Option<PathBuf>) -> Inputs {
        Inputs { protocol: Some(protocol), property, formula, ..Inputs::default() }
    }

    pub fn files(&self) -> impl Iterator<Item = (Role, &Path)> {
        let single = [
            (Role::Protocol, &self.protocol),
            (Role::Formula, &self.formula),
            (Role::InitialConfig, &self.initial_config),
            (Role::SystemTransducer, &self.system_transducer),
            (Role::SymbolMapping, &self.symbol_mapping),
            (Role::Problem, &self.problem),
            (Role::Invariant, &self.invariant),
            (Role::Relation, &self.relation),
        ];
        let single = single.into_iter().filter_map(|(role, path)| Some((role, path.as_deref()?)));
        let system = self.system.iter().map(|(role, path)| (*role, path.as_path()));
        system.chain(single).chain(self.model.iter().map(|path| (Role::Model, path.as_path())))
    }

    pub fn read(&self) -> Result<Input, Error> {
        let input = self.property.as_ref().map_or_else(Input::new, |name| Input::new().only(name));
        let read = |role, path| if is_advice(role) { Source::read_stored(path) } else { Source::read(path) };
        self.files().try_fold(input, |input, (role, path)| Ok(input.with(role, read(role, path)?)))
    }
}

#[derive(Args, Clone)]
pub struct Settings {
    /// Decide this number of processes alone
    #[arg(long, value_name = "N", help_heading = "Meaning")]
    size: Option<usize>,
    #[command(flatten)]
    sorts: Sorts,
    /// What becomes of a run that gets stuck; that of a protocol always stutters
    #[arg(long, value_enum, default_value_t, value_name = "MODE", help_heading = "Meaning")]
    deadlock: Deadlock,
    /// Let a NuSMV model's LTLSPECs restrict its traces
    #[arg(long, help_heading = "Meaning")]
    assume_specs: bool,

    /// Which searches for a proof run
    #[arg(long, value_enum, default_value_t, value_name = "NAME", help_heading = "Search")]
    engine: Engine,
    /// The most states of an automaton that the SAT search tries [default: grow until the time is up]
    #[arg(long, alias = "max_states", value_name = "K", help_heading = "Search")]
    max_states: Option<usize>,
    /// The same for the relation alone
    #[arg(long, alias = "relation_bound", value_name = "K", help_heading = "Search")]
    relation_bound: Option<usize>,
    /// The largest size that refutation tries, and the largest `nat` or `int`
    #[arg(long, value_name = "N", help_heading = "Search")]
    max_size: Option<usize>,
    /// The SAT solver [default: batsat]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Backend::NAMES), help_heading = "Search")]
    solver: Option<String>,
    /// A program that takes a DIMACS file as its last argument and answers in the competition format
    #[arg(long, value_name = "CMD", value_parser = command, overrides_with = "solver", help_heading = "Search")]
    solver_command: Option<Backend>,
    /// How inclusion between automata is decided
    #[arg(long, value_enum, default_value_t, value_name = "METHOD", help_heading = "Search")]
    inclusion: Inclusion,
    /// Who complements Büchi automata
    #[arg(long, value_enum, default_value_t, value_name = "NAME", help_heading = "Search")]
    omega_backend: OmegaBackend,
    /// Steps of the finite-state pipeline and of the search for lemmas to leave out
    #[arg(long, value_enum, value_delimiter = ',', value_name = "STEP", help_heading = "Search")]
    disable: Vec<Step>,

    #[command(flatten)]
    limits: Limits,
    /// How many threads work at a time [default: one per core]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    jobs: Option<usize>,
}

#[derive(Args, Clone)]
pub struct Sorts {
    /// Give another open sort of a protocol this many values, as in Value=3
    #[arg(long, value_name = "NAME=N", value_parser = sort_size, help_heading = "Meaning")]
    sort: Vec<(String, usize)>,
    /// Give a constant of a protocol this value, as in Slots=4
    #[arg(long = "const", value_name = "NAME=VALUE", value_parser = constant, help_heading = "Meaning")]
    constants: Vec<(String, String)>,
    /// Let this constant of a Murphi file stand for any size
    #[arg(long, value_name = "CONSTANT", help_heading = "Meaning")]
    vary: Vec<String>,
    /// Decide a Murphi file at its own constants alone
    #[arg(long, help_heading = "Meaning")]
    declared_sizes: bool,
}

impl Sorts {
    pub fn apply(&self, options: &mut Options) {
        options.sorts.clone_from(&self.sort);
        options.constants.clone_from(&self.constants);
        options.vary.clone_from(&self.vary);
        options.declared_sizes = self.declared_sizes;
    }
}

fn constant(text: &str) -> Result<(String, String), &'static str> {
    let parsed = text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    parsed.ok_or("expected the name of a constant and its value, as in Slots=4")
}

fn sort_size(text: &str) -> Result<(String, usize), &'static str> {
    let parsed = text.split_once('=').and_then(|(name, size)| Some((name.to_owned(), size.parse().ok()?)));
    parsed.ok_or("expected the name of a sort and its size, as in Value=3")
}

#[derive(Args, Clone)]
pub struct Limits {
    /// Wall clock for the whole run, 0 for none
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds, help_heading = "Limits")]
    timeout: Duration,
    /// The memory past which the run ends as UNKNOWN, 0 for none [default: 2GiB]
    #[arg(long, value_name = "SIZE", help_heading = "Limits")]
    memory_limit: Option<ByteSize>,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds, 0 or more")
}

fn command(text: &str) -> Result<Backend, &'static str> {
    // A path with a space in it needs no second level of quotes.
    let words = if Path::new(text).is_file() { Some(vec![text.to_owned()]) } else { shlex::split(text) };
    let mut words = words.ok_or("a quotation mark is never closed")?.into_iter();
    Ok(Backend::command(words.next().ok_or("the command is empty")?, words.collect()))
}

impl Limits {
    pub fn options(&self, console: &Console) -> Options {
        let mut options = Options::default();
        options.timeout = Some(self.timeout).filter(|timeout| !timeout.is_zero());
        options.memory_limit = self.memory_limit.map(|size| size.0).or(options.memory_limit).filter(|&bytes| bytes > 0);
        options.cancel = console.cancel.clone();
        options
    }
}

impl Settings {
    pub fn options(&self, console: &Console) -> Options {
        let mut options = self.limits.options(console);
        options.size = self.size;
        self.sorts.apply(&mut options);
        options.deadlock = self.deadlock;
        options.assume_specs = self.assume_specs;
        options.engine = self.engine;
        options.max_states = self.max_states;
        options.relation_bound = self.relation_bound;
        options.max_size = self.max_size;
        options.solver =
            self.solver_command.clone().or_else(|| Backend::named(self.solver.as_ref()?)).unwrap_or_default();
        options.inclusion = self.inclusion;
        options.omega_backend = self.omega_backend;
        options.disabled = self.disable.clone();
        options.jobs = self.jobs.unwrap_or(options.jobs);
        options
    }
}

// A doc comment here would replace the description of each command that has these flags.
#[derive(Args, Clone)]
pub struct Request {
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub settings: Settings,
}

impl Request {
    /// Every path that the request may read or run.
    pub fn paths(&self) -> Vec<PathBuf> {
        let advice = self.inputs.files().filter(|(role, _)| is_advice(*role));
        let solver = self.settings.solver_command.iter().flat_map(Backend::words).map(PathBuf::from);
        let named = self.inputs.files().map(|(_, path)| path.to_owned());
        named.chain(advice.flat_map(|(_, path)| strategies(path))).chain(solver).collect()
    }
}
