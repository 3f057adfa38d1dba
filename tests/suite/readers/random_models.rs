//! Random NuSMV models that use every construct, and that NuSMV 2.5.4 accepts.
//!
//! NuSMV refuses an assignment that could leave its range in any state, so every number is brought into its
//! range with `mod`.

use fastrand::Rng;

/// What the expressions of one module may name. Numbers go from 0 to 3, and words have three bits.
#[derive(Clone)]
struct Names {
    truths: Vec<String>,
    numbers: Vec<String>,
    /// Arrays of two Booleans.
    rows: Vec<String>,
    has_main: bool,
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

struct Writer {
    rng: Rng,
    names: Names,
}

impl Writer {
    fn pick(&mut self, words: &[&str]) -> String {
        words[self.rng.usize(..words.len())].to_owned()
    }

    /// One of the patterns, with its holes filled: `%b` a Boolean, `%n` a number from 0 to 3, `%i` any
    /// integer, `%u` and `%s` words, `%r` a row, `%e` a symbol, `%l` an LTL formula, `%c` one of CTL.
    fn fill(&mut self, patterns: &[&str], depth: usize) -> String {
        let pattern = self.pick(patterns);
        let mut pieces = pattern.split('%');
        let start = pieces.next().unwrap().to_owned();
        pieces.fold(start, |text, piece| text + &self.hole(piece.as_bytes()[0], depth) + &piece[1..])
    }

    fn leaf(&mut self, kind: u8) -> String {
        let (main, constant) = (self.names.has_main && self.rng.u8(..4) > 0, self.rng.u8(..4));
        match kind {
            b'b' | b'l' | b'c' => self.rng.choice(&self.names.truths).unwrap().clone(),
            b'n' | b'i' if self.rng.u8(..3) > 0 => self.rng.choice(&self.names.numbers).unwrap().clone(),
            b'n' | b'i' => constant.to_string(),
            b'r' => self.rng.choice(&self.names.rows).unwrap().clone(),
            b'e' if main => "mood".to_owned(),
            b'e' => self.pick(&["true", "false", "unknown"]),
            b'u' if main => "u".to_owned(),
            b'u' => self.pick(&["0ud3_5", "0b_011", "0o_7", "0uh3_2", "uwconst(4, 3)"]),
            _ if main => "s".to_owned(),
            _ => self.pick(&["0sd3_3", "(-0sd3_4)", "0sb3_111", "swconst(-2, 3)"]),
        }
    }

    fn hole(&mut self, kind: u8, depth: usize) -> String {
        if depth == 0 || matches!(kind, b'r' | b'e') || self.rng.u8(..5) == 0 {
            return self.leaf(kind);
        }
        let patterns: &[&str] = match kind {
            b'b' => &[
                "!%b",
                "%b & %b | %b",
                "%b -> %b -> %b",
                "%b <-> %b xor %b",
                "%b xnor %b",
                "%b ? %b : %b",
                "%n = %n",
                "%i < %i",
                "%i >= +1",
                "%n in {0, 2} union %n",
                "%n in 1..2",
                "%r[%n mod 2]",
                "%e = %e",
                "bool(%n)",
                "%u <= %u",
                "%s < %s",
                "%s = %s",
                "bool(%u[1:1])",
            ],
            b'n' => &[
                "(%n + %n) mod 4",
                "%n * %n mod 4",
                "3 - %n",
                "toint(%b)",
                "count(%b, %b)",
                "table[%n]",
                "case %b : %n; %b : %n; TRUE : %n; esac",
            ],
            b'i' => &["%n - %n", "-%n", "%i * %n", "%i / (%n + 1)", "%i mod (%n + 1)", "toint(%s)", "toint(%u)"],
            b'u' => &[
                "%u + %u * %u",
                "%u - %u",
                "!%u",
                "%u & %u | %u",
                "%u xor %u",
                "%u xnor %u",
                "%u -> %u",
                "%u << %n",
                "%u >> %u[1:0]",
                "%u / (%u | 0ud3_1)",
                "%u mod (%u | 0ud3_2)",
                "%s[2:1] :: word1(%b)",
                "unsigned(%s)",
                "resize(%u :: %s, 3)",
                "extend(%u[1:0], 1)",
                "%b ? %u : %u",
            ],
            b's' => &[
                "%s + %s",
                "%s * %s",
                "-%s",
                "%s >> %n",
                "%s << 1",
                "%s / (%s | 0sd3_1)",
                "%s mod (%s | 0sd3_2)",
                "signed(%u)",
                "resize(extend(%s, 2) * 0sd5_3, 3)",
                "resize(resize(%s, 2), 3)",
            ],
            b'c' => &[
                "%b",
                "!%c",
                "%c & %c",
                "%c | %c",
                "%c -> %c",
                "%c <-> %c",
                "AG %c",
                "AF %c",
                "AX %c",
                "EG %c",
                "EF %c",
                "EX %c",
                "A [%c U %c]",
                "E [%c U %c]",
                "AG EF %c",
                "!AG %b & %c",
                "AF n = 1 | %c",
                "EBF 1..2 %c",
                "ABF 0..2 %c",
                "EBG 1..3 %c",
                "ABG 0..1 %c",
                "A [%c BU 1..2 %c]",
                "E [%c BU 1..3 %c]",
            ],
            _ => &[
                "%b",
                "!%l",
                "%l & %l",
                "%l | %l",
                "%l -> %l",
                "G %l",
                "F %l",
                "G F %l",
                "X %l",
                "%l U %l",
                "%l V %l",
                "Y %l",
                "Z %l",
                "H %l",
                "O %l",
                "%l S %l",
                "%l T %l",
                "G (%l -> Y %l S %l)",
            ],
        };
        format!("({})", self.fill(patterns, depth - 1))
    }

    fn bounded(&mut self) -> [String; 2] {
        let (letter, junction) = if self.rng.bool() { ("G", "&") } else { ("F", "|") };
        let (low, high, operand) =
            (self.rng.usize(..3), self.rng.usize(7..10), self.fill(&["(%b | %b)", "%b", "%l"], 1));
        let step = |farther, at| {
            if at < low { format!("X ({farther})") } else { format!("{operand} {junction} X ({farther})") }
        };
        let around = self.fill(&["@", "!@", "G (%b -> @)", "F (%b & @)", "G F @", "G (@ <-> %b)", "%b U @"], 1);
        [format!("{letter} [{low}, {high}] {operand}"), (0..high).rev().fold(operand.clone(), step)]
            .map(|inner| around.replace('@', &format!("({inner})")))
    }

    /// Adds one of the patterns to a module, so many times out of ten.
    fn maybe(&mut self, module: &mut Vec<String>, tenths: u8, patterns: &[&str]) {
        if self.rng.u8(..10) < tenths {
            module.push(self.fill(patterns, 2));
        }
    }
}

/// Each module is its first line and its sections, whose order means nothing.
pub struct Model {
    pub modules: Vec<(String, Vec<String>)>,
    /// Whether each of the specifications `p0`, `p1` and so on is an invariant.
    pub invariants: Vec<bool>,
    /// Formulas of CTL about the model.
    pub branching: Vec<String>,
    /// Formulas of LTL with a bounded operator, each beside the same without one.
    pub bounded: Vec<[String; 2]>,
}

impl Model {
    pub fn text(&self) -> String {
        self.modules.iter().map(|(head, sections)| format!("MODULE {head}\n{}\n", sections.join("\n"))).collect()
    }

    /// The model with these specifications in place of its own, and without compassion, which NuSMV's CTL ignores.
    pub fn asking(&self, specifications: &str) -> String {
        let text = self.text().replace("COMPASSION (request, response)", "").replace("COMPASSION (request, on)", "");
        let kept: Vec<&str> = text.lines().filter(|line| !line.contains("SPEC NAME")).collect();
        kept.join("\n").replace("MODULE main", &format!("MODULE main\n{specifications}"))
    }

    fn cell(rng: &mut Rng, interleaves: bool) -> Vec<String> {
        let names = Names {
            truths: strings(&["on", "flag", "wish"]),
            numbers: strings(&["level"]),
            rows: strings(&["row"]),
            has_main: false,
        };
        let mut writer = Writer { rng: rng.fork(), names };
        let mut cell = strings(&[
            "ISA base",
            "VAR on : boolean;",
            "DEFINE table := [2, top, 0, 1];",
            "DEFINE top := 1 < size ? size : 0;",
        ]);
        writer.maybe(&mut cell, 8, &["ASSIGN init(on) := FALSE;", "INIT on | level = 1"]);
        writer.maybe(&mut cell, 9, &["ASSIGN next(on) := %b;", "ASSIGN next(on) := {%b, on};", "TRANS next(on) -> %b"]);
        writer.maybe(&mut cell, 9, &["ASSIGN next(level) := %n;", "ASSIGN next(level) := %b ? 1..2 : %n;"]);
        if interleaves {
            writer.maybe(&mut cell, 7, &["ASSIGN next(flag) := %b;"]);
            writer.maybe(
                &mut cell,
                6,
                &["FAIRNESS running", "FAIRNESS running & %b", "DEFINE request := %b; COMPASSION (request, on)"],
            );
        }
        cell
    }

    /// The same model with its compassion as a premise of each `LTLSPEC`. NuSMV 2.5.4 misses fair runs even
    /// under `COMPASSION (FALSE, …)`, which asks nothing.
    pub fn text_without_compassion(&self) -> String {
        let (mut text, mut premise) = (self.text(), "TRUE".to_owned());
        for (response, instances) in [("response", &[""][..]), ("on", &["p.", "q."])] {
            let declaration = format!("COMPASSION (request, {response})");
            for owner in instances.iter().filter(|_| text.contains(&declaration)) {
                premise += &format!(" & (G F {owner}request -> G F {owner}{response})");
            }
            text = text.replace(&declaration, "");
        }
        let line = |line: &str| match line.split_once(" := ").filter(|_| line.starts_with("LTLSPEC")) {
            Some((head, body)) => format!("{head} := ({premise}) -> ({body})\n"),
            None => format!("{line}\n"),
        };
        text.lines().map(line).collect()
    }

    pub fn random(rng: &mut Rng) -> Model {
        let (interleaves, has_words) = (rng.bool(), rng.u8(..3) > 0);
        let process = if interleaves { "process " } else { "" };
        let truths = strings(&["a", "lo-#1", "\"b c\"", "fixed", "p.on"]);
        let names =
            Names { truths, numbers: strings(&["n", "p.level"]), rows: strings(&["grid[0]", "upper"]), has_main: true };
        let mut writer = Writer { rng: rng.fork(), names };
        let mut main = strings(&[
            "VAR a : boolean;",
            "VAR lo-#1 : boolean;",
            "VAR \"b c\" : boolean;",
            "FROZENVAR fixed : boolean;",
            "IVAR go : boolean;",
            "VAR n : 0..last;",
            "DEFINE last := big ? 3 : 1;",
            "DEFINE big := width > 2;",
            "DEFINE width := 3;",
            "VAR mood : {true, false, unknown};",
            "VAR grid : array 0..1 of array 0..last - 2 of boolean;",
            "DEFINE upper := grid[last - 2];",
            "DEFINE table := [3, n, 0, p.top];",
            "ASSIGN grid[0][0] := a;",
            "ASSIGN grid[1][1] := !fixed;",
        ]);
        main.extend(strings(match has_words {
            true => &["VAR u : unsigned word[width];", "VAR s : signed word[3];"],
            false => &["DEFINE u := 0ud3_6;", "DEFINE s := -0sd3_1;"],
        }));
        main.push(writer.fill(&["DEFINE both := %b;"], 2));
        main.push(format!("VAR p : {process}cell(a, both, upper, last);"));
        main.push(format!("VAR q : {process}cell(a, !p.on, grid[0], 2);"));
        writer.names.truths.extend(strings(&["both", "q.on"]));
        writer.maybe(&mut main, 8, &["ASSIGN init(n) := 0; init(a) := TRUE;", "INIT n < 2 & mood = unknown"]);
        writer.maybe(&mut main, 3, &["INVAR %b | a"]);
        writer.maybe(
            &mut main,
            4,
            &["JUSTICE %b", "DEFINE request := %b; response := %b; COMPASSION (request, response)"],
        );
        writer.maybe(&mut main, 3, &["TRANS %b -> next(upper[n mod 2])", "TRANS %b | next(%b)"]);
        let of_states = writer.names.clone();
        writer.names.truths.push("go".to_owned());
        writer.maybe(&mut main, 9, &["ASSIGN next(a) := %b;", "ASSIGN next(a) := next(lo-#1) & %b;"]);
        writer.maybe(&mut main, 9, &["ASSIGN next(n) := %n;", "ASSIGN next(n) := {n, %n};", "TRANS next(n) >= n | %b"]);
        writer.maybe(&mut main, 7, &["ASSIGN next(mood) := case %b : %e; TRUE : {mood, true}; esac;"]);
        if has_words {
            writer.maybe(&mut main, 9, &["ASSIGN init(u) := 0ud3_1; next(u) := %u;"]);
            writer.maybe(&mut main, 9, &["ASSIGN init(s) := -0sd3_2; next(s) := %s;"]);
        }
        writer.names = of_states;
        let mut other = Writer { rng: writer.rng.clone(), names: writer.names.clone() };
        let branching = (0..6).map(|_| other.fill(&["%c", "AG %c", "%c | %c", "AG (%c -> AF %c)"], 3)).collect();
        let bounded = (0..2).map(|_| other.bounded()).collect();
        writer.names.truths.extend(strings(if interleaves { &["p.running", "running"] } else { &["go"] }));
        let invariants: Vec<bool> = (0..8).map(|_| writer.rng.u8(..4) == 0).collect();
        for (number, &is_invariant) in invariants.iter().enumerate() {
            let (keyword, body) = match is_invariant {
                true => ("INVARSPEC", writer.fill(&["%b | %b | %b"], 2)),
                false => ("LTLSPEC", writer.fill(&["%l", "%l | %l", "G %l | F %l", "G (%l | %l | %l)"], 3)),
            };
            main.push(format!("{keyword} NAME p{number} := {body}"));
        }
        let base = strings(&["VAR level : 0..3;", "ASSIGN init(level) := top;"]);
        let modules = [("main", main), ("cell(flag, wish, row, size)", Model::cell(rng, interleaves)), ("base", base)];
        Model {
            modules: modules.map(|(head, sections)| (head.to_owned(), sections)).into(),
            invariants,
            branching,
            bounded,
        }
    }
}
