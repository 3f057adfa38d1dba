//! The order of the models' variables in the diagrams, which decides how large the diagrams grow.
//!
//! Variables of one name share their slots across the models. Those that steer most others come first,
//! and there are several ways to arrange the rest, of which the caller takes the best.

use hyperreg_automata::Numbering;
use hyperreg_model::finite::{FiniteProblem, Model, Term, TermKind};
use hyperreg_model::logic::Formula;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::model::frozen;
use crate::tuning::{self, MOST_ARRANGED, MOST_RELATED};

/// The names that a term reads, in order; `None` if they are too many.
type Names = Option<SmallVec<[usize; MOST_RELATED]>>;

struct Survey<'a> {
    problem: &'a FiniteProblem,
    /// The number of the name of each variable of each model.
    names: &'a [Vec<usize>],
    definitions: FxHashMap<(usize, usize), Names>,
    groups: FxHashSet<SmallVec<[usize; MOST_RELATED]>>,
}

impl Survey<'_> {
    fn join(&mut self, left: Names, right: Names) -> Names {
        let (mut all, right) = (left?, right?);
        for name in right {
            if let Err(index) = all.binary_search(&name) {
                all.insert(index, name);
            }
        }
        (all.len() <= MOST_RELATED).then_some(all)
    }

    fn note(&mut self, names: Names) -> Names {
        if let Some(group) = names.as_ref().filter(|group| group.len() > 1 && !self.groups.contains(*group)) {
            self.groups.insert(group.clone());
        }
        names
    }

    fn term(&mut self, term: &Term, model: usize) -> Names {
        match term.kind {
            TermKind::Variable(variable) => Some([self.names[model][variable]].into_iter().collect()),
            TermKind::Definition(number) => {
                if !self.definitions.contains_key(&(model, number)) {
                    let names = self.term(&self.problem.models[model].definitions[number], model);
                    self.definitions.insert((model, number), names);
                }
                self.definitions[&(model, number)].clone()
            }
            TermKind::On(trace) => self.term(&term.operands[0], trace % self.names.len()),
            _ => {
                let mut all = Some(SmallVec::new());
                for operand in &term.operands {
                    let names = self.term(operand, model);
                    all = self.join(all, names);
                }
                self.note(all)
            }
        }
    }

    fn formula(&mut self, formula: &Formula<Term>) -> Names {
        if let Formula::Atom(term) = formula {
            return self.term(term, 0);
        }
        let mut all = Some(SmallVec::new());
        for operand in formula.operands() {
            let names = self.formula(operand);
            all = self.join(all, names);
        }
        self.note(all)
    }

    /// Relates an assigned variable to each value that it may get.
    fn assigned(&mut self, name: usize, term: &Term, model: usize) {
        if matches!(term.kind, TermKind::Case) {
            term.operands.chunks(2).for_each(|branch| self.assigned(name, &branch[1], model));
        }
        let read = self.term(term, model);
        let all = self.join(read, Some([name].into_iter().collect()));
        self.note(all);
    }
}

/// Joins the two lists that attract each other most on average, until no two do.
fn arrange(mut lists: Vec<Vec<usize>>, mut attraction: Vec<Vec<f32>>) -> Vec<usize> {
    let pairwise = attraction.clone();
    loop {
        let live: Vec<usize> = (0..lists.len()).filter(|&list| !lists[list].is_empty()).collect();
        let pairs = live.iter().flat_map(|&a| live.iter().filter(move |&&b| a < b).map(move |&b| (a, b)));
        let average = |(a, b): (usize, usize)| attraction[a][b] / (lists[a].len() * lists[b].len()) as f32;
        let best = pairs.filter(|&pair| average(pair) > 0.0).min_by(|&x, &y| average(y).total_cmp(&average(x)));
        let Some((a, b)) = best else { return lists.concat() };
        let (mut first, mut second) = (std::mem::take(&mut lists[a]), std::mem::take(&mut lists[b]));
        // Each list turns the end to the other that is drawn to it more.
        let lean = |list: &[usize], other: &[usize]| -> f32 {
            let pull = |name: usize| other.iter().map(|&other| pairwise[name][other]).sum::<f32>();
            list.iter().enumerate().map(|(at, &name)| pull(name) * (2.0 * at as f32 + 1.0 - list.len() as f32)).sum()
        };
        if lean(&first, &second) < -1e-3 {
            first.reverse();
        }
        if lean(&second, &first) > 1e-3 {
            second.reverse();
        }
        lists[a] = [first, second].concat();
        for &other in &live {
            attraction[a][other] += attraction[b][other];
            attraction[other][a] = attraction[a][other];
        }
    }
}

/// The variables that choose an element of an array. A reader writes `a[i]` as a case of conditions `i = k`,
/// each in a conjunction that has the span of the whole path.
fn index_variables(model: &Model) -> Vec<usize> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for term in model.definitions.iter().chain(model.constraints.iter().map(|constraint| &constraint.term)) {
        term.visit(&mut |part| {
            if let (TermKind::Case, [first, ..]) = (&part.kind, &part.operands[..])
                && matches!(first.kind, TermKind::And)
                && first.span == part.span
            {
                let is_new = |test: &&Term| match test.operands.first().map(|index| &index.kind) {
                    Some(&TermKind::Definition(number)) => seen.insert(number),
                    _ => true,
                };
                found
                    .extend(first.operands.iter().filter(is_new).flat_map(|test| model.reads(test)).map(|read| read.0));
            }
        });
    }
    found
}

/// The numbers in a name such as `cell[2][0]` or `reads_2_0`.
fn indices(name: &str) -> Vec<u64> {
    name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// Groups of names. The bits of the variables of one group are interleaved.
pub(in crate::finite) type Order = Vec<Vec<usize>>;

/// The names of the variables of all models.
pub(super) struct Variables<'a> {
    problem: &'a FiniteProblem,
    names: Numbering<&'a str>,
    /// For each model and variable, the number of its name.
    numbers: Vec<Vec<usize>>,
    widths: Vec<usize>,
}

impl<'a> Variables<'a> {
    pub fn new(problem: &'a FiniteProblem) -> Variables<'a> {
        let (mut names, mut widths, mut numbers) = (Numbering::default(), Vec::new(), Vec::new());
        for model in &problem.models {
            let own: Vec<usize> = model.variables.iter().map(|variable| names.number(variable.name.as_str())).collect();
            widths.resize(names.len(), 0);
            for (variable, &name) in model.variables.iter().zip(&own) {
                widths[name] = variable.domain.bits().max(widths[name]);
            }
            numbers.push(own);
        }
        Variables { problem, names, numbers, widths }
    }

    /// For each name, whether it changes and most assignments of some model read it.
    fn steering(&self) -> Vec<bool> {
        let mut steers = vec![false; self.names.len()];
        for (model, numbers) in self.problem.models.iter().zip(&self.numbers) {
            let (mut readers, mut assigned) = (vec![FxHashSet::default(); numbers.len()], FxHashSet::default());
            for (variable, term) in model.constraints.iter().filter_map(|each| Some((each.assigns?, &each.term))) {
                for (read, _) in model.reads(term).into_iter().filter(|read| read.0 != variable) {
                    readers[read].insert(variable);
                    assigned.insert(variable);
                }
            }
            for ((readers, &name), frozen) in readers.iter().zip(numbers).zip(frozen(model)) {
                steers[name] |= !frozen && readers.len() > 1 && 4 * readers.len() >= 3 * assigned.len();
            }
        }
        steers
    }

    /// The names that do not steer, each next to those that it meets in small terms.
    fn by_attraction(&self, steers: &[bool]) -> Vec<usize> {
        let (problem, names, count) = (self.problem, &self.numbers[..], steers.len());
        let mut survey = Survey { problem, names, definitions: FxHashMap::default(), groups: FxHashSet::default() };
        for (index, model) in problem.models.iter().enumerate() {
            for constraint in &model.constraints {
                match constraint.assigns {
                    Some(variable) => survey.assigned(names[index][variable], &constraint.term, index),
                    None => _ = survey.term(&constraint.term, index),
                }
            }
        }
        survey.formula(&problem.formula.body);
        let mut attraction = vec![vec![0.0; count]; count];
        let groups = survey.groups.iter().map(|group| group.iter().copied().filter(|&name| !steers[name]).collect());
        for group in groups.collect::<std::collections::BTreeSet<Vec<usize>>>() {
            let weight = 1.0 / (group.len() * group.len().saturating_sub(1)).pow(2) as f32;
            for (&a, &b) in group.iter().flat_map(|a| group.iter().map(move |b| (a, b))).filter(|(a, b)| a != b) {
                attraction[a][b] += weight;
            }
        }
        arrange((0..count).map(|name| if steers[name] { Vec::new() } else { vec![name] }).collect(), attraction)
    }

    /// Different orders of the names, the most promising first.
    pub fn orders(&self) -> Vec<Order> {
        let mut is_index = vec![false; self.names.len()];
        for (model, numbers) in self.problem.models.iter().zip(&self.numbers) {
            for name in index_variables(model).into_iter().map(|variable| numbers[variable]) {
                is_index[name] = self.widths[name] <= 2 * tuning::NARROW_BITS;
            }
        }
        // Below the elements of an array, an index makes a diagram tell apart all values of the whole array.
        let indices_first = |order: &Order| -> Order {
            let part = |wanted: bool| {
                let is_index = &is_index;
                order.iter().map(move |group| {
                    group.iter().copied().filter(|&name| is_index[name] == wanted).collect::<Vec<_>>()
                })
            };
            part(true).chain(part(false)).filter(|group| !group.is_empty()).collect()
        };
        let plain = self.arrangements();
        if !is_index.contains(&true) {
            return plain;
        }
        let mut orders = Numbering::default();
        plain.iter().map(indices_first).chain(plain.iter().cloned()).for_each(|order| _ = orders.number(order));
        orders.iter().cloned().collect()
    }

    fn arrangements(&self) -> Vec<Order> {
        let (steers, declared) = (self.steering(), 0..self.names.len());
        let (first, rest): (Vec<usize>, Vec<usize>) = declared.clone().partition(|&name| steers[name]);
        let by_index = |pick: fn(&[u64]) -> Option<&u64>| {
            let mut sorted = rest.clone();
            sorted.sort_by_cached_key(|&name| pick(&indices(self.names[name])).copied());
            sorted
        };
        let attracted = if declared.len() <= MOST_ARRANGED { self.by_attraction(&steers) } else { rest.clone() };
        let alike = |&a: &usize, &b: &usize| {
            self.widths[a] > 2 && self.widths[a] == self.widths[b] && indices(self.names[a]) == indices(self.names[b])
        };
        let lists =
            [attracted, by_index(<[u64]>::first), by_index(<[u64]>::last)].map(|rest| [&first[..], &rest].concat());
        let mut orders = Numbering::default();
        for list in lists.into_iter().chain([declared.collect()]) {
            let (narrow, wide): (Vec<usize>, Vec<usize>) =
                list.iter().partition(|&&name| self.widths[name] <= tuning::NARROW_BITS);
            for joins in [false, true] {
                let groups = narrow.chunk_by(|a, b| joins && alike(a, b)).map(<[usize]>::to_vec);
                orders.number(groups.chain([wide.clone()]).collect());
            }
        }
        orders.iter().cloned().collect()
    }

    /// For each group of the order, the first slot after it.
    pub fn ends(&self, order: &Order) -> Vec<usize> {
        let widths = order.iter().map(|group| group.iter().map(|&name| self.widths[name]).sum::<usize>());
        widths.scan(0, |end, width| Some(*end + width).inspect(|sum| *end = *sum)).collect()
    }

    /// For each model and variable the slots of its bits, most significant first; and the number of slots.
    pub fn slots(&self, order: &Order) -> (Vec<Vec<Vec<usize>>>, usize) {
        let (widths, mut owners) = (&self.widths, Vec::<usize>::new());
        for group in order {
            for bit in (0..group.iter().map(|&name| widths[name]).max().unwrap_or(0)).rev() {
                owners.extend(group.iter().filter(|&&name| bit < widths[name]));
            }
        }
        let mut slots = vec![Vec::new(); widths.len()];
        owners.iter().enumerate().for_each(|(slot, &name)| slots[name].push(slot));
        let of_model = self.problem.models.iter().zip(&self.numbers).map(|(model, names)| {
            let variables = model.variables.iter().zip(names);
            variables.map(|(variable, &name)| slots[name][widths[name] - variable.domain.bits()..].to_vec()).collect()
        });
        (of_model.collect(), owners.len())
    }
}
