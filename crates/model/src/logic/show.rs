//! Formulas of HyperLTL(MSO) as text.

use super::{Atom, Binary, Formula, Index, Quantifier};

/// Text past this length is cut short.
const LONGEST: usize = 200;

impl Formula {
    /// `name` names an index, and `bit` a bit of a trace.
    pub fn show<'a>(&self, name: &impl Fn(&Index) -> &'a str, bit: &impl Fn(usize, usize) -> String) -> String {
        let inner = |operand: &Formula| match operand.unquoted() {
            Formula::Constant(_) | Formula::Atom(Atom::Bit { .. }) | Formula::Not(_) => operand.show(name, bit),
            _ => format!("({})", operand.show(name, bit)),
        };
        let joined =
            |symbol: &str| self.operands().into_iter().take(LONGEST).map(inner).collect::<Vec<_>>().join(symbol);
        let text = match self {
            Formula::Constant(value) => value.to_string(),
            Formula::Atom(Atom::Bit { trace, bit: number, at }) => format!("{}[{}]", bit(*trace, *number), name(at)),
            Formula::Atom(Atom::Equal(i, j)) => format!("{} = {}", name(i), name(j)),
            Formula::Atom(Atom::Less(i, j)) => format!("{} < {}", name(i), name(j)),
            Formula::Atom(Atom::Successor(i, j)) => format!("{} = succ({})", name(i), name(j)),
            Formula::Atom(Atom::First(i)) => format!("first({})", name(i)),
            Formula::Atom(Atom::Last(i)) => format!("last({})", name(i)),
            Formula::Atom(Atom::Within(i, j)) => {
                format!("{} {} {}", name(i), if i.is_set { "subseteq" } else { "in" }, name(j))
            }
            Formula::Not(operand) => format!("!{}", inner(operand)),
            Formula::And(_) => joined(" & "),
            Formula::Or(_) => joined(" | "),
            Formula::Iff(..) => joined(" <-> "),
            Formula::Next(operand) => format!("X {}", inner(operand)),
            Formula::Previously(_) => format!("previously({})", joined("")),
            Formula::Since(..) => format!("since({})", joined(", ")),
            Formula::Always(operand) => format!("G {}", inner(operand)),
            Formula::Eventually(operand) => format!("F {}", inner(operand)),
            Formula::Binary(Binary::Until, ..) => joined(" U "),
            Formula::Binary(Binary::WeakUntil, ..) => joined(" W "),
            Formula::Binary(Binary::Release, ..) => joined(" R "),
            Formula::Quantified(Quantifier::Forall, index, body) => {
                format!("forall {}. {}", name(index), body.show(name, bit))
            }
            Formula::Quantified(Quantifier::Exists, index, body) => {
                format!("exists {}. {}", name(index), body.show(name, bit))
            }
            Formula::Written(_, operand) => operand.show(name, bit),
        };
        if text.len() > LONGEST { format!("{}…", &text[..text.floor_char_boundary(LONGEST)]) } else { text }
    }
}
