//! Synthesis guided by counterexamples: the solver proposes automata, and each condition that they
//! fail becomes clauses. Examples do not depend on the bounds, so they are kept from one to the next.

use hyperreg_automata::inclusion::Method;
use hyperreg_automata::{Bdd, Bdds, Nfa};
use hyperreg_check::regular::describe::alternatives;
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::tracks::{NEXT, NOW, Player, THIRD, var};
use hyperreg_model::error::Outcome;
use hyperreg_solvers::{Builder, Lit, Model};

use super::answers::Answers;
use super::letters::Letters;
use super::machine::{UnknownAutomaton, Word, concrete};
use super::order::{Order, Shape};
use crate::arena::positions;
use crate::config::Context;

#[derive(Clone)]
enum Example {
    /// Whether the invariant has this word.
    Member(Vec<usize>, bool),
    /// It has one of these.
    Start(Answers),
    /// If it has the word, it has an answer: an accepting one, or an unfair or a fair one that descends.
    Step(Vec<usize>, [Answers; 3]),
    Chain([Vec<usize>; 3]),
}

/// What the game at one size says of every invariant.
#[derive(Clone, Copy)]
pub(crate) struct Seed {
    pub size: usize,
    pub forced: Bdd,
    pub losing: Bdd,
}

pub(crate) struct Solution {
    pub invariant: Nfa,
    pub relation: Nfa,
    pub ranking: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Synthesis<'a> {
    game: &'a Game,
    method: Method,
    unfair: Nfa,
    /// The prover's moves of the three kinds that a step's example tells apart.
    kinds: [Nfa; 3],
    pub(super) letters: Letters,
    examples: Vec<Example>,
    pub seeds: Vec<Seed>,
}

/// The variables for one pair of bounds.
pub(crate) struct Encoding {
    pub builder: Builder,
    /// `None` stands for every word.
    pub(super) invariant: Option<UnknownAutomaton>,
    order: Order,
    encoded: usize,
}

impl Encoding {
    pub fn new(mut builder: Builder, states: Option<usize>, shape: &Shape) -> Encoding {
        let invariant = states.map(|states| UnknownAutomaton::acceptor(&mut builder, states));
        Encoding { order: Order::new(&mut builder, shape), builder, invariant, encoded: 0 }
    }

    /// The same, in the solver of the options.
    pub fn open(g: &Bdds, states: Option<usize>, shape: &Shape, context: &Context) -> Encoding {
        Encoding::new(Builder::new(context.config.solver.open(g.budget().interrupt())), states, shape)
    }

    /// Restricts the invariant to a pattern at the start of a word, after which anything may follow.
    pub fn make_pattern(&mut self) {
        self.invariant.iter_mut().for_each(|machine| machine.absorbing = true);
    }

    fn has(&mut self, word: &Word) -> Lit {
        self.invariant.as_mut().map_or(Builder::TRUE, |machine| machine.accepts(&mut self.builder, word))
    }

    fn members(&mut self, answers: &Answers) -> Vec<(Lit, Word)> {
        let words = answers.encode(&mut self.builder);
        for (taken, word) in &words {
            let inside = self.has(word);
            self.builder.clause([!*taken, inside]);
        }
        words
    }

    fn add(&mut self, example: &Example) {
        let clause = match example {
            Example::Member(word, member) => {
                vec![if *member { self.has(&concrete(word)) } else { !self.has(&concrete(word)) }]
            }
            Example::Start(answers) => self.members(answers).into_iter().map(|word| word.0).collect(),
            Example::Step(from, kinds) => {
                let mut clause = vec![!self.has(&concrete(from))];
                for (kind, answers) in kinds.iter().enumerate() {
                    for (taken, to) in self.members(answers) {
                        if kind > 0 {
                            self.order.require(&mut self.builder, taken, from, &to, kind == 2);
                        }
                        clause.push(taken);
                    }
                }
                clause
            }
            Example::Chain(words) => {
                let [a, b, c] = words.each_ref().map(|word| concrete(word));
                let [first, second, both] =
                    [(&a, &b), (&b, &c), (&a, &c)].map(|(from, to)| self.order.relates(&mut self.builder, from, to));
                vec![!self.has(&a), !self.has(&b), !self.has(&c), !first, !second, both]
            }
        };
        self.builder.clause(clause);
    }
}

impl<'a> Synthesis<'a> {
    pub fn new(g: &Bdds, game: &'a Game, context: &Context) -> Outcome<Synthesis<'a>> {
        let (unfair, waiting) = (game.fair.complement(g)?, game.prover_move.difference(g, &game.accepting)?);
        let kinds = [
            game.prover_move.intersect(g, &game.accepting)?,
            waiting.intersect(g, &unfair)?,
            waiting.intersect(g, &game.fair)?,
        ];
        let method = context.config.inclusion.clone();
        Ok(Synthesis {
            game,
            method,
            unfair,
            kinds,
            letters: Letters::new(game),
            examples: Vec::new(),
            seeds: Vec::new(),
        })
    }

    /// Whether some move of the prover is not accepting.
    pub fn needs_relation(&self) -> bool {
        !self.kinds[1].is_empty() || !self.kinds[2].is_empty()
    }

    /// The least letters of a counterexample, and the part of them that belongs to the answer too.
    fn fix(&self, g: &Bdds, letters: &[Bdd], moment: usize) -> (Vec<Bdd>, Vec<Bdd>) {
        let tracks = &self.game.tracks;
        let mut given = tracks.chosen(Player::Refuter, moment);
        given.extend(tracks.all(NOW).into_iter().filter(|_| moment == NEXT));
        let cubes: Vec<Bdd> = letters.iter().map(|&guard| g.pick_cube(guard, &given)).collect();
        let kept = cubes.iter().map(|&cube| g.pick_cube(cube, &tracks.owned(Player::Refuter, moment))).collect();
        (cubes, kept)
    }

    fn sow(&mut self, g: &Bdds, invariant: &Nfa) -> Outcome<()> {
        let (tracks, before) = (&self.game.tracks, self.examples.len());
        for seed in self.seeds.clone() {
            let layout = positions(tracks, seed.size);
            let members = layout.unroll(g, invariant);
            for (wrong, member) in [(g.and(seed.forced, !members), true), (g.and(members, seed.losing), false)] {
                if !wrong.is_false() {
                    let word = self.letters.word(g, &layout.sample(g, wrong, &tracks.all(NOW)), NOW)?;
                    self.examples.push(Example::Member(word, member));
                }
            }
            if self.examples.len() > before {
                break;
            }
        }
        Ok(())
    }

    /// Adds an example for the conditions that the proposal fails, if any.
    fn challenge(&mut self, g: &Bdds, invariant: &Nfa, allowed: &Nfa, free: Option<&Nfa>) -> Outcome<()> {
        let (game, before) = (self.game, self.examples.len());
        self.sow(g, invariant)?;
        if self.examples.len() > before {
            return Ok(());
        }
        if let Some(letters) = game.missed_start(g, &self.method, invariant)? {
            let (given, kept) = self.fix(g, &letters, NOW);
            self.examples.push(Example::Start(Answers::new(
                g,
                &mut self.letters,
                &game.prover_start,
                &given,
                &kept,
                NOW,
            )?));
        }
        if let Some(letters) = game.missed_step(g, &self.method, invariant, allowed)? {
            let (given, kept) = self.fix(g, &letters, NEXT);
            let [a, b, c] =
                self.kinds.each_ref().map(|kind| Answers::new(g, &mut self.letters, kind, &given, &kept, NEXT));
            self.examples.push(Example::Step(self.letters.word(g, &given, NOW)?, [a?, b?, c?]));
        }
        if let Some(letters) =
            free.map(|relation| game.missed_chain(g, &self.method, invariant, relation)).transpose()?.flatten()
        {
            let [a, b, c] = [NOW, NEXT, THIRD].map(|moment| self.letters.word(g, &letters, moment));
            self.examples.push(Example::Chain([a?, b?, c?]));
        }
        Ok(())
    }

    /// Keeps a word out of every later invariant.
    pub fn exclude(&mut self, g: &Bdds, word: &[Bdd]) -> Outcome<()> {
        self.examples.push(Example::Member(self.letters.word(g, word, NOW)?, false));
        Ok(())
    }

    /// A literal that says whether the invariant of one encoding has any of these words.
    pub fn demand(&mut self, g: &Bdds, encoding: &mut Encoding, words: impl Iterator<Item = Vec<Bdd>>) -> Outcome<Lit> {
        let members = words.map(|word| Ok(encoding.has(&concrete(&self.letters.word(g, &word, NOW)?))));
        let members = members.collect::<Outcome<Vec<_>>>()?;
        Ok(encoding.builder.or(members))
    }

    pub fn encode(&self, g: &Bdds, encoding: &mut Encoding) -> Outcome<()> {
        for example in &self.examples[encoding.encoded..] {
            encoding.add(example);
            g.budget().spend(1000)?;
        }
        encoding.encoded = self.examples.len();
        Ok(())
    }

    /// A guard over one letter in the user's names, if that is short.
    pub fn show(&self, g: &Bdds, guard: Bdd) -> Option<String> {
        alternatives(g, &self.game.tracks, guard, &[("", |slot| var(slot, NOW))])
            .map(|parts| parts.join(" | "))
            .filter(|text| text.len() <= 60)
    }

    fn invariant(&self, g: &Bdds, encoding: &Encoding, model: &Model) -> Nfa {
        encoding
            .invariant
            .as_ref()
            .map_or(Nfa::universal(), |machine| machine.automaton(g, model, |letter| self.letters.classes[letter]))
    }

    /// Refines an encoding until it has no model under the assumptions, or one that meets every condition.
    pub fn refine(
        &mut self,
        g: &Bdds,
        encoding: &mut Encoding,
        assumptions: &[Lit],
        context: &Context,
    ) -> Outcome<Option<Solution>> {
        loop {
            self.encode(g, encoding)?;
            let Some(model) = context.timed("SAT solving", || encoding.builder.solve(assumptions))? else {
                return Ok(None);
            };
            let invariant = self.invariant(g, encoding, &model);
            let (relation, allowed) =
                encoding.order.decode(g, &model, &self.letters.classes, self.game, &self.unfair)?;
            let free = matches!(encoding.order, Order::Free(..)).then_some(&relation);
            context.timed("SAT counterexamples", || self.challenge(g, &invariant, &allowed, free))?;
            context.size("SAT counterexamples", "letters", self.letters.classes.len());
            if self.examples.len() == encoding.encoded {
                let ranking = encoding.order.describe(g, &model, &self.letters.classes, |guard| self.show(g, guard));
                return Ok(Some(Solution { invariant, relation: relation.minimize(g)?, ranking }));
            }
        }
    }

    /// An invariant of so many states, or with `None` the set of all words, and a relation of this shape.
    pub fn solve(
        &mut self,
        g: &Bdds,
        states: Option<usize>,
        shape: &Shape,
        context: &Context,
    ) -> Outcome<Option<Solution>> {
        self.refine(g, &mut Encoding::open(g, states, shape, context), &[], context)
    }
}
