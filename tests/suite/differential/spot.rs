//! Decides one size with Spot's translation, product and complement.

use super::formulas::{Formula, Ground, Node};
use super::systems::Instance;
use crate::support::Sandbox;

fn ltl(ground: &Ground, node: usize) -> String {
    let joined = |parts: &[usize], op: &str, neutral: &str| {
        format!("({neutral}{})", parts.iter().map(|&part| format!(" {op} {}", ltl(ground, part))).collect::<String>())
    };
    match ground.nodes[node] {
        Node::Literal { value, bit, trace, at } => format!("{}a{trace}_{at}_{bit}", if value { "" } else { "!" }),
        Node::All(ref parts) => joined(parts, "&", "1"),
        Node::Any(ref parts) => joined(parts, "|", "0"),
        Node::Next(operand) => format!("X({})", ltl(ground, operand)),
        Node::Until(left, right) => format!("({} U {})", ltl(ground, left), ltl(ground, right)),
        Node::Release(left, right) => format!("({} R {})", ltl(ground, left), ltl(ground, right)),
    }
}

/// The instance in HOA, and its propositions.
fn system(instance: &Instance, trace: usize) -> (String, Vec<String>) {
    let (words, width) = (instance.words, instance.words.letters.ilog2() as usize);
    let names: Vec<String> =
        (0..words.size * width).map(|ap| format!("a{trace}_{}_{}", ap / width, ap % width)).collect();
    let edges = |targets: &[usize]| -> String {
        let literal = |word: usize, ap: usize| format!("&{}{ap}", if word >> ap & 1 == 1 { "" } else { "!" });
        let edge =
            |&to: &usize| format!("[t{}] {to}\n", (0..names.len()).map(|ap| literal(to, ap)).collect::<String>());
        targets.iter().map(edge).collect()
    };
    let mut text = format!("HOA: v1\nStart: {}\nAP: {} \"{}\"\n", words.count(), names.len(), names.join("\" \""));
    text += "Acceptance: 0 t\n--BODY--\n";
    for (state, targets) in instance.successors.iter().chain([&instance.initial]).enumerate() {
        text += &format!("State: {state}\n{}", edges(targets));
    }
    (text + "--END--\n", names)
}

/// Whether the formula holds on an instance that has initial configurations; `None` if Spot takes too long.
pub fn holds(instance: &Instance, formula: &Formula) -> Option<bool> {
    let (mut ground, mut negated) = (Ground::default(), formula.prefix[formula.prefix.len() - 1]);
    let root = ground.expand(&formula.body, !negated, instance.words.size, &[]);
    let sandbox = Sandbox::with(&[("body.ltl", &ltl(&ground, root))]);
    let run = |line: &str| {
        let ran = sandbox.tool("timeout", &[&["2"], &line.split(' ').collect::<Vec<_>>()[..]].concat());
        // Spot was built for at most 32 acceptance sets.
        let gave_up = ran.code == 124 || ran.stderr.contains("acceptance sets");
        assert!(gave_up || ran.code < 2, "{line}: {ran:?}");
        sandbox.write("last.hoa", &ran.stdout);
        (!gave_up).then_some(ran.code)
    };
    run("ltl2tgba --low -F body.ltl")?;
    for (trace, &universal) in formula.prefix.iter().enumerate().rev() {
        if std::mem::replace(&mut negated, universal) != universal {
            run("autfilt --complement last.hoa")?;
        }
        let (text, names) = system(instance, trace);
        sandbox.write("system.hoa", &text);
        run("autfilt --product=system.hoa last.hoa")?;
        run(&format!("autfilt --remove-ap={} --small --low last.hoa", names.join(",")))?;
    }
    Some((run("autfilt --is-empty last.hoa")? == 0) == negated)
}
