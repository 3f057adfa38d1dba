//! `hyperreg templates`.

use hyperreg::{Error, Template};

use super::{Console, Document};

const LEGEND: &str = "\
`p_a[i]` is the argument p for process i on trace a. Arguments name no trace: `pc[i] = critical`.
";
const SAME: &str = "\
`same(p, a, b)` is `(forall i. p_a[i] = p_b[i])`, for each item of p. Braces list several: `{x, y[i] > 0}`.
";

fn details(template: &Template) -> String {
    let expansion = template.formula.map(|formula| {
        let legend = [(!template.parameters.is_empty(), LEGEND), (formula.contains("same("), SAME)];
        let legend: String = legend.iter().filter(|line| line.0).map(|line| line.1).collect();
        format!("\n    {formula}\n\n{legend}")
    });
    format!("{}\n{}\n{}", template.signature(), template.summary, expansion.unwrap_or_default())
}

pub fn run(name: Option<&str>, console: &Console) -> Result<u8, Error> {
    let chosen = name.map(Template::named).transpose()?;
    let templates = chosen.map_or(Template::all(), std::slice::from_ref);
    let entry = |template: &Template| format!("{}\n    {}\n", template.signature(), template.summary);
    let text = || chosen.map_or_else(|| templates.iter().map(entry).collect(), details);
    console.show(&Document::Templates { templates }, text).map(|()| 0)
}
