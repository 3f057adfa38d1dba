//! The block format of the regular model checkers safety-prover and SLRP.

use hyperreg_automata::system::{Problem, Property, System, Vocabulary};
use hyperreg_automata::{Bdd, Bdds, Nfa, Numbering, StoredNfa, Var, bits_for, merge_edges};
use hyperreg_budget::Stop;
use hyperreg_model::error::{Error, Outcome, nearest};
use hyperreg_model::source::{Source, Span};
use hyperreg_model::{Domain, Value, limits};

use super::syntax::{Lexicon, Parser, TokenKind};

const SAFETY: [&str; 3] = ["Initial", "Transition", "Bad"];
const GAME: [&str; 4] = ["I0", "P1", "P2", "F"];
/// The one option that changes the question.
const CLOSED: &str = "closedUnderTransitions";
/// The options that only steer the searches of other tools.
const HINTS: [&str; 9] = [
    "transducerStateGuessing",
    "automatonStateGuessing",
    "initAutomatonStateGuessing",
    "explicitChecksUntilLength",
    "symmetries",
    "useRankingFunctions",
    "monolithicWitness",
    "logLevel",
    "parallel",
];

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
    /// An initial or accepting state that no edge has.
    lonely: Option<Span>,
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
    let (mut keys, mut ends) = (Vec::new(), Vec::new());
    parser.expect("{")?;
    while !parser.eat("}") {
        if parser.text_ahead(1) == ":" {
            let key = parser.take();
            parser.take();
            let listed = parser.list(";", |parser| Ok((parser.span(), state(parser)?)))?;
            ends.extend(listed.iter().copied());
            let listed = listed.into_iter().map(|(_, state)| state);
            match key {
                "init" => block.initial.extend(listed),
                "accepting" => block.accepting.extend(listed),
                "loop" if transducer => block.edges.extend(listed.map(|state| (state, Label::Copy, state))),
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
    let mut has_edge = vec![block.edges.is_empty(); states.len()];
    block.edges.iter().for_each(|&(from, _, to)| (has_edge[from], has_edge[to]) = (true, true));
    let lonely = ends.into_iter().find(|&(_, state)| !has_edge[state]).map(|(span, _)| span);
    Ok(Block { states: states.len(), lonely, ..block })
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
            while let Some(&member) = closure.get_index(next) {
                silent[member].iter().for_each(|&target| _ = closure.number(target));
                edges.extend(&reading[member]);
                next += 1;
            }
            g.budget().spend(closure.len() as u64).map(|()| closure.iter().any(|member| accepting.contains(member)))
        })?;
        Ok(nfa.shrink(g)?.store(g))
    }
}

/// Moves past the end of an option. A slip in it must not hide the one that changes the question.
fn skip_option(parser: &mut Parser, name: &str) -> Result<(), Error> {
    if name != CLOSED && name.len() < 100 && strsim::osa_distance(&name.to_lowercase(), &CLOSED.to_lowercase()) <= 3 {
        return Err(parser.source.error_at(name, format!("unknown option `{name}`{}", nearest(name, [CLOSED]))));
    }
    if name == CLOSED && parser.eat(":") {
        parser.expect("true")?;
    }
    while !parser.eat(";") {
        if name == CLOSED || matches!(parser.peek(), "" | "{" | CLOSED) {
            return Err(parser.expected("`;`"));
        }
        parser.take();
    }
    Ok(())
}

/// The problem, and warnings about what is likely a slip.
pub fn read(g: &Bdds, source: &Source) -> Outcome<(Problem, Vec<String>)> {
    let (mut parser, mut unknown) = (Parser::new(source, Lexicon::PLAIN)?, None);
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
        skip_option(&mut parser, name)?;
        everywhere |= name == CLOSED;
        unknown = unknown.or(Some(name).filter(|name| *name != CLOSED && !HINTS.contains(name)));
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
    let ignored = unknown
        .map(|name| source.error_at(name, format!("the unknown option `{name}` is ignored{}", nearest(name, HINTS))));
    let lonely = blocks.iter().filter_map(|(_, block)| block.lonely);
    let lonely = lonely.map(|span| source.error(span, format!("no edge has the state `{}`", source.slice(span))));
    let problem = if blocks.iter().any(|(name, _)| GAME.contains(name)) {
        let system = System::new(vocabulary, automaton("I0")?, automaton("P1")?);
        Problem { system, property: Property::Game { answer: automaton("P2")?, goal: automaton("F")?, everywhere } }
    } else {
        let system = System::new(vocabulary, automaton("Initial")?, automaton("Transition")?);
        Problem { system, property: Property::Safety { bad: automaton("Bad")? } }
    };
    Ok((problem, lonely.chain(ignored).map(|doubt| doubt.to_string()).collect()))
}
