//! The rules of the game for a formula.

use std::ops::Range;

use hyperreg_automata::system::System;
use hyperreg_model::advice::Condition;
use hyperreg_model::error::Error;
use hyperreg_model::logic::{Atom, Formula, Hyper};

use super::claims::{Claim, Reader, all_pending, deterministic_pending, each, foreseeable, next, none_pending};
use super::language::Language;
use super::miniscope::Miniscoped;
use super::rules::{Lemma, Placed, Plan, Rules, Strategy};
use super::tracks::{HERE, NEXT, NOW, OTHER, Player, SPARE, Tracks, blank, same, somewhere, uniform};

/// The traces and pulled indices of a formula, on their slots. These do not depend on the plan.
pub struct Movers<'a> {
    pub miniscoped: Miniscoped,
    system: &'a System,
    placed: Placed,
    pub slots: Vec<Vec<usize>>,
}

impl<'a> Movers<'a> {
    /// The error says why the formula does not fit the rule.
    pub fn new(system: &'a System, formula: &Hyper) -> Result<Movers<'a>, String> {
        let miniscoped = Miniscoped::new(formula, &system.vocabulary.bit_names())?;
        let (traces, width) = (formula.prefix.len(), system.width());
        // Like bits of different traces are neighbours, because formulas compare them.
        let slots = (0..miniscoped.movers.len()).map(|mover| match mover.checked_sub(traces) {
            None => (0..width).map(|bit| bit * traces + mover).collect(),
            Some(pulled) => vec![traces * width + pulled],
        });
        Ok(Movers { slots: slots.collect(), miniscoped, system, placed: Placed::new(system) })
    }

    pub fn slots_of(&self, movers: Range<usize>) -> Vec<usize> {
        self.slots[movers].concat()
    }

    fn slot_count(&self) -> usize {
        self.slots.iter().map(Vec::len).sum()
    }

    /// The tracks of the movers up to the end of the prover's.
    pub fn tracks(&self, prover: Range<usize>) -> Tracks {
        let mut tracks = Tracks::default();
        for (number, mover) in self.miniscoped.movers[..prover.end].iter().enumerate() {
            let owner = if prover.contains(&number) { Player::Prover } else { Player::Refuter };
            if mover.index.is_some() {
                tracks.add(
                    mover.name.clone(),
                    format!("the value of the index {}, which never changes", mover.name),
                    owner,
                );
            } else {
                tracks.add_system(&self.system.vocabulary, Some(&mover.name), &self.slots[number], owner);
            }
        }
        Tracks { slots: self.slot_count(), ..tracks }
    }

    fn start(&self, movers: Range<usize>) -> Language {
        let one = |mover: usize| match self.miniscoped.movers[mover].index {
            None => self.placed.initial(&self.slots[mover], NOW),
            Some(index) if index.is_set => Language::constant(true),
            Some(_) => {
                let marked = Formula::bit(NOW, self.slots[mover][0], OTHER);
                marked.iff(Formula::Atom(Atom::Equal(HERE, OTHER))).forall(OTHER).exists(HERE).into()
            }
        };
        Language::All(movers.map(one).collect())
    }

    fn step(&self, movers: Range<usize>) -> Language {
        let one = |mover: usize| match self.miniscoped.movers[mover].index {
            None => self.placed.step(&self.slots[mover], NOW, NEXT),
            Some(_) => same([self.slots[mover][0]], NOW, NEXT).into(),
        };
        Language::All(movers.map(one).collect())
    }

    fn invariant(&self, movers: Range<usize>) -> Language {
        let one = |mover: usize| match self.miniscoped.movers[mover].index {
            None => self.placed.invariant(&self.slots[mover], NOW),
            Some(_) => self.start(mover..mover + 1),
        };
        Language::All(movers.map(one).collect())
    }

    /// What a strategy asks of a start and of a step.
    fn follows(&self, strategy: &Strategy) -> (Language, Language) {
        let at = |nfa, moment| Language::of_game(nfa, self.slot_count(), moment);
        (
            at(&strategy.start, NOW).and(at(&strategy.domain, NOW)),
            at(&strategy.step, NOW).and(at(&strategy.domain, NEXT)),
        )
    }

    /// The game in which the prover only has to keep these movers moving. The refuter moves the
    /// earlier ones, under the strategies of the earlier blocks.
    pub fn survival(&self, prover: Range<usize>, earlier: &[Strategy]) -> Rules {
        let sizes = self.placed.initial(&self.slots[0], SPARE).hide(&self.slots[0], SPARE);
        let (starts, steps): (Vec<_>, Vec<_>) = earlier.iter().map(|strategy| self.follows(strategy)).unzip();
        let is_trace = |&mover: &usize| self.miniscoped.movers[mover].index.is_none();
        Rules {
            domain: self.invariant(0..prover.end),
            refuter_start: if prover.start == 0 {
                sizes
            } else {
                self.start(0..prover.start).and(Language::All(starts))
            },
            refuter_move: Language::All(steps).and(self.step(0..prover.start)),
            prover_start: self.start(prover.clone()),
            prover_move: self.step(prover.clone()),
            universal: (0..prover.start).filter(is_trace).map(|mover| self.slots[mover].clone()).collect(),
            ..Rules::free(self.tracks(prover))
        }
    }

    /// That each strategy is blind to later movers, and can always start and move.
    fn strategy_lemmas(&self, strategies: &[Strategy]) -> Result<Vec<Lemma>, Error> {
        let (blocks, mut lemmas) = (self.miniscoped.early_blocks(), Vec::new());
        if blocks.len() != strategies.len() {
            return Err(Error::usage(
                "an existential trace comes before a universal one, so the advice needs a strategy for it",
            ));
        }
        for (number, (block, strategy)) in blocks.into_iter().zip(strategies).enumerate() {
            let (visible, name) = (self.slots_of(0..block.end), &self.miniscoped.movers[block.start].name);
            let blind =
                [(&strategy.start, NOW), (&strategy.domain, NOW), (&strategy.step, NEXT)].iter().all(|(nfa, last)| {
                    nfa.reads().all(|var| visible.contains(&(var as usize / 4)) && var as usize % 4 <= *last)
                });
            if !blind {
                return Err(Error::input(format!("the strategy of {name} reads a later trace")));
            }
            let (own, (start, step)) = (self.slots_of(block.clone()), self.follows(strategy));
            let game = self.survival(block, &strategies[..number]);
            let inside = Language::of_game(&strategy.domain, self.slot_count(), NOW);
            let lemma = |what: &str, all, within| Lemma {
                condition: Condition::Strategy,
                fault: format!("the strategy of {name} cannot {what}"),
                all,
                within,
            };
            lemmas.push(lemma("start", game.refuter_start, game.prover_start.and(start).hide(&own, NOW)));
            lemmas.push(lemma(
                "move",
                inside.and(game.domain).and(game.refuter_move),
                game.prover_move.and(step).hide(&own, NEXT),
            ));
        }
        Ok(lemmas)
    }
}

fn well_formed(claims: &[Claim], moment: usize) -> Formula {
    Formula::all(claims.iter().map(|claim| claim.well_formed(moment)))
}

/// What one state shows about true prophecies.
fn plausible(prophecies: &[Claim]) -> Formula {
    each(prophecies, |prophecy| {
        let (set, done) = (prophecy.set(NOW), prophecy.done.clone()?);
        Some(set.clone().implies(prophecy.holds.clone()).and(done.and(prophecy.holds.clone()).implies(set)))
    })
}

fn obligations(claims: &[Claim]) -> Formula {
    let kept = each(claims, |claim| Some(claim.set(NOW).implies(claim.expansion())));
    kept.and(each(claims, |claim| claim.eventuality().map(|(now, next, goal)| now.and(!goal).implies(next))))
}

pub(super) fn rules(system: &System, formula: &Hyper, plan: &Plan) -> Result<Rules, Error> {
    let movers = Movers::new(system, formula)
        .map_err(|cause| Error::usage(format!("the formula does not fit the proof rule: {cause}")))?;
    let (miniscoped, bit_names) = (&movers.miniscoped, system.vocabulary.bit_names());
    if let Some(number) = plan.foreseen.iter().find(|number| !foreseeable(miniscoped).contains(number)) {
        return Err(Error::input(format!(
            "temporal operator {number} is not a largest one that reads only the refuter's traces"
        )));
    }
    let own = miniscoped.first_of_prover()..miniscoped.movers.len();
    let mut lemmas = movers.strategy_lemmas(&plan.strategies)?;
    lemmas.extend(movers.placed.lemmas(&movers.slots[0]));
    let Rules { mut tracks, refuter_start, prover_start, refuter_move, prover_move, universal, .. } =
        movers.survival(own.clone(), &plan.strategies);

    let first_claim = tracks.list.len();
    let (foreseen, fairness, slots) = (&plan.foreseen[..], plan.fairness, &movers.slots[..]);
    let mut reader = Reader {
        miniscoped,
        bit_names: &bit_names,
        slots,
        foreseen,
        fairness,
        sparse: plan.sparse,
        tracks: &mut tracks,
        count: 0,
        claims: Vec::new(),
        prophecies: Vec::new(),
    };
    let body = reader.read(&miniscoped.body, false);
    let Reader { claims, prophecies, .. } = reader;
    tracks.list[first_claim..].sort_by(|a, b| a.name.cmp(&b.name));

    let unclaimed = body.map_atoms(&|atom| match atom {
        Atom::Bit { bit, .. } if claims.iter().any(|claim| claim.slot == *bit) => Formula::Constant(false),
        _ => Formula::Atom(*atom),
    });
    let open = if plan.skip_trivial && own.is_empty() { !unclaimed } else { Formula::Constant(true) };
    let foretold =
        Formula::all([well_formed(&prophecies, NOW), plausible(&prophecies), all_pending(&prophecies, NOW), open]);
    let truthful = Formula::all([
        well_formed(&prophecies, NEXT),
        next(&plausible(&prophecies)),
        each(&prophecies, |prophecy| Some(prophecy.set(NOW).iff(prophecy.expansion()))),
        deterministic_pending(&prophecies),
    ]);
    let refilled = each(&claims, |claim| claim.eventuality().map(|(_, pending, _)| claim.set(NEXT).implies(pending)));
    let mut rules = Rules {
        domain: movers.invariant(own.clone()),
        refuter_start: refuter_start.and(foretold),
        prover_start: prover_start.and(well_formed(&claims, NOW).and(body.clone())),
        refuter_move: refuter_move.and(truthful),
        prover_move: prover_move.and(Formula::all([
            well_formed(&claims, NOW),
            well_formed(&claims, NEXT),
            obligations(&claims),
        ])),
        accepting: none_pending(&claims).and(refilled).into(),
        fair: none_pending(&prophecies).into(),
        tracks,
        lemmas,
        universal,
        body,
        claims,
        conceded: None,
    };
    if plan.concede {
        rules = with_concession(rules);
    }
    let shaped = well_formed(&rules.claims, NOW).and(well_formed(&prophecies, NOW));
    rules.domain = Language::All(vec![shaped.into(), rules.domain, movers.invariant(0..own.start)]);
    Ok(rules)
}

/// The prover may blank its tracks for good, after which no step is accepting.
fn with_concession(mut rules: Rules) -> Rules {
    let own: Vec<usize> = rules.tracks.slots_of(Player::Prover).collect();
    let meaning = "the prover has conceded, the same at every process";
    let slot = rules.tracks.add("conceded".into(), meaning.into(), Player::Prover);
    let conceded = |moment| Formula::all([somewhere(slot, moment), uniform(slot, moment), blank(own.clone(), moment)]);
    Rules {
        domain: rules.domain.and(blank([slot], NOW)).or(conceded(NOW)),
        prover_start: rules.prover_start.and(blank([slot], NOW)).or(conceded(NOW)),
        prover_move: rules.prover_move.and(blank([slot], NOW).and(blank([slot], NEXT))).or(conceded(NEXT)),
        accepting: rules.accepting.and(blank([slot], NEXT)),
        conceded: Some(slot),
        ..rules
    }
}
