//! Random Murphi files that use every construct on which CMurphi and Rumur agree.

use fastrand::Rng;

/// In a production, `<kind>` is a random phrase. `$P` and `$I` declare a node or an integer, and `$C` an
/// alias of a cell; `@` is the last name that the production declared, and `#` is the depth. One that
/// starts with `?` may run into an error. The first of each kind has no phrase in it.
#[rustfmt::skip]
const GRAMMAR: &[(&str, &[&str])] = &[
    ("int", &[
        "x", "y", "0", "1", "3", "K", "<counter>", "<counter>", "<cell>.n", "row[<int> % 3]", "bits[<bool>]", "<number>",
        "((<int> + <int>) % 4)", "((<int> * 3 + 1) % 4)", "(<int> / 2)", "(3 - <int>)", "(z + 1)", "((z * 3 / 2 + 4) % 4)",
        "(-z % 2 + 1)", "(<bool> ? <int> : <int>)", "(isundefined(u) ? 1 : u)", "total(<int>)", "sum(<row>)",
        "?(u + 0)", "?(<int> + 1)", "?(3 / <int>)", "?row[<int>]", "?<function>",
        "both(<int>, <int>)", "mixed(<int>, <int>)", "shifted(<int>, <int>)", "height(<int>)",
    ]),
    ("bool", &[
        "f", "g", "true", "<flag>", "<cell>.b", "grid[<node>][<colour>]", "edge[<node>][<node>]", "(!<bool>)",
        "(<bool> & <bool>)", "(<bool> | <bool> | <bool>)", "(<bool> -> <bool>)", "(<bool> = <bool>)", "(<int> < <int>)",
        "(<int> >= <int>)", "(<int> != <int>)", "(<node> = <node>)", "(<node> != <node>)", "(<colour> = <colour>)",
        "isundefined(u)", "(!isundefined(q) & cells[q].b)", "(<cell> = <cell>)", "(<row> != <row>)",
        "forall $P: Node do <bool> | cells[@].b end", "exists $P: Node do <bool> & @ != <node> endexists",
        "forall $I: 0..2 do row[@] <= <int> | <bool> end", "exists $I := 3 to <int> by -2 do <bool> end",
        "exists c: Colour do grid[<node>][c] = <bool> end", "?<predicate>", "?(!v)",
    ]),
    ("colour", &["e", "Red", "Green", "Blue", "<cell>.e", "(<bool> ? <colour> : <colour>)"]),
    ("node", &["p", "<index>", "<index>", "<index>", "link[<node>]"]),
    ("cell", &["one", "cells[<node>]", "cells[<index>]", "<alias>", "?cells[q]"]),
    ("row", &["row", "other"]),
    ("number", &["t"]),
    ("flag", &["h"]),
    ("function", &["compute(<int>, <node>)"]),
    ("predicate", &["decide(<node>)"]),
    ("local", &[
        "t := (t + 1) % 4", "t := <int>", "h := <bool>", "<block>; <block>", "if <bool> then <block> end",
        "if <bool> then <block> elsif <bool> then <block> else <block> endif", "if <bool> then <return> end",
        "switch <colour> case Red: <block> case Green, Blue: <block> end",
        "switch <int> case 0, 2: <block> case 1: else <block> endswitch",
        "for $P: Node do <block> end", "for $I: 0..2 do <block> endfor", "for $I := 0 to <int> do <block> end",
        "for $I := <int> % 2 to 3 by 2 do <block> end", "for $P: Node do h := h | <bool> end",
        "for $P: Node do if cells[@].b = <bool> then h := false end end",
        "for $P: Node do if @ = <node> then t := cells[@].n end end", "for $P: Node do if <bool> then <return> end end",
        "t := 0; for $P: Node do if cells[@].n < <int> then t := t + 1 end end",
        "w# := 0; while w# < <int> & <bool> do <block>; w# := w# + 1 end", "put \"\"",
        "?for $P: Node do if <bool> then t := t + 1 end end", "?assert <bool> | <bool> \"claim\"",
        "?if <bool> & <bool> then error \"stop\" end",
    ]),
    ("global", &[
        "x := (x + 1) % 4", "x := <int>", "y := <int>", "z := <int> - 1", "f := <bool>", "g := <bool>", "e := <colour>",
        "p := <node>", "q := <node>", "u := <int>", "v := <bool>", "undefine u", "undefine q", "link[<node>] := <node>",
        "<cell>.n := <int>", "<cell>.b := <bool>", "<cell>.e := <colour>", "<cell> := <cell>", "assume <bool> | <bool>", "clear <cell>",
        "<cell> := make(<int>, <bool>)", "row[<int> % 3] := <int>", "<row> := <row>", "clear <row>", "bits[<bool>] := <int>",
        "grid[<node>][<colour>] := <bool>", "grid[<node>] := grid[<node>]", "edge[<node>][<node>] := <bool>",
        "for $P: Node do cells[@].n := <int> end", "for $P: Node do edge[<node>][@] := <bool>; link[@] := <node> end",
        "for $P: Node do for $P: Node do edge[<index>][@] := <bool> end end",
        "for c: Colour do grid[<node>][c] := c = <colour> end", "for $I: 0..1 do row[@] := row[@ + 1] end",
        "for $I: 1..2 do other[@] := <int> end", "for b: boolean do bits[b] := (bits[b] + <int>) % 4 end",
        "alias $C: <cell> do p := <node>; <block> end", "alias $I: (<int> + 0) do x := 2; <block> endalias",
        "swap(x, <cell>.n)", "swap(row[<int> % 3], row[<int> % 3])", "f := <bool> & bump()", "<procedure>", "?undefine v",
    ]),
    ("procedure", &["change(<cell>, <int> + 0)"]),
];

const DECLARATIONS: &str = "
type Node: scalarset(N); Small: 0..K; Colour: enum { Red, Green, Blue }; Row: array [0..2] of Small;
  Cell: record n: Small; b: boolean; e: Colour; end;
var x, y, u: Small; z: -1..2; f, g, v: boolean; e: Colour; p, q: Node; one: Cell; row, other: Row;
  cells: array [Node] of Cell; link: array [Node] of Node; bits: array [boolean] of Small;
  grid: array [Node] of array [Colour] of boolean; edge: array [Node] of array [Node] of boolean;
  fuel: 0..4; fan: 0..12;
function total(n: Small): Small; begin if n = 0 then return 0 end; return (n + total(n - 1)) % 4 end;
function height(n: Small): Small; begin return n = 0 ? 0 : (1 + height(row[n - 1] % n)) % 4 end;
-- Rumur takes `&` and `|` for Boolean operators after a plain name.
function both(a, b: Small): Small; begin return (((a + 0) & ~b) + ((z + 0) & b)) % 4 end;
function mixed(a, b: Small): Small; begin return (((a + 0) | ~b ^ z * 2) + 0) & 3 end;
function shifted(a, b: Small): Small; begin return (a << b ^ z * 5 >> b - 1) & 3 end;
function sum(r: Row): Small; var s: 0..9; begin s := 0; for k: 0..2 do s := s + r[k] end; return s % 4 end;
function make(n: Small; b: boolean): Cell; var c: Cell; begin c.n := n; c.b := b; c.e := Green; return c end;
function bump(): boolean; begin y := (y + 1) % 4; return y > 1 end;
procedure swap(var a, b: Small); var s: Small; begin s := a; a := b; b := s end;
ruleset s: Node do startstate
  x := 1; y := 2; z := -1; u := 2; v := true; f := false; g := true; e := Blue; p := s; q := s; fuel := 0; fan := 0;
  clear one; clear row; clear grid; clear edge; clear bits; row[1] := 3; other := row; other[2] := 1;
  for i: Node do cells[i] := make(i = s ? 2 : 1, i != s); link[i] := i end;
end end;
-- The number of states is thus a checksum of their values.
ruleset k: 0..12 do rule fuel = 3 & k <= (x + 2 * y + 3 * z + 4 * sum(row) + 5 * other[0] + 6 * cells[p].n + 7 * one.n
  + (f ? 8 : 0) + (g ? 9 : 0) + (e = Red ? 10 : 0) + (cells[link[p]].b ? 11 : 0) + bits[edge[p][link[p]]] + 3) % 13
==> fuel := 4; fan := k end end;
";
const LOCALS: &str = "var t: Small; h: boolean; w1, w2, w3, w4: 0..4; begin t := 1; h := false;";

struct Writer<'a> {
    rng: &'a mut Rng,
    /// Each with the kind of phrase that it is.
    names: Vec<(&'static str, String)>,
    /// What stands for kinds that are not available here.
    replaced: Vec<(&'static str, &'static str)>,
    /// Whether an error may be raised while a loop or a quantifier goes over the nodes.
    errs_among_nodes: bool,
    nodes_bound: usize,
}

impl Writer<'_> {
    fn phrase(&mut self, kind: &str, depth: usize) -> String {
        if let Some(&(_, replacement)) = self.replaced.iter().find(|(replaced, _)| *replaced == kind) {
            return self.expand(replacement, depth);
        }
        if let Some(default) = [("counter", "2"), ("index", "p"), ("alias", "one")].iter().find(|it| it.0 == kind) {
            let names: Vec<&String> = self.names.iter().filter(|it| it.0 == kind).map(|it| &it.1).collect();
            return self.rng.choice(names).map_or(default.1.to_owned(), String::clone);
        }
        let kind = if kind == "block" { ["local", "global", "global"][self.rng.usize(..3)] } else { kind };
        let productions = GRAMMAR.iter().find(|(known, _)| *known == kind).unwrap().1;
        loop {
            let production = productions[self.rng.usize(..productions.len())];
            let may_err = (self.errs_among_nodes || self.nodes_bound == 0) && self.rng.u8(..3) == 0;
            let is_leaf = !production.contains('<') || production.ends_with('>') && production.rfind('<') == Some(0);
            match production.strip_prefix('?') {
                _ if depth == 0 && (!is_leaf || production == "<procedure>") => {}
                Some(_) if !may_err => {}
                None if production == "<procedure>" && self.nodes_bound > 0 && !self.errs_among_nodes => {}
                risky => return self.expand(risky.unwrap_or(production), depth.saturating_sub(1)),
            }
            if productions.len() == 1 && depth == 0 {
                return self.expand(production, 0);
            }
        }
    }

    fn expand(&mut self, production: &str, depth: usize) -> String {
        let (outer, mut text, mut rest) = ((self.names.len(), self.nodes_bound), String::new(), production);
        let (mut declared, mut pending) = (String::new(), None);
        while let Some(first) = rest.chars().next() {
            rest = &rest[1..];
            match first {
                '<' if rest.starts_with(char::is_alphabetic) => {
                    let (kind, after) = rest.split_once('>').unwrap();
                    text += &self.phrase(kind, depth);
                    rest = after;
                }
                '$' => {
                    let kind = ["index", "counter", "alias"]["PIC".find(&rest[..1]).unwrap()];
                    (declared, pending, rest) = (format!("{kind}{}", self.names.len()), Some(kind), &rest[1..]);
                    text += &declared;
                }
                '@' => text += &declared,
                '#' => text += &(depth + 1).to_string(),
                _ => text.push(first),
            }
            if let Some(kind) = pending.take_if(|_| text.ends_with(" do")) {
                self.nodes_bound += usize::from(kind == "index");
                self.names.push((kind, declared.clone()));
            }
        }
        self.names.truncate(outer.0);
        self.nodes_bound = outer.1;
        text
    }
}

/// A file without invariants whose runs have at most four steps.
pub(super) fn file(rng: &mut Rng, errs_among_nodes: bool) -> String {
    let mut text = format!("const N: {}; K: 3;{DECLARATIONS}", rng.u8(2..4));
    let mut writer = Writer { rng, names: Vec::new(), replaced: Vec::new(), errs_among_nodes, nodes_bound: 0 };
    let mut add = |replaced: &[(&'static str, &'static str)], production: &str| {
        writer.names = vec![("counter", "a".to_owned()), ("index", "i".to_owned())];
        writer.replaced = replaced.to_vec();
        text += &writer.expand(production, 3);
        text.push('\n');
    };
    let (no_function, no_predicate, pure) = (("function", "1"), ("predicate", "g"), ("block", "<local>"));
    let body = format!("{LOCALS} <block>; <block>;");
    add(
        &[no_function, no_predicate, pure, ("return", "return <int>")],
        &format!("function compute(a: Small; i: Node): Small; {body} return t end;"),
    );
    add(
        &[no_predicate, pure, ("counter", "2"), ("return", "return true")],
        &format!("function decide(i: Node): boolean; {body} return h end;"),
    );
    add(
        &[("procedure", "x := 0"), ("index", "p"), ("return", "return")],
        &format!("procedure change(var c: Cell; a: Small); {body} c.n := (t + a) % 4; c.b := h end;"),
    );
    for _ in 0..4 {
        let header = "ruleset i: Node do ruleset a: 1..1 do rule fuel < 3 & (<bool> | <bool>) ==>";
        add(&[("number", "x"), ("flag", "f")], header);
        let rest =
            format!("{LOCALS} fuel := fuel + 1; <block>; <local>; <block>; <global>; y := (y + t) % 4; g := g != h");
        add(&[("return", "return")], &format!("{rest} end end end;"));
    }
    text
}
