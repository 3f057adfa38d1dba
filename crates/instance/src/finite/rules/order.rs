//! The order of the bits of an instance, which decides how large its diagrams grow.
//!
//! The variables of a process stay together, since rules read them together. The shared variables
//! go before or after all processes. Wide numbers that meet in arithmetic are interleaved.

use hyperreg_automata::bits_for;
use hyperreg_model::rules::{Instance, Kind, Node, RuleSystem, Sort, Term, Value, Var};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::tuning;

/// A bit of the number of a slot's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bit {
    pub slot: usize,
    /// 0 for the least significant bit.
    pub weight: usize,
}

/// Every bit of every slot, in blocks that sifting keeps together.
pub(super) type Order = Vec<Vec<Bit>>;

#[derive(Clone, Copy, PartialEq)]
enum Grouping {
    SharedFirst,
    SharedLast,
    /// Each variable with all its processes, for systems whose processes work in step.
    ByVariable,
}

struct Slot {
    number: usize,
    width: usize,
    /// The first variable of those with which it is interleaved.
    class: usize,
    /// The process that it belongs to, and its other indices.
    owner: Option<Value>,
    indices: Vec<Value>,
    /// Whether it selects among the other variables, as a pointer does, and so goes before them.
    selects: bool,
}

/// For each variable, the first of the wide variables that it is compared with, added to or copied to.
fn classes(system: &RuleSystem, is_wide: impl Fn(Var) -> bool) -> Vec<usize> {
    let (terms, count) = (&system.terms, system.terms.variables.len());
    let mut classes = UnionFind::<usize>::new(count);
    // A wide variable from which the value of a term comes.
    let mut sources: FxHashMap<Term, usize> = FxHashMap::default();
    for term in terms.subterms(system.roots()) {
        let related = match *terms.node(term) {
            Node::Read { variable, .. } if is_wide(variable) => vec![variable.0 as usize],
            Node::If(_, left, right)
            | Node::Equal(left, right)
            | Node::Less(left, right)
            | Node::Arithmetic(_, left, right) => {
                [left, right].iter().filter_map(|operand| sources.get(operand).copied()).collect()
            }
            _ => continue,
        };
        related.iter().for_each(|&other| _ = classes.union(related[0], other));
        sources.extend(related.first().filter(|_| !terms.is_boolean(term)).map(|&source| (term, source)));
    }
    for update in system.rules.iter().flat_map(|rule| &rule.updates).filter(|update| is_wide(update.variable)) {
        sources.get(&update.value).inspect(|&&source| _ = classes.union(source, update.variable.0 as usize));
    }
    let mut first = FxHashMap::default();
    (0..count).map(|variable| *first.entry(classes.find_mut(variable)).or_insert(variable)).collect()
}

fn slots(system: &RuleSystem, instance: &Instance) -> Vec<Slot> {
    let terms = &system.terms;
    let width = |variable: Var| bits_for(terms.variable(variable).domain.count(&instance.sizes));
    let classes = classes(system, |variable| width(variable) > tuning::NARROW_BITS);
    let mut slots = Vec::new();
    for (number, declared) in terms.variables.iter().enumerate() {
        let variable = Var(number as u32);
        let is_pointer = declared.indices.is_empty() && !declared.domain.sorts.is_empty();
        for (slot, mut indices) in instance.slots(variable).zip(instance.tuples(terms, &declared.indices)) {
            let process = indices.iter().position(|index| matches!(index, Value::Element(Sort::PROCESS, _)));
            let owner = process.map(|at| indices.remove(at));
            let selects = owner.is_none() && (is_pointer || declared.kind != Kind::State);
            slots.push(Slot { number: slot, width: width(variable), class: classes[number], owner, indices, selects });
        }
    }
    slots
}

fn arrange(slots: &mut [Slot], grouping: Grouping) -> Order {
    let section = |slot: &Slot| match (slot.owner, grouping) {
        _ if slot.selects => 0,
        (None, Grouping::SharedLast) => 3,
        (None, _) => 1,
        (Some(_), _) => 2,
    };
    let key = |slot: &Slot| {
        let variable = (grouping == Grouping::ByVariable).then_some(slot.class);
        (section(slot), variable, slot.owner, slot.indices.clone(), slot.class)
    };
    slots.sort_by_cached_key(|slot| (key(slot), slot.number));
    let interleave = |together: &[Slot]| {
        let weights = (0..together.iter().map(|slot| slot.width).max().unwrap_or(0)).rev();
        let bits = weights.flat_map(|weight| {
            together.iter().filter(move |slot| weight < slot.width).map(move |slot| Bit { slot: slot.number, weight })
        });
        bits.collect::<Vec<Bit>>()
    };
    slots.chunk_by(|left, right| key(left) == key(right)).map(interleave).filter(|block| !block.is_empty()).collect()
}

/// A few different orders, the most promising first.
pub(super) fn orders(system: &RuleSystem, instance: &Instance) -> Vec<Order> {
    let mut slots = slots(system, instance);
    let bits = |is_local: bool| -> usize {
        slots.iter().filter(|slot| !slot.selects && slot.owner.is_some() == is_local).map(|slot| slot.width).sum()
    };
    // A diagram may need a node for each value of the upper part, so the smaller part goes on top.
    let mut groupings = [Grouping::SharedFirst, Grouping::SharedLast, Grouping::ByVariable];
    if bits(false) > bits(true) {
        groupings.swap(0, 1);
    }
    let mut orders = Vec::new();
    for order in groupings.map(|grouping| arrange(&mut slots, grouping)) {
        if !orders.contains(&order) {
            orders.push(order);
        }
    }
    orders
}
