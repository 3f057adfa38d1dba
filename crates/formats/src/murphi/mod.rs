//! The language of Murphi, as CMurphi and Rumur read it. `docs/murphi-cubicle.md` says what it means here.
//!
//! [`parse`] makes a typed tree, [`execute`] runs its code symbolically, and [`system`] puts the rule
//! system together. This file decides at which sizes.

mod checks;
mod execute;
mod lexer;
mod parse;
mod sizes;
mod system;
#[cfg(test)]
mod tests;
mod tree;
mod types;

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::rules::{Binder, Property, RuleSystem, Term, Value};
use hyperreg_model::source::{Source, Span};

use execute::Halt;
use parse::{Changed, Constants, parse};
use sizes::Sizes;
use tree::Program;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The number of processes at which to read a file that is not read for every size.
    pub size: Option<usize>,
    /// The same for other scalarsets, by name.
    pub sorts: Vec<(String, usize)>,
    /// Constants whose ranges are to be open sorts.
    pub vary: Vec<String>,
    /// Whether a range that numbers the nodes varies without being named there, if the file can be read so.
    pub finds_nodes: bool,
    /// Whether the constant of a sort may be a number too, as in a counter `0..N`. Such numbers have no bound, so
    /// this reading serves proofs alone. It is taken only if the sizes cannot be open without it.
    pub counts: bool,
    pub declared_sizes: bool,
    /// Whether to keep a variable that nothing checked reads although it depends on the order of a
    /// loop over a scalarset. Keeping it fixes the sizes.
    pub keeps_unread: bool,
}

/// Ends the message of the one error that is the reader's and not the file's. It leaves the verdict unknown.
pub const TOO_DEEP: &str = "recurses deeper than hyperreg expands it";

/// A `cover` or a `liveness`: a condition that some run must reach.
pub struct Target {
    /// With its kind.
    pub name: String,
    pub span: Span,
    pub holds: Term,
    /// For a `liveness`, its parameters. With any values of them, a run from every reachable state must reach it.
    pub from_every_state: Option<Vec<Binder>>,
}

/// Either every sort is open, or every sort has a fixed size.
pub struct Model {
    pub system: RuleSystem,
    /// First `safety`, which has all invariants and run-time errors, and then each invariant alone.
    pub properties: Vec<Property>,
    pub targets: Vec<Target>,
    /// The constant that [`Settings::finds_nodes`] has found.
    pub varied: Option<String>,
    /// Whether the sizes are fixed, and the file has a range of nodes.
    pub could_vary: bool,
    pub warnings: Vec<String>,
    /// Whether no variable is left out.
    pub is_whole: bool,
    /// Why the sizes are fixed although they were asked to be open.
    pub obstacle: Option<Error>,
}

pub fn read(source: &Source, settings: &Settings) -> Result<Model, Error> {
    let (program, sizes) = parse(source, Constants::default())?;
    let numbers = sizes.constants.iter().filter(|it| it.is_global && matches!(it.value, Value::Number(_)));
    let numbers: Vec<&str> = numbers.map(|constant| constant.name.as_str()).collect();
    if let Some(name) = settings.vary.iter().find(|name| !numbers.contains(&name.as_str())) {
        let hint = nearest(name, numbers);
        return Err(Error::usage(format!("{} has no integer constant `{name}` to vary{hint}", source.name())));
    }
    let may_find =
        settings.finds_nodes && settings.vary.is_empty() && !settings.declared_sizes && !program.has_targets();
    if let Some(name) = sizes.of_nodes(&program).filter(|_| may_find) {
        // Whether it varies must not depend on which variables are kept, or two readings would differ in their size.
        let varying = Settings { vary: vec![name.to_owned()], ..settings.clone() };
        let model = match read_open(source, &program, &sizes, &Settings { keeps_unread: false, ..varying.clone() }) {
            Ok(model) if model.is_whole || !settings.keeps_unread => Some(model),
            Err(_) if settings.size.is_some() && sizes.sorts.is_empty() => Some(read(source, &varying)?),
            Err(_) if read_counting(source, &program, &sizes, &varying).is_err() => None,
            _ => Some(read(source, &varying)?),
        };
        if let Some(model) = model {
            return Ok(Model { varied: Some(name.to_owned()), ..model });
        }
    }
    let mut obstacle = None;
    let can_open = !sizes.sorts.is_empty() || !settings.vary.is_empty();
    if can_open && !settings.declared_sizes {
        match read_open(source, &program, &sizes, settings) {
            Ok(model) => return Ok(model),
            Err(_)
                if settings.counts
                    && let Ok(model) = read_counting(source, &program, &sizes, settings) =>
            {
                return Ok(model);
            }
            Err(Halt::Refused(error) | Halt::Closed(error)) => obstacle = Some(error),
        }
    }
    let could_vary = !settings.vary.is_empty() || sizes.of_nodes(&program).is_some();
    let (mut program, notes) = resized(source, program, &sizes, settings)?;
    if let (true, None, Some(name)) =
        (sizes.sorts.is_empty() && obstacle.is_some(), settings.size, settings.vary.first())
    {
        // Without a scalarset, the constant that was to vary is the size.
        let size = sizes.constants.iter().find_map(|constant| match constant.value {
            Value::Number(value) if constant.is_global && constant.name == *name => usize::try_from(value).ok(),
            _ => None,
        });
        program.terms.sorts[0].declared = size.filter(|size| (1..=limits::SIZE).contains(size));
    }
    for sort in &mut program.terms.sorts {
        (sort.fixed, sort.least) = (sort.declared, sort.declared.unwrap_or(1));
    }
    let translated = system::translate(source, &program, settings.keeps_unread);
    let mut model = translated.map_err(|(Halt::Refused(error) | Halt::Closed(error))| error)?;
    model.warnings.extend(notes);
    Ok(Model { obstacle, could_vary, ..model })
}

fn read_open(source: &Source, program: &Program, sizes: &Sizes, settings: &Settings) -> Result<Model, Halt> {
    let constants = Constants { varied: &settings.vary, ..Constants::default() };
    let varied = (!settings.vary.is_empty()).then(|| parse(source, constants)).transpose()?;
    let (program, sizes) = varied.as_ref().map_or((program, sizes), |(program, sizes)| (program, sizes));
    let is_followed = |name: &&String| {
        sizes.sorts.iter().any(|size| size.follows.is_some_and(|constant| sizes.constants[constant].name == **name))
    };
    if let Some(name) = settings.vary.iter().find(|name| !is_followed(name)) {
        return Err(Error::usage(format!("`{name}` is the upper bound of no range")).into());
    }
    match sizes.obstacle(source) {
        Some(obstacle) => Err(Halt::Closed(obstacle)),
        None => system::translate(source, program, settings.keeps_unread),
    }
}

/// See [`Settings::counts`]. The program and its sizes are as the file declares them.
fn read_counting(source: &Source, program: &Program, sizes: &Sizes, settings: &Settings) -> Result<Model, Halt> {
    let of_sorts = sizes.sorts.iter().filter_map(|size| Some(&sizes.constants[size.follows?]));
    let counted: Vec<String> =
        of_sorts.filter(|it| it.is_global).map(|it| it.name.clone()).chain(settings.vary.clone()).collect();
    let nodes: Vec<_> = settings.vary.iter().flat_map(|name| sizes.indexing(program, name)).collect();
    let (program, mut sizes) =
        parse(source, Constants { varied: &settings.vary, changed: &[], counted: &counted, nodes: &nodes })?;
    let is_sized =
        |name: &String| sizes.sorts.iter().any(|size| size.follows.is_some_and(|it| sizes.constants[it].name == *name));
    if let Some(name) = counted.iter().find(|name| !is_sized(name)) {
        return Err(Error::usage(format!("`{name}` is the upper bound of no range of indices")).into());
    }
    let constants = &sizes.constants;
    sizes.uses.retain(|&(_, constant)| !constants[constant].is_counted);
    sizes
        .obstacle(source)
        .map_or_else(|| system::translate(source, &program, settings.keeps_unread), |it| Err(Halt::Closed(it)))
}

/// The constant to change so that the sort at this place has the size, if the file depends on one.
fn constant_for<'a>(
    source: &Source,
    program: &Program,
    (sizes, settings): (&'a Sizes, &'a Settings),
    sort: usize,
    size: usize,
) -> Result<Option<Changed<'a>>, Error> {
    let declared = program.terms.sorts[sort].declared.unwrap_or(1);
    Ok(match (sizes.sorts.get(sort), settings.vary.first()) {
        (None, Some(name)) => Some(Changed { name, value: size as i64 }),
        _ if size == declared => None,
        (None, None) => {
            let cause = "has no scalarset to give a size; name the constant that stands for it with `--vary`";
            return Err(Error::usage(format!("{} {cause}", source.name())));
        }
        _ if sizes.obstacle(source).is_none() => None,
        (Some(written), _) => match written.follows.map(|constant| &sizes.constants[constant]) {
            Some(sizes::Constant { name, value: Value::Number(value), is_global: true, .. }) => {
                Some(Changed { name, value: value.saturating_add(size as i64 - declared as i64) })
            }
            _ if written.needs.is_empty() => None,
            _ => return Err(source.error(written.span, "this size cannot be set; change its constants in the file")),
        },
    })
}

/// The program with the sizes of the settings, and a note for each constant that this changes.
fn resized(
    source: &Source,
    mut program: Program,
    sizes: &Sizes,
    settings: &Settings,
) -> Result<(Program, Vec<String>), Error> {
    let named = |(name, size): &(String, usize)| {
        Some((program.terms.sorts.iter().skip(1).position(|sort| sort.name == *name)? + 1, *size))
    };
    let others = settings.sorts.iter().filter(|(_, size)| (1..=limits::SIZE).contains(size)).filter_map(named);
    let wanted: Vec<(usize, usize)> = settings.size.map(|size| (0, size)).into_iter().chain(others).collect();
    let mut changed: Vec<Changed> = Vec::new();
    for &(sort, size) in &wanted {
        changed.extend(constant_for(source, &program, (sizes, settings), sort, size)?);
    }
    if !changed.is_empty() {
        program = parse(source, Constants { changed: &changed, ..Constants::default() })?.0;
    }
    for (sort, size) in wanted {
        let declared = &mut program.terms.sorts[sort].declared;
        let follows_constant = sizes.sorts.get(sort).is_some_and(|written| written.follows.is_some());
        if follows_constant && sizes.obstacle(source).is_some() && *declared != Some(size) {
            let cause = "another scalarset has the same constant, so this size cannot be set apart from it";
            return Err(source.error(sizes.sorts[sort].span, cause));
        }
        *declared = Some(size);
    }
    let note = |Changed { name, value }: &Changed| format!("the constant `{name}` is taken to be {value}");
    Ok((program, changed.iter().map(note).collect()))
}
