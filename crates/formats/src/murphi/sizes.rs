//! Which constants give the sorts their sizes, and whether the file uses those for anything else.

use hyperreg_model::error::Error;
use hyperreg_model::rules::{Sort, Value};
use hyperreg_model::source::{Source, Span};

use super::tree::{Header, Over, Program};
use super::types::{Leaf, TypeId};

pub(super) struct Constant {
    pub name: String,
    pub value: Value,
    pub is_global: bool,
    /// Whether it is read as a number that follows the size of a sort.
    pub is_counted: bool,
    /// The earlier constants that its definition names.
    pub needs: Vec<usize>,
}

/// The size of a scalarset, or the upper bound of a range that varies.
pub(super) struct Size {
    pub span: Span,
    pub needs: Vec<usize>,
    /// The constant that it is, give or take a number.
    pub follows: Option<usize>,
}

#[derive(Default)]
pub(super) struct Sizes {
    pub constants: Vec<Constant>,
    /// By sort.
    pub sorts: Vec<Size>,
    /// The uses of constants in anything but a size or another constant, in the order of the file.
    pub uses: Vec<(Span, usize)>,
    /// The ranges whose upper bound is a global constant, give or take a number, each with that constant.
    pub ranges: Vec<(TypeId, usize)>,
}

impl Sizes {
    /// Removes the uses within a span, and returns their constants.
    pub fn take_uses(&mut self, span: Span) -> Vec<usize> {
        let [from, to] = [span.start, span.end].map(|at| self.uses.partition_point(|(used, _)| used.start < at));
        self.uses.drain(from..to).map(|(_, constant)| constant).collect()
    }

    /// The constant whose range numbers the nodes: a ruleset goes over it, and nothing indexes more arrays.
    pub fn of_nodes(&self, program: &Program) -> Option<&str> {
        let constant_of = |of: TypeId| self.ranges.iter().find(|range| range.0 == of).map(|range| range.1);
        let (mut counts, mut of_processes) = (vec![0; self.constants.len()], 0);
        for global in &program.globals {
            program.types.visit_leaves(global.of, &mut Leaf::default(), &mut |leaf, _| {
                for &index in &leaf.indices {
                    constant_of(index).into_iter().for_each(|constant| counts[constant] += 1);
                    of_processes += usize::from(program.types[index].domain.sorts.contains(&Sort::PROCESS));
                }
            });
        }
        let ruled = program.rules.iter().flat_map(|rule| &rule.headers).filter_map(|header| match &**header {
            Header::Ruleset(counter) if let Over::Type(of) = counter.over => constant_of(of),
            _ => None,
        });
        let constant = ruled.rev().max_by_key(|&constant| counts[constant])?;
        (counts[constant] > of_processes).then_some(&self.constants[constant].name)
    }

    /// The bounds of those ranges up to the constant that index an array.
    pub fn indexing(&self, program: &Program, name: &str) -> Vec<(i64, i64)> {
        let mut bounds = Vec::new();
        let is_meant = |of: &&TypeId| self.ranges.iter().any(|it| it.0 == **of && self.constants[it.1].name == name);
        for global in &program.globals {
            program.types.visit_leaves(global.of, &mut Leaf::default(), &mut |leaf, _| {
                bounds.extend(leaf.indices.iter().filter(is_meant).filter_map(|&of| program.types[of].domain.numbers));
            });
        }
        bounds
    }

    /// A place where the file would mean something else at another size.
    pub fn obstacle(&self, source: &Source) -> Option<Error> {
        let fault = |span, constant: usize| {
            let name = &self.constants[constant].name;
            Some(source.error(span, format!("`{name}` gives a type its size, and this depends on it too")))
        };
        let mut owners = vec![None; self.constants.len()];
        for (sort, size) in self.sorts.iter().enumerate() {
            let mut open = size.needs.clone();
            while let Some(constant) = open.pop() {
                match owners[constant].replace(sort) {
                    None => open.extend(&self.constants[constant].needs),
                    Some(owner) if owner != sort => return fault(size.span, constant),
                    Some(_) => {}
                }
            }
        }
        let mut sizing: Vec<Option<usize>> = Vec::new();
        for (at, constant) in self.constants.iter().enumerate() {
            sizing.push(owners[at].map(|_| at).or_else(|| constant.needs.iter().find_map(|&need| sizing[need])));
        }
        self.uses.iter().find_map(|&(span, constant)| fault(span, sizing[constant]?))
    }
}
