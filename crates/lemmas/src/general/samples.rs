//! Reachable states, as a column of bits for each gate. A lemma must hold in all of them.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::Sort;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::block::{self, Block, LANES, Row};
use super::cube::{BOUND, Literal, Tuple, Variable};
use super::gates::{Bit, Gates};
use super::world::{Problem, Time, World};

/// As many states as a block holds.
pub(super) struct Batch {
    /// The place of its first row.
    pub first: usize,
    pub lanes: Block,
    /// By node: the place of its column, or 0 until it has one.
    places: Vec<u32>,
    /// That of the constant, those of the inputs of the state, and then those of some gates.
    columns: Vec<Block>,
}

impl Batch {
    pub fn new(gates: &Gates, first: usize, rows: &[&Row]) -> Batch {
        let columns = [vec![Block::NONE], block::columns(rows, gates.state_inputs)].concat();
        Batch { first, lanes: Block::first(rows.len()), places: (0..columns.len() as u32).collect(), columns }
    }

    pub fn inputs(&self, gates: &Gates) -> &[Block] {
        &self.columns[1..=gates.state_inputs]
    }

    #[inline]
    pub fn column(&mut self, gates: &Gates, bit: Bit) -> Block {
        let place = match self.places.get(bit as usize / 2) {
            Some(&place) if place != 0 || bit < 2 => place,
            _ => self.add(gates, bit),
        };
        self.columns[place as usize].negated_if(bit & 1 == 1)
    }

    #[cold]
    fn add(&mut self, gates: &Gates, bit: Bit) -> u32 {
        let column = gates.operands(bit).iter().fold(Block::ALL, |all, &operand| all & self.column(gates, operand));
        self.places.resize(gates.len(), 0);
        self.places[bit as usize / 2] = self.columns.len() as u32;
        self.columns.push(column);
        self.places[bit as usize / 2]
    }
}

/// Some states of one batch that satisfy some literals with these elements.
#[derive(Clone)]
pub(super) struct Hit {
    /// See [`Batch::first`].
    pub first: usize,
    pub lanes: Block,
    pub tuple: Tuple,
    /// See [`Probe::taken`].
    pub taken: Taken,
}

/// By sort: a bit for each element that a variable has.
pub(super) type Taken = SmallVec<[u64; 8]>;

impl Hit {
    /// The place of one of its rows.
    pub fn row(&self) -> usize {
        self.first + self.lanes.lanes().next().unwrap_or(0)
    }
}

/// Evaluates literals on one batch.
pub(super) struct Probe<'a> {
    pub problem: &'a mut Problem,
    pub world: &'a mut World,
    pub batch: &'a mut Batch,
    /// Empty if two variables may have the same element.
    pub taken: Taken,
    /// The columns that have been read.
    pub work: u64,
}

/// Variables in the order in which they get elements, each with the literals that are then complete.
pub(super) type Order<'a> = SmallVec<[(Variable, Sort, SmallVec<[&'a Literal; 4]>); 8]>;

/// An order in which literals rule out elements early. Those without a variable come with one of no meaning.
pub(super) fn order<'a>(sorts: &[Sort], literals: impl IntoIterator<Item = &'a Literal>) -> Order<'a> {
    let mut open: SmallVec<[(u64, &Literal); 8]> = literals.into_iter().map(|it| (it.support(), it)).collect();
    let mut order = Order::new();
    order.push((BOUND, Sort::PROCESS, SmallVec::new()));
    loop {
        let last = order.len() - 1;
        open.retain(|&mut (missing, literal)| missing != 0 || (order[last].2.push(literal), false).1);
        order[last].2.sort_by_key(|literal| literal.parts().len());
        let Some((missing, _)) = open.iter().min_by_key(|(missing, _)| missing.count_ones()) else { return order };
        let variable = missing.trailing_zeros() as Variable;
        open.iter_mut().for_each(|(missing, _)| *missing &= !(1 << variable));
        order.push((variable, sorts[variable as usize], SmallVec::new()));
    }
}

impl Probe<'_> {
    /// Those of the lanes in which the literal holds.
    #[inline]
    pub fn narrow(&mut self, mut lanes: Block, literal: &Literal, tuple: &mut Tuple) -> Result<Block, Stop> {
        let (sort, clause) = match literal {
            Literal::Plain(plain) => {
                let bit = self.world.plain(self.problem, plain, tuple, Time::Now)?;
                self.work += 1;
                return Ok(lanes & self.batch.column(self.world.gates(), bit));
            }
            Literal::All(sort, clause) => (sort.0 as usize, clause),
        };
        for element in 0..self.world.sizes()[sort] {
            tuple[BOUND as usize] = element as u8;
            let mut holds = !self.batch.column(self.world.gates(), self.world.gates().presence(sort)[element]);
            for plain in clause {
                let bit = self.world.plain(self.problem, plain, tuple, Time::Now)?;
                holds = holds | self.batch.column(self.world.gates(), bit);
            }
            self.work += 1 + clause.len() as u64;
            lanes = lanes & holds;
            if lanes.is_empty() {
                break;
            }
        }
        Ok(lanes)
    }

    /// Finds elements for the variables with which the literals hold in some of the lanes, and returns those.
    pub fn satisfy(&mut self, lanes: Block, order: &[Step], tuple: &mut Tuple) -> Result<Option<Block>, Stop> {
        let Some(((variable, sort, literals), rest)) = order.split_first() else { return Ok(Some(lanes)) };
        let size = if *variable == BOUND { 1 } else { self.world.sizes()[sort.0 as usize] };
        let taken = self.taken.get(sort.0 as usize).copied().filter(|_| *variable != BOUND);
        'elements: for element in (0..size).filter(|element| taken.is_none_or(|taken| taken >> element & 1 == 0)) {
            tuple[*variable as usize] = element as u8;
            let exists = self.world.gates().presence(sort.0 as usize)[element];
            let mut lanes = lanes & self.batch.column(self.world.gates(), exists);
            for literal in literals {
                lanes = self.narrow(lanes, literal, tuple)?;
                if lanes.is_empty() {
                    continue 'elements;
                }
            }
            taken.into_iter().for_each(|taken| self.taken[sort.0 as usize] = taken | 1 << element);
            if let Some(found) = self.satisfy(lanes, rest, tuple)? {
                return Ok(Some(found));
            }
        }
        taken.into_iter().for_each(|taken| self.taken[sort.0 as usize] = taken);
        Ok(None)
    }
}

pub(super) type Step<'a> = (Variable, Sort, SmallVec<[&'a Literal; 4]>);

#[derive(Default)]
pub(super) struct Samples {
    pub rows: IndexSet<Row, FxBuildHasher>,
    /// The last one that was hit comes first.
    pub batches: Vec<Batch>,
    /// Atoms, each with whether it is negated, that some sample is known to break.
    pub telling: rustc_hash::FxHashSet<(usize, bool)>,
}

impl Samples {
    pub fn add(&mut self, gates: &Gates, rows: impl IntoIterator<Item = Row>) {
        let (before, from) = (self.rows.len(), self.rows.len() / LANES * LANES);
        self.rows.extend(rows);
        if self.rows.len() > before {
            self.batches.retain(|batch| batch.first < from);
            for first in (from..self.rows.len()).step_by(LANES) {
                let rows: Vec<&Row> = self.rows.as_slice()[first..].iter().take(LANES).collect();
                self.batches.push(Batch::new(gates, first, &rows));
            }
        }
    }

    /// Some states that satisfy the literals. Their batch is then the first.
    pub fn hit(
        &mut self,
        problem: &mut Problem,
        world: &mut World,
        order: &[Step],
        is_distinct: bool,
        budget: &Budget,
    ) -> Result<Option<Hit>, Stop> {
        let (mut tuple, mut work) = ([0; BOUND as usize + 1], 0);
        for (at, batch) in self.batches.iter_mut().enumerate() {
            let (first, lanes) = (batch.first, batch.lanes);
            let taken = smallvec::smallvec![0; if is_distinct { world.sizes().len() } else { 0 }];
            let mut probe = Probe { problem, world, batch, taken, work };
            let found = probe.satisfy(lanes, order, &mut tuple)?;
            work = probe.work;
            if let Some(lanes) = found {
                let taken = probe.taken;
                self.batches[..=at].rotate_right(1);
                return budget.spend(work / 3).map(|()| Some(Hit { first, lanes, tuple, taken }));
            }
        }
        budget.spend(work / 3).map(|()| None)
    }
}
