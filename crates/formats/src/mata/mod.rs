//! Automata in the explicit format of the Mata library, and symbol mappings.

mod formula;
mod states;

pub use formula::read_formula;

use std::fmt::Write;

use hyperreg_automata::system::{System, Vocabulary};
use hyperreg_automata::{Bdd, Bdds, Nfa, Numbering, Var, merge_edges};
use hyperreg_model::error::{Error, Outcome, nearest};
use hyperreg_model::source::Source;
use hyperreg_model::{Domain, limits};
use nom::branch::alt;
use nom::bytes::complete::{is_not, take_till1};
use nom::character::complete::{anychar, char};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::sequence::delimited;
use nom::{IResult, Parser};
use rustc_hash::{FxHashMap, FxHashSet};

use super::room;

const VERSION: &str = "1";

/// The key line that states the version of a written file.
pub fn version() -> (&'static str, Vec<String>) {
    ("Version", vec![VERSION.to_owned()])
}

/// A file as its tokens, which are slices of the source.
pub struct Mata<'a> {
    pub source: &'a Source,
    /// Each key without its `%`, and its values.
    keys: Vec<(&'a str, Vec<&'a str>)>,
    edges: Vec<[&'a str; 3]>,
}

fn token(input: &str) -> IResult<&str, &str> {
    let inside = recognize(many0_count(alt((is_not("\"\\"), recognize((char('\\'), anychar))))));
    alt((delimited(char('"'), inside, char('"')), take_till1(|c: char| c.is_whitespace() || c == '"'))).parse(input)
}

/// Calls `visit` with the tokens of each line that has any, continued lines joined.
fn lines<'a>(
    source: &'a Source,
    has_slash_comments: bool,
    mut visit: impl FnMut(&[&'a str]) -> Result<(), Error>,
) -> Result<(), Error> {
    // `dangling` ends a line that was continued into one without a token.
    let (mut tokens, mut dangling) = (Vec::new(), None);
    for line in source.text().lines().flat_map(|line| line.split('\r')).chain([""]) {
        let continued = line.trim_end().strip_suffix('\\');
        let (mut rest, before) = (continued.unwrap_or(line).trim_start(), tokens.len());
        while !rest.is_empty() && !rest.starts_with('#') {
            let (after, found) =
                token(rest).map_err(|_| source.error_at(rest, "this quotation mark is never closed"))?;
            // A symbol mapping also has comments that start with `//`.
            if !(has_slash_comments && tokens.first().unwrap_or(&found).starts_with("//")) {
                source.ensure_utf8_at(found)?;
            }
            room::push(&mut tokens, found, source, source.span_of(found))?;
            rest = after.trim_start();
        }
        if (continued.is_none() || !rest.is_empty()) && !tokens.is_empty() {
            if let Some(end) = dangling.filter(|_| !tokens[0].starts_with('%')) {
                return Err(source.error_at(end, "this line ends with `\\`, but the next is empty; remove one of them"));
            }
            dangling = tokens.last().copied().filter(|_| tokens.len() == before);
            visit(&tokens)?;
            tokens.clear();
        }
    }
    Ok(())
}

impl<'a> Mata<'a> {
    pub fn parse(source: &'a Source) -> Result<Mata<'a>, Error> {
        let (mut mata, mut started) = (Mata { source, keys: Vec::new(), edges: Vec::new() }, false);
        lines(source, false, |tokens| {
            match (tokens, std::mem::replace(&mut started, true)) {
                (["@NFA-explicit"], false) => {}
                (_, false) => {
                    return Err(source.error_at(tokens[0], "expected `@NFA-explicit`, which starts an automaton"));
                }
                _ if tokens[0].starts_with("@NFA") => {
                    return Err(source.error_at(tokens[0], "a file holds one automaton"));
                }
                ([key, values @ ..], _) if key.starts_with('%') => {
                    let known = [
                        "Initial",
                        "Final",
                        "Propositions",
                        "Tracks",
                        "Version",
                        "Prophecy",
                        "Balance",
                        "Sparse",
                        "Name",
                    ];
                    let key = &key[1..];
                    if !known.contains(&key) && !key.starts_with("States") && !key.starts_with("Alphabet") {
                        return Err(source.error_at(key, format!("unknown key `%{key}`{}", nearest(key, known))));
                    }
                    room::push(&mut mata.keys, (key, values.to_vec()), source, source.span_of(key))?;
                }
                (&[from, letter, to], _) => {
                    room::push(&mut mata.edges, [from, letter, to], source, source.span_of(from))?
                }
                _ => return Err(source.error_at(tokens[0], "an edge has three parts: source, letter and target")),
            }
            Ok(())
        })?;
        if !started {
            return Err(source.error(source.end(), "expected `@NFA-explicit`, but the file ends"));
        }
        if let Some(version) = mata.values("Version").unwrap_or_default().iter().find(|&&version| version != VERSION) {
            return Err(source.error_at(version, format!("this hyperreg reads version {VERSION} of the format")));
        }
        Ok(mata)
    }

    /// The values of every line with this key; `None` if there is no such line.
    pub fn values(&self, key: &str) -> Option<Vec<&'a str>> {
        let mut lines = self.keys.iter().filter(|line| line.0 == key).peekable();
        lines.peek()?;
        Some(lines.flat_map(|line| line.1.iter().copied()).collect())
    }

    /// An error at a key, or else at the start of the file.
    pub fn error_at_key(&self, key: &str, message: impl ToString) -> Error {
        let place = self.keys.iter().find(|line| line.0 == key).map_or(&self.source.text()[..0], |line| line.0);
        self.source.error_at(place, message)
    }

    fn halves(&self) -> impl Iterator<Item = &'a str> {
        self.edges.iter().flat_map(|edge| edge[1].split('#'))
    }

    /// The names that stand in edges or in `%States-enum`.
    fn mentioned(&self) -> FxHashSet<&'a str> {
        self.edges
            .iter()
            .flat_map(|edge| [edge[0], edge[2]])
            .chain(self.values("States-enum").unwrap_or_default())
            .collect()
    }

    /// The states after `%Initial` and after `%Final`.
    fn ends(&self) -> Result<[states::States<'a>; 2], Error> {
        let mentioned = std::cell::LazyCell::new(|| self.mentioned());
        let [initial, accepting] = ["Initial", "Final"].map(|key| {
            let tokens = self
                .values(key)
                .ok_or_else(|| self.error_at_key(key, format!("the automaton has no `%{key}` line")))?;
            states::read(self.source, &tokens, |name| mentioned.contains(name))
        });
        Ok([initial?, accepting?])
    }

    /// What the file of a system has that is likely a slip.
    fn doubts(&self) -> Vec<Error> {
        const USUAL_KEYS: [&str; 10] = [
            "States-enum",
            "States-auto",
            "States-marked",
            "Alphabet-auto",
            "Alphabet-enum",
            "Alphabet-numbers",
            "Initial",
            "Final",
            "Propositions",
            "Version",
        ];
        let ignored =
            self.keys.iter().filter(|(key, _)| !USUAL_KEYS.contains(key) && *key != "Name").take(1).map(|&(key, _)| {
                self.source.error_at(key, format!("`%{key}` has no effect on a system{}", nearest(key, USUAL_KEYS)))
            });
        let (mentioned, ends) = (self.mentioned(), self.ends().into_iter().flatten());
        let lonely = ends
            .filter_map(|end| end.listed.into_iter().find(|name| !mentioned.contains(name) && !self.edges.is_empty()));
        let lonely = lonely.map(|name| {
            self.source
                .error_at(name, format!("no edge has the state `{name}`{}", nearest(name, mentioned.iter().copied())))
        });
        let formula = self.edges.iter().map(|edge| edge[1]).find(|letter| states::is_formula(self.source, letter));
        let formula = formula
            .map(|letter| self.source.error_at(letter, format!("`{letter}` is read as a name, and not as a formula")));
        ignored.chain(lonely).chain(formula).collect()
    }

    /// The automaton or transducer. `letter(half, next)` gives the guard for one side of a letter.
    pub fn automaton(
        &self,
        g: &Bdds,
        transducer: bool,
        letter: impl Fn(&'a str, bool) -> Result<Bdd, Error>,
    ) -> Outcome<Nfa> {
        let source = self.source;
        let ends = self.ends()?;
        // A target that Mata would read as a formula is a name only if the file uses it as one elsewhere.
        let named = std::cell::LazyCell::new(|| -> FxHashSet<&str> {
            self.edges
                .iter()
                .map(|edge| edge[0])
                .chain(ends.iter().flat_map(|end| end.listed.iter().copied()))
                .collect()
        });
        let (mut states, mut guards) = (Numbering::default(), FxHashMap::default());
        let declared = self.values("States-enum");
        declared.iter().flatten().for_each(|&name| _ = states.number(name));
        let mut state = |name: &'a str| match states.get_index_of(&name) {
            Some(number) => Ok(number),
            None if states::is_formula(source, name) && !named.contains(name) => {
                Err(source.error_at(name, "an edge leads to one state, and not to a formula over states"))
            }
            None if declared.is_some() => Err(source.error_at(name, format!("`%States-enum` does not list `{name}`"))),
            None if states.len() >= limits::STATES => {
                Err(source.error_at(name, format!("the automaton is past the limit of {} states", limits::STATES)))
            }
            None => Ok(states.number(name)),
        };
        let listed =
            ends.each_ref().map(|end| end.listed.iter().copied().map(&mut state).collect::<Result<Vec<_>, _>>());
        let [initial, accepting] = listed;
        let (mut initial, accepting) = (initial?, accepting?);
        let mut edges = Vec::with_capacity(self.edges.len());
        for &[from, text, to] in &self.edges {
            g.check()?;
            let guard = match (guards.get(text), text.split_once('#'), transducer) {
                (Some(&guard), ..) => guard,
                (_, None, false) => letter(text, false)?,
                (_, Some((now, next)), true) => g.and(letter(now, false)?, letter(next, true)?),
                (_, None, true) => {
                    let cause = "this is an automaton where a transducer belongs: its letters must be `current#next`";
                    return Err(source.error_at(text, cause).into());
                }
                (_, Some(_), false) => {
                    let cause = "this is a transducer where an automaton belongs: its letters must have no `#`";
                    return Err(source.error_at(text, cause).into());
                }
            };
            guards.insert(text, guard);
            edges.push((state(from)?, guard, state(to)?));
        }
        if ends[0].complemented {
            let excluded: FxHashSet<usize> = initial.into_iter().collect();
            initial = (0..states.len()).filter(|state| !excluded.contains(state)).collect();
        }
        let mut nfa =
            Nfa { initial, accepting: vec![ends[1].complemented; states.len()], edges: vec![Vec::new(); states.len()] };
        accepting.into_iter().for_each(|state| nfa.accepting[state] = !ends[1].complemented);
        edges.into_iter().for_each(|(from, guard, to)| nfa.edges[from].push((guard, to)));
        nfa.edges = nfa.edges.into_iter().map(|edges| merge_edges(g, edges)).collect();
        Ok(nfa.trim())
    }

    /// The guard for a string of `0`, `1` and `-` (either), one for each variable.
    pub fn bits(&self, g: &Bdds, text: &str, vars: &[Var], names: &[String]) -> Result<Bdd, Error> {
        if !is_bits(text) || text.len() != vars.len() {
            let names = names.join(" ");
            let found =
                if is_bits(text) { format!("has width {}", text.len()) } else { "is not a string of bits".into() };
            let cause = format!("the letter `{text}` {found}, but a letter has width {}: {names:.200}", vars.len());
            return Err(self.source.error_at(text, cause));
        }
        Ok(g.cube(vars.iter().zip(text.bytes()).filter(|(_, bit)| *bit != b'-').map(|(&var, bit)| (var, bit == b'1'))))
    }
}

fn is_bits(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0' | b'1' | b'-'))
}

fn declare(vocabulary: &mut Vocabulary, source: &Source, name: &str) -> Result<(), Error> {
    if vocabulary.find(name).is_some() {
        return Err(source.error_at(name, format!("the proposition `{name}` is listed twice")));
    }
    if vocabulary.width() >= limits::PROPOSITIONS {
        return Err(
            source.error_at(name, format!("the system is past the limit of {} propositions", limits::PROPOSITIONS))
        );
    }
    vocabulary.declare(name, Domain::Bool);
    Ok(())
}

fn propositions(files: [&Mata; 2], mapping: Option<&Source>) -> Result<Vocabulary, Error> {
    let mut vocabulary = Vocabulary::default();
    if let Some(mapping) = mapping {
        lines(mapping, true, |tokens| match tokens {
            [first, ..] if first.starts_with("//") => Ok(()),
            [name] => declare(&mut vocabulary, mapping, name),
            _ => Err(mapping.error_at(tokens[1], "a symbol mapping lists one proposition per line")),
        })?;
    }
    let mut listed = mapping.is_some();
    for file in files {
        let Some(names) = file.values("Propositions") else { continue };
        if !std::mem::replace(&mut listed, true) {
            names.iter().try_for_each(|name| declare(&mut vocabulary, file.source, name))?;
        } else if names != vocabulary.bit_names() {
            let others = vocabulary.bit_names().join(" ");
            return Err(
                file.error_at_key("Propositions", format!("the other input lists the propositions as: {others}"))
            );
        }
    }
    for (file, name) in files.iter().filter(|_| !listed).flat_map(|file| file.halves().map(move |name| (file, name))) {
        if is_bits(name) {
            let cause = "letters of bits need names: pass --symbol-mapping, or add a `%Propositions` line";
            return Err(file.source.error_at(name, cause));
        }
        if vocabulary.find(name).is_none() {
            declare(&mut vocabulary, file.source, name)?;
        }
    }
    Ok(vocabulary)
}

pub fn read_system(g: &Bdds, initial: &Source, step: &Source, mapping: Option<&Source>) -> Outcome<System> {
    let (initial, step) = (Mata::parse(initial)?, Mata::parse(step)?);
    let vocabulary = propositions([&initial, &step], mapping)?;
    let names = vocabulary.bit_names();
    let read = |file: &Mata, transducer| {
        file.automaton(g, transducer, |text, next| {
            let vars: Vec<Var> = (0..names.len() as Var).map(|bit| 2 * bit + Var::from(next)).collect();
            match vocabulary.find(text) {
                _ if is_bits(text) => file.bits(g, text, &vars, &names),
                Some(named) => Ok(g.cube(vars.iter().enumerate().map(|(bit, &var)| (var, bit == named.bits.start)))),
                None => {
                    let hint = nearest(text, names.iter().map(String::as_str));
                    Err(file
                        .source
                        .error_at(text, format!("the letter `{text}` is neither bits nor a proposition{hint}")))
                }
            }
        })
    };
    let (initial, step) = (read(&initial, false)?.store(g), read(&step, true)?.store(g));
    Ok(System::new(vocabulary, initial, step))
}

/// What is doubtful in the file of a system that has been read.
pub fn warnings(source: &Source) -> Vec<String> {
    Mata::parse(source).iter().flat_map(Mata::doubts).map(|doubt| doubt.to_string()).collect()
}

/// Whether a value can stand without quotation marks. A backslash at the end would continue the line.
fn is_plain(value: &str) -> bool {
    let ends_token = |c: char| c.is_whitespace() || c == '"';
    !value.is_empty() && !value.starts_with('#') && !value.ends_with('\\') && !value.contains(ends_token)
}

/// The token that reading gives back for a value that [`write`] wrote. A token keeps its escapes.
pub fn spelled(value: &str) -> String {
    if is_plain(value) {
        return value.to_owned();
    }
    value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r")
}

/// A file with these key lines. Each edge is its source, its letter and its target.
pub fn write<'a>(
    keys: &[(&str, Vec<String>)],
    initial: &[usize],
    accepting: &[usize],
    edges: impl Iterator<Item = (usize, &'a str, usize)>,
) -> String {
    let quoted = |value: &str| if is_plain(value) { value.to_owned() } else { format!("\"{}\"", spelled(value)) };
    let states = |states: &[usize]| states.iter().map(|state| format!("q{state}")).collect();
    let mut text = "@NFA-explicit\n".to_owned();
    for (key, values) in keys.iter().cloned().chain([("Initial", states(initial)), ("Final", states(accepting))]) {
        let _ =
            writeln!(text, "%{key}{}", values.iter().map(|value| format!(" {}", quoted(value))).collect::<String>());
    }
    for (from, letter, to) in edges {
        let _ = writeln!(text, "q{from} {} q{to}", quoted(letter));
    }
    text
}
