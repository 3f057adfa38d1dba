//! A report as one page that needs no other file. Every text of the user's goes through [`text`].
//!
//! Each verdict answers one question first: a counterexample what happened at a step, a proof what was proved, and an
//! unknown verdict how far the check came. Then each says what to do next.

mod picture;
mod proof;
mod witness;

use std::path::Path;

use hyperreg_model::text::count;

use super::{Answer, Attempt, Doubt, FORMAT_VERSION, Report, Statement, Suggestion, Verdict, Warning};
use witness::witness;

fn text(text: &str) -> String {
    html_escape::encode_quoted_attribute(text).into_owned()
}

/// A sentence in which backquotes mark code.
fn prose(sentence: &str) -> String {
    let piece = |(number, piece)| if number % 2 == 1 { element("code", piece) } else { text(piece) };
    sentence.split('`').enumerate().map(piece).collect::<String>().replace('\n', "<br>")
}

fn paragraph(sentence: &str) -> String {
    format!("<p>{}</p>\n", prose(sentence))
}

fn element(tag: &str, content: &str) -> String {
    format!("<{tag}>{}</{tag}>", text(content))
}

/// Lines of code, each of which wraps by itself.
fn lines(lines: &[impl ToString]) -> String {
    let spans: String = lines.iter().map(|line| element("span", &(line.to_string() + "\n"))).collect();
    if spans.is_empty() { spans } else { format!("<pre class=lines>{spans}</pre>\n") }
}

fn titled(heading: &str, html: String) -> String {
    if html.is_empty() { html } else { element("h4", heading) + &html }
}

/// What may be wider than the window. The keyboard can scroll it too.
fn scrolling(html: &str) -> String {
    format!("<div class=wide tabindex=0>{html}</div>\n")
}

fn table(rows: &[Vec<String>]) -> String {
    let row = |(number, cells): (usize, &Vec<String>)| {
        let tag = if number == 0 { "th" } else { "td" };
        format!("<tr>{}</tr>", cells.iter().map(|cell| element(tag, cell)).collect::<String>())
    };
    format!("<table>{}</table>", rows.iter().enumerate().map(row).collect::<String>())
}

fn glossary(heading: [&str; 2], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<_> = [heading.map(String::from).to_vec()].into_iter().chain(rows).collect();
    format!("<div class=glossary>{}</div>\n", table(&rows))
}

fn warning(warning: &Warning) -> String {
    let path = warning.path.as_ref().map(|path| witness(path, None)).unwrap_or_default();
    format!("<aside><p>Warning: {}</p>{path}</aside>\n", prose(&warning.message))
}

fn statement(heading: &str, statement: &Statement) -> String {
    let paragraphs = |sentences: &[String]| sentences.iter().map(|sentence| paragraph(sentence)).collect::<String>();
    format!(
        "<div class=statement><h3>{heading}</h3><p class=lead>{}</p>{}{}{}{}</div>\n",
        prose(&statement.sentence),
        paragraphs(&statement.remarks),
        titled("Definitions", lines(&statement.definitions)),
        titled("Fairness", paragraphs(&statement.fairness)),
        titled("Axioms", lines(&statement.axioms)),
    )
}

fn attempt(attempt: &Attempt) -> String {
    paragraph(attempt.lack())
        + &titled("The best attempt fails here", attempt.step.as_deref().map(paragraph).unwrap_or_default())
        + &titled("These hints did not help", lines(&attempt.useless_hints))
        + &titled("These lemmas are proved", lines(&attempt.lemmas))
}

fn doubt(doubt: &Doubt) -> String {
    let facts = doubt.established().into_iter().map(|fact| paragraph(&fact));
    let html: String = facts.chain(doubt.attempt.iter().map(attempt)).collect();
    if html.is_empty() { html } else { format!("<h3>How far the check came</h3>\n{html}") }
}

fn next_steps(suggestions: &[Suggestion]) -> String {
    let item = |suggestion: &Suggestion| {
        let command = suggestion.command_line().map(|line| element("pre", &line)).unwrap_or_default();
        format!("<li>{}{command}</li>", prose(&suggestion.message))
    };
    let items: String = suggestions.iter().map(item).collect();
    if items.is_empty() { items } else { format!("<div class=next><h3>What now</h3><ul>{items}</ul></div>\n") }
}

/// The headline in its colour. Green is only for a property that holds and should.
fn verdict(answer: &Answer) -> String {
    let class = if answer.is_surprise() { "surprise".to_owned() } else { answer.verdict.to_string().to_lowercase() };
    let runs = answer.statement.as_ref().and_then(Statement::runs).map(|runs| format!(" <small>{runs}</small>"));
    let headline = answer.headline();
    let (first, reason) = headline.split_once(": ").filter(|_| answer.doubt.is_some()).unwrap_or((&headline, ""));
    let reason =
        if reason.is_empty() { String::new() } else { format!(": <span class=reason>{}</span>", prose(reason)) };
    format!("<span class='verdict {class}'>{}</span>{reason}{}", prose(first), runs.unwrap_or_default())
}

fn expectation(answer: &Answer) -> String {
    let class = if answer.is_surprise() { "'expected surprise'" } else { "expected" };
    answer.expected_in_words().map(|words| format!("<p class={class}>{words}</p>")).unwrap_or_default()
}

/// The explanation, and the runs that show it.
fn evidence(answer: &Answer) -> String {
    let mut html: String = (answer.rejection.iter())
        .map(|found| paragraph(&found.sentence()) + &scrolling(&table(&found.rows())))
        .collect();
    html.extend(answer.doubt.iter().map(doubt));
    if let Some(explanation) = &answer.explanation {
        html += &format!("<p class=lead>{}</p>\n", prose(&explanation.summary));
        html.extend(explanation.declaration.iter().map(|declaration| element("pre", declaration)));
    }
    html.extend(answer.witness.iter().map(|found| witness(found, answer.explanation.as_ref())));
    html
}

/// The property as it was written, unless the sentence right below it has it. For a whole file it is itself a sentence.
fn property(answer: &Answer) -> String {
    let mut sentences = answer.statement.iter().filter(|_| answer.verdict == Verdict::Holds);
    match &answer.property {
        written if written.is_empty() || sentences.any(|it| it.sentence.contains(written)) => String::new(),
        sentence if sentence.contains('`') => paragraph(sentence),
        written => element("pre", written),
    }
}

fn section((number, answer): (usize, &Answer)) -> String {
    let name = answer.name.as_ref().map(|name| text(name) + ": ").unwrap_or_default();
    let claim = answer.statement.as_ref().map(|it| statement(answer.heading_of_statement(), it)).unwrap_or_default();
    let census = answer.census.iter().map(|census| paragraph(&census.sentences().join(" "))).collect();
    let (warnings, next) = (answer.warnings.iter().map(warning).collect(), next_steps(&answer.suggestions));
    let parts: [String; 6] = match answer.verdict {
        Verdict::Holds => {
            [claim, warnings, census, next, evidence(answer), answer.proof.iter().map(proof::proof).collect()]
        }
        _ => [evidence(answer), warnings, census, next, claim, String::new()],
    };
    format!(
        "<section id=p{number}><h2>{name}{}</h2>{}\n{}\n{}{}</section>\n",
        verdict(answer),
        expectation(answer),
        property(answer),
        parts.concat(),
        answer.statistics.iter().map(|statistics| element("pre", &statistics.to_string())).collect::<String>(),
    )
}

impl Report {
    /// The property, the verdict and the files, in the order in which a narrow tab should show them.
    fn title(&self) -> String {
        let subject = match &self.properties[..] {
            [only] => only.name.iter().map(|name| format!("{name}: ")).collect::<String>() + &only.verdict.to_string(),
            all => format!("{} of {} properties hold", self.valid().count(), all.len()),
        };
        let name = |input: &String| Path::new(input).file_name().map_or(input.clone(), |it| it.display().to_string());
        let files = self.inputs.iter().map(name).collect::<Vec<_>>().join(", ");
        if files.is_empty() { subject } else { format!("{subject} – {files}") }
    }

    fn overview(&self) -> String {
        let line = |(number, answer): (usize, &Answer)| {
            let name = text(answer.name.as_deref().unwrap_or("property"));
            format!("<li><a href=#p{number}>{name}</a>: {}{}</li>", verdict(answer), expectation(answer))
        };
        let items: String = self.properties.iter().enumerate().map(line).collect();
        format!("<nav aria-label='{}'><ul>{items}</ul></nav>\n", count(self.properties.len(), "verdict"))
    }

    /// One self-contained page.
    pub fn to_html(&self) -> String {
        let inputs: String = self.inputs.iter().map(|name| format!(" {}", element("code", name))).collect();
        let mut body = format!("<h1>hyperreg{inputs}</h1>\n");
        if self.properties.len() > 1 {
            body += &self.overview();
        }
        body.extend(self.warnings.iter().map(warning));
        body.extend(self.properties.iter().enumerate().map(section));
        if !self.system.is_empty() {
            body += &format!(
                "<details><summary>The system as automata</summary>{}</details>\n",
                proof::figures(self.system.iter())
            );
        }
        format!(
            "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n\
             <meta name=generator content='hyperreg, format {FORMAT_VERSION}'><link rel=icon href='data:,'>\n\
             {}\n<style>\n{}</style>\n{body}{}<script>\n{}</script>\n</html>\n",
            element("title", &self.title()),
            include_str!("page.css"),
            include_str!("notation.html"),
            include_str!("page.js"),
        )
    }
}
