//! Finds those of many conditions that may hold in a state, without looking at each.
//!
//! Most of a guard is a conjunction of tests of single slots. For each block of 64 guards and each
//! slot that one of them tests, a table gives the guards that each code lets pass.

use super::gates::{Gate, Gates, Operands};
use super::layout::Field;

#[derive(Debug)]
struct Block {
    all: u64,
    /// Each with the place of its table in [`Guards::tables`].
    tested: Vec<(Field, usize)>,
}

#[derive(Debug)]
pub(super) struct Guards {
    blocks: Vec<Block>,
    tables: Vec<u64>,
    /// The work of one look at all the tables.
    pub work: u64,
}

/// Puts conditions that test the same rare slot side by side, so that one look at it rules out whole blocks.
pub(super) fn by_rarest_slot<T>(gates: &Gates, conditions: &mut [(T, Gate)]) {
    let slots = |gate: Gate| gates.conjuncts(gate).into_iter().filter_map(|part| Some(gates.as_among(part)?.0));
    let mut uses = vec![0usize; gates.layout.fields.len()];
    conditions.iter().flat_map(|condition| slots(condition.1)).for_each(|slot| uses[slot] += 1);
    conditions.sort_by_cached_key(|condition| slots(condition.1).min_by_key(|&slot| uses[slot]));
}

impl Guards {
    /// For each guard, adds to `rests` what is left to evaluate once the tables let it pass.
    pub fn new(gates: &mut Gates, guards: &[Gate], rests: &mut Vec<Gate>) -> Guards {
        let (mut blocks, mut tables) = (Vec::new(), Vec::new());
        for block in guards.chunks(64) {
            let mut tests = Vec::new();
            for (bit, &guard) in block.iter().enumerate() {
                let mut rest = Operands::new();
                for conjunct in gates.conjuncts(guard) {
                    let test = gates.as_among(conjunct).filter(|test| test.0 < gates.layout.instance.state_slots);
                    tests.extend(test.map(|(slot, codes)| (slot, codes, bit)));
                    // The tables let an unset slot pass.
                    if test.is_none() || gates.entry(conjunct).reads_lazy {
                        rest.push(conjunct);
                    }
                }
                rests.push(gates.and(&rest));
            }
            tests.sort_unstable();
            let mut tested = Vec::new();
            let mut by_slot: Vec<_> = tests.chunk_by(|left, right| left.0 == right.0).collect();
            // The slots that most guards test come first, since they often rule out the whole block.
            by_slot.sort_by_key(|same| std::cmp::Reverse(same.len()));
            for same in by_slot {
                let field = gates.layout.fields[same[0].0];
                tested.push((field, tables.len()));
                let failing = |code| same.iter().fold(0, |set, &(_, codes, bit)| set | (!codes >> code & 1) << bit);
                tables.extend((0..field.count).map(|code| !failing(code)).chain([u64::MAX]));
            }
            blocks.push(Block { all: u64::MAX >> (64 - block.len()), tested });
        }
        let work = 1 + blocks.iter().map(|block| block.tested.len() as u64 + 1).sum::<u64>() / 12;
        Guards { blocks, tables, work }
    }

    /// The places of the guards that the tables let pass, in order.
    #[inline]
    pub fn candidates<'a>(&'a self, state: &'a [u64]) -> impl Iterator<Item = usize> + 'a {
        let (mut next, mut set) = (0, 0u64);
        std::iter::from_fn(move || {
            while set == 0 {
                set = self.passing(self.blocks.get(next)?, state);
                next += 1;
            }
            let bit = set.trailing_zeros() as usize;
            set &= set - 1;
            Some((next - 1) * 64 + bit)
        })
    }

    /// The guards of a block that the tables let pass.
    fn passing(&self, block: &Block, state: &[u64]) -> u64 {
        let mut set = block.all;
        for (at, (field, table)) in block.tested.iter().enumerate() {
            set &= self.tables[table + field.get(state) as usize];
            if at % 8 == 1 && set == 0 {
                break;
            }
        }
        set
    }
}
