//! The bits of a letter in the game.
//!
//! Each track has a *slot* of four guard variables: its value now, its next value, and two more for
//! what a move mentions besides. Files list tracks in their own order, which is not that of the slots.

use hyperreg_automata::system::Vocabulary;
use hyperreg_automata::{Bdds, Var, Vars};
use hyperreg_model::logic::{Atom, Formula, Index};
use hyperreg_model::{Domain, advice};

pub const NOW: usize = 0;
pub const NEXT: usize = 1;
/// What the refuter chooses in a move without it becoming part of the state; in a chain of three
/// states, the third.
pub const THIRD: usize = 2;
pub const SPARE: usize = 3;

pub fn var(slot: usize, moment: usize) -> Var {
    (4 * slot + moment) as Var
}

/// Indices that no formula of a user's has. `HERE` is the process that a claim speaks of.
pub const HERE: Index = Index { id: 1 << 20, is_set: false };
pub const OTHER: Index = Index { id: HERE.id + 1, is_set: false };
const ANY: Index = Index { id: HERE.id + 2, is_set: false };

/// Some process has the track set.
pub fn somewhere(slot: usize, moment: usize) -> Formula {
    Formula::bit(moment, slot, ANY).exists(ANY)
}

/// The track is all 1 or all 0.
pub(crate) fn uniform(slot: usize, moment: usize) -> Formula {
    somewhere(slot, moment).implies(Formula::bit(moment, slot, ANY).forall(ANY))
}

/// The first process has the track set.
pub(crate) fn at_first(slot: usize, moment: usize) -> Formula {
    Formula::Atom(Atom::First(ANY)).and(Formula::bit(moment, slot, ANY)).exists(ANY)
}

/// No other process than the first has the track set.
pub(crate) fn only_first(slot: usize, moment: usize) -> Formula {
    Formula::bit(moment, slot, ANY).implies(Formula::Atom(Atom::First(ANY))).forall(ANY)
}

/// The two moments have the same bits on these tracks.
pub fn same(slots: impl IntoIterator<Item = usize>, first: usize, second: usize) -> Formula {
    let equal = |slot| Formula::bit(first, slot, ANY).iff(Formula::bit(second, slot, ANY));
    Formula::all(slots.into_iter().map(equal)).forall(ANY)
}

/// No process has any of these tracks set.
pub fn blank(slots: impl IntoIterator<Item = usize>, moment: usize) -> Formula {
    Formula::all(slots.into_iter().map(|slot| !Formula::bit(moment, slot, ANY))).forall(ANY)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Player {
    Refuter,
    Prover,
}

#[derive(Clone, Debug)]
pub struct Track {
    pub name: String,
    pub meaning: String,
    pub owner: Player,
    pub slot: usize,
}

/// Tracks that together hold one value.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub domain: Domain,
    pub slots: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Tracks {
    /// In the order of a letter in a file.
    pub list: Vec<Track>,
    pub fields: Vec<Field>,
    /// How many slots are in use.
    pub slots: usize,
    /// The variables that the refuter chooses in a move or at the start, and that no state keeps.
    pub passing: Vec<Var>,
}

impl Tracks {
    /// Adds a track in a new slot.
    pub fn add(&mut self, name: String, meaning: String, owner: Player) -> usize {
        let slot = self.slots;
        self.slots += 1;
        self.fields.push(Field { name: name.clone(), domain: Domain::Bool, slots: vec![slot] });
        self.list.push(Track { name, meaning, owner, slot });
        slot
    }

    /// Adds the bits of a system in these slots, for a trace if it has a name.
    pub(crate) fn add_system(&mut self, vocabulary: &Vocabulary, trace: Option<&str>, slots: &[usize], owner: Player) {
        let suffixed = |name: &str| trace.map_or(name.to_owned(), |trace| format!("{name}_{trace}"));
        let mut names = vocabulary.bit_names().into_iter();
        for variable in &vocabulary.variables {
            let own = &slots[variable.bits.clone()];
            let field = Field { name: suffixed(&variable.name), domain: variable.domain.clone(), slots: own.to_vec() };
            for ((index, &slot), name) in own.iter().enumerate().zip(&mut names) {
                let what = match &variable.domain {
                    Domain::Bool => format!("`{}` holds", variable.name),
                    domain => {
                        format!("bit {} of the place of `{}` in {domain:.60}", own.len() - 1 - index, variable.name)
                    }
                };
                let meaning = trace.map_or(what.clone(), |trace| format!("{what} on trace {trace}"));
                self.list.push(Track { name: suffixed(&name), meaning, owner, slot });
                self.slots = self.slots.max(slot + 1);
            }
            self.fields.push(field);
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.list.iter().map(|track| track.name.clone()).collect()
    }

    /// The name and the meaning of each track.
    pub fn legend(&self) -> Vec<advice::Track> {
        self.list.iter().map(|track| advice::Track::new(track.name.clone(), track.meaning.clone())).collect()
    }

    pub fn all(&self, moment: usize) -> Vec<Var> {
        self.list.iter().map(|track| var(track.slot, moment)).collect()
    }

    pub fn slots_of(&self, owner: Player) -> impl Iterator<Item = usize> {
        self.list.iter().filter(move |track| track.owner == owner).map(|track| track.slot)
    }

    pub fn owned(&self, owner: Player, moment: usize) -> Vec<Var> {
        self.slots_of(owner).map(|slot| var(slot, moment)).collect()
    }

    /// What a player chooses at the start (`NOW`) or in a move (`NEXT`).
    pub fn chosen(&self, player: Player, moment: usize) -> Vec<Var> {
        let passing = self.passing.iter().copied().filter(|_| player == Player::Refuter);
        self.owned(player, moment).into_iter().chain(passing).collect()
    }

    pub fn choice(&self, g: &Bdds, player: Player, moment: usize) -> Vars {
        g.vars(self.chosen(player, moment))
    }
}
