//! Random formulas, their text, and their expansion at one size.

use std::collections::HashMap;

use fastrand::Rng;

use super::systems::PROPOSITIONS;

/// Indices are numbered by the depth of their quantifier.
#[derive(Clone, Debug)]
pub enum Body {
    /// Proposition, trace and process.
    Bit(usize, usize, usize),
    Relation(&'static str, usize, usize),
    Unary(char, Box<Body>),
    Binary(&'static str, Box<Body>, Box<Body>),
    Quantified {
        universal: bool,
        set: bool,
        body: Box<Body>,
    },
}

#[derive(Clone, Debug)]
pub struct Formula {
    /// For each trace, whether it is universal.
    pub prefix: Vec<bool>,
    pub body: Body,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    traces: usize,
    width: usize,
    /// For each bound index, whether it is a set.
    bound: Vec<bool>,
    temporal_left: usize,
}

fn binary(op: &'static str, left: Body, right: Body) -> Body {
    Body::Binary(op, left.into(), right.into())
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn index(&mut self, set: bool) -> Option<usize> {
        self.rng.choice((0..self.bound.len()).filter(|&index| self.bound[index] == set).collect::<Vec<_>>())
    }

    fn bind(&mut self, set: bool, body: impl FnOnce(&mut Self) -> Body) -> Body {
        self.bound.push(set);
        let body = body(self).into();
        self.bound.pop();
        Body::Quantified { universal: self.rng.u8(..5) < 3, set, body }
    }

    fn atom(&mut self) -> Body {
        let (Some(i), Some(j)) = (self.index(false), self.index(false)) else { return self.bind(false, Self::atom) };
        let (bit, trace) = (self.rng.usize(..self.width), self.rng.usize(..self.traces));
        let own = Body::Bit(bit, trace, i);
        match (self.rng.u8(..12), self.index(true), self.index(true)) {
            (0..=3, Some(set), _) => binary(self.pick(&["<->", "->", "&"]), Body::Relation("in", i, set), own),
            (4, Some(small), Some(large)) if small != large => Body::Relation("subseteq", small, large),
            (0 | 4, ..) if i != j => Body::Relation(self.pick(&["=", "!=", "<", "<=", "succ"]), i, j),
            (5, ..) => binary(self.pick(&["->", "&"]), Body::Relation(self.pick(&["first", "last"]), i, i), own),
            (6..=8, ..) => binary(self.pick(&["<->", "->"]), own, Body::Bit(bit, (trace + 1) % self.traces, j)),
            (9, ..) => Body::Unary('!', own.into()),
            _ => own,
        }
    }

    fn temporal(&mut self, depth: usize) -> Body {
        self.temporal_left = self.temporal_left.saturating_sub(1);
        match self.rng.u8(..4) {
            0 => binary(self.pick(&["U", "W", "R"]), self.body(depth), self.body(depth)),
            _ => Body::Unary(self.pick(&['G', 'G', 'F', 'F', 'X']), self.body(depth).into()),
        }
    }

    fn body(&mut self, depth: usize) -> Body {
        let Some(depth) = depth.checked_sub(1) else { return self.atom() };
        match self.rng.u8(..12) {
            0..=5 if self.temporal_left > 0 => self.temporal(depth),
            6..=8 => binary(self.pick(&["&", "|", "->", "->", "<->"]), self.body(depth), self.body(depth)),
            9 => Body::Unary('!', self.body(depth).into()),
            10 if self.bound.len() < 3 => self.bind(false, |inner| inner.body(depth)),
            _ => self.atom(),
        }
    }

    /// The traces agree on a proposition, or on how many processes of a kind there are: none or some.
    fn alike(&mut self) -> Body {
        let (bit, trace, index) = (self.rng.usize(..self.width), self.rng.usize(..self.traces), self.bound.len());
        let [left, right] = [trace, (trace + 1) % self.traces].map(|trace| Body::Bit(bit, trace, index));
        let over = |universal, body: Body| Body::Quantified { universal, set: false, body: body.into() };
        match self.rng.u8(..4) {
            0 => binary("<->", over(true, left), over(true, right)),
            1 => over(true, binary("->", left, right)),
            _ => over(true, binary("<->", left, right)),
        }
    }

    /// The present of the last trace depends on the future of the first.
    fn foresight(&mut self) -> Body {
        let (traces, depth) = (std::mem::replace(&mut self.traces, 1), self.rng.usize(..2));
        let (future, index) = (self.temporal(depth), self.index(false));
        self.traces = traces;
        let present = Body::Bit(0, traces - 1, index.unwrap_or(self.bound.len()));
        let present = if index.is_some() { present } else { self.bind(false, |_| present) };
        let link = binary("<->", future, present);
        if self.rng.bool() { Body::Unary('G', link.into()) } else { link }
    }

    fn property(&mut self) -> Body {
        let depth = self.rng.usize(..3);
        match self.rng.u8(..13) {
            0 => self.bind(false, |outer| outer.temporal(depth)),
            1 => self.bind(false, |outer| outer.bind(false, |inner| inner.temporal(depth))),
            2 => {
                let set = self.rng.bool();
                self.bind(true, |outer| outer.bind(set, |inner| inner.temporal(depth)))
            }
            3 => binary("->", self.temporal(depth.min(1)), self.temporal(depth)),
            4 => {
                let (premise, op, alike) = (self.alike(), self.pick(&['G', 'G', 'F', 'X']), self.alike());
                let goal = if self.rng.bool() { alike } else { binary("->", self.body(depth), alike) };
                binary("->", premise, Body::Unary(op, goal.into()))
            }
            5 => binary(self.pick(&["&", "|"]), Body::Unary('G', self.alike().into()), self.body(depth + 1)),
            6 => self.temporal(depth),
            7 => self.foresight(),
            8 => self.bind(false, Self::foresight),
            9 => {
                let premise = self.temporal(depth);
                let mut goal = premise.clone();
                goal.mutate(self.rng);
                binary("->", premise, goal)
            }
            _ => self.body(depth + 2),
        }
    }
}

impl Body {
    fn text(&self, bound: &mut Vec<String>) -> String {
        match self {
            Body::Bit(bit, trace, at) => format!("{}_t{}[{}]", PROPOSITIONS[*bit], trace + 1, bound[*at]),
            Body::Relation("succ", i, j) => format!("({} = succ({}))", bound[*i], bound[*j]),
            Body::Relation(name @ ("first" | "last"), i, _) => format!("{name}({})", bound[*i]),
            Body::Relation(op, i, j) => format!("({} {op} {})", bound[*i], bound[*j]),
            Body::Unary(op, operand) => format!("({op} {})", operand.text(bound)),
            Body::Binary(op, left, right) => format!("({} {op} {})", left.text(bound), right.text(bound)),
            Body::Quantified { universal, set, body } => {
                bound.push(format!("{}{}", if *set { 'I' } else { 'i' }, bound.len()));
                let body = body.text(bound);
                format!("({} {}. {body})", if *universal { "forall" } else { "exists" }, bound.pop().unwrap())
            }
        }
    }

    /// Changes one thing, and keeps the temporal operators, so that advice has the same tracks.
    pub fn mutate(&mut self, rng: &mut Rng) {
        match self {
            Body::Quantified { universal, .. } if rng.u8(..4) == 0 => *universal ^= true,
            Body::Quantified { body, .. } | Body::Unary(_, body) => body.mutate(rng),
            Body::Binary(op @ ("&" | "|"), ..) if rng.bool() => *op = if *op == "&" { "|" } else { "&" },
            Body::Binary(_, left, right) => if rng.bool() { left } else { right }.mutate(rng),
            atom => *atom = Body::Unary('!', atom.clone().into()),
        }
    }
}

impl Formula {
    pub fn random(rng: &mut Rng, traces: usize, width: usize) -> Formula {
        let prefix = (0..traces).map(|trace| rng.u8(..6) < if trace == 0 { 4 } else { 3 }).collect();
        Formula { prefix, body: Generator { rng, traces, width, bound: Vec::new(), temporal_left: 3 }.property() }
    }

    /// If two traces start alike, then where the ones of the first are among those of the second, they are all.
    pub fn same_count() -> Formula {
        let everywhere = |op, left, right| {
            let body = binary(op, Body::Bit(0, left, 0), Body::Bit(0, right, 0)).into();
            Body::Quantified { universal: true, set: false, body }
        };
        let goal = Body::Unary('G', binary("->", everywhere("->", 0, 1), everywhere("->", 1, 0)).into());
        Formula { prefix: vec![true, true], body: binary("->", everywhere("<->", 0, 1), goal) }
    }

    pub fn text(&self) -> String {
        let bind = |(trace, &universal)| format!("{} t{}. ", if universal { "forall" } else { "exists" }, trace + 1);
        self.prefix.iter().enumerate().map(bind).collect::<String>() + &self.body.text(&mut Vec::new()) + "\n"
    }
}

/// LTL in negation normal form. Operands are places in [`Ground::nodes`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Literal { value: bool, bit: usize, trace: usize, at: usize },
    All(Vec<usize>),
    Any(Vec<usize>),
    Next(usize),
    Until(usize, usize),
    Release(usize, usize),
}

/// Bodies with their index quantifiers expanded at one size.
#[derive(Default)]
pub struct Ground {
    pub nodes: Vec<Node>,
    known: HashMap<Node, usize>,
}

impl Ground {
    fn add(&mut self, node: Node) -> usize {
        *self.known.entry(node.clone()).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    fn junction(&mut self, all: bool, parts: Vec<usize>) -> usize {
        self.add(if all { Node::All(parts) } else { Node::Any(parts) })
    }

    fn until(&mut self, positive: bool, left: usize, right: usize) -> usize {
        self.add(if positive { Node::Until(left, right) } else { Node::Release(left, right) })
    }

    /// The body or its negation. `values` has a process or a bit set for each bound index.
    pub fn expand(&mut self, body: &Body, positive: bool, size: usize, values: &[usize]) -> usize {
        let mut part = |body: &Body, sign: bool| self.expand(body, sign == positive, size, values);
        match *body {
            Body::Bit(bit, trace, at) => self.add(Node::Literal { value: positive, bit, trace, at: values[at] }),
            Body::Relation(op, i, j) => {
                let (i, j) = (values[i], values[j]);
                let holds = match op {
                    "=" => i == j,
                    "!=" => i != j,
                    "<" => i < j,
                    "<=" => i <= j,
                    "succ" => i == j + 1,
                    "first" => i == 0,
                    "last" => i + 1 == size,
                    "in" => j >> i & 1 == 1,
                    _ => i & !j == 0,
                };
                self.junction(holds == positive, Vec::new())
            }
            Body::Unary('!', ref operand) => part(operand, false),
            Body::Unary(op, ref operand) => {
                let (operand, eventual) = (part(operand, true), (op == 'F') == positive);
                let constant = self.junction(eventual, Vec::new());
                if op == 'X' { self.add(Node::Next(operand)) } else { self.until(eventual, constant, operand) }
            }
            Body::Binary("<->", ref left, ref right) => {
                let [a, b, not_a, not_b] =
                    [(left, true), (right, true), (left, false), (right, false)].map(|(side, sign)| part(side, sign));
                let cases = vec![self.junction(positive, vec![a, b]), self.junction(positive, vec![not_a, not_b])];
                self.junction(!positive, cases)
            }
            Body::Binary(op, ref left, ref right) => {
                let (left, right) = (part(left, op != "->"), part(right, true));
                match op {
                    "U" | "R" => self.until((op == "U") == positive, left, right),
                    "W" => {
                        let either = self.junction(!positive, vec![left, right]);
                        self.until(!positive, right, either)
                    }
                    _ => self.junction((op == "&") == positive, vec![left, right]),
                }
            }
            Body::Quantified { universal, set, ref body } => {
                let range = 0..if set { 1 << size } else { size };
                let parts =
                    range.map(|value| self.expand(body, positive, size, &[values, &[value]].concat())).collect();
                self.junction(universal == positive, parts)
            }
        }
    }
}
