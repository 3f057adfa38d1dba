//! Rewrites a formula so that each temporal subformula has at most one free process and no free set,
//! which is all that a claim track can carry.
//!
//! Quantifiers are first pushed inward. Those that still leave a subformula too wide are pulled to
//! the front, where each becomes a trace of one bit that never changes.

use hyperreg_model::logic::{Atom, Binary, Formula, Hyper, Index, Quantifier, Trace};

use super::tracks::OTHER;

/// The normal form is refused past this size.
const MOST_NODES: usize = 200_000;

/// A trace, or an index whose quantifier was pulled to the front.
#[derive(Clone, Debug)]
pub struct Mover {
    pub quantifier: Quantifier,
    pub name: String,
    pub index: Option<Index>,
}

#[derive(Clone, Debug)]
pub struct Miniscoped {
    pub movers: Vec<Mover>,
    /// In negation normal form. The traces of its atoms are movers.
    pub body: Formula,
    pub index_names: Vec<String>,
}

fn is_wide(formula: &Formula) -> bool {
    formula.is_temporal() && !matches!(formula.free_indices()[..], [] | [Index { is_set: false, .. }])
}

/// Whether the quantifier commutes with the operator, if only the operand at this place reads its index.
fn commutes(quantifier: Quantifier, formula: &Formula, place: usize) -> bool {
    let universal = quantifier == Quantifier::Forall;
    match formula {
        Formula::Always(_) => universal,
        Formula::Eventually(_) => !universal,
        Formula::Binary(Binary::Release, ..) => universal == (place == 1),
        Formula::Binary(..) => universal == (place == 0),
        Formula::Quantified(other, ..) => *other == quantifier,
        _ => matches!(formula, Formula::Next(_) | Formula::And(_) | Formula::Or(_)),
    }
}

fn push_quantifier(quantifier: Quantifier, index: Index, body: &Formula) -> Formula {
    let reads = |part: &Formula| part.free_indices().contains(&index);
    let readers: Vec<usize> =
        body.operands().iter().enumerate().filter(|(_, part)| reads(part)).map(|(at, _)| at).collect();
    let distributes =
        matches!((quantifier, body), (Quantifier::Forall, Formula::And(_)) | (Quantifier::Exists, Formula::Or(_)));
    if !reads(body) {
        body.clone()
    } else if body.has_temporal()
        && (distributes || matches!(readers[..], [place] if commutes(quantifier, body, place)))
    {
        body.map_operands(|part| push_quantifier(quantifier, index, part))
    } else {
        Formula::Quantified(quantifier, index, Box::new(body.clone()))
    }
}

fn push_next(operand: &Formula) -> Formula {
    let whole = operand.clone().next();
    match operand {
        _ if !is_wide(&whole) || operand.is_temporal() => whole,
        Formula::Atom(_) => operand.clone(),
        _ => operand.map_operands(push_next).normal(true),
    }
}

fn push(formula: &Formula) -> Formula {
    if !formula.contains(&is_wide) {
        return formula.clone();
    }
    match formula.map_operands(push) {
        Formula::Quantified(quantifier, index, body) => push_quantifier(quantifier, index, &body),
        other => other,
    }
}

fn push_nexts(formula: &Formula) -> Formula {
    match formula.map_operands(push_nexts) {
        Formula::Next(operand) => push_next(&operand),
        other => other,
    }
}

struct Puller {
    first_mover: usize,
    /// Each with the number of alternations above it.
    pulled: Vec<(usize, Mover)>,
    names: Vec<String>,
    unfit: Option<Formula>,
}

impl Puller {
    /// `blocked` says which quantifiers, ∀ and ∃, cannot pass the operators above.
    fn pull(&mut self, formula: &Formula, level: usize, blocked: [bool; 2]) -> Formula {
        if self.unfit.is_some() || !formula.contains(&is_wide) {
            return formula.clone();
        }
        if let Formula::Quantified(quantifier, index, body) = formula {
            let kind = usize::from(*quantifier == Quantifier::Exists);
            if !blocked[kind] {
                let level = level + usize::from(level % 2 != kind);
                let mover = self.first_mover + self.pulled.len();
                let name = format!("{}.{}", self.names[index.id], self.pulled.len() + 1);
                self.pulled.push((level, Mover { quantifier: *quantifier, name, index: Some(*index) }));
                return self.pull(&read_from_track(body, *index, mover), level, blocked);
            }
        }
        if is_wide(formula) {
            self.unfit = Some(formula.clone());
        }
        let mut place = 0;
        formula.map_operands(|operand| {
            let stops = [Quantifier::Forall, Quantifier::Exists].map(|kind| !commutes(kind, formula, place));
            place += 1;
            self.pull(operand, level, [blocked[0] || stops[0], blocked[1] || stops[1]])
        })
    }
}

/// Replaces a free index by what the only bit of a mover marks.
fn read_from_track(formula: &Formula, index: Index, mover: usize) -> Formula {
    if !formula.free_indices().contains(&index) {
        return formula.clone();
    }
    if formula.has_temporal() {
        return formula.map_operands(|operand| read_from_track(operand, index, mover));
    }
    let is_marked = match index.is_set {
        true => Formula::Atom(Atom::Within(OTHER, index)).iff(Formula::bit(mover, 0, OTHER)).forall(OTHER),
        false => Formula::bit(mover, 0, index),
    };
    is_marked.and(formula.clone()).exists(index)
}

impl Miniscoped {
    /// The error names the subformula that does not fit.
    pub fn new(formula: &Hyper, bit_names: &[String]) -> Result<Miniscoped, String> {
        if formula.body.has_past() {
            return Err("it has a past operator, which only the check of a single size decides".to_owned());
        }
        let too_large =
            || "its negation normal form, which doubles each `<->` around a temporal operator, is too large".to_owned();
        if formula.body.normal_size() > MOST_NODES {
            return Err(too_large());
        }
        let trace = |trace: &Trace| Mover { quantifier: trace.quantifier, name: trace.name.clone(), index: None };
        let mut movers: Vec<Mover> = formula.prefix.iter().map(trace).collect();
        let mut body = push(&formula.body.normal(true));
        if body.contains(&is_wide) {
            let splits = |part: &Formula| matches!(part, Formula::Iff(..));
            if body.contains(&|part| is_wide(part) && matches!(part, Formula::Next(_)) && nesting(part, &splits) > 8) {
                return Err(too_large());
            }
            body = push(&push_nexts(&body));
        }
        let names = formula.index_names.clone();
        let mut puller = Puller { first_mover: movers.len(), pulled: Vec::new(), names, unfit: None };
        let body = puller.pull(&body, 0, [false; 2]);
        let mut order: Vec<usize> = (0..puller.pulled.len()).collect();
        order.sort_by_key(|&number| puller.pulled[number].0);
        let first = movers.len();
        movers.extend(order.iter().map(|&number| puller.pulled[number].1.clone()));
        let place =
            |mover: usize| order.iter().position(|&number| first + number == mover).map_or(mover, |at| first + at);
        let miniscoped = Miniscoped { movers, body: body.map_traces(&place), index_names: puller.names };
        match puller.unfit {
            None => Ok(miniscoped),
            Some(part) => Err(format!(
                "`{}` has a free set or several free processes, whose quantifiers cannot be moved to the front",
                miniscoped.show(&part.map_traces(&place), bit_names)
            )),
        }
    }

    /// The prover moves the movers from this one on. Existential ones before it follow strategies.
    pub(crate) fn first_of_prover(&self) -> usize {
        self.movers.iter().rposition(|mover| mover.quantifier == Quantifier::Forall).map_or(0, |last| last + 1)
    }

    /// The blocks of existential movers that a universal one follows.
    pub fn early_blocks(&self) -> Vec<std::ops::Range<usize>> {
        let (mut blocks, mut start) = (Vec::new(), 0);
        for block in self.movers[..self.first_of_prover()].chunk_by(|a, b| a.quantifier == b.quantifier) {
            blocks.extend((block[0].quantifier == Quantifier::Exists).then_some(start..start + block.len()));
            start += block.len();
        }
        blocks
    }

    /// A part of the body in the syntax of formulas.
    pub fn show(&self, formula: &Formula, bit_names: &[String]) -> String {
        let name =
            |index: &Index| self.index_names.get(index.id).filter(|name| !name.is_empty()).map_or("_", String::as_str);
        formula.show(&name, &|trace, bit| match self.movers[trace].index {
            Some(_) => self.movers[trace].name.clone(),
            None => format!("{}_{}", bit_names[bit], self.movers[trace].name),
        })
    }
}

/// How deeply the operators that pass the test nest.
fn nesting(formula: &Formula, test: &impl Fn(&Formula) -> bool) -> usize {
    usize::from(test(formula)) + formula.operands().iter().map(|operand| nesting(operand, test)).max().unwrap_or(0)
}
