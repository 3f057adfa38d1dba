//! The protocol that a [`Process`] stands for.

use std::collections::BTreeMap;

use hyperreg_formats::language::{MOST_VALUES, is_usable_name};
use hyperreg_model::error::Error;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Process, Topology};

pub(super) const VARIABLE: &str = "state";

/// The words of the `Debug` text.
fn spelling(state: &impl std::fmt::Debug) -> String {
    let text = format!("{state:?}");
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

pub(super) fn name_states<P: Process>(process: &P) -> Result<Vec<(P::State, String)>, Error> {
    let (mut states, mut seen) = (process.states(), FxHashSet::default());
    states.retain(|state| seen.insert(state.clone()));
    if !(2..=MOST_VALUES as usize).contains(&states.len()) {
        return Err(Error::input(format!("a process has between 2 and {MOST_VALUES} states, not {}", states.len())));
    }
    let mut names: Vec<String> = states.iter().map(spelling).collect();
    // A first word that all share is the name of their type.
    let prefix = names[0].split_inclusive('_').next().unwrap_or_default().to_owned();
    if prefix.ends_with('_') && names.iter().all(|name| name.starts_with(&prefix)) {
        names.iter_mut().for_each(|name| *name = name.split_off(prefix.len()));
    }
    let labels = states.iter().flat_map(|state| process.labels(state));
    let mut taken: FxHashSet<String> = labels.chain([VARIABLE, "j", "k"]).map(String::from).collect();
    for name in &mut names {
        while !is_usable_name(name) || !taken.insert(name.clone()) {
            name.insert_str(0, "s_");
        }
    }
    Ok(states.into_iter().zip(names).collect())
}

fn identifier(kind: &str, name: &'static str) -> Result<&'static str, Error> {
    let fits = match kind {
        "label" => is_usable_name(name) && name != VARIABLE,
        _ => name.starts_with(char::is_alphabetic) && is_usable_name(&format!("{name}_")),
    };
    let cause = || format!("the {kind} {name:?} is reserved, or is not a letter followed by letters, digits and `_`");
    if fits { Ok(name) } else { Err(Error::input(cause())) }
}

fn among(process: &str, names: &[&str]) -> String {
    if names.is_empty() { "false".into() } else { format!("{VARIABLE}[{process}] in {{{}}}", names.join(", ")) }
}

struct Writer<'a, P: Process> {
    process: &'a P,
    states: &'a [(P::State, String)],
    names: FxHashMap<&'a P::State, &'a str>,
}

impl<'a, P: Process> Writer<'a, P> {
    fn name(&self, state: &P::State, method: &str) -> Result<&'a str, Error> {
        let unlisted = || Error::input(format!("`{method}` returns {state:?}, which `states` does not list"));
        self.names.get(state).copied().ok_or_else(unlisted)
    }

    /// The part of the guard and the statements for the processes `k` that satisfy `others`.
    fn reactions(&self, action: &str, others: &str) -> Result<(String, String), Error> {
        let (mut forbidding, mut moves) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (state, name) in self.states {
            match self.process.react(action, state) {
                None => forbidding.push(name.as_str()),
                Some(next) if next == *state => {}
                Some(next) => moves.entry(self.name(&next, "react")?).or_default().push(name.as_str()),
            }
        }
        let guard = (!forbidding.is_empty()).then(|| format!(" & !(exists k. {others} & {})", among("k", &forbidding)));
        let reaction = |(next, from): (&str, Vec<&str>)| {
            format!("\n    for k where {others} & {} {{ {VARIABLE}[k] := {next} }}", among("k", &from))
        };
        Ok((guard.unwrap_or_default(), moves.into_iter().map(reaction).collect()))
    }

    /// A rule for each action and outcome.
    fn rules(&self) -> Result<String, Error> {
        let (mut steps, mut meetings) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, BTreeMap<_, Vec<_>>>::new());
        for (state, name) in self.states {
            for (action, next) in self.process.step(state) {
                steps
                    .entry((identifier("action", action)?, self.name(&next, "step")?))
                    .or_default()
                    .push(name.as_str());
            }
            for (partner, partner_name) in self.states {
                for (action, own, other) in self.process.meet(state, partner) {
                    // A state that stays needs no assignment, which lets more meetings share a rule.
                    let change = |next, from| (next != from).then(|| self.name(next, "meet")).transpose();
                    let outcome = (identifier("action", action)?, change(&own, state)?, change(&other, partner)?);
                    meetings.entry(outcome).or_default().entry(name.as_str()).or_default().push(partner_name.as_str());
                }
            }
        }
        let mut text = String::new();
        for ((action, next), from) in steps {
            let (from, (allowed, reactions)) = (among("i", &from), self.reactions(action, "k != i")?);
            text += &format!("rule {action}(i) when {from}{allowed} {{\n    {VARIABLE}[i] := {next}{reactions}\n}}\n");
        }
        let partners = if self.process.topology() == Topology::Clique { "" } else { "j = right(i) & " };
        for ((action, own, other), from) in meetings {
            let pairs = from.iter().map(|(own, others)| format!("{VARIABLE}[i] = {own} & {}", among("j", others)));
            let (from, (allowed, reactions)) =
                (pairs.collect::<Vec<_>>().join(" | "), self.reactions(action, "k != i & k != j")?);
            let assign = |(at, next): (&str, Option<&str>)| Some(format!("\n    {VARIABLE}[{at}] := {}", next?));
            let changes: String = [("i", own), ("j", other)].into_iter().filter_map(assign).collect();
            text += &format!("rule {action}(i, j) when {partners}({from}){allowed} {{{changes}{reactions}\n}}\n");
        }
        Ok(text)
    }
}

pub(super) fn protocol<P: Process>(process: &P, states: &[(P::State, String)]) -> Result<String, Error> {
    let writer = Writer { process, states, names: states.iter().map(|(state, name)| (state, name.as_str())).collect() };
    let all: Vec<&str> = states.iter().map(|(_, name)| name.as_str()).collect();
    let initial = |is_first| {
        let names =
            process.initial(is_first).iter().map(|state| writer.name(state, "initial")).collect::<Result<Vec<_>, _>>();
        names.map(|names| among("i", &names))
    };
    let topology = if process.topology() == Topology::Ring { "ring" } else { "line" };
    let mut text = format!("version 1\n{topology}\nvar {VARIABLE}: {{{}}}\n", all.join(", "));
    text += &format!("init forall i. first(i) ? {} : {}\n", initial(true)?, initial(false)?);
    let mut labels = BTreeMap::<_, Vec<_>>::new();
    for (state, name) in states {
        for label in process.labels(state) {
            labels.entry(identifier("label", label)?).or_default().push(name.as_str());
        }
    }
    text.extend(labels.iter().map(|(label, names)| format!("define {label}(i) = {}\n", among("i", names))));
    text += &writer.rules()?;
    for action in process.fair_actions() {
        text += &format!("fair {{{}}}\n", identifier("action", action)?);
    }
    Ok(text)
}
