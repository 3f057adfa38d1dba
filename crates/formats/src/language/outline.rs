//! What a report quotes of a file and of a property, to say what a verdict is about.

use hyperreg_model::source::{Source, Span};

use super::parse;
use crate::syntax::{Expr, Kind, Lexicon, Parser};
use crate::templates::Template;

/// Where a file has the declarations that a rule system does not keep apart.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Each with its name, in the order of the file.
    pub definitions: Vec<(String, Span)>,
    pub axioms: Vec<Span>,
}

pub struct TemplateUse {
    pub template: &'static Template,
    /// As they were written.
    pub arguments: Vec<String>,
    /// Whether it is all of the formula.
    pub is_whole: bool,
}

/// A formula on one line and without its comments. About finite-state models, `--` starts one too.
pub fn one_line(formula: &str, is_finite: bool) -> String {
    let source = Source::new("formula", formula);
    let lexicon = Lexicon { strays: true, ..if is_finite { Lexicon::HYPERLTL } else { Lexicon::PLAIN } };
    let Ok(parser) = Parser::new(&source, lexicon) else {
        return formula.split_whitespace().collect::<Vec<_>>().join(" ");
    };
    let (mut line, mut end) = (String::new(), 0);
    for token in parser.tokens.iter() {
        line.extend([if token.span.start > end { " " } else { "" }, source.slice(token.span)]);
        end = token.span.end;
    }
    line.trim().to_owned()
}

/// The calls in a formula that have the name of a template. A text in another language has none.
pub fn template_uses(formula: &str) -> Vec<TemplateUse> {
    let source = Source::new("formula", formula);
    let Ok(whole) = parse::formula_file(&source).map(|text| text.formula) else { return Vec::new() };
    let (mut pending, mut uses) = (vec![(&whole, true)], Vec::new());
    while let Some((expr, is_whole)) = pending.pop() {
        let name =
            if let Kind::Call(name) = &expr.kind { Some(name.as_str()) } else { expr.name().filter(|_| is_whole) };
        match Template::all().iter().find(|template| Some(template.name) == name) {
            Some(template) => {
                let text = |operand: &Expr| one_line(source.slice(operand.span), false);
                uses.push(TemplateUse { template, arguments: expr.operands.iter().map(text).collect(), is_whole });
            }
            None => pending.extend(expr.operands.iter().rev().map(|operand| (operand, false))),
        }
    }
    uses
}
