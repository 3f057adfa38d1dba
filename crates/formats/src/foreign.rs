//! Inputs that hyperreg does not read, recognized so that it can say what they are.

use hyperreg_model::error::Error;
use hyperreg_model::source::Source;

use super::syntax::{Parser, TokenKind, first_tokens};

const CPP_DIRECTIVES: [&str; 7] = ["define", "include", "if", "ifdef", "ifndef", "undef", "pragma"];
const M4_MACROS: [&str; 9] =
    ["define", "include", "divert", "ifdef", "ifelse", "changecom", "changequote", "pushdef", "forloop"];

fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// The preprocessor that a line is meant for, and the command that runs it.
pub(super) fn preprocessor(line: &str) -> Option<(&'static str, &'static str)> {
    if let Some(directive) = line.strip_prefix('#') {
        let (word, _) = first_word(directive.trim_start());
        return (CPP_DIRECTIVES.contains(&word) || word.parse::<u32>().is_ok())
            .then_some(("the C preprocessor", "cpp -P"));
    }
    let (word, rest) = first_word(line);
    let is_macro = |word: &str| word == "dnl" || M4_MACROS.contains(&word) && rest.starts_with('(');
    match word.strip_prefix("m4_") {
        Some(word) => is_macro(word).then_some(("m4", "m4 -P")),
        None => is_macro(word).then_some(("m4", "m4")),
    }
}

/// What a file is that could not be read as a model, if it is something well known.
pub(super) fn model(source: &Source) -> Option<Error> {
    let [first, second] = first_tokens(source);
    if matches!(first, "aag" | "aig") && second.parse::<u64>().is_ok() {
        return Some(
            source.error_at(first, "AIGER circuits are not supported: convert this one to NuSMV with `aigtosmv`"),
        );
    }
    if let Some(at) = source.text().find("endmodule").filter(|_| first != "MODULE") {
        let place = if first == "module" { first } else { &source.text()[at..at + "endmodule".len()] };
        return Some(
            source.error_at(place, "Verilog is not supported: convert it to NuSMV, as Yosys does with `write_smv`"),
        );
    }
    // The shell empties the output before the preprocessor reads its input, so the two must differ.
    let output = if source.name().ends_with("expanded.smv") { "plain.smv" } else { "expanded.smv" };
    let argument = source.argument();
    source.text().lines().map(str::trim).find_map(|line| {
        let ((tool, command), file) = (preprocessor(line)?, shlex::try_quote(&argument).ok()?);
        Some(source.error_at(line, format!("this file is for {tool}: expand it with `{command} {file} > {output}`")))
    })
}

/// Refuses the quantifiers `E x.` and `A x.`, which bind a trajectory or a proposition.
pub(super) fn ensure_hyperltl(parser: &Parser) -> Result<(), Error> {
    let text = |at: usize| parser.text_ahead(at);
    let binds = |&at: &usize| {
        matches!(text(at), "E" | "A") && parser.ahead(at + 1).kind == TokenKind::Name && text(at + 2) == "."
    };
    let Some(at) = (0..parser.tokens.len()).filter(|&at| at == 0 || text(at - 1) == ".").find(binds) else {
        return Ok(());
    };
    let is_index = (0..parser.tokens.len()).any(|other| text(other) == "[" && text(other + 1) == text(at + 1));
    let (bound, logic) = if is_index { ("a trajectory", "A-HLTL") } else { ("a proposition", "HyperQPTL") };
    let span = parser.ahead(at).span.to(parser.ahead(at + 2).span);
    Err(parser.source.error(span, format!("{logic} is not supported: this quantifier binds {bound}, and not a trace")))
}
