//! A witness as one table with a column for each value, in which the runs take each step together.
//!
//! A row has the rule that led to it, and marks the values that this rule changed. `page.js` reads the panel of the
//! current step off the rows.

use std::collections::BTreeSet;

use hyperreg_model::text::count;

use super::{element, text};
use crate::report::focus::{FEW_VALUES, Shown};
use crate::report::{Explanation, Run, Witness};

/// The state at `step`, as the step from `before` leaves it.
#[derive(Clone, Copy)]
struct Arrival {
    before: Option<usize>,
    step: usize,
}

struct Table<'a> {
    witness: &'a Witness,
    shown: Vec<Shown<'a>>,
    /// The trace, the variable and the process of each value that is to blame.
    watched: BTreeSet<(&'a str, &'a str, Option<usize>)>,
    fails: Option<usize>,
}

fn classes(marks: &[(bool, &str)]) -> String {
    let names: Vec<&str> = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
    if names.is_empty() { String::new() } else { format!(" class='{}'", names.join(" ")) }
}

impl Table<'_> {
    fn columns(&self) -> impl Iterator<Item = (&Shown<'_>, Option<usize>)> {
        self.shown.iter().flat_map(|shown| shown.owners.iter().map(move |&owner| (shown, owner)))
    }

    /// The variables, and below them the processes.
    fn head(&self) -> String {
        let has_rules = self.witness.traces.iter().flat_map(|run| &run.steps).any(|moment| moment.action.is_some());
        let rule = if has_rules { "<span class=rule>reached by</span>" } else { "" };
        let mut variables = format!("<th class=side rowspan=2><div><span class=number>step</span>{rule}</div>");
        let mut processes = String::new();
        for Shown { variable, owners, is_folded } in self.shown.iter().filter(|shown| !shown.owners.is_empty()) {
            let extent = if owners[0].is_some() { format!("colspan={}", owners.len()) } else { "rowspan=2".to_owned() };
            let class = classes(&[(*is_folded, "folded")]);
            variables += &format!("<th {extent}{class}>{}", element("span", &variable.name));
            processes.extend(owners.iter().flatten().map(|process| format!("<th{class}>p{process}")));
        }
        format!("<thead><tr>{variables}<tr>{processes}</thead>\n")
    }

    fn row(&self, run: &Run, label: &str, Arrival { before, step }: Arrival, fails: bool) -> String {
        let action = before.and_then(|before| run.steps.get(before)?.action.as_ref());
        let rule = action.map(|action| format!("<span class=rule>{}</span>", text(&action.to_string())));
        let name = (self.witness.traces.len() > 1).then(|| format!("<span class=run>{}</span>", text(&run.name)));
        let side = [name, rule].into_iter().flatten().collect::<String>();
        let mut html = format!("<tr><th class=side><div><span class=number>{label}</span>{side}</div>");
        for (shown, owner) in self.columns() {
            let name = shown.variable.name.as_str();
            let value = run.value(step, name, owner);
            let mut others = self.witness.traces.iter().filter_map(|other| other.value(step, name, owner));
            let is_watched = self.watched.contains(&(run.name.as_str(), name, owner));
            let class = classes(&[
                (shown.is_folded, "folded"),
                (before.is_some_and(|before| run.value(before, name, owner) != value), "changed"),
                (value.is_some_and(|value| others.any(|other| other != value)), "differs"),
                (is_watched, "watched"),
                (is_watched && fails, "blamed"),
            ]);
            html += &format!("<td{class}>{}", text(&value.map(ToString::to_string).unwrap_or_default()));
        }
        html + "\n"
    }

    /// A group of rows for each step, and one more for the step that closes the loop.
    fn body(&self) -> String {
        let (steps, start) = (self.witness.traces.first().map_or(0, |run| run.steps.len()), self.witness.loop_start);
        let onward = (0..steps).map(|step| Arrival { before: step.checked_sub(1), step });
        let back = start.filter(|&start| start < steps).map(|step| Arrival { before: Some(steps - 1), step });
        let group = |(number, arrival): (usize, Arrival)| {
            let (step, closes, fails) = (arrival.step, number == steps, self.fails == Some(number));
            let class =
                classes(&[(start.is_some_and(|start| step >= start), "loop"), (closes, "closes"), (fails, "fails")]);
            let label = if closes { format!("↺{step}") } else { step.to_string() };
            let rows: String = self.witness.traces.iter().map(|run| self.row(run, &label, arrival, fails)).collect();
            format!("<tbody data-step={step}{class}>{rows}</tbody>")
        };
        onward.chain(back).enumerate().map(group).collect()
    }

    fn key(&self) -> String {
        let marks = [
            (true, "<span class=changed>changed by the step</span>"),
            (self.witness.traces.len() > 1, "<span class=differs>differs between the runs</span>"),
            (self.witness.loop_start.is_some(), "<span class=loop>repeats for ever</span>"),
            (!self.watched.is_empty(), "<span class=blamed>to blame</span>"),
        ];
        let mut html: String = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
        let folded = self.shown.iter().filter(|shown| shown.is_folded).count();
        if folded > 0 {
            html += &format!("<label><input type=checkbox> Show {}</label>", count(folded, "untouched variable"));
        }
        format!("<p class=key>{html}</p>")
    }
}

pub(super) fn witness(witness: &Witness, explanation: Option<&Explanation>) -> String {
    let places = explanation.iter().flat_map(|explanation| &explanation.places);
    let table = Table {
        witness,
        shown: witness.focus(explanation),
        watched: places.map(|place| (place.trace.as_str(), place.variable.as_str(), place.process)).collect(),
        fails: explanation.and_then(|explanation| explanation.step),
    };
    let names: Vec<String> = table.columns().map(|(shown, owner)| shown.variable.of(owner)).collect();
    // Paper does not scroll, so there a list of the changes takes the place of a wide table.
    let listing = match names.len() > FEW_VALUES {
        true => format!("<pre class=listing>{}</pre>", text(&witness.listing(explanation))),
        false => String::new(),
    };
    format!(
        "<div{class}><div class=stepper tabindex=0 role=group aria-label='The current step. Left and right arrows move.'>\
         <p class=controls><button data-go=start>Start</button><button data-go=back>Back</button>\
         <button data-go=next>Next</button>{failure}<output></output></p><div class=now aria-live=polite></div></div>\n\
         <div class=steps tabindex=0 role=group aria-label='All steps'><table data-names='{names}'>{head}{body}</table></div>\
         {key}</div>{listing}\n",
        class = classes(&[(true, "witness"), (!listing.is_empty(), "listed")]),
        failure = if table.fails.is_some() { "<button data-go=failure>Failure</button>" } else { "" },
        names = text(&serde_json::Value::from(names).to_string()),
        head = table.head(),
        body = table.body(),
        key = table.key(),
    )
}
