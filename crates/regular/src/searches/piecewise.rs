//! Ranks an invariant piece by piece (after Lin and Rümmer, CAV 2016).
//!
//! From a new piece the prover can force an accepting step, a step into an earlier piece, or a
//! descent in the piece's own order. A piece never has to be taken back.

use hyperreg_automata::{Bdd, Bdds, Nfa, StoredNfa};
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::tracks::{NEXT, NOW, Player, Tracks};
use hyperreg_model::error::Outcome;
use hyperreg_model::limits;

use super::fixpoint::escapes;
use super::rotation;
use crate::arena::positions;
use crate::config::Context;
use crate::sat::{Encoding, Ranker, Shape, Solution, Synthesis};
use crate::{ranking, tuning};

type Ranked = Option<(StoredNfa, Option<String>)>;

/// The pieces so far: what each added, and its order.
struct Cover<'a> {
    g: &'a Bdds,
    game: &'a Game,
    covered: Nfa,
    pieces: Vec<(Nfa, Nfa)>,
}

impl Cover<'_> {
    /// The steps that need no order.
    fn free(&self) -> Nfa {
        self.game.accepting.union(&self.covered.shift(self.g, NEXT as i32))
    }

    fn rest(&self) -> Outcome<Nfa> {
        Ok(self.game.domain.difference(self.g, &self.covered)?.minimize(self.g)?)
    }

    fn add(&mut self, piece: &Nfa, order: Nfa) -> Outcome<()> {
        self.pieces.push((piece.intersect(self.g, &self.rest()?)?.minimize(self.g)?, order));
        self.covered = self.covered.union(&self.pieces[self.pieces.len() - 1].0).minimize(self.g)?;
        Ok(())
    }

    fn relation(&self) -> Outcome<Nfa> {
        let (g, mut earlier, mut relation) = (self.g, Nfa::empty(), Nfa::empty());
        for (piece, order) in &self.pieces {
            let next = piece.shift(g, NEXT as i32);
            relation = relation.union(&piece.intersect(g, &earlier.union(&order.intersect(g, &next)?))?).minimize(g)?;
            earlier = earlier.union(&next).minimize(g)?;
        }
        Ok(relation)
    }
}

/// Pieces that need no order, for a confined game in which few steps lead to an accepting one.
pub(crate) fn layers(g: &Bdds, game: &Game) -> Outcome<Ranked> {
    let mut cover = Cover { g, game, covered: Nfa::empty(), pieces: Vec::new() };
    for _ in 0..tuning::MOST_LAYERS {
        let (left, before) = (escapes(g, game, &cover.free(), &Nfa::universal())?, cover.covered.clone());
        cover.add(&left.complement(g)?, Nfa::empty())?;
        if left.is_empty() {
            return Ok(Some((
                cover.relation()?.store(g),
                Some("the number of steps until the next accepting one".into()),
            )));
        }
        if cover.covered == before {
            break;
        }
    }
    Ok(None)
}

/// A piece with its order, all that it covers, and how much of a sample that is.
struct Piece {
    solution: Solution,
    covers: Nfa,
    score: usize,
}

/// The search for the next piece.
struct Round<'a> {
    g: &'a Bdds,
    synthesis: Synthesis<'a>,
    rotates: bool,
    /// The letters of the words that are not covered yet.
    letters: Bdd,
    /// Random words that are not covered yet, the longest first.
    sample: Vec<Vec<Bdd>>,
    context: &'a Context,
}

/// Random words of the first few lengths that a set has, as a cube for each letter.
fn sample(g: &Bdds, tracks: &Tracks, set: &Nfa, random: &mut fastrand::Rng) -> Outcome<Vec<Vec<Bdd>>> {
    let (mut words, vars, mut lengths) = (Vec::new(), tracks.all(NOW), 0);
    for size in 1..=limits::SIZE.min(tuning::PIECE_SAMPLE_LENGTH + 2 * set.len()) {
        let layout = positions(tracks, size);
        let all = layout.unroll(g, set);
        lengths += usize::from(!all.is_false());
        for _ in (0..if size + 2 > tuning::PIECE_SAMPLE_LENGTH { tuning::PIECE_SAMPLE } else { 2 })
            .filter(|_| !all.is_false())
        {
            let one = layout.spread(&vars).into_iter().fold(all, |rest, var| {
                let literal = g.var(var).signed(random.bool());
                g.and(rest, literal.signed(g.meets(rest, literal)))
            });
            words.push(layout.sample(g, one, &vars));
        }
        g.check()?;
        if size >= tuning::PIECE_SAMPLE_LENGTH && lengths >= 2 {
            break;
        }
    }
    words.reverse();
    Ok(words)
}

impl Round<'_> {
    /// A small automaton that has a long random word has many others too, so the piece takes in as
    /// many words of the sample as it can.
    fn piece(&mut self, states: usize, pattern: bool, ranker: Ranker) -> Outcome<Option<Piece>> {
        let g = self.g;
        let mut encoding = Encoding::open(g, Some(states), &Shape::Ranks(vec![ranker]), self.context);
        if pattern {
            encoding.make_pattern();
        }
        let has = |set: &Nfa, word: &[Bdd]| set.accepts(word.len(), |at, guard| g.meets(guard, word[at]));
        let (mut best, mut wanted, mut failures) = (None::<Piece>, Vec::new(), 0);
        for word in &self.sample {
            let turns = (0..if self.rotates { word.len() } else { 1 }).map(|by| [&word[by..], &word[..by]].concat());
            wanted.push(self.synthesis.demand(g, &mut encoding, turns)?);
            if best.as_ref().is_some_and(|best| has(&best.covers, word)) {
                continue;
            }
            match self.synthesis.refine(g, &mut encoding, &wanted, self.context)? {
                Some(mut solution) => {
                    solution.invariant = solution.invariant.restrict(g, self.letters).minimize(g)?;
                    let covers = if self.rotates {
                        rotation::closure(g, &solution.invariant)?
                    } else {
                        solution.invariant.clone()
                    };
                    best = Some(Piece {
                        score: self.sample.iter().filter(|word| has(&covers, word)).count(),
                        solution,
                        covers,
                    });
                }
                None => (_, failures) = (wanted.pop(), failures + 1),
            }
            if failures >= tuning::PIECE_FAILURES && best.is_some() {
                break;
            }
        }
        Ok(best)
    }

    /// The piece that covers most of the sample, from shapes that grow until one covers enough.
    fn best(&mut self) -> Outcome<Option<Piece>> {
        let (mut best, bound) = (None::<Piece>, ranking::bound(self.context));
        // Patterns are found sooner than other automata of their size, and their rotations stay small.
        let kinds = (1..=bound).flat_map(|size| [(size + 1, true), (size, false)]).filter(|kind| kind.0 <= bound);
        for (states, pattern) in kinds {
            for (ranking, last_first) in
                (1..=states.div_ceil(2)).flat_map(|ranking| [(ranking, false), (ranking, true)])
            {
                let ranker = Ranker {
                    states: ranking,
                    levels: tuning::PIECE_LEVELS,
                    local: true,
                    reads_back: last_first,
                    last_first,
                };
                best =
                    [self.piece(states, pattern, ranker)?, best].into_iter().flatten().max_by_key(|piece| piece.score);
                if best.as_ref().is_some_and(|piece| 4 * piece.score >= 3 * self.sample.len()) {
                    return Ok(best);
                }
            }
            if states >= tuning::PIECE_STATES && best.is_some() {
                break;
            }
        }
        Ok(best)
    }
}

/// A relation for a confined game, and what it ranks by.
pub(crate) fn search(g: &Bdds, game: &Game, context: &Context) -> Outcome<Ranked> {
    let mut cover = Cover { g, game, covered: Nfa::empty(), pieces: Vec::new() };
    let (rotates, mut random) = (rotation::seems_symmetric(g, game), fastrand::Rng::with_seed(1));
    cover.add(
        &game.refuter_move.project(g, game.tracks.choice(g, Player::Refuter, NEXT)).complement(g)?,
        Nfa::empty(),
    )?;
    for _ in 0..tuning::MOST_PIECES {
        let rest = cover.rest()?;
        if rest.is_empty() {
            let relation = cover.relation()?;
            // The symmetry was a guess.
            let missed =
                game.missed_step(g, &context.config.inclusion, &Nfa::universal(), &game.progress(g, &relation)?)?;
            let from = if rotates { " from some process round the ring" } else { "" };
            let ranking =
                format!("{} pieces in turn, each with a lexicographic order of its own{from}", cover.pieces.len());
            return Ok(missed.is_none().then(|| (relation.store(g), Some(ranking))));
        }
        context.progress(|| format!("ranking piece {}", cover.pieces.len() + 1));
        let easy = game.answered(g, &cover.free(), &Nfa::universal())?.reduce(g)?;
        let refuter_move = game.refuter_move.intersect(g, &rest)?.difference(g, &easy)?.shrink(g)?;
        let left = Game { refuter_move, accepting: Nfa::empty(), ..game.clone() };
        let sample = sample(g, &game.tracks, &rest, &mut random)?;
        let mut round = Round {
            g,
            synthesis: Synthesis::new(g, &left, context)?,
            rotates,
            letters: g.any(rest.guards()),
            sample,
            context,
        };
        let Some(Piece { solution, covers, .. }) = round.best()? else { break };
        let whole = covers == solution.invariant.minimize(g)?;
        let order = if whole || !rotates {
            solution.relation
        } else {
            rotation::order(g, &solution.invariant, &solution.relation, &rest)?
        };
        cover.add(&covers, order)?;
    }
    Ok(None)
}
