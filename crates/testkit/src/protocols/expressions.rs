//! Random values and conditions. A missing value is `None`.

use super::Sort::{self, *};
use super::{BOX, Env, Generator, HEARD, NONE, Part, SYMBOLS, VARIABLES, declared, part};

type Operator<T> = (&'static str, fn(i32, i32) -> T);

pub(super) fn name(number: usize) -> Part<Option<i32>> {
    part(format!("p{number}"), move |env| env.bound[number])
}

/// A variable at these indices.
pub(super) fn place(variable: usize, indices: Vec<Part<Option<i32>>>) -> Part<Vec<Option<i32>>> {
    let mut pieces = VARIABLES[variable].0.split("[]");
    let start = pieces.next().unwrap().to_owned();
    let text = indices.iter().zip(pieces).fold(start, |text, (index, after)| format!("{text}[{}]{after}", index.0));
    part(text, move |env| indices.iter().map(|index| index.1(env)).collect())
}

fn existing(process: Option<i32>) -> Option<i32> {
    process.filter(|&at| at != NONE)
}

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        self.random.choice(items).copied()
    }

    fn some_name(&mut self, sort: Sort) -> Option<Part<Option<i32>>> {
        let names: Vec<usize> = (0..self.bound.len()).filter(|&at| self.bound[at] == sort).collect();
        self.pick(&names).map(name)
    }

    /// What can be a process, and may also be `none` or missing.
    fn process(&mut self) -> Part<Option<i32>> {
        let own = self.some_name(Process);
        match (self.random.usize(..if own.is_some() { 16 } else { 5 }), own) {
            (2 | 3, _) => {
                let ((text, of), ring) = (self.process(), self.ring);
                let (side, offset, wraps) =
                    self.pick(&[("left", -1, ring), ("right", 1, ring), ("succ", 1, false)]).unwrap();
                part(format!("{side}({text})"), move |env| {
                    let (at, size) = (existing(of(env))? + offset, env.sizes.processes);
                    (wraps || (0..size).contains(&at)).then(|| at.rem_euclid(size))
                })
            }
            (4, _) if self.is_wide() => self.read(Pointer),
            (5, _) => {
                let ((c, test), (a, yes), (b, no)) = (self.flag(), self.process(), self.process());
                part(format!("({c} ? {a} : {b})"), move |env| if test(env) { yes(env) } else { no(env) })
            }
            (6.., Some(own)) => own,
            (0, _) => part("first".into(), |_| Some(0)),
            _ => part("last".into(), |env| Some(env.sizes.processes - 1)),
        }
    }

    fn read(&mut self, sort: Sort) -> Part<Option<i32>> {
        let fitting: Vec<usize> = (0..self.variables).filter(|&at| VARIABLES[at].2 == sort).collect();
        let variable = self.pick(&fitting).unwrap();
        let index = |&sort: &Sort| match sort {
            Process => self.process(),
            _ => self.some_name(sort).unwrap_or_else(|| self.read(sort)),
        };
        let (text, at) = place(variable, VARIABLES[variable].1.iter().map(index).collect());
        part(text, move |env| {
            let found = at(env).into_iter().collect::<Option<_>>().and_then(|at| env.state.get(&(variable, at)));
            found.copied().or((sort == Bool).then_some(0))
        })
    }

    fn flag(&mut self) -> Part<bool> {
        let (text, value) = self.some_name(Bool).filter(|_| self.random.bool()).unwrap_or_else(|| self.read(Bool));
        part(text, move |env| value(env) == Some(1))
    }

    /// Some of its values are always of the sort.
    pub(super) fn value(&mut self, sort: Sort, depth: usize) -> Part<Option<i32>> {
        match (sort, self.random.usize(..if depth == 0 { 3 } else { 7 })) {
            (Bool, _) => {
                let (text, holds) = self.condition(depth);
                part(text, move |env| Some(holds(env).into()))
            }
            (Process, _) | (Pointer, 1) => self.process(),
            (Pointer, 0) => part("none".into(), |_| Some(NONE)),
            (Colour | Small | Level, 0) => {
                let value = self.random.i32(0..3) + i32::from(sort == Level) - i32::from(sort == Small);
                part(if sort == Colour { SYMBOLS[value as usize].into() } else { value.to_string() }, move |_| {
                    Some(value)
                })
            }
            (_, 2) => self.some_name(sort).unwrap_or_else(|| self.read(sort)),
            (_, 3) => {
                let ((c, test), (a, yes), (b, no)) =
                    (self.condition(0), self.value(sort, 0), self.value(sort, depth - 1));
                let text = if self.random.bool() {
                    format!("({c} ? {a} : {b})")
                } else {
                    format!("case {c}: {a}; true: {b}; esac")
                };
                part(text, move |env| if test(env) { yes(env) } else { no(env) })
            }
            (Small | Level, 4 | 5) => {
                let operators: [Operator<i32>; 7] = [
                    ("(A + B)", |a, b| a + b),
                    ("(A - B)", |a, b| a - b),
                    ("(A * -B)", |a, b| a * -b),
                    ("(A / (B + 2))", |a, b| a / (b + 2)),
                    ("(A mod (B + 2))", |a, b| a % (b + 2)),
                    ("min(A, B)", i32::min),
                    ("max(A, B)", i32::max),
                ];
                let ((form, apply), (a, left), (b, right)) =
                    (self.pick(&operators).unwrap(), self.read(sort), self.read(Small));
                part(form.replace('A', &a).replace('B', &b), move |env| Some(apply(left(env)?, right(env)?)))
            }
            (Small | Level, 6) => {
                let counted = self
                    .pick(if self.is_wide() { &[Process, Process, Data] } else { &[Bool, Colour, Colour] })
                    .unwrap();
                let (head, (text, holds)) =
                    (declared(self.bound.len(), counted), self.binding(&[counted], |inner| inner.condition(0)));
                part(format!("count({head}. {text})"), move |env| {
                    Some(env.sizes.values(counted).filter(|&at| holds(&env.with(Some(at)))).count() as i32)
                })
            }
            _ => self.read(sort),
        }
    }

    fn ordering(
        &mut self,
        (a, left): Part<Option<i32>>,
        (b, right): Part<Option<i32>>,
        of_processes: bool,
    ) -> Part<bool> {
        let tests: [Operator<bool>; 4] =
            [("<", |a, b| a < b), ("<=", |a, b| a <= b), (">", |a, b| a > b), (">=", |a, b| a >= b)];
        let (op, test) = self.pick(&tests).unwrap();
        part(format!("({a} {op} {b})"), move |env| {
            let [left, right] = [left(env), right(env)].map(|side| if of_processes { existing(side) } else { side });
            left.zip(right).is_some_and(|(a, b)| test(a, b))
        })
    }

    fn equation(&mut self, (a, left): Part<Option<i32>>, (b, right): Part<Option<i32>>) -> Part<bool> {
        let is_positive = self.random.bool();
        part(format!("({a} {} {b})", if is_positive { "=" } else { "!=" }), move |env| {
            (left(env).is_some() && left(env) == right(env)) == is_positive
        })
    }

    /// A comparison of whole records or whole rows.
    fn bulk_equation(&mut self) -> Part<bool> {
        let ((a, left), (b, right)) = (self.process(), self.process());
        let both = move |env: &Env, variable, rest: &[i32]| {
            [left(env), right(env)].map(|at| env.state.get(&(variable, [&[at?], rest].concat())).copied())
        };
        match self.random.bool() {
            true => part(format!("(box[{a}] = box[{b}])"), move |env| {
                BOX.into_iter().all(|field| matches!(both(env, field, &[]), [Some(a), Some(b)] if a == b))
            }),
            false => part(format!("(heard[{a}] != heard[{b}])"), move |env| {
                env.sizes
                    .values(Process)
                    .map(|at| both(env, HEARD, &[at]))
                    .any(|[a, b]| a.unwrap_or(0) != b.unwrap_or(0))
            }),
        }
    }

    pub(super) fn condition(&mut self, depth: usize) -> Part<bool> {
        match self.random.usize(..if depth == 0 { 12 } else { 22 }) {
            0 => {
                let sort = self.pick(&[Small, Level]).unwrap();
                let (left, right) = (self.read(sort), self.value(Small, depth));
                self.ordering(left, right, false)
            }
            1 | 2 => {
                let sorts = [Colour, Small, Level, Pointer, Data];
                let sort = self.pick(&sorts[..if self.is_wide() { 5 } else { 3 }]).unwrap();
                let (left, right) = (self.read(sort), self.value(sort, depth));
                self.equation(left, right)
            }
            3 => {
                let ((a, colour), (b, number)) = (self.read(Colour), self.read(Small));
                match self.random.bool() {
                    true => part(format!("({a} in {{red, blue}})"), move |env| matches!(colour(env), Some(0 | 2))),
                    false => part(format!("({b} in 0..4)"), move |env| number(env) >= Some(0)),
                }
            }
            4 | 5 => {
                let ((text, at), other) = (self.process(), self.process());
                match self.random.usize(..6) {
                    0 => part(format!("first({text})"), move |env| at(env) == Some(0)),
                    1 => part(format!("last({text})"), move |env| at(env) == Some(env.sizes.processes - 1)),
                    2 | 3 => self.ordering((text, at), other, true),
                    _ => self.equation((text, at), other),
                }
            }
            6 if self.defined.is_some() => {
                let ((a, at), (b, colour), (_, body)) =
                    (self.process(), self.value(Colour, 0), self.defined.clone().unwrap());
                part(format!("good({a}, {b})"), move |env| {
                    let bound = vec![existing(at(env)), colour(env)];
                    !bound.contains(&None) && body(&Env { bound, ..*env })
                })
            }
            7 if self.is_wide() => self.bulk_equation(),
            12 => {
                let (text, holds) = self.condition(depth - 1);
                part(format!("(!{text})"), move |env| !holds(env))
            }
            13..=17 => {
                let tables = [("&", 8), ("|", 14), ("|", 14), ("->", 11), ("<->", 9), ("xor", 6), ("=", 9)];
                let ((op, table), (a, left), (b, right)) =
                    (self.pick(&tables).unwrap(), self.condition(depth - 1), self.condition(depth - 1));
                part(format!("({a} {op} {b})"), move |env| {
                    table >> (2 * u8::from(left(env)) + u8::from(right(env))) & 1 == 1
                })
            }
            18.. => {
                let sorts = [Process, Process, Process, Colour, Data, Pointer];
                let (all, sort) =
                    (self.random.bool(), self.pick(&sorts[..if self.is_wide() { 6 } else { 4 }]).unwrap());
                let (text, holds) = self.binding(&[sort], |inner| inner.condition(depth - 1));
                let text =
                    format!("({} {}. {text})", if all { "forall" } else { "exists" }, declared(self.bound.len(), sort));
                part(text, move |env| env.sizes.values(sort).any(|at| holds(&env.with(Some(at))) != all) != all)
            }
            _ => self.flag(),
        }
    }
}
