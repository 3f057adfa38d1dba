//! States from which further walks are worth starting.
//!
//! Random walks keep reaching the same kinds of state. So states are sorted into *cells* by about how many slots of
//! each variable have each value, and walks go on from the cells that have been reached least often. This is
//! Go-Explore, by Ecoffet, Huizinga, Lehman, Stanley and Clune.

use std::hash::BuildHasher;

use fastrand::Rng;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::block::{Row, ones};
use super::tuning;
use super::world::{Problem, World};

pub(super) struct Archive {
    /// By input of the state: its variable and value as a number, unless no rule changes it.
    kinds: Vec<Option<u32>>,
    /// By kind, for the row at hand.
    counts: Vec<u8>,
    /// By the hash of a cell: one of its states, with its counts.
    cells: IndexMap<u64, Cell, FxBuildHasher>,
    /// By kind and count: how many states have had it.
    seen: Vec<[u32; 12]>,
}

struct Cell {
    row: Row,
    counts: Box<[u8]>,
    /// How often it has been reached or picked.
    visits: u32,
}

impl Archive {
    pub fn new(problem: &Problem, world: &World) -> Archive {
        let (gates, mut numbers) = (world.gates(), indexmap::IndexSet::<_, FxBuildHasher>::default());
        let mut kinds = vec![None; gates.state_inputs];
        let updated = problem.actions.iter().flat_map(|action| &action.rule.updates).map(|update| update.variable);
        for variable in itertools::Itertools::unique(updated) {
            let slots =
                world.compiler.instance.slots(variable).filter(|&slot| slot < world.compiler.instance.state_slots);
            for &(value, bit) in
                slots.flat_map(|slot| &gates.fields[gates.sorts() + slot].cases).filter(|it| it.1 & 1 == 0)
            {
                // Which element a pointer names says little.
                let value = Some(value).filter(|it| !matches!(it, hyperreg_model::rules::Value::Element(..)));
                kinds[bit as usize / 2 - 1] = Some(numbers.insert_full((variable, value)).0 as u32);
            }
        }
        Archive {
            kinds,
            counts: vec![0; numbers.len()],
            cells: IndexMap::default(),
            seen: vec![[0; 12]; numbers.len()],
        }
    }

    /// Notes a state, and says whether it is the first of its cell.
    pub fn visit(&mut self, row: &Row, rng: &mut Rng) -> bool {
        self.counts.fill(0);
        for (&word, kinds) in row.iter().zip(self.kinds.chunks(64)) {
            for kind in ones(word).filter_map(|at| kinds[at]) {
                self.counts[kind as usize] = self.counts[kind as usize].saturating_add(1);
            }
        }
        self.counts.iter_mut().filter(|count| **count > 4).for_each(|count| *count = 3 + (*count - 1).ilog2() as u8);
        self.seen.iter_mut().zip(&self.counts).for_each(|(seen, &count)| seen[count as usize] += 1);
        let hash = FxBuildHasher.hash_one(&self.counts);
        let Some(cell) = self.cells.get_mut(&hash) else {
            let cell = Cell { row: row.clone(), counts: self.counts[..].into(), visits: 1 };
            return self.cells.len() < tuning::MOST_CELLS && self.cells.insert(hash, cell).is_none();
        };
        cell.visits += 1;
        if rng.u32(..cell.visits) == 0 {
            cell.row.clone_from(row);
        }
        false
    }

    /// Some states. A cell is the likelier, the rarer its counts are and the less it has been visited.
    pub fn pick(&mut self, count: usize, rng: &mut Rng) -> Vec<Row> {
        let surprise: Vec<[f32; 12]> = self.seen.iter().map(|seen| seen.map(|times| -(times as f32).ln())).collect();
        let pick = |_| {
            let promise = |&at: &usize| {
                let Cell { counts, visits, .. } = &self.cells[at];
                counts.iter().zip(&surprise).map(|(&count, it)| it[count as usize]).sum::<f32>() - (*visits as f32).ln()
            };
            let offers = std::iter::repeat_with(|| rng.usize(..self.cells.len())).take(tuning::CELLS_COMPARED);
            let (_, best) = offers.map(|at| (promise(&at), at)).max_by(|left, right| left.0.total_cmp(&right.0))?;
            self.cells[best].visits += 1;
            Some(self.cells[best].row.clone())
        };
        (0..count).filter_map(pick).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }
}
