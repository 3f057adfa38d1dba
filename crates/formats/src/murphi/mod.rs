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

use crate::error::{Error, nearest};
use crate::model::rules::{Property, RuleSystem, Value};
use crate::source::Source;
use execute::Halt;
use parse::{Constants, parse};
use sizes::Sizes;
use tree::Program;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The number of processes at which to read a file that is not read for every size.
    pub size: Option<usize>,
    /// Constants whose ranges are to be open sorts.
    pub vary: Vec<String>,
    pub declared_sizes: bool,
    /// Whether to keep a variable that nothing checked reads although it depends on the order of a
    /// loop over a scalarset. Keeping it fixes the sizes.
    pub keeps_unread: bool,
}

/// Either every sort is open, or every sort has a fixed size.
pub struct Model {
    pub system: RuleSystem,
    /// First `safety`, which has all invariants and run-time errors, and then each invariant alone.
    pub properties: Vec<Property>,
    pub warnings: Vec<String>,
}

pub fn read(source: &Source, settings: &Settings) -> Result<Model, Error> {
    let (program, sizes) = parse(source, Constants::default())?;
    let numbers = sizes.constants.iter().filter(|it| it.is_global && matches!(it.value, Value::Number(_)));
    let numbers: Vec<&str> = numbers.map(|constant| constant.name.as_str()).collect();
    if let Some(name) = settings.vary.iter().find(|name| !numbers.contains(&name.as_str())) {
        let hint = nearest(name, numbers);
        return Err(Error::usage(format!("{} has no integer constant `{name}` to vary{hint}", source.name())));
    }
    let mut obstacle = None;
    let can_open = !sizes.sorts.is_empty() || !settings.vary.is_empty();
    if can_open && !settings.declared_sizes {
        match read_open(source, &program, &sizes, settings) {
            Ok(model) => return Ok(model),
            Err(Halt::Refused(error) | Halt::Closed(error)) => obstacle = Some(error),
        }
    }
    let (mut program, changed) = match settings.size {
        Some(size) => resized(source, program, &sizes, settings, size)?,
        None => (program, None),
    };
    for sort in &mut program.terms.sorts {
        (sort.fixed, sort.least) = (sort.declared, sort.declared.unwrap_or(1));
    }
    let translated = system::translate(source, &program, settings.keeps_unread);
    let mut model = translated.map_err(|(Halt::Refused(error) | Halt::Closed(error))| error)?;
    let decided = if settings.size.is_some() { "the given size is" } else { "the declared sizes are" };
    model.warnings.extend(obstacle.map(|obstacle| format!("{obstacle}, so only {decided} decided")));
    model.warnings.extend(changed);
    Ok(model)
}

fn read_open(source: &Source, program: &Program, sizes: &Sizes, settings: &Settings) -> Result<Model, Halt> {
    let constants = Constants { varied: &settings.vary, changed: None };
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

/// The program with so many processes. If that takes changing a constant, a note says so.
fn resized(
    source: &Source,
    mut program: Program,
    sizes: &Sizes,
    settings: &Settings,
    size: usize,
) -> Result<(Program, Option<String>), Error> {
    let declared = program.terms.sorts[0].declared.unwrap_or(1);
    let changed = match (sizes.sorts.first(), settings.vary.first()) {
        (None, Some(name)) => Some((name.as_str(), size as i64)),
        _ if size == declared => None,
        (None, None) => {
            let cause = "has no scalarset to give a size; name the constant that stands for it with `--vary`";
            return Err(Error::usage(format!("{} {cause}", source.name())));
        }
        _ if sizes.obstacle(source).is_none() => None,
        (Some(processes), _) => match processes.follows.map(|constant| &sizes.constants[constant]) {
            Some(sizes::Constant { name, value: Value::Number(value), is_global: true, .. }) => {
                Some((name.as_str(), value.saturating_add(size as i64 - declared as i64)))
            }
            _ if processes.needs.is_empty() => None,
            _ => return Err(source.error(processes.span, "this size cannot be set; change its constants in the file")),
        },
    };
    if changed.is_some() {
        program = parse(source, Constants { varied: &[], changed })?.0;
    }
    program.terms.sorts[0].declared = Some(size);
    Ok((program, changed.map(|(name, value)| format!("the constant `{name}` is taken to be {value}"))))
}
