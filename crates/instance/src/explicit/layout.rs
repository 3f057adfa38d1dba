//! How a state is packed into words: one bit field for each slot, which holds the code of its value.
//!
//! The code of a value is its [`Domain::position`]. The field of a *lazy* slot has room for one more
//! code, *unset*, which stands for every value at once. The slots of choices are lazy, and lie in
//! words of their own after those of the state. The parts of an element of a multiset lie side by side, so that it
//! moves in one piece.

use std::ops::Range;

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{Domain, Instance, Kind, State, Terms, Value, Var};

/// The most slots of an instance.
const SLOTS: usize = 1 << 26;
/// The most values of a slot.
const CODES: usize = 1 << 48;

#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub word: u32,
    pub shift: u8,
    pub is_lazy: bool,
    /// A place in [`Layout::domains`].
    pub domain: u32,
    pub mask: u64,
    /// The number of values, which is also the code for unset.
    pub count: u64,
}

impl Field {
    #[inline]
    pub fn get(&self, state: &[u64]) -> u64 {
        state[self.word as usize] >> self.shift & self.mask
    }

    #[inline]
    pub fn set(&self, state: &mut [u64], code: u64) {
        let word = &mut state[self.word as usize];
        *word = *word & !(self.mask << self.shift) | code << self.shift;
    }

    pub fn width(&self) -> u8 {
        self.mask.count_ones() as u8
    }

    /// Whether a set of its codes, with unset, fits in a word.
    #[inline]
    pub fn is_narrow(&self) -> bool {
        self.count < 64
    }

    /// The set of all its codes but unset, if it is narrow.
    #[inline]
    pub fn all_codes(&self) -> u64 {
        (1 << self.count) - 1
    }
}

/// The slots in runs, each as long as fits in a word.
pub(super) fn pieces<'a>(fields: &[Field], mut slots: &'a [usize]) -> Vec<&'a [usize]> {
    let mut pieces = Vec::new();
    while !slots.is_empty() {
        let mut used = 0;
        let fits = |&&slot: &&usize| {
            used += fields[slot].width();
            used <= 64
        };
        let (piece, rest) = slots.split_at(slots.iter().take_while(fits).count());
        pieces.push(piece);
        slots = rest;
    }
    pieces
}

/// Where the fields end that have a position so far.
#[derive(Default)]
struct End {
    word: u32,
    used: u8,
}

impl End {
    /// Gives positions in one word to the fields of the slots.
    fn append(&mut self, fields: &mut [Field], slots: &[usize]) {
        if self.used + slots.iter().map(|&slot| fields[slot].width()).sum::<u8>() > 64 {
            *self = End { word: self.word + 1, used: 0 };
        }
        for &slot in slots {
            (fields[slot].word, fields[slot].shift) = (self.word, self.used);
            self.used += fields[slot].width();
        }
    }
}

/// The values of a domain by their codes.
#[derive(Clone, Debug)]
pub(super) struct Coding {
    pub domain: Domain,
    numbers: Range<u64>,
    least: i64,
    /// The values that are no numbers, in order.
    others: Vec<Value>,
}

impl Coding {
    fn new(domain: &Domain, sizes: &[usize]) -> Coding {
        let others: Vec<Value> = domain.without_numbers().values(sizes).collect();
        let first = 2 * u64::from(domain.booleans);
        let numbers = first..first + (domain.count(sizes) - others.len()) as u64;
        Coding { domain: domain.clone(), numbers, least: domain.numbers.map_or(0, |(least, _)| least), others }
    }

    #[inline]
    pub fn value(&self, code: u64) -> Value {
        if code >= self.numbers.end {
            self.others[(code - (self.numbers.end - self.numbers.start)) as usize]
        } else if code >= self.numbers.start {
            Value::Number(self.least + (code - self.numbers.start) as i64)
        } else {
            self.others[code as usize]
        }
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub instance: Instance,
    /// The length of a coded state; at least 1.
    pub words: usize,
    /// By slot.
    pub(super) fields: Vec<Field>,
    pub(super) domains: Vec<Coding>,
    /// A state and choices in which every lazy slot is unset, and every other has the code 0.
    pub(super) blank: Vec<u64>,
    /// The slots of each choice that is an order of a sort. No two of them have the same value.
    pub(super) orders: Vec<Range<usize>>,
}

impl Layout {
    /// `elements` lists the state slots that belong together. They are cut into [`pieces`], each within one word.
    pub(super) fn new(
        terms: &Terms,
        sizes: &[usize],
        is_lazy: impl Fn(Var) -> bool,
        elements: impl FnOnce(&Instance) -> Vec<Vec<usize>>,
        budget: &Budget,
    ) -> Result<Layout, Stop> {
        let instance = Instance::new(terms, sizes.to_vec());
        if instance.all_slots > SLOTS || terms.variables.iter().any(|it| it.domain.count(sizes) > CODES) {
            return Err(Stop::Memory);
        }
        if instance.all_slots > 1 << 16 {
            budget.reserve(instance.all_slots * size_of::<Field>())?;
        }
        let (mut fields, mut domains) = (Vec::with_capacity(instance.all_slots), Vec::<Coding>::new());
        for is_choice in [false, true] {
            for (at, variable) in terms.variables.iter().enumerate() {
                if (variable.kind == Kind::Choice) != is_choice {
                    continue;
                }
                let domain = domains.iter().position(|it| it.domain == variable.domain).unwrap_or_else(|| {
                    domains.push(Coding::new(&variable.domain, sizes));
                    domains.len() - 1
                }) as u32;
                let (count, is_lazy) = (variable.domain.count(sizes) as u64, is_choice || is_lazy(Var(at as u32)));
                let mask = (count + u64::from(is_lazy)).next_power_of_two().max(2) - 1;
                let field = Field { word: 0, shift: 0, is_lazy, domain, mask, count };
                fields.extend(instance.slots(Var(at as u32)).map(|_| field));
            }
        }
        let (elements, mut is_apart) = (elements(&instance), vec![true; instance.state_slots]);
        elements.iter().flatten().for_each(|&slot| is_apart[slot] = false);
        let mut end = End::default();
        (0..instance.state_slots).filter(|&slot| is_apart[slot]).for_each(|slot| end.append(&mut fields, &[slot]));
        for element in &elements {
            pieces(&fields, element).into_iter().for_each(|piece| end.append(&mut fields, piece));
        }
        let words = end.word as usize + 1;
        end.used = 64;
        (instance.state_slots..instance.all_slots).for_each(|slot| end.append(&mut fields, &[slot]));
        let mut blank = vec![0; end.word as usize + 1];
        fields.iter().filter(|field| field.is_lazy).for_each(|field| field.set(&mut blank, field.count));
        Ok(Layout { instance, words, fields, domains, blank, orders: Vec::new() })
    }

    /// The least code from this one on that a lazy slot may take beside the others, or else the code for unset.
    #[inline]
    pub(super) fn free_code(&self, state: &[u64], slot: usize, mut code: u64) -> u64 {
        if let Some(order) = self.orders.iter().find(|order| order.contains(&slot)) {
            let is_taken = |code| self.fields[order.clone()].iter().any(|field| field.get(state) == code);
            while code < self.fields[slot].count && is_taken(code) {
                code += 1;
            }
        }
        code
    }

    /// Whether a state with its choices has an element at some place of an order.
    #[inline]
    pub(super) fn has_order(&self, state: &[u64]) -> bool {
        !self.orders.is_empty()
            && state[self.words..].iter().zip(&self.blank[self.words..]).any(|(own, unset)| own != unset)
    }

    /// The place of the slot's value in its domain.
    pub fn code(&self, state: &[u64], slot: usize) -> usize {
        self.fields[slot].get(state) as usize
    }

    /// The value of a slot that is not unset.
    pub fn value(&self, state: &[u64], slot: usize) -> Value {
        self.value_of(slot, self.code(state, slot) as u64)
    }

    #[inline]
    pub(super) fn value_of(&self, slot: usize, code: u64) -> Value {
        self.domains[self.fields[slot].domain as usize].value(code)
    }

    #[inline]
    pub(super) fn code_of(&self, slot: usize, value: Value) -> Option<u64> {
        let domain = &self.domains[self.fields[slot].domain as usize].domain;
        domain.position(value, &self.instance.sizes).map(|code| code as u64)
    }

    pub fn decode(&self, state: &[u64]) -> State {
        (0..self.instance.state_slots).map(|slot| self.value(state, slot)).collect()
    }

    /// Each value must be in the domain of its slot.
    pub fn encode(&self, state: &[Value]) -> Vec<u64> {
        let mut coded = vec![0; self.words];
        for (slot, &value) in state.iter().enumerate() {
            self.fields[slot].set(&mut coded, self.code_of(slot, value).unwrap_or_default());
        }
        coded
    }

    /// Gives each unset slot of a state, with or without choices, the code that `choose` picks for its field.
    pub(super) fn complete(&self, state: &mut [u64], mut choose: impl FnMut(&Field) -> u64) {
        let words = state.len();
        for field in self.fields.iter().filter(|field| field.is_lazy && (field.word as usize) < words) {
            if field.get(state) == field.count {
                field.set(state, choose(field));
            }
        }
    }
}
