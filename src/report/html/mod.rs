//! A report as one page that needs no other file. Every text of the user's goes through [`text`].

mod picture;

use super::table::{Column, columns};
use super::{Answer, Automaton, FORMAT_VERSION, Proof, ProofKind, Report, Run, Suggestion, Warning, Witness};
use picture::Picture;

/// The most characters of one row of a picture's legend, and of a legend that is shown unfolded.
const LEGEND_ROW: usize = 160;
const LEGEND: usize = 1000;

fn text(text: &str) -> String {
    html_escape::encode_quoted_attribute(text).into_owned()
}

/// A sentence in which backquotes mark code.
fn prose(sentence: &str) -> String {
    let piece = |(number, piece)| if number % 2 == 1 { element("code", piece) } else { text(piece) };
    sentence.split('`').enumerate().map(piece).collect::<String>().replace('\n', "<br>")
}

fn element(tag: &str, content: &str) -> String {
    format!("<{tag}>{}</{tag}>", text(content))
}

fn table(rows: &[Vec<String>]) -> String {
    let row = |(number, cells): (usize, &Vec<String>)| {
        format!(
            "<tr>{}</tr>",
            cells.iter().map(|cell| element(if number == 0 { "th" } else { "td" }, cell)).collect::<String>()
        )
    };
    format!("<div class=wide><table>{}</table></div>\n", rows.iter().enumerate().map(row).collect::<String>())
}

fn glossary(heading: [&str; 2], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<_> = [heading.map(String::from).to_vec()].into_iter().chain(rows).collect();
    format!("<div class=glossary>{}</div>", table(&rows))
}

/// Whether a part of a formula reads the variable on this run: as `x[A]`, `x_A`, `"x"_A`, `{x}_A`, or with no trace.
fn reads(part: &str, variable: &str, run: &Run, witness: &Witness) -> bool {
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    part.match_indices(variable).filter(|&(at, _)| !part[..at].ends_with(in_name)).any(|(at, _)| {
        let rest = part[at + variable.len()..].trim_start_matches(['"', '}']);
        let trace = rest.strip_prefix(['[', '_']).and_then(|rest| rest.split(|c| !in_name(c)).next());
        match witness.traces.iter().find(|other| Some(other.name.as_str()) == trace) {
            Some(named) => named.name == run.name,
            None => !rest.starts_with(in_name),
        }
    })
}

/// One run. A cell is marked where it differs from the same cell of another run.
fn grid(witness: &Witness, run: &Run, own: &[Column], all: &[Vec<Column>], answer: Option<&Answer>) -> String {
    let explanation = answer.and_then(|answer| answer.explanation.as_ref());
    let blamed: Vec<usize> =
        explanation.iter().flat_map(|found| &found.bindings).flat_map(|to| to.processes.clone()).collect();
    let twins = |column: &Column| {
        all.iter().filter_map(|other| other.iter().find(|twin| twin.heading == column.heading)).collect()
    };
    let twins: Vec<Vec<&Column>> = own.iter().map(twins).collect();
    let part = explanation.and_then(|found| found.part.as_deref()).unwrap_or_default();
    let is_blamed = |column: &Column| match column.process {
        Some(process) => blamed.contains(&process),
        None => reads(part, &column.heading, run, witness),
    };
    let has_actions = run.steps.iter().any(|moment| moment.action.is_some());
    let mut html = format!("<div class=wide><table>{}<tr><th>step</th>", element("caption", &witness.caption(run)));
    html.extend(own.iter().map(|column| element("th", &column.heading)));
    html += if has_actions { "<th>then</th></tr>\n" } else { "</tr>\n" };
    let classes =
        |marks: &[(bool, &str)]| marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect::<Vec<_>>().join(" ");
    for (step, moment) in run.steps.iter().enumerate() {
        let fails = explanation.is_some_and(|found| found.step == Some(step));
        let marks = [(witness.loop_start.is_some_and(|start| step >= start), "loop"), (fails, "fails")];
        html += &format!("<tr data-step={step} class='{}'><th>{step}</th>", classes(&marks));
        for (column, twins) in own.iter().zip(&twins) {
            let cell = &column.cells[step];
            let marks = [
                (twins.iter().any(|twin| twin.cells.get(step) != Some(cell)), "differs"),
                (step > 0 && column.cells[step - 1] != *cell, "changed"),
                (fails && is_blamed(column), "blamed"),
            ];
            html += &format!("<td class='{}'>{}</td>", classes(&marks), text(cell));
        }
        if has_actions {
            html += &format!(
                "<td class=action>{}</td>",
                text(&moment.action.as_ref().map(ToString::to_string).unwrap_or_default())
            );
        }
        html += "</tr>\n";
    }
    html + "</table></div>"
}

fn witness(witness: &Witness, answer: Option<&Answer>) -> String {
    let all: Vec<Vec<Column>> = witness.traces.iter().map(columns).collect();
    let grids: String =
        witness.traces.iter().zip(&all).map(|(run, own)| grid(witness, run, own, &all, answer)).collect();
    let keys = [
        (true, "<span class=changed>changed</span>"),
        (witness.traces.len() > 1, "<span class=differs>differs between traces</span>"),
        (witness.loop_start.is_some(), "<span class=loop>repeats for ever</span>"),
        (grids.contains(" fails'") || grids.contains("'fails'"), "<span class=fails>where it fails</span>"),
        (grids.contains("blamed'"), "<span class=blamed>to blame</span>"),
    ];
    format!(
        "<div class=witness tabindex=0 data-loop='{}'><p class=controls><button data-move=-1>Back</button> \
         <button data-move=1>Next step</button> <output></output> {}</p><div class=row>{grids}</div></div>\n",
        witness.loop_start.map(|start| start.to_string()).unwrap_or_default(),
        keys.iter().filter(|key| key.0).map(|key| key.1).collect::<String>(),
    )
}

/// Long conditions on letters are cut, and a long legend is folded.
fn legend(mut rows: Vec<Vec<String>>) -> String {
    let mut is_cut = false;
    for cell in rows.iter_mut().flatten().filter(|cell| cell.chars().count() > LEGEND_ROW) {
        (*cell, is_cut) = (format!("{cell:.LEGEND_ROW$}…"), true);
    }
    let is_long = rows.iter().flatten().map(String::len).sum::<usize>() > LEGEND;
    let note = if is_cut { "<p>Long labels are cut. The JSON of the result has them whole.</p>" } else { "" };
    let html = glossary(["label", "letters"], rows) + note;
    if is_long { format!("<details><summary>Labels</summary>{html}</details>") } else { html }
}

fn figures<'a>(automata: impl Iterator<Item = &'a Automaton>) -> String {
    let figure = |automaton: &Automaton| {
        let content = match picture::draw(automaton) {
            Some(Picture { svg, legend }) if legend.is_empty() => format!("<div class=wide>{svg}</div>"),
            Some(Picture { svg, legend }) => {
                format!("<div class=wide>{svg}</div>{}", self::legend(legend))
            }
            None => element("p", "It is too large to draw."),
        };
        format!("<figure>{}{content}</figure>\n", element("figcaption", &automaton.heading()))
    };
    format!("<div class=row>{}</div>\n", automata.map(figure).collect::<String>())
}

fn proof(proof: &Proof) -> String {
    let mut html = String::from("<h3>Proof</h3>\n");
    let ProofKind::Regular(proof) = &proof.kind else { return html + &element("pre", &proof.to_string()) };
    let invariants = proof.formula.iter().chain(&proof.expression).map(|text| ("Invariant", text));
    let counts = proof.conserved.iter().map(|text| ("Conserved", text));
    for (label, fact) in
        invariants.chain(counts).chain(proof.ranking.iter().map(|text| ("The relation ranks by", text)))
    {
        html += &format!("<p>{label}:</p>{}\n", element("pre", fact));
    }
    html += &figures([&proof.invariant].into_iter().chain(&proof.relation).chain(&proof.strategies));
    let tracks = proof.tracks.iter().map(|track| vec![track.name.clone(), track.meaning.clone()]);
    html + &format!("<details><summary>Tracks</summary>{}</details>\n", glossary(["track", "meaning"], tracks))
}

fn warning(warning: &Warning) -> String {
    let path = warning.path.as_ref().map(|path| witness(path, None)).unwrap_or_default();
    format!("<aside><p>Warning: {}</p>{path}</aside>\n", prose(&warning.message))
}

fn suggestion(suggestion: &Suggestion) -> String {
    let command = suggestion.command_line().map(|line| element("pre", &line)).unwrap_or_default();
    format!("<li>{}{command}</li>", prose(&suggestion.message))
}

fn verdict(answer: &Answer) -> String {
    let class = answer.verdict.to_string().to_lowercase();
    format!("<span class={class}>{}</span>{}", text(&answer.headline()), answer.expectation())
}

fn section((number, answer): (usize, &Answer)) -> String {
    let name = answer.name.as_ref().map(|name| text(name) + ": ").unwrap_or_default();
    let mut html =
        format!("<section id=p{number}><h2>{name}{}</h2>\n{}\n", verdict(answer), element("pre", &answer.property));
    html.extend(
        answer.rejection.iter().map(|found| format!("<p>{}</p>{}", prose(&found.sentence()), table(&found.rows()))),
    );
    html.extend(answer.doubt.iter().flat_map(|doubt| doubt.established()).map(|fact| element("p", &fact)));
    html.extend(
        answer.doubt.iter().flat_map(|doubt| &doubt.attempt).map(|attempt| element("pre", &attempt.to_string())),
    );
    html.extend(answer.explanation.iter().map(|explanation| format!("<p>{}</p>\n", prose(&explanation.summary))));
    html.extend(answer.witness.iter().map(|found| witness(found, Some(answer))));
    html.extend(answer.proof.iter().map(proof));
    html.extend(answer.warnings.iter().map(warning));
    if !answer.suggestions.is_empty() {
        html +=
            &format!("<h3>What to do</h3><ul>{}</ul>\n", answer.suggestions.iter().map(suggestion).collect::<String>());
    }
    html.extend(answer.statistics.iter().map(|statistics| element("pre", &statistics.to_string())));
    html + "</section>\n"
}

impl Report {
    /// One self-contained page.
    pub fn to_html(&self) -> String {
        let mut body = String::new();
        if !self.inputs.is_empty() {
            let names: Vec<String> = self.inputs.iter().map(|name| element("code", name)).collect();
            body += &format!("<p class=inputs>Checked: {}</p>\n", names.join(" "));
        }
        body += include_str!("notation.html");
        if self.properties.len() > 1 {
            let line = |(number, answer): (usize, &Answer)| {
                format!(
                    "<li><a href=#p{number}>{}</a>: {}</li>",
                    text(answer.name.as_deref().unwrap_or("property")),
                    verdict(answer)
                )
            };
            body +=
                &format!("<nav><ul>{}</ul></nav>\n", self.properties.iter().enumerate().map(line).collect::<String>());
        }
        body.extend(self.warnings.iter().map(warning));
        body.extend(self.properties.iter().enumerate().map(section));
        if !self.system.is_empty() {
            body += &format!("<section><h2>The system</h2>{}</section>\n", figures(self.system.iter()));
        }
        format!(
            "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n\
             <meta name=generator content='hyperreg, format {FORMAT_VERSION}'><link rel=icon href='data:,'>\n\
             <title>hyperreg: {}</title>\n<style>\n{}</style>\n<h1>hyperreg</h1>\n{body}<script>\n{}</script>\n</html>\n",
            self.verdict(),
            include_str!("page.css"),
            include_str!("page.js"),
        )
    }
}
