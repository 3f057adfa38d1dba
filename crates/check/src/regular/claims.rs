//! Tracks for the temporal subformulas, and what they oblige their owners to.
//!
//! A claim of the prover implies its subformula. A prophecy of the refuter equals its subformula if
//! the refuter is truthful, so the body may read it under either sign.

use hyperreg_model::logic::{Atom, Binary, Formula, Index};

use super::miniscope::Miniscoped;
use super::tracks::{HERE, NEXT, NOW, Player, Tracks, at_first, blank, only_first, somewhere, uniform};

/// Its formulas read tracks at `NOW`, and their only free index is `HERE`.
#[derive(Clone, Debug)]
pub struct Claim {
    pub slot: usize,
    /// The pending track of an eventuality.
    pub pending: Option<usize>,
    /// Whether the subformula has no free index, so that each track holds one bit for the whole state.
    pub uniform: bool,
    /// Whether only the first process holds that bit, and not every process.
    pub sparse: bool,
    /// What must hold while the claim is set; for `X`, one step later.
    pub holds: Formula,
    /// What lets the claim go; `None` for `X`.
    pub done: Option<Formula>,
    /// The slot of the claim whose formulas read this one.
    pub parent: Option<usize>,
}

pub fn next(formula: &Formula) -> Formula {
    formula.map_traces(&|_| NEXT)
}

impl Claim {
    fn track(&self, slot: usize, moment: usize) -> Formula {
        match (self.uniform, self.sparse) {
            (true, true) => at_first(slot, moment),
            (true, false) => somewhere(slot, moment),
            (false, _) => Formula::bit(moment, slot, HERE),
        }
    }

    pub fn set(&self, moment: usize) -> Formula {
        self.track(self.slot, moment)
    }

    /// What the subformula means in terms of one step.
    pub(crate) fn expansion(&self) -> Formula {
        match &self.done {
            None => next(&self.holds),
            Some(done) => self.holds.clone().and(done.clone().or(self.set(NEXT))),
        }
    }

    /// The pending track now and next, and the goal.
    pub(crate) fn eventuality(&self) -> Option<(Formula, Formula, Formula)> {
        let pending = self.pending?;
        Some((self.track(pending, NOW), self.track(pending, NEXT), self.done.clone()?))
    }

    pub(crate) fn well_formed(&self, moment: usize) -> Formula {
        let shape = if self.sparse { only_first } else { uniform };
        Formula::all(
            self.pending.into_iter().chain([self.slot]).filter(|_| self.uniform).map(|slot| shape(slot, moment)),
        )
    }
}

/// The formula holds for each claim and each process.
pub fn each(claims: &[Claim], formula: impl Fn(&Claim) -> Option<Formula>) -> Formula {
    Formula::all(
        claims.iter().filter_map(|claim| formula(claim).map(|one| if claim.uniform { one } else { one.forall(HERE) })),
    )
}

pub(crate) fn none_pending(claims: &[Claim]) -> Formula {
    blank(claims.iter().filter_map(|claim| claim.pending), NOW)
}

/// Every claimed eventuality is pending, and no other.
pub fn all_pending(claims: &[Claim], moment: usize) -> Formula {
    each(claims, |claim| Some(claim.track(claim.pending?, moment).iff(claim.set(moment))))
}

/// The pending tracks are refilled when all are empty, and else lose just the bits whose goal holds.
pub fn deterministic_pending(claims: &[Claim]) -> Formula {
    let cleared = each(claims, |claim| claim.eventuality().map(|(now, next, goal)| next.iff(now.and(!goal))));
    none_pending(claims).and(all_pending(claims, NEXT)).or((!none_pending(claims)).and(cleared))
}

/// The numbers, from 1 in post-order, of the largest temporal subformulas that the refuter may own.
pub fn foreseeable(miniscoped: &Miniscoped) -> Vec<usize> {
    fn visit(formula: &Formula, end: usize, count: &mut usize, found: &mut Vec<usize>) {
        let before = found.len();
        formula.operands().into_iter().for_each(|operand| visit(operand, end, count, found));
        if formula.is_temporal() {
            *count += 1;
            if formula.reads_only_before(end) {
                found.truncate(before);
                found.push(*count);
            }
        }
    }
    let mut found = Vec::new();
    visit(&miniscoped.body, miniscoped.first_of_prover(), &mut 0, &mut found);
    found
}

/// Gives out the tracks while it replaces each temporal subformula by a reading of its own.
pub(super) struct Reader<'a> {
    pub miniscoped: &'a Miniscoped,
    pub bit_names: &'a [String],
    /// The slots of each mover.
    pub slots: &'a [Vec<usize>],
    /// A subset of [`foreseeable`].
    pub foreseen: &'a [usize],
    pub fairness: bool,
    pub sparse: bool,
    pub tracks: &'a mut Tracks,
    pub count: usize,
    pub claims: Vec<Claim>,
    pub prophecies: Vec<Claim>,
}

impl Reader<'_> {
    pub fn read(&mut self, formula: &Formula, mut foreseen: bool) -> Formula {
        if let Formula::Atom(Atom::Bit { trace, bit, at }) = *formula {
            return Formula::bit(NOW, self.slots[trace][bit], at);
        }
        if !formula.is_temporal() {
            return formula.map_operands(|operand| self.read(operand, foreseen));
        }
        foreseen |= self.foreseen.contains(&(self.count + formula.count(&Formula::is_temporal)));
        let (index, first_inner) = (formula.free_indices().first().copied(), self.claims.len());
        let mut operands: Vec<Formula> =
            formula.operands().into_iter().map(|operand| self.read(operand, foreseen)).collect();
        operands.iter_mut().for_each(|operand| *operand = operand.substitute(index.unwrap_or(HERE), HERE));
        self.count += 1;
        let (first, last) = (operands[0].clone(), operands[operands.len() - 1].clone());
        let (holds, done, eventual) = match formula {
            Formula::Next(_) => (first, None, false),
            Formula::Always(_) => (first, Some(Formula::Constant(false)), false),
            Formula::Eventually(_) => (Formula::Constant(true), Some(first), true),
            Formula::Binary(Binary::Release, ..) => (last, Some(first), false),
            _ => (first.or(last.clone()), Some(last), matches!(formula, Formula::Binary(Binary::Until, ..))),
        };
        let claim =
            Claim { slot: 0, pending: None, uniform: index.is_none(), sparse: self.sparse, holds, done, parent: None };
        if foreseen {
            return self.prophecy(formula, claim, eventual, index);
        }
        let claim = self.declare(formula, claim, eventual, Player::Prover);
        self.claims[first_inner..].iter_mut().for_each(|inner| _ = inner.parent.get_or_insert(claim.slot));
        let reading = claim.set(NOW).substitute(HERE, index.unwrap_or(HERE));
        self.claims.push(claim);
        reading
    }

    /// Prophecies are `X` or eventualities; the other operators are read as negated eventualities.
    fn prophecy(&mut self, formula: &Formula, mut claim: Claim, eventual: bool, index: Option<Index>) -> Formula {
        let mut positive = eventual || claim.done.is_none();
        if let (false, Some(done)) = (positive, &claim.done) {
            // The negation of `holds & (done | X self)` is `(!holds | !done) & (!holds | X !self)`.
            let lasts = if *done == Formula::Constant(false) {
                Formula::Constant(true)
            } else {
                (!done.clone()).or(!claim.holds.clone())
            };
            (claim.holds, claim.done) = (lasts, Some(!claim.holds.clone()));
        }
        (claim.holds, claim.done) = (claim.holds.normal(true), claim.done.map(|done| done.normal(true)));
        let find = |holds: &Formula| {
            self.prophecies
                .iter()
                .find(|known| (known.uniform, &known.holds, &known.done) == (claim.uniform, holds, &claim.done))
        };
        let opposite = claim.done.is_none().then(|| find(&claim.holds.normal(false))).flatten();
        positive ^= opposite.is_some();
        let reading = match opposite.or(find(&claim.holds)) {
            Some(known) => known.set(NOW),
            None => {
                let pending = self.fairness && claim.done.is_some();
                let claim = self.declare(&formula.normal(positive), claim, pending, Player::Refuter);
                self.prophecies.push(claim);
                self.prophecies[self.prophecies.len() - 1].set(NOW)
            }
        };
        reading.substitute(HERE, index.unwrap_or(HERE)).signed(positive)
    }

    fn declare(&mut self, formula: &Formula, claim: Claim, pending: bool, owner: Player) -> Claim {
        let (text, number) = (self.miniscoped.show(formula, self.bit_names), self.count);
        let (name, waiting, verb) =
            if owner == Player::Prover { ("x", "y", "the prover claims") } else { ("z", "w", "the refuter foretells") };
        let scope = match (claim.uniform, claim.sparse) {
            (true, true) => "at the first process and 0 at the others",
            (true, false) => "the same at every process",
            (false, _) => "for this process",
        };
        let slot = self.tracks.add(format!("{name}{number}"), format!("{verb} `{text}`, {scope}"), owner);
        let pending = pending
            .then(|| self.tracks.add(format!("{waiting}{number}"), format!("`{text}` is pending, {scope}"), owner));
        Claim { slot, pending, ..claim }
    }
}
