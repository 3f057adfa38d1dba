//! Results as text.

use std::fmt::{self, Display, Formatter};

use hyperreg_model::text::{align, count};

use super::focus::Shown;
use super::table::{Column, columns};
use super::{
    Answer, Attempt, Census, Doubt, Explanation, Lemma, Proof, ProofKind, QuantifiedProof, Rejection, Remedy, Report,
    Run, SortSize, Statement, Statistics, Suggestion, Tracks, Verdict, Warning, Witness, WitnessKind,
};

/// The widest table of variables. Past it, a run is listed as its changes.
const WIDTH: usize = 120;

fn sizes(sorts: &[SortSize], relation: &str) -> String {
    sorts.iter().map(|SortSize { name, size }| format!("{name} {relation} {size}")).collect::<Vec<_>>().join(", ")
}

/// A heading, and below it some lines, if there are any.
fn listed(heading: &str, lines: impl IntoIterator<Item = impl Display>) -> String {
    let lines: String =
        lines.into_iter().map(|line| format!("  {}\n", line.to_string().replace('\n', "\n  "))).collect();
    if lines.is_empty() { lines } else { format!("{heading}:\n{lines}") }
}

/// Lines that hold as many of the items as fit.
fn wrapped(items: impl Iterator<Item = String>, separator: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| line.len() + separator.len() + item.len() < WIDTH - 10) {
            Some(line) => *line += &format!("{separator}{item}"),
            None => lines.push(item),
        }
    }
    lines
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
        out.write_str(&listed("Why it holds", [self.reason().replace(". ", ".\n")]))?;
        match &self.kind {
            ProofKind::Regular(proof) => write!(out, "\n{proof}"),
            ProofKind::Quantified(proof) => proof.fmt(out),
        }
    }
}

impl Display for QuantifiedProof {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.sections().iter().try_for_each(|section| {
            let reason = section.reason.map(|reason| format!("// {}", reason.replace(". ", ".\n// ")));
            write!(out, "\n{}", listed(&section.heading, reason.iter().chain(&section.lines)))
        })
    }
}

impl Display for Census {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.sentences().iter().try_for_each(|sentence| writeln!(out, "{sentence}"))
    }
}

impl Display for Attempt {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.lack())?;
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

    fn claim(&self) -> Option<String> {
        let Statement { sentence, remarks, definitions, fairness, axioms, .. } = self.statement.as_ref()?;
        let sentences = [sentence].into_iter().chain(remarks).map(String::as_str).chain(self.expected_in_words());
        let lists = [("Definitions", definitions), ("Fairness", fairness), ("Axioms", axioms)];
        Some(
            listed(self.heading_of_statement(), sentences)
                + &lists.map(|(heading, lines)| listed(heading, lines)).concat(),
        )
    }

    /// All below the headline, each part after a blank line.
    fn details(&self) -> String {
        let suggestions: String = self.suggestions.iter().map(Suggestion::to_string).collect();
        let is_settled = self.suggestions.iter().all(|next| next.remedy == Remedy::NoAction);
        let holds = self.verdict == Verdict::Holds;
        let explanation = |Explanation { summary, declaration, .. }: &Explanation| {
            let lines = declaration.iter().flat_map(|declaration| declaration.lines());
            lines.fold(format!("{summary}\n"), |text, line| format!("{text}  {line}\n"))
        };
        let parts = [
            self.claim().filter(|_| holds),
            self.rejection.as_ref().map(Rejection::to_string),
            self.doubt.as_ref().map(|doubt| doubt.established().iter().map(|fact| format!("{fact}\n")).collect()),
            self.doubt.as_ref().and_then(|doubt| doubt.attempt.as_ref()).map(Attempt::to_string),
            self.explanation.as_ref().map(explanation),
            self.witness.as_ref().map(|witness| witness.text(self.explanation.as_ref())),
            self.witness.as_ref().and_then(|witness| witness.blame(self.explanation.as_ref()?)),
            self.claim().filter(|_| !holds),
            self.proof.as_ref().map(Proof::to_string),
            self.census.as_ref().map(Census::to_string),
            (!suggestions.is_empty())
                .then(|| format!("What {}:\n{suggestions}", if is_settled { "now" } else { "to try" })),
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

/// The summary and the details, but not the warnings. Among several properties, those that hold as they
/// should get no details.
impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.summary())?;
        if let [answer] = &self.properties[..] {
            return out.write_str(&answer.details());
        }
        let has_details = |answer: &&Answer| {
            answer.verdict != Verdict::Holds
                || answer.is_surprise()
                || answer.rejection.is_some()
                || answer.statistics.is_some()
        };
        // The properties share their instance, so one census speaks for all.
        if self.properties.iter().filter(has_details).all(|answer| answer.census.is_none())
            && let Some(census) = self.properties.iter().find_map(|answer| answer.census.as_ref())
        {
            write!(out, "\n{census}")?;
        }
        for answer in self.properties.iter().filter(has_details) {
            if let Some(details) = answer.details().strip_prefix('\n') {
                write!(out, "\n== {} ==\n{details}", answer.name.as_deref().unwrap_or("property"))?;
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
    fn caption(&self, run: &Run) -> String {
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

    /// The values of the first step, and after it only those that change.
    fn changes(&self, run: &Run, shown: &[Shown]) -> String {
        let mut rows = vec![vec!["step".to_owned(), "changes".to_owned()]];
        for (step, moment) in run.steps.iter().enumerate() {
            let places = shown.iter().flat_map(|shown| shown.owners.iter().map(|&owner| (shown.variable, owner)));
            let changes = places.filter_map(|(variable, owner)| {
                let value = run.value(step, &variable.name, owner)?;
                let is_new = step == 0 || run.value(step - 1, &variable.name, owner) != Some(value);
                is_new.then(|| format!("{}={value}", variable.of(owner)))
            });
            let mut lines = wrapped(changes, " ").into_iter();
            rows.push(vec![self.mark(step), lines.next().unwrap_or_default()]);
            let rule = moment.action.iter().map(|action| format!("then {action}"));
            rows.extend(lines.chain(rule).map(|line| vec![String::new(), line]));
        }
        align(&rows)
    }

    fn captioned(&self, mut table: impl FnMut(&Run) -> String) -> String {
        let tables: Vec<String> =
            self.traces.iter().map(|run| format!("{}:\n{}", self.caption(run), table(run))).collect();
        let last = self.traces.first().map_or(0, |run| run.steps.len().saturating_sub(1));
        tables.join("\n")
            + &match self.loop_start {
                Some(start) if start == last => format!("Step {start} repeats for ever.\n"),
                Some(start) => format!("Steps {start} to {last} repeat for ever.\n"),
                None => String::new(),
            }
    }

    /// The values that make the property fail.
    fn blame(&self, explanation: &Explanation) -> Option<String> {
        let step = explanation.step?;
        let values = explanation.places.iter().filter_map(|place| self.equation(place, step));
        Some(listed(&format!("To blame at step {step}"), wrapped(values, ", ")))
    }

    /// Each run as its changes, with every variable, and then the values to blame.
    pub(super) fn listing(&self, explanation: Option<&Explanation>) -> String {
        let shown = self.focus(explanation);
        self.captioned(|run| self.changes(run, &shown)) + &explanation.and_then(|it| self.blame(it)).unwrap_or_default()
    }

    /// Each run as a table, or as its changes if that would be too wide. Only an explanation can tell which variables
    /// nothing touches, and those are left out of the changes.
    fn text(&self, explanation: Option<&Explanation>) -> String {
        let (folded, shown): (Vec<_>, Vec<_>) =
            self.focus(explanation).into_iter().partition(|shown| shown.is_folded && explanation.is_some());
        // A column for each process is worth some more width.
        let width = if self.size.is_some() { WIDTH + WIDTH / 3 } else { WIDTH };
        self.captioned(|run| {
            let grid = self.grid(run, &columns(run));
            match (grid.lines().all(|line| line.len() <= width), folded.len()) {
                (true, _) => grid,
                (false, 0) => self.changes(run, &shown),
                (false, folded) => {
                    let left_out = count(folded, "untouched variable");
                    format!("{}Left out: {left_out}, which --json and --html show.\n", self.changes(run, &shown))
                }
            }
        })
    }
}

impl Display for Witness {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text(None))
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
