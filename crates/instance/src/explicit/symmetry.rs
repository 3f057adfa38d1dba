//! Renames the elements of symmetric sorts, so that states that differ only in names become one.
//!
//! Each element gets a signature from the slots that it indexes or fills, and the elements of a sort
//! are put in the order of their signatures. Where slots link elements to each other, the signatures
//! are refined along the links, and what is still tied is told apart one element at a time.
//!
//! The result is always a renaming of the state, so nothing rests on the signatures. Two renamings of
//! one state can come out differently only if refinement ties elements that no renaming exchanges,
//! as in pointer cycles of different lengths. That costs a few more states.
//!
//! An element of a multiset counts as one link, whatever its place. The multisets are sorted after the renaming.

use std::ops::Range;

use hyperreg_model::rules::{Terms, Value, Var};
use smallvec::SmallVec;

use super::layout::{Field, Layout};
use super::multisets::Places;
use crate::tuning;

/// The elements of all symmetric sorts are numbered together. This is the number of no element.
const NONE: u32 = u32::MAX;

/// For each element, the element that takes its place.
pub(super) type Renaming = Vec<u32>;

/// A slot with one symmetric index, whose values are no symmetric elements.
#[derive(Debug)]
struct Local {
    field: Field,
    weight: u64,
    slot: u32,
    /// How far the slot moves when its element moves by one.
    stride: u32,
}

/// Any other slot that a renaming moves or changes.
#[derive(Debug)]
struct Relation {
    field: Field,
    /// The same for the slots that renamings exchange.
    weight: u64,
    slot: u32,
    /// Its symmetric indices, each with its stride.
    indices: SmallVec<[(u32, u32); 2]>,
}

/// The relations in one word of a state. Most slots of a table over pairs, or of a queue of messages, hold
/// one *usual* value that is no element, such as `undefined`. Renamings leave those as they are, so only the
/// other slots are looked at.
#[derive(Debug)]
struct Word {
    place: usize,
    /// The bits of their fields, and those fields with their usual codes.
    mask: u64,
    usual: u64,
    /// A bit in each field whose values are all elements.
    never_usual: u64,
    /// The bits of the fields that are in no multiset.
    ordered: u64,
    /// By bit: a place in [`Symmetry::relations`].
    relations: [u32; 64],
}

/// What the elements of a multiset add to the signatures.
#[derive(Debug)]
struct Signed {
    /// The same for the multisets that renamings exchange.
    weight: u64,
    /// The symmetric indices of the multiset.
    indices: SmallVec<[u32; 2]>,
    /// Which of [`Places::slots`] count: those that no renaming moves within their element. With each, whether it
    /// can hold a symmetric element.
    parts: Vec<(usize, bool)>,
}

#[derive(Debug, Default)]
pub(super) struct Symmetry {
    pub multisets: Vec<Places>,
    /// By multiset.
    signed: Vec<Signed>,
    /// By sort: its elements, or none unless it is symmetric and has several.
    sorts: Vec<Range<u32>>,
    /// By element: its place in its sort.
    ranks: Vec<u64>,
    /// By element.
    locals: Vec<Vec<Local>>,
    relations: Vec<Relation>,
    words: Vec<Word>,
    /// Those of the choices, which play no part in signatures.
    choices: Vec<Relation>,
    /// By domain: the first code that is an element, and the element of each code from there on.
    elements: Vec<(u64, Vec<u32>)>,
    /// The work of finding one representative.
    pub work: u64,
}

/// Room for [`Symmetry::representative`], which leaves the renaming that it made here.
#[derive(Debug, Default)]
pub(super) struct Sorter {
    pub renaming: Renaming,
    state: Vec<u64>,
    signatures: Vec<u64>,
    refined: Vec<u64>,
    /// The elements, sort by sort, in the order of their signatures.
    order: Vec<u32>,
    /// Slots that name different elements: a hash of the slot, and where its elements are in `linked`.
    links: Vec<(u64, Range<usize>)>,
    linked: Vec<u32>,
}

#[inline]
fn mix(left: u64, right: u64) -> u64 {
    let product = u128::from(left ^ 0x243f_6a88_85a3_08d3) * u128::from(right ^ 0x9e37_79b9_7f4a_7c15);
    product as u64 ^ (product >> 64) as u64
}

impl Symmetry {
    /// It renames nothing, and only sorts the multisets.
    pub fn of_places(multisets: Vec<Places>) -> Symmetry {
        Symmetry { work: 2 * multisets.len() as u64, multisets, ..Symmetry::default() }
    }

    pub fn new(terms: &Terms, layout: &Layout, symmetric: &[bool], multisets: Vec<Places>) -> Symmetry {
        let (sizes, mut count) = (&layout.instance.sizes, 0);
        let numbered = |(sort, &size): (usize, &usize)| {
            let first = count;
            count += if symmetric.get(sort) == Some(&true) && size > 1 { size as u32 } else { 0 };
            first..count
        };
        let sorts = sizes.iter().enumerate().map(numbered).collect();
        let mut symmetry = Symmetry { sorts, ..Symmetry::of_places(multisets) };
        if count == 0 {
            return symmetry;
        }
        symmetry.ranks = symmetry.sorts.iter().flat_map(|sort| 0..sort.len() as u64).collect();
        symmetry.locals.resize_with(count as usize, Vec::new);
        for coding in &layout.domains {
            let end = coding.domain.count(sizes) as u64;
            let first = end - coding.domain.sorts.iter().map(|sort| sizes[sort.0 as usize] as u64).sum::<u64>();
            let elements = (first..end).map(|code| symmetry.element(coding.value(code))).collect();
            symmetry.elements.push((first, elements));
        }
        let mut unordered = vec![false; layout.fields.len()];
        symmetry.multisets.iter().flat_map(|it| &it.slots).for_each(|&slot| unordered[slot] = true);
        for variable in (0..terms.variables.len() as u32).map(Var) {
            let slots = layout.instance.slots(variable);
            let is_unordered = unordered[slots.clone()].first() == Some(&true);
            unordered[slots].fill(is_unordered);
            symmetry.add(terms, layout, variable, is_unordered);
        }
        symmetry.index_relations(layout, &unordered);
        symmetry.signed = symmetry.multisets.iter().map(|places| symmetry.signed(places)).collect();
        let locals: usize = symmetry.locals.iter().map(Vec::len).sum();
        symmetry.work += (2 + locals / 6 + symmetry.relations.len().min(8 * symmetry.words.len())) as u64;
        symmetry
    }

    fn add(&mut self, terms: &Terms, layout: &Layout, variable: Var, is_unordered: bool) {
        let sizes = &layout.instance.sizes;
        let domains = terms.variable(variable).indices.iter().rev().map(|&index| terms.binder_domain(index));
        let axes: Vec<Vec<Value>> = domains.map(|domain| domain.values(sizes).collect()).collect();
        for (offset, slot) in layout.instance.slots(variable).enumerate() {
            let (mut indices, mut stride, mut base) = (SmallVec::<[(u32, u32); 2]>::new(), 1, slot);
            for axis in &axes {
                let value = axis[offset / stride % axis.len()];
                if let (Value::Element(_, at), element) = (value, self.element(value))
                    && element != NONE
                {
                    indices.push((element, stride as u32));
                    base -= at as usize * stride;
                }
                stride *= axis.len();
            }
            let (field, weight) = (layout.fields[slot], mix(mix(base as u64, 1), 2) | 1);
            let holds_elements = self.holds_elements(&field);
            let (is_choice, slot) = (slot >= layout.instance.state_slots, slot as u32);
            match indices[..] {
                [] if !holds_elements => {}
                _ if is_choice => self.choices.push(Relation { field, weight, slot, indices }),
                [(element, stride)] if !holds_elements && !is_unordered => {
                    self.locals[element as usize].push(Local { field, weight, slot, stride });
                }
                _ => self.relations.push(Relation { field, weight, slot, indices }),
            }
        }
    }

    fn holds_elements(&self, field: &Field) -> bool {
        self.elements[field.domain as usize].1.iter().any(|&element| element != NONE)
    }

    fn signed(&self, places: &Places) -> Signed {
        let relation = |slot: usize| {
            self.relations.binary_search_by_key(&slot, |it| it.slot as usize).ok().map(|at| &self.relations[at])
        };
        let held = relation(places.slots[0]);
        let indices: SmallVec<[u32; 2]> = held.iter().flat_map(|it| &it.indices).map(|index| index.0).collect();
        let stays = |part: &usize| relation(places.slots[*part]).is_none_or(|it| it.indices.len() == indices.len());
        let parts = (1..places.slots.len())
            .filter(stays)
            .map(|part| (part, self.holds_elements(&places.fields(0)[part])))
            .collect();
        Signed { weight: held.map_or(mix(places.slots[0] as u64, 3), |it| it.weight), indices, parts }
    }

    fn index_relations(&mut self, layout: &Layout, unordered: &[bool]) {
        let mut relations: Vec<_> = self.relations.iter().enumerate().collect();
        relations.sort_by_key(|(_, relation)| relation.field.word);
        for (at, Relation { field, slot, .. }) in relations {
            let place = field.word as usize;
            if self.words.last().is_none_or(|word| word.place != place) {
                self.words.push(Word { place, mask: 0, usual: 0, never_usual: 0, ordered: 0, relations: [0; 64] });
            }
            let Some(word) = self.words.last_mut() else { continue };
            word.mask |= field.mask << field.shift;
            word.ordered |= if unordered[*slot as usize] { 0 } else { field.mask << field.shift };
            word.relations[field.shift as usize..][..field.width() as usize].fill(at as u32);
            // A value such as `undefined` or `none` is the last symbol of its domain.
            match self.elements[field.domain as usize].0 {
                0 => word.never_usual |= 1 << field.shift,
                _ if layout.domains[field.domain as usize].domain.symbols.is_empty() => {}
                first_element => word.usual |= (first_element - 1) << field.shift,
            }
        }
    }

    /// Visits the relations that do not have their usual values, with or without those in multisets.
    #[inline(always)]
    fn for_each_unusual(&self, state: &[u64], with_multisets: bool, mut visit: impl FnMut(&Relation)) {
        for word in &self.words {
            let mut bits = (state[word.place] ^ word.usual) & word.mask | word.never_usual;
            bits &= if with_multisets { u64::MAX } else { word.ordered };
            while bits != 0 {
                let relation = &self.relations[word.relations[bits.trailing_zeros() as usize] as usize];
                bits &= !(relation.field.mask << relation.field.shift);
                visit(relation);
            }
        }
    }

    fn element(&self, value: Value) -> u32 {
        let Value::Element(sort, at) = value else { return NONE };
        self.sorts.get(sort.0 as usize).and_then(|elements| elements.clone().nth(at as usize)).unwrap_or(NONE)
    }

    #[inline]
    fn element_at(&self, field: &Field, code: u64) -> u32 {
        let (first, elements) = &self.elements[field.domain as usize];
        elements.get(code.wrapping_sub(*first) as usize).copied().unwrap_or(NONE)
    }

    /// Marks each element whose exchange with the one before it leaves the state as it is. With few elements, it lists
    /// none.
    pub fn find_twins(&self, state: &[u64], twins: &mut Vec<bool>) {
        twins.clear();
        if self.locals.len() < tuning::ELEMENTS_WITH_TWINS {
            return;
        }
        let same =
            |pair: &[Vec<Local>]| pair[0].iter().zip(&pair[1]).all(|(a, b)| a.field.get(state) == b.field.get(state));
        twins.extend([false].into_iter().chain(self.locals.windows(2).map(same)).chain([false]));
        self.sorts.iter().for_each(|sort| twins[sort.start as usize] = false);
        self.for_each_unusual(state, true, |relation| {
            let value = self.element_at(&relation.field, relation.field.get(state));
            for element in relation.indices.iter().map(|index| index.0).chain([value]).filter(|&it| it != NONE) {
                twins[element as usize..][..2].fill(false);
            }
        });
    }

    /// Whether an exchange of twins gives a firing with earlier arguments, whose successors are renamings of this
    /// one's.
    pub fn has_earlier_twin(&self, arguments: &[Value], twins: &[bool]) -> bool {
        let elements = || arguments.iter().map(|&argument| self.element(argument)).filter(|&element| element != NONE);
        elements().any(|element| twins[element as usize] && elements().all(|other| other + 1 != element))
    }

    pub fn identity(&self) -> Renaming {
        (0..self.locals.len() as u32).collect()
    }

    pub fn rename_value(&self, renaming: &[u32], value: Value) -> Value {
        match (value, self.element(value)) {
            (Value::Element(sort, at), element) if element != NONE => {
                Value::Element(sort, at + renaming[element as usize] - element)
            }
            _ => value,
        }
    }

    /// Renames a state, and the choices if they follow it.
    #[inline]
    pub fn rename(&self, layout: &Layout, renaming: &[u32], state: &[u64], renamed: &mut Vec<u64>) {
        renamed.clear();
        renamed.extend_from_slice(state);
        for (element, locals) in self.locals.iter().enumerate() {
            let distance = renaming[element].wrapping_sub(element as u32);
            for local in if distance == 0 { &[][..] } else { locals } {
                let slot = local.slot.wrapping_add(distance.wrapping_mul(local.stride));
                layout.fields[slot as usize].set(renamed, local.field.get(state));
            }
        }
        self.words.iter().for_each(|word| renamed[word.place] = renamed[word.place] & !word.mask | word.usual);
        let renamed = &mut renamed[..];
        self.for_each_unusual(state, true, |relation| self.rename_one(layout, renaming, relation, state, renamed));
        for relation in if state.len() > layout.words { &self.choices[..] } else { &[] } {
            self.rename_one(layout, renaming, relation, state, renamed);
        }
    }

    #[inline(always)]
    fn rename_one(&self, layout: &Layout, renaming: &[u32], relation: &Relation, state: &[u64], renamed: &mut [u64]) {
        let (mut slot, code) = (relation.slot, relation.field.get(state));
        for &(index, stride) in &relation.indices {
            slot = slot.wrapping_add(renaming[index as usize].wrapping_sub(index).wrapping_mul(stride));
        }
        let code = match self.element_at(&relation.field, code) {
            NONE => code,
            element => code + u64::from(renaming[element as usize]) - u64::from(element),
        };
        layout.fields[slot as usize].set(renamed, code);
    }

    /// The renaming of the state that stands for all of them.
    #[inline]
    pub fn representative<'a>(&self, layout: &Layout, state: &'a [u64], sorter: &'a mut Sorter) -> &'a [u64] {
        if !self.locals.is_empty() && self.find_renaming(state, sorter) {
            self.rename(layout, &sorter.renaming, state, &mut sorter.state);
            self.sort_multisets(&mut sorter.state);
            return &sorter.state;
        }
        self.sorted(state, sorter)
    }

    /// The state with its multisets in order.
    #[inline]
    pub fn sorted<'a>(&self, state: &'a [u64], sorter: &'a mut Sorter) -> &'a [u64] {
        if self.multisets.is_empty() {
            return state;
        }
        state.clone_into(&mut sorter.state);
        self.sort_multisets(&mut sorter.state);
        &sorter.state
    }

    fn sort_multisets(&self, state: &mut [u64]) {
        for places in &self.multisets {
            places.sort(state);
        }
    }

    /// Returns whether the renaming moves any element.
    #[inline]
    fn find_renaming(&self, state: &[u64], sorter: &mut Sorter) -> bool {
        self.sign(state, sorter);
        let mut ties = self.sort(sorter);
        while ties > 0 && !sorter.links.is_empty() {
            sorter.refine();
            let before = std::mem::replace(&mut ties, self.sort(sorter));
            if ties >= before {
                let Some(element) = self.linked_tie(sorter) else { break };
                sorter.signatures[element] = mix(sorter.signatures[element], ties as u64);
                ties = self.sort(sorter);
                if ties >= before {
                    break;
                }
            }
        }
        sorter.renaming.resize(sorter.order.len(), 0);
        let mut moves = false;
        for (place, &element) in sorter.order.iter().enumerate() {
            sorter.renaming[element as usize] = place as u32;
            moves |= place as u32 != element;
        }
        moves
    }

    /// Gives each element its first signature, and lists the links.
    fn sign(&self, state: &[u64], sorter: &mut Sorter) {
        let add = |sum: u64, local: &Local| sum.wrapping_add(local.field.get(state).wrapping_mul(local.weight));
        sorter.signatures.clear();
        sorter.signatures.extend(self.locals.iter().map(|locals| locals.iter().fold(0, add)));
        sorter.links.clear();
        sorter.linked.clear();
        self.for_each_unusual(state, false, |relation| {
            let start = sorter.linked.len();
            for index in &relation.indices {
                sorter.linked.push(index.0);
            }
            let nameless = self.nameless(&relation.field, state, &mut sorter.linked);
            sorter.link(start, relation.weight, nameless);
        });
        for (places, Signed { weight, indices, parts }) in self.multisets.iter().zip(&self.signed) {
            if indices.is_empty() && parts.iter().all(|part| !part.1) {
                continue;
            }
            places.for_each_held(state, |_, place| {
                let (start, fields) = (sorter.linked.len(), places.fields(place));
                for &index in indices {
                    sorter.linked.push(index);
                }
                let mut nameless = 0u64;
                for &(part, holds_elements) in parts {
                    let field = &fields[part];
                    let code =
                        if holds_elements { self.nameless(field, state, &mut sorter.linked) } else { field.get(state) };
                    nameless = nameless.wrapping_mul(0x0100_0000_01b3).wrapping_add(code);
                }
                sorter.link(start, *weight, nameless);
            });
        }
    }

    /// The code of a field. An element is added to `linked` and counts as the first of its sort, so that the result is
    /// the same under any names.
    #[inline]
    fn nameless(&self, field: &Field, state: &[u64], linked: &mut Vec<u32>) -> u64 {
        let code = field.get(state);
        match self.element_at(field, code) {
            NONE => code,
            element => {
                linked.push(element);
                code - self.ranks[element as usize]
            }
        }
    }

    /// Orders the elements, and returns how many have the signature of the one before.
    fn sort(&self, sorter: &mut Sorter) -> usize {
        let Sorter { order, signatures, .. } = sorter;
        order.clear();
        order.extend(0..signatures.len() as u32);
        let (signature, mut ties) = (|&element: &u32| signatures[element as usize], 0);
        for sort in &self.sorts {
            let elements = &mut order[sort.start as usize..sort.end as usize];
            elements.sort_unstable_by_key(signature);
            ties += elements.windows(2).filter(|pair| signature(&pair[0]) == signature(&pair[1])).count();
        }
        ties
    }

    /// The first element that is in a link and has the signature of another of its sort.
    fn linked_tie(&self, sorter: &Sorter) -> Option<usize> {
        let pairs = self.sorts.iter().flat_map(|sort| sorter.order[sort.start as usize..sort.end as usize].windows(2));
        let mut tied = pairs.filter(|pair| sorter.signatures[pair[0] as usize] == sorter.signatures[pair[1] as usize]);
        tied.find(|pair| sorter.linked.contains(&pair[0])).map(|pair| pair[0] as usize)
    }
}

impl Sorter {
    /// Adds to the signatures of the elements in `linked` from `start` on. They stay there as a link if they differ.
    #[inline(always)]
    fn link(&mut self, start: usize, weight: u64, nameless: u64) {
        let named = &self.linked[start..];
        let is_link = named.iter().any(|&element| element != named[0]);
        let hash = mix(weight, nameless << 1 | u64::from(is_link));
        for (role, &element) in named.iter().enumerate() {
            let signature = &mut self.signatures[element as usize];
            *signature = signature.wrapping_add(hash.rotate_left(role as u32 * 7));
        }
        if is_link { self.links.push((hash, start..self.linked.len())) } else { self.linked.truncate(start) }
    }

    /// Adds to each signature those of the elements that it is linked to.
    fn refine(&mut self) {
        self.refined.clone_from(&self.signatures);
        for (hash, places) in &self.links {
            let named = &self.linked[places.clone()];
            let hash = named.iter().fold(*hash, |hash, &element| mix(hash, self.signatures[element as usize]));
            for (role, &element) in named.iter().enumerate() {
                let signature = &mut self.refined[element as usize];
                *signature = signature.wrapping_add(hash.rotate_left(role as u32 * 7));
            }
        }
        std::mem::swap(&mut self.signatures, &mut self.refined);
    }
}
