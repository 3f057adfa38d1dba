//! Which variables of a witness deserve a look first, for text and for HTML.

use std::collections::BTreeSet;

use super::{Datum, Entry, Explanation, Place, Run, Variable, Witness};

/// With no more values than this in a state, none is folded away.
pub(super) const FEW_VALUES: usize = 8;

/// Why a variable is worth a look. Earlier reasons are better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Blamed,
    ReadAndVaries,
    Varies,
    ReadByProperty,
    ReadByRule,
    Untouched,
}

pub(super) struct Shown<'a> {
    pub variable: &'a Variable,
    /// The process of each of its values.
    pub owners: Vec<Option<usize>>,
    /// Neither the property nor a rule that fires touches it.
    pub is_folded: bool,
}

impl Run {
    pub(super) fn value(&self, step: usize, variable: &str, process: Option<usize>) -> Option<&Datum> {
        self.steps.get(step)?.values.get(variable)?.at(process.unwrap_or(0))
    }
}

impl Witness {
    /// The variables of all its runs that the user knows, the most telling first.
    pub(super) fn focus(&self, explanation: Option<&Explanation>) -> Vec<Shown<'_>> {
        let nothing = Explanation::default();
        let Explanation { places, read_by_property, read_by_rules, .. } = explanation.unwrap_or(&nothing);
        let blamed: BTreeSet<&String> = places.iter().map(|place| &place.variable).collect();
        let [by_property, by_rules] = [read_by_property, read_by_rules].map(BTreeSet::from_iter);
        let (mut seen, mut all) = (BTreeSet::new(), Vec::new());
        let variables = self.traces.iter().flat_map(|run| &run.variables);
        for variable in variables.filter(|variable| !variable.hidden && seen.insert(&variable.name)) {
            let name = &variable.name;
            let mut entries = self.traces.iter().flat_map(|run| &run.steps).filter_map(|step| step.values.get(name));
            let first = entries.next();
            let reason = match (entries.any(|entry| Some(entry) != first), by_property.contains(name)) {
                _ if blamed.contains(name) => Reason::Blamed,
                (true, true) => Reason::ReadAndVaries,
                (true, false) => Reason::Varies,
                (false, true) => Reason::ReadByProperty,
                _ if by_rules.contains(name) => Reason::ReadByRule,
                _ => Reason::Untouched,
            };
            let owners = match first {
                Some(Entry::Each(data)) => (0..data.len()).map(Some).collect(),
                _ => vec![None],
            };
            all.push((reason, variable, owners));
        }
        all.sort_by_key(|(reason, ..)| *reason);
        let folds = all.iter().map(|(.., owners)| owners.len()).sum::<usize>() > FEW_VALUES
            && all.iter().any(|(reason, ..)| *reason != Reason::Untouched);
        let shown =
            |(reason, variable, owners)| Shown { variable, owners, is_folded: folds && reason == Reason::Untouched };
        all.into_iter().map(shown).collect()
    }

    /// The value at a place as an equation, with its trace if there are several.
    pub(super) fn equation(&self, place: &Place, step: usize) -> Option<String> {
        let run = self.traces.iter().find(|run| run.name == place.trace)?;
        let variable = run.variables.iter().find(|variable| variable.name == place.variable)?;
        let trace = if self.traces.len() > 1 { format!("{}: ", run.name) } else { String::new() };
        Some(format!("{trace}{} = {}", variable.of(place.process), run.value(step, &place.variable, place.process)?))
    }
}
