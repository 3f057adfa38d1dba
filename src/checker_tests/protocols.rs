//! Random protocols whose properties are often true, and their near relatives.
//!
//! Each part of a protocol is drawn from a seed of its own, so a relative differs in just one part.
//! All have the same variables, so a proof for one can be offered for another.

use fastrand::Rng;

const PARTS: usize = 28;

#[derive(Clone, Copy, Debug)]
pub(super) enum Family {
    Safety,
    Liveness,
    /// Two universal traces.
    Pairs,
    /// An existential trace.
    Witnesses,
}

#[derive(Clone)]
pub(super) struct Recipe {
    family: Family,
    /// Decides what relatives share: the shape of the property, and whether there are data.
    shape: u64,
    parts: [u64; PARTS],
}

const GUARDS: &[&str] = &[
    "s",
    "!s",
    "f[i]",
    "!f[i]",
    "owner = i",
    "owner = none",
    "owner = none",
    "(forall j. x[j] < 2)",
    "(forall j. j != i -> x[j] = 0)",
    "(exists j. j != i & x[j] = 1)",
    "(forall j. j < i -> x[j] = 0)",
    "(first(i) | x[left(i)] = 2)",
    "count(j. x[j] = 2) < 1",
    "2 * count(j. f[j]) > count(j. true)",
];

const EFFECTS: &[&str] = &[
    "s := true",
    "s := false",
    "s := !s",
    "s := f[i]",
    "s := any",
    "f[i] := true",
    "f[i] := false",
    "f[i] := any",
    "f[i] := s",
    "f[right(i)] := f[i]",
    "owner := i",
    "owner := i",
    "owner := none",
    "f[owner] := true",
    "for j { f[j] := false }",
    "for j where j != i { f[j] := any }",
];

/// `#` stands for the trace, and `@` for the process.
const ATOMS: &[&str] = &[
    "x#[@] = 0",
    "x#[@] = 1",
    "x#[@] = 2",
    "x#[@] = 2",
    "x#[@] != 0",
    "x#[@] != 1",
    "f#[@]",
    "!f#[@]",
    "s#",
    "!s#",
    "owner# = @",
    "owner# != none",
];

const STEPS: &[&str] = &["fires#(r0(@))", "fires#(r1(@))", "fires#(r2)", "enabled#(r1(@))", "enabled#(r2(@))"];

/// Each `$` becomes an atom: the letter after it is its trace, if any, and the next its process.
/// A `%` becomes one that does not speak of steps.
/// Each `~` becomes an equation between the traces `a` and `b`, and `?` a temporal formula.
fn shapes(family: Family) -> &'static [&'static str] {
    match family {
        Family::Safety => &[
            "forall a. G (forall i, j. i != j -> !($ai & $aj))",
            "forall a. G (forall i. $ai & $ai -> $ai)",
            "forall a. forall i. G ($ai -> X ($ai | $ai))",
            "forall a. forall i. G ($ai -> ($ai W $ai))",
            "forall a. G (count(i. %ai & %ai) < 2)",
            "forall a. forall i. (G $ai) -> G (forall j. $aj -> $ai)",
        ],
        Family::Liveness => &[
            "forall a. forall i. G ($ai -> F $ai)",
            "forall a. forall i. G (x_a[i] = 1 -> F $ai)",
            "forall a. G ((exists i. $ai) -> F (exists i. $ai))",
            "forall a. forall i. F $ai",
            "forall a. F G (forall i. $ai)",
            "forall a. exists i. G F $ai",
            "forall a. forall i. (G F $ai) -> G F $ai",
            "forall a. forall i. (F G $ai) -> F G $ai",
            "forall a. forall i. G ($ai -> ($ai U $ai))",
            "forall a. forall i. ?a",
            "forall a. forall i. ?a | ?a",
        ],
        Family::Pairs => &[
            "forall a, b. ~ & ~ & (G same_step(a, b)) -> G ~",
            "forall a, b. ~ & (G same_step(a, b)) -> G same_enabled(a, b)",
            "forall a, b. (G ~) & ~ -> G ~",
            "forall a, b. ~ W !~",
            "forall a, b. F G ~",
            "forall a, b. forall i. (G ~) -> ((F $ai) <-> (F $bi))",
            "forall a, b. forall i. ?a -> ?b",
        ],
        Family::Witnesses => &[
            "forall a. exists b. (forall i. $bi) & G ~",
            "forall a. exists b. (exists i. $bi) & G (~ & ~)",
            "forall a. exists b. s_b != s_a & G ~",
            "forall a. exists b. G (~ & (forall i. $bi))",
            "forall a. exists b. (forall i. G $ai) -> G (~ & (exists i. $bi))",
            "forall a. exists b. (G ~) & (forall i. G F $bi)",
            "forall a. forall i, j. exists b. G (x_b[i] = x_a[j] & ($bj <-> $ai))",
            "forall a. forall i, j. exists b. G (x_b[i] = x_a[j] & x_b[j] = x_a[i])",
            "forall a. forall i. exists b. $bi & G ~",
            "forall a. exists b. forall i. ?a -> ?b",
            "forall a, c. exists b. s_b = s_c & G ~",
            "forall a. exists b, c. s_c & G ~",
            "forall a, c. exists b. forall i. $ci & ?c -> (f_b[i] <-> f_c[i]) & G ~",
            "forall a, c. exists b. G (~ & (forall i. $ci -> $bi))",
            "forall a. exists b. G (x_b[first] = x_a[last] & x_b[last] = x_a[first])",
        ],
    }
}

fn pick<'a>(rng: &mut Rng, items: &[&'a str]) -> &'a str {
    items[rng.usize(..items.len())]
}

fn atom(rng: &mut Rng, trace: char, process: char, may_be_step: bool) -> String {
    let kind = if rng.u8(..12) == 0 && may_be_step { STEPS } else { ATOMS };
    format!("({})", pick(rng, kind).replace('#', &format!("_{trace}")).replace('@', &process.to_string()))
}

fn temporal(rng: &mut Rng, trace: char, process: char, depth: usize) -> String {
    let (operator, inner) = (rng.u8(..if depth == 0 { 1 } else { 12 }), if process == 'i' { 'j' } else { 'i' });
    let (unary, binary) =
        (pick(rng, &["!", "G", "F", "F", "X", "G F", "F G"]), pick(rng, &["|", "->", "&", "U", "W", "R"]));
    let quantifier = pick(rng, &["forall", "exists"]);
    let mut operand = |process| temporal(rng, trace, process, depth - 1);
    match operator {
        0 => atom(rng, trace, process, true),
        1..6 => format!("({unary} {})", operand(process)),
        6..8 if inner == 'j' => format!("({quantifier} j. {})", operand(inner)),
        _ => format!("({} {binary} {})", operand(process), operand(process)),
    }
}

impl Recipe {
    pub fn new(family: Family, rng: &mut Rng) -> Recipe {
        Recipe { family, shape: rng.u64(..), parts: std::array::from_fn(|_| rng.u64(..)) }
    }

    pub fn relative(&self, rng: &mut Rng) -> Recipe {
        let text = self.text();
        loop {
            let mut other = self.clone();
            other.parts[rng.usize(..PARTS)] = rng.u64(..);
            if other.text() != text {
                return other;
            }
        }
    }

    pub fn text(&self) -> String {
        let mut parts = self.parts.iter().map(|&seed| Rng::with_seed(seed));
        let (mut part, shape) = (|| parts.next().unwrap(), &mut Rng::with_seed(self.shape));
        let sometimes = |mut rng: Rng, before: &str, items: &[&str], percent: u8| match rng.u8(..100) < percent {
            true => format!("{before}{}", pick(&mut rng, items)),
            false => String::new(),
        };
        let mut text =
            format!("{}\nvar x: 0..2 = 0\n", pick(&mut part(), &["line", "ring", "line of at least 2 processes"]));
        text += &format!("var f: bool{}\n", sometimes(part(), " = ", &["false", "false", "first(i)"], 70));
        text += &format!("shared s: bool{}\n", sometimes(part(), " = ", &["false"], 40));
        text += "shared owner: process? = none\n";
        for phase in 0..3 {
            let moves = match (phase, part().u8(..8)) {
                (_, 0) => "x[i] + 1",
                (2, 1..4) => "2",
                (_, 1) => "{0, 2}",
                _ => ["1", "2", "0"][phase],
            };
            let (guard, effect) = (sometimes(part(), " & ", GUARDS, 45), sometimes(part(), "; ", EFFECTS, 60));
            text += &format!("rule r{phase}(i) when x[i] = {phase}{guard} {{ x[i] := {moves}{effect} }}\n");
            let groups = [format!("r{phase}"), format!("r{phase}"), format!("{{r{phase}, extra}}")];
            let (mut rng, share) = (part(), if matches!(self.family, Family::Liveness) { 85 } else { 20 });
            if rng.u8(..100) < share {
                text += &format!("{}fair {}\n", pick(&mut rng, &["", "", "strongly "]), groups[rng.usize(..3)]);
            }
        }
        let extras = [
            " { }",
            " { }",
            " when s { }",
            " { s := !s }",
            "(i) when x[i] = 1 { f[i] := !f[i] }",
            "(i, j) when f[i] & x[j] = 1 { f[i] := false; f[j] := true }",
            "(i, v: bool) when owner = i { s := v }",
            " when false { }",
        ];
        text += &format!("rule extra{}\n{}", pick(&mut part(), &extras), sometimes(part(), "", &["fair extra\n"], 20));
        if shape.u8(..6) == 0 {
            text += "type Data\nshared kept, sent: Data\n";
            let uses = ["kept := v", "sent := kept; s := v = kept", "if v != sent { f[i] := true }"];
            text += &format!("rule store(i, v: Data) when x[i] = 2 {{ {} }}\n", pick(&mut part(), &uses));
        }
        text += &format!("{}property it: ", sometimes(part(), "", &["unfair "], 8));
        let mut letters = pick(shape, shapes(self.family)).chars();
        while let Some(letter) = letters.next() {
            let mut next = || letters.next().unwrap();
            text += &match letter {
                '$' | '%' => atom(&mut part(), next(), next(), letter == '$'),
                '?' => temporal(&mut part(), next(), 'i', 3),
                '~' => format!("same({{{}}}, a, b)", pick(&mut part(), &["x", "x", "f", "s", "owner", "x, f, s"])),
                _ => letter.to_string(),
            };
        }
        text
    }
}
