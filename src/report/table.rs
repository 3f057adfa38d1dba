//! A run as a grid of steps by processes, for text.

use super::{Datum, Entry, Moment, Run};

pub(super) struct Column {
    pub heading: String,
    /// By step.
    pub cells: Vec<String>,
}

/// How a cell shows the value of a variable.
#[derive(Clone, Copy)]
enum Style {
    /// The name, if it is true.
    Flag,
    Bare,
    Named,
}

/// The values of one process: the Booleans that are set, and the other values.
fn letter(moment: &Moment, locals: &[&str], styles: &[Style], process: usize) -> String {
    let words =
        locals.iter().zip(styles).filter_map(|(&name, style)| match (style, moment.values.get(name)?.at(process)?) {
            (Style::Flag, datum) => (*datum == Datum::Bool(true)).then(|| name.to_owned()),
            (Style::Bare, datum) => Some(datum.to_string()),
            (Style::Named, datum) => Some(format!("{name}={datum}")),
        });
    let words: Vec<String> = words.collect();
    if words.is_empty() { "-".to_owned() } else { words.join(" ") }
}

/// Whether a value says enough without its variable. A pointer or a value of an open sort does not.
fn is_symbol(datum: &Datum) -> bool {
    let Datum::Text(text) = datum else { return false };
    let stem = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_element = stem.len() < text.len() && (stem == "p" || stem.ends_with('_'));
    !is_element && !text.starts_with(['[', '{']) && !["none", "undefined"].contains(&text.as_str())
}

/// A column for each process, then one for each variable that belongs to no process.
pub(super) fn columns(run: &Run) -> Vec<Column> {
    let Some(first) = run.steps.first() else { return Vec::new() };
    let each = |name: &str| if let Some(Entry::Each(data)) = first.values.get(name) { Some(data) } else { None };
    let (locals, single): (Vec<&str>, Vec<&str>) = run.visible().partition(|name| each(name).is_some());
    // A bare value is clear if it is the only one, or the first symbol, which is mostly the program counter.
    let has_symbols = |name: &str| {
        let mut data = run.steps.iter().filter_map(|moment| moment.values.get(name));
        data.all(|entry| matches!(entry, Entry::Each(data) if data.iter().all(is_symbol)))
    };
    let bare = locals.iter().find(|name| locals.len() == 1 || !name.contains(['.', '[']) && has_symbols(name));
    // A `bool?` that is also `none` in this run is no mere flag.
    let is_flag = |name: &str| {
        let mut data = run.steps.iter().filter_map(|moment| moment.values.get(name)).flat_map(Entry::data);
        data.all(|datum| matches!(datum, Datum::Bool(_)))
    };
    let style = |name: &&str| match () {
        _ if is_flag(name) => Style::Flag,
        _ if Some(name) == bare => Style::Bare,
        _ => Style::Named,
    };
    let styles: Vec<Style> = locals.iter().map(style).collect();
    let size = locals.iter().filter_map(|name| each(name)).map(Vec::len).max().unwrap_or(0);
    let processes = (0..size).map(|process| Column {
        heading: format!("p{process}"),
        cells: run.steps.iter().map(|moment| letter(moment, &locals, &styles, process)).collect(),
    });
    let variables = single.iter().map(|&name| {
        let cell = |moment: &Moment| moment.values.get(name).and_then(|entry| entry.at(0)).map(Datum::to_string);
        let cells = run.steps.iter().map(|moment| cell(moment).unwrap_or_else(|| "?".to_owned())).collect();
        Column { heading: name.to_owned(), cells }
    });
    processes.chain(variables).collect()
}
