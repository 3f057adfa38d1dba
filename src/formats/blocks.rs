//! The block format of the regular model checkers safety-prover and SLRP.

use super::syntax::{Lexicon, Parser, TokenKind};
use crate::automata::{Bdd, Bdds, Nfa, Numbering, StoredNfa, Var, bits_for, merge_edges};
use crate::budget::Stop;
use crate::error::{Error, Outcome, nearest};
use crate::limits;
use crate::model::{Domain, Problem, Property, System, Value, Vocabulary};
use crate::source::Source;

const SAFETY: [&str; 3] = ["Initial", "Transition", "Bad"];
const GAME: [&str; 4] = ["I0", "P1", "P2", "F"];

#[derive(Clone, Copy)]
enum Label {
    Nothing,
    Letter(usize),
    Pair(usize, usize),
    Copy,
}

#[derive(Default)]
struct Block {
    initial: Vec<usize>,
    accepting: Vec<usize>,
    edges: Vec<(usize, Label, usize)>,
    states: usize,
}

fn word<'a>(parser: &mut Parser<'a>, what: &str) -> Result<&'a str, Error> {
    if parser.at(TokenKind::Number) { Ok(parser.take()) } else { parser.name(what) }
}

fn block<'a>(parser: &mut Parser<'a>, transducer: bool, letters: &mut Numbering<&'a str>) -> Result<Block, Error> {
    let (mut block, mut states, start) = (Block::default(), Numbering::default(), parser.span());
    let mut state = |parser: &mut Parser<'a>| match states.number(word(parser, "a state")?) {
        limits::STATES => Err(parser.error(format!("the automaton is past the limit of {} states", limits::STATES))),
        number => Ok(number),
    };
    let mut keys = Vec::new();
    parser.expect("{")?;
    while !parser.eat("}") {
        if parser.text_ahead(1) == ":" {
            let key = parser.take();
            parser.take();
            let listed = parser.list(";", &mut state)?;
            match key {
                "init" => block.initial.extend(listed),
                "accepting" => block.accepting.extend(listed),
                "loop" if transducer => block.edges.extend(listed.into_iter().map(|state| (state, Label::Copy, state))),
                _ => {
                    return Err(parser
                        .source
                        .error_at(key, "expected `init`, `accepting` or, in a transducer, `loop`"));
                }
            }
            keys.push(key);
            continue;
        }
        let from = state(parser)?;
        parser.expect("->")?;
        let (to, mut label) = (state(parser)?, Label::Nothing);
        if parser.peek() != ";" {
            let letter = letters.number(word(parser, "a letter or `;`")?);
            label = match (transducer, parser.peek() == "/") {
                (false, false) => Label::Letter(letter),
                (true, true) => parser
                    .expect("/")
                    .and(word(parser, "a letter"))
                    .map(|next| Label::Pair(letter, letters.number(next)))?,
                (true, false) => return Err(parser.expected("`/`: the letters of a transducer are `current/next`")),
                (false, true) => return Err(parser.error("this block is an automaton, so its letters have no `/`")),
            };
        }
        parser.expect(";")?;
        block.edges.push((from, label, to));
    }
    if let Some(key) = ["init", "accepting"].iter().find(|key| !keys.contains(key)) {
        return Err(parser.source.error(start, format!("this block has no `{key}:` line")));
    }
    Ok(Block { states: states.len(), ..block })
}

impl Block {
    fn automaton(&self, g: &Bdds, letters: usize) -> Result<StoredNfa, Stop> {
        let now: Vec<Var> = (0..bits_for(letters) as Var).map(|bit| 2 * bit).collect();
        let codes: Vec<Bdd> = (0..letters).map(|letter| g.number(&now, letter as u64)).collect();
        let copy = g.and(g.any(codes.iter().copied()), g.equal(now.iter().map(|&var| (var, var + 1))));
        let (mut reading, mut silent) = (vec![Vec::new(); self.states], vec![Vec::new(); self.states]);
        for &(from, label, to) in &self.edges {
            match label {
                Label::Nothing => silent[from].push(to),
                Label::Letter(letter) => reading[from].push((codes[letter], to)),
                Label::Pair(letter, next) => reading[from].push((g.and(codes[letter], g.shift(codes[next], 1)), to)),
                Label::Copy => reading[from].push((copy, to)),
            }
        }
        let reading: Vec<_> = reading.into_iter().map(|edges| merge_edges(g, edges)).collect();
        let accepting: rustc_hash::FxHashSet<usize> = self.accepting.iter().copied().collect();
        let nfa = Nfa::explore(g, self.initial.iter().copied(), |&state, edges| {
            let (mut closure, mut next) = (Numbering::default(), 0);
            closure.number(state);
            while let Some(&member) = closure.get(next) {
                silent[member].iter().for_each(|&target| _ = closure.number(target));
                edges.extend(&reading[member]);
                next += 1;
            }
            g.budget().spend(closure.len() as u64).map(|()| closure.iter().any(|member| accepting.contains(member)))
        })?;
        Ok(nfa.shrink(g)?.store(g))
    }
}

pub(crate) fn read(g: &Bdds, source: &Source) -> Outcome<Problem> {
    let mut parser = Parser::new(source, Lexicon::PLAIN)?;
    let (mut blocks, mut letters, mut everywhere) = (Vec::<(&str, Block)>::new(), Numbering::default(), false);
    while !parser.at(TokenKind::End) {
        let name = parser.name("the name of a block or an option")?;
        if parser.peek() == "{" {
            if !SAFETY.contains(&name) && !GAME.contains(&name) {
                let hint = nearest(name, SAFETY.into_iter().chain(GAME));
                return Err(source.error_at(name, format!("unknown block `{name}`{hint}")).into());
            }
            if blocks.iter().any(|(other, _)| *other == name || SAFETY.contains(other) != SAFETY.contains(&name)) {
                let cause = "a file has the blocks Initial, Transition and Bad, or else I0, F, P1 and P2, each once";
                return Err(source.error_at(name, cause).into());
            }
            blocks.push((name, block(&mut parser, matches!(name, "Transition" | "P1" | "P2"), &mut letters)?));
            continue;
        }
        // Other options are hints that may be ignored, but a slip in this one would change the question.
        const CLOSED: &str = "closedUnderTransitions";
        if name != CLOSED && name.len() < 100 && strsim::osa_distance(&name.to_lowercase(), &CLOSED.to_lowercase()) <= 3
        {
            return Err(source.error_at(name, format!("unknown option `{name}`{}", nearest(name, [CLOSED]))).into());
        }
        everywhere |= name == CLOSED;
        while !parser.eat(";") {
            if matches!(parser.peek(), "" | "{") {
                return Err(parser.expected("`;`").into());
            }
            parser.take();
        }
    }
    let automaton = |name: &str| -> Outcome<StoredNfa> {
        let found = blocks.iter().find(|(other, _)| *other == name);
        let (_, block) = found.ok_or_else(|| source.error(source.end(), format!("the file has no block `{name}`")))?;
        Ok(block.automaton(g, letters.len())?)
    };
    let mut values: Vec<Value> = letters.iter().map(|&letter| Value::Symbol(letter.into())).collect();
    values.extend(letters.is_empty().then(|| Value::Symbol("none".into())));
    let mut vocabulary = Vocabulary::default();
    vocabulary.declare("letter", Domain::Values(values));
    Ok(if blocks.iter().any(|(name, _)| GAME.contains(name)) {
        let system = System::new(vocabulary, automaton("I0")?, automaton("P1")?);
        Problem { system, property: Property::Game { answer: automaton("P2")?, goal: automaton("F")?, everywhere } }
    } else {
        let system = System::new(vocabulary, automaton("Initial")?, automaton("Transition")?);
        Problem { system, property: Property::Safety { bad: automaton("Bad")? } }
    })
}
