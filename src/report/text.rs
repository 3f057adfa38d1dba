//! Results as text.

use std::fmt::{self, Display, Formatter};

use hyperreg_model::text::{align, count};

use super::table::{Column, columns};
use super::{
    Answer, Attempt, Doubt, Entry, Lemma, Missing, Proof, ProofKind, QuantifiedProof, Rejection, Remedy, Report, Run,
    SortSize, Statistics, Suggestion, Tracks, Verdict, Warning, Witness, WitnessKind,
};

/// The widest table of variables. Past it, a run is listed as its changes.
const WIDTH: usize = 120;

fn sizes(sorts: &[SortSize], relation: &str) -> String {
    sorts.iter().map(|SortSize { name, size }| format!("{name} {relation} {size}")).collect::<Vec<_>>().join(", ")
}

/// A heading, and below it some lines, if there are any.
fn listed(heading: &str, lines: impl IntoIterator<Item = impl Display>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("  {line}\n")).collect();
    if lines.is_empty() { lines } else { format!("{heading}:\n{lines}") }
}

impl Display for Lemma {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match &self.declaration {
            Some(declaration) => out.write_str(declaration),
            None => write!(out, "invariant {}: {}", self.name, self.condition),
        }
    }
}

impl Display for Proof {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ProofKind::Regular(proof) => proof.fmt(out),
            ProofKind::Quantified(proof) => proof.fmt(out),
        }
    }
}

impl Display for QuantifiedProof {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let shown = listed("Lemmas", &self.lemmas) + &listed("Hints", &self.hints);
        out.write_str(if shown.is_empty() { "The proof needs no lemma.\n" } else { &shown })
    }
}

impl Display for Attempt {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let missing = match self.missing {
            Missing::Invariant => "an invariant",
            Missing::Rank => "a rank",
            Missing::Witness => "a witness for an existential trace",
        };
        writeln!(out, "The proof lacks {missing}.")?;
        out.write_str(&listed("The best attempt fails here", self.step.iter().flat_map(|step| step.lines())))?;
        out.write_str(&listed("These hints did not help", &self.useless_hints))?;
        out.write_str(&listed("These lemmas are proved", &self.lemmas))
    }
}

impl Display for Verdict {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Verdict::Holds => "HOLDS",
            Verdict::Unknown => "UNKNOWN",
            Verdict::Violated => "VIOLATED",
        })
    }
}

impl Answer {
    /// The verdict with its size or its reason: `VIOLATED at size 3`.
    pub fn headline(&self) -> String {
        let sorts = if self.sorts.is_empty() { String::new() } else { format!(" ({})", sizes(&self.sorts, "=")) };
        let scope = match (&self.doubt, self.size) {
            (Some(doubt), _) => return format!("{}: {}", self.verdict, doubt.reason),
            (None, Some(size)) if self.smaller_undecided => format!(" with {size} processes"),
            (None, Some(size)) => format!(" at size {size}"),
            (None, None) if self.parameterized => " for every size".to_owned(),
            (None, None) => String::new(),
        };
        format!("{}{scope}{sorts}{}", self.verdict, self.additions())
    }

    pub(super) fn expectation(&self) -> &'static str {
        match (self.expected, self.verdict) {
            (Some(Verdict::Violated), _) if self.run_time_error.is_some() => " (not the expected violation)",
            (Some(Verdict::Violated), Verdict::Violated) => " (as expected)",
            (Some(Verdict::Violated), Verdict::Holds) if self.holds_unexpectedly() => " (expected a violation)",
            (Some(Verdict::Holds), Verdict::Violated) => " (expected to hold)",
            _ => "",
        }
    }

    /// All below the headline, each part after a blank line.
    fn details(&self) -> String {
        let suggestions: String =
            self.suggestions.iter().filter(|next| next.remedy != Remedy::NoAction).map(Suggestion::to_string).collect();
        let parts = [
            self.rejection.as_ref().map(Rejection::to_string),
            self.doubt.as_ref().map(|doubt| doubt.established().iter().map(|fact| format!("{fact}\n")).collect()),
            self.doubt.as_ref().and_then(|doubt| doubt.attempt.as_ref()).map(Attempt::to_string),
            self.explanation.as_ref().map(|explanation| format!("{}\n", explanation.summary)),
            self.witness.as_ref().map(Witness::to_string),
            self.proof.as_ref().map(Proof::to_string),
            (!suggestions.is_empty()).then(|| format!("What to try:\n{suggestions}")),
            self.statistics.as_ref().map(Statistics::to_string),
        ];
        parts.iter().flatten().filter(|part| !part.is_empty()).map(|part| format!("\n{part}")).collect()
    }
}

impl Doubt {
    pub(super) fn established(&self) -> Vec<String> {
        let sorts = (!self.sorts_up_to.is_empty()).then(|| format!(" ({})", sizes(&self.sorts_up_to, "<=")));
        let from = if self.holds_from > 1 { format!(" from {}", self.holds_from) } else { String::new() };
        let sizes =
            format!("The property holds at every size{from} up to {}{}.", self.holds_up_to, sorts.unwrap_or_default());
        let states = format!("The SAT search found no proof with up to {}.", count(self.exhausted_states, "state"));
        let facts = [(self.holds_up_to, sizes), (self.exhausted_states, states)];
        facts.into_iter().filter(|(bound, _)| *bound > 0).map(|(_, fact)| fact).collect()
    }
}

impl Report {
    /// One line for each property. With one property, the line starts with the verdict.
    pub fn summary(&self) -> String {
        if let [answer] = &self.properties[..] {
            let remark = if answer.holds_unexpectedly() { answer.expectation() } else { "" };
            return format!("{}{remark}\n", answer.headline());
        }
        let line = |answer: &Answer| {
            format!("{}: {}{}\n", answer.name.as_deref().unwrap_or("property"), answer.headline(), answer.expectation())
        };
        self.properties.iter().map(line).collect()
    }
}

/// The summary and the details, but not the warnings. Among several properties, those that hold get no details.
impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.summary())?;
        if let [answer] = &self.properties[..] {
            return out.write_str(&answer.details());
        }
        for answer in &self.properties {
            let details = answer.details();
            if !details.is_empty()
                && (answer.verdict != Verdict::Holds || answer.rejection.is_some() || answer.statistics.is_some())
            {
                write!(out, "\n== {} ==\n{}", answer.name.as_deref().unwrap_or("property"), &details[1..])?;
            }
        }
        Ok(())
    }
}

impl Display for Answer {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}\n{}", self.headline(), self.details())
    }
}

impl Witness {
    pub(super) fn caption(&self, run: &Run) -> String {
        match self.kind {
            WitnessKind::Counterexample | WitnessKind::Example => format!("Trace {}", run.name),
            WitnessKind::Path => "Path".to_owned(),
            WitnessKind::Play => "Play".to_owned(),
        }
    }

    fn mark(&self, step: usize) -> String {
        match self.loop_start {
            Some(start) if step == start => format!("{step} >"),
            Some(start) if step > start => format!("{step} |"),
            _ => step.to_string(),
        }
    }

    fn grid(&self, run: &Run, columns: &[Column]) -> String {
        let mut heading = vec!["step".to_owned()];
        heading.extend(columns.iter().map(|column| column.heading.clone()));
        heading.extend(run.steps.iter().any(|moment| moment.action.is_some()).then(|| "then".to_owned()));
        let rows = run.steps.iter().enumerate().map(|(step, moment)| {
            let cells = columns.iter().map(|column| column.cells[step].clone());
            [self.mark(step)].into_iter().chain(cells).chain(moment.action.iter().map(ToString::to_string)).collect()
        });
        align(&[heading].into_iter().chain(rows).collect::<Vec<_>>())
    }

    /// Every value of the first step, and after it only those that change.
    fn changes(&self, run: &Run) -> String {
        let assignments = |step: usize| {
            let shown = run.variables.iter().filter(|variable| !variable.hidden);
            let values = shown.flat_map(|variable| match run.steps[step].values.get(&variable.name) {
                Some(Entry::One(datum)) => vec![format!("{}={datum} ", variable.name)],
                Some(Entry::Each(data)) => {
                    data.iter().enumerate().map(|(at, datum)| format!("{}={datum} ", variable.of(at))).collect()
                }
                None => vec![format!("{}=? ", variable.name)],
            });
            values.collect::<Vec<String>>()
        };
        let (mut rows, mut before) = (vec![vec!["step".to_owned(), "changes".to_owned()]], Vec::new());
        for (step, moment) in run.steps.iter().enumerate() {
            rows.push(vec![self.mark(step), String::new()]);
            let now = assignments(step);
            for (_, change) in now.iter().enumerate().filter(|&(at, value)| before.get(at) != Some(value)) {
                match rows.last_mut().map(|row| &mut row[1]) {
                    Some(line) if line.is_empty() || line.len() + change.len() < WIDTH - 10 => *line += change,
                    _ => rows.push(vec![String::new(), change.clone()]),
                }
            }
            rows.extend(moment.action.iter().map(|action| vec![String::new(), format!("then {action}")]));
            before = now;
        }
        align(&rows)
    }
}

impl Display for Witness {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for (number, run) in self.traces.iter().enumerate() {
            let columns = columns(run);
            let mut table = self.grid(run, &columns);
            // A column for each process is worth some more width.
            let width = if self.size.is_some() { WIDTH + WIDTH / 3 } else { WIDTH };
            if table.lines().any(|line| line.len() > width) {
                table = self.changes(run);
            }
            write!(out, "{}{}:\n{table}", if number == 0 { "" } else { "\n" }, self.caption(run))?;
        }
        let last = self.traces.first().map_or(0, |run| run.steps.len().saturating_sub(1));
        match self.loop_start {
            Some(start) if start == last => writeln!(out, "Step {start} repeats for ever."),
            Some(start) => writeln!(out, "Steps {start} to {last} repeat for ever."),
            None => Ok(()),
        }
    }
}

impl Suggestion {
    /// The command, quoted for a POSIX shell.
    pub fn command_line(&self) -> Option<String> {
        shlex::try_join(self.command.as_ref()?.iter().map(String::as_str)).ok()
    }
}

impl Display for Suggestion {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "  - {}", self.message.replace('\n', "\n    "))?;
        self.command_line().iter().try_for_each(|line| writeln!(out, "      {line}"))
    }
}

impl Display for Warning {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "warning: {}", self.message)?;
        self.path.iter().try_for_each(|path| write!(out, "{path}"))
    }
}

impl Display for Statistics {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut rows = vec![["step", "runs", "seconds", "largest"].map(String::from).to_vec()];
        for step in &self.steps {
            let sizes: Vec<String> = step.sizes.iter().map(|(what, size)| format!("{size} {what}")).collect();
            rows.push(vec![step.step.clone(), step.runs.to_string(), format!("{:.4}", step.seconds), sizes.join(", ")]);
        }
        write!(out, "Statistics ({:.4} s in all):\n{}", self.seconds, align(&rows))
    }
}

/// A Mata file: the tracks as comments, and then the skeleton.
impl Display for Tracks {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let row =
            |(bit, track): (usize, &super::Track)| vec![bit.to_string(), track.name.clone(), track.meaning.clone()];
        writeln!(out, "# The bits of a letter, from the left:")?;
        let rows: Vec<_> = self.tracks.iter().enumerate().map(row).collect();
        align(&rows).lines().try_for_each(|line| writeln!(out, "#{line}"))?;
        write!(out, "\n{}", self.skeleton)
    }
}
