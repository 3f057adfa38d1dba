//! Random systems, their files, and their configurations listed one by one.

use fastrand::Rng;

/// A transducer. As an automaton, it reads the first letter of each pair.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    initial: Vec<usize>,
    accepting: Vec<usize>,
    /// Source, letter, next letter and target.
    edges: Vec<[usize; 4]>,
}

impl Machine {
    fn new(accepting: &[usize]) -> Machine {
        Machine { initial: vec![0], accepting: accepting.to_vec(), edges: Vec::new() }
    }

    fn copy_in(&mut self, state: usize, letters: usize) {
        self.edges.extend((0..letters).map(|letter| [state, letter, letter, state]));
    }

    fn arbitrary(rng: &mut Rng, letters: usize, edges_per_state: usize) -> Machine {
        let states = rng.usize(1..=3);
        let mut machine = Machine::new(&[rng.usize(..states), rng.usize(..states)]);
        machine.initial.extend(rng.bool().then(|| rng.usize(..states)));
        for from in (0..states * edges_per_state).map(|edge| edge % states) {
            machine.edges.push([from, rng.usize(..letters), rng.usize(..letters), rng.usize(..states)]);
        }
        machine
    }

    pub fn set(rng: &mut Rng, letters: usize) -> Machine {
        let [a, b, c] = [(); 3].map(|()| rng.usize(..letters));
        let (accepting, edges) = match rng.u8(..8) {
            0 | 5 => (0, (0..letters).map(|letter| (0, letter, 0)).collect()),
            1 => (0, vec![(0, a, 0), (0, b, 0)]),
            2 => (1, vec![(0, a, 1), (1, b, 1)]),
            3 => (1, vec![(0, a, 0), (0, b, 1), (1, c, 1)]),
            4 => (2, vec![(0, a, 1), (1, c, 1), (1, b, 2)]),
            _ => return Machine::arbitrary(rng, letters, letters),
        };
        let edges = edges.into_iter().map(|(from, letter, to)| [from, letter, 0, to]).collect();
        Machine { edges, ..Machine::new(&[accepting]) }
    }

    pub fn steps(rng: &mut Rng, letters: usize) -> Machine {
        let kind = rng.u8(..9);
        Machine::steps_of_kind(rng, letters, kind)
    }

    pub fn swaps(rng: &mut Rng, letters: usize) -> Machine {
        Machine::steps_of_kind(rng, letters, 4)
    }

    fn steps_of_kind(rng: &mut Rng, letters: usize, kind: u8) -> Machine {
        let mut machine = Machine::new(&[1]);
        match kind {
            0 | 1 => return Machine::arbitrary(rng, letters, letters + 1),
            8 => {
                machine.accepting = vec![0];
                machine.edges.extend((0..letters * letters).map(|pair| [0, pair / letters, pair % letters, 0]));
            }
            // All processes move at once, each by itself or after a look at its left neighbour.
            2 | 3 => {
                let states = usize::from(kind) - 1;
                machine.accepting = (0..states).collect();
                for (from, letter) in (0..states).flat_map(|from| (0..letters).map(move |letter| (from, letter))) {
                    let choices = rng.usize(1..=2);
                    machine.edges.extend((0..choices).map(|_| [from, letter, rng.usize(..letters), letter % states]));
                }
            }
            // One process moves, or two. Swaps conserve the count of every letter.
            _ => {
                (0..2).for_each(|state| machine.copy_in(state, letters));
                machine.accepting.extend((rng.u8(..3) == 0).then_some(0));
                for middle in 2..rng.usize(3..6) {
                    let [a, b, c, d] = [(); 4].map(|()| rng.usize(..letters));
                    match kind {
                        4 | 5 => machine.edges.extend([[0, a, b, middle], [middle, b, a, 1]]),
                        _ if rng.bool() => machine.edges.push([0, a, b, 1]),
                        _ => machine.edges.extend([[0, a, b, middle], [middle, c, d, 1]]),
                    }
                    if rng.u8(..4) == 0 {
                        machine.copy_in(middle, letters);
                    }
                }
            }
        }
        machine
    }

    /// Drops an edge, adds one or changes one.
    pub fn mutate(&mut self, rng: &mut Rng, letters: usize) {
        let at = rng.usize(..self.edges.len());
        let [from, letter, _, to] = self.edges[at];
        let other = [from, if rng.bool() { letter } else { rng.usize(..letters) }, rng.usize(..letters), to];
        match rng.u8(..3) {
            0 if self.edges.len() > 1 => _ = self.edges.remove(at),
            1 => self.edges.push(other),
            _ => self.edges[at] = other,
        }
    }

    fn accepts(&self, size: usize, reads: impl Fn(usize, usize, usize) -> bool) -> bool {
        let start = self.initial.iter().fold(0u32, |set, state| set | 1 << state);
        let end = (0..size).fold(start, |set, at| {
            let open = self.edges.iter().filter(|edge| set >> edge[0] & 1 == 1 && reads(at, edge[1], edge[2]));
            open.fold(0, |next, edge| next | 1 << edge[3])
        });
        self.accepting.iter().any(|state| end >> state & 1 == 1)
    }

    pub fn mata(&self, width: usize, transducer: bool) -> String {
        let states = |states: &[usize]| states.iter().map(|state| format!(" q{state}")).collect::<String>();
        let bits = |letter: usize| (0..width).map(|bit| (letter >> bit & 1).to_string()).collect::<String>();
        let mut text = format!("@NFA-explicit\n%Propositions {}\n", PROPOSITIONS[..width].join(" "));
        text += &format!("%Initial{}\n%Final{}\n", states(&self.initial), states(&self.accepting));
        for &[from, letter, next, to] in &self.edges {
            let next = if transducer { format!("#{}", bits(next)) } else { String::new() };
            text += &format!("q{from} {}{next} q{to}\n", bits(letter));
        }
        text
    }

    pub fn block(&self, name: &str, transducer: bool) -> String {
        let states = |states: &[usize]| states.iter().map(|state| format!("q{state}")).collect::<Vec<_>>().join(", ");
        let mut text = format!("{name} {{\n  init: {};\n", states(&self.initial));
        for &[from, letter, next, to] in &self.edges {
            let next = if transducer { format!("/l{next}") } else { String::new() };
            text += &format!("  q{from} -> q{to} l{letter}{next};\n");
        }
        text + &format!("  accepting: {};\n}}\n", states(&self.accepting))
    }
}

pub const PROPOSITIONS: [&str; 2] = ["p", "q"];

/// The configurations of one size. Each is a number whose digits are the letters.
#[derive(Clone, Copy)]
pub struct Words {
    pub letters: usize,
    pub size: usize,
}

impl Words {
    pub fn count(self) -> usize {
        self.letters.pow(self.size as u32)
    }

    pub fn letter(self, word: usize, at: usize) -> usize {
        word / self.letters.pow(at as u32) % self.letters
    }

    pub fn members(self, set: &Machine) -> Vec<usize> {
        (0..self.count()).filter(|&word| set.accepts(self.size, |at, own, _| own == self.letter(word, at))).collect()
    }

    pub fn successors(self, steps: &Machine) -> Vec<Vec<usize>> {
        let related = |from, to| {
            steps.accepts(self.size, |at, own, next| (own, next) == (self.letter(from, at), self.letter(to, at)))
        };
        (0..self.count()).map(|from| (0..self.count()).filter(|&to| related(from, to)).collect()).collect()
    }
}

/// A system at one size.
pub struct Instance {
    pub words: Words,
    pub initial: Vec<usize>,
    pub successors: Vec<Vec<usize>>,
}
