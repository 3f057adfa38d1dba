//! Conditions on one state as formulas about a word, which automata can decide for every size at once.
//!
//! A parameter or a shared pointer that names a process becomes a marked position. Any other
//! parameter, and any free choice, becomes a field of the letters.

use hyperreg_budget::Budget;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::{Formula, Index};
use hyperreg_model::rules::{Binder, Domain, Kind, Sort, Term, Terms, Var};
use hyperreg_model::source::Span;
use rustc_hash::FxHashMap;

use super::letters::{Letters, is_process, unfit_terms};
use super::translate::Translator;
use super::{automaton, mark, unfit};
use crate::mso::once;
use crate::{Bdds, Nfa};

pub struct Conditions {
    terms: Terms,
    letters: Letters,
    /// The binder of each marked position, by [`Index::id`]. Those of the pointers come first.
    marked: Vec<Binder>,
    /// What stands for each shared pointer.
    pointers: FxHashMap<Var, Term>,
    /// What stands for each parameter that is no process.
    parameters: Vec<(Binder, Term)>,
}

/// A term that can have each value of the domain. It may need a marked position.
fn any_value(terms: &mut Terms, domain: &Domain, marked: &mut Vec<Binder>) -> Term {
    let field = |terms: &mut Terms, domain: Domain| {
        let name = format!("#value{}", terms.variables.len());
        let variable = terms.add_variable(&name, &[], domain, Kind::Hidden, Span::default());
        terms.read(variable, 0, &[])
    };
    if domain.sorts[..] != [Sort::PROCESS] {
        return field(terms, domain.clone());
    }
    marked.push(terms.binder("pointer", Domain::sort(Sort::PROCESS)));
    let process = terms.bound(marked[marked.len() - 1]);
    if domain.as_sort().is_some() {
        return process;
    }
    let (is_process, constant) =
        (field(terms, Domain::boolean()), field(terms, Domain { sorts: Default::default(), ..domain.clone() }));
    terms.ite(is_process, process, constant)
}

impl Conditions {
    /// For these terms and their parts, in which only the parameters are free.
    pub fn new(terms: &Terms, parameters: &[Binder], roots: &[Term]) -> Outcome<Conditions> {
        if terms.sorts[0].fixed.is_some() {
            return Err(unfit("the number of processes is fixed"));
        }
        let (mut terms, mut marked, mut pointers) = (terms.clone(), Vec::new(), FxHashMap::default());
        for variable in terms.reads(roots.iter().copied()) {
            let declared = terms.variable(variable).clone();
            if declared.indices.is_empty() && declared.domain.sorts[..] == [Sort::PROCESS] {
                pointers.insert(variable, any_value(&mut terms, &declared.domain, &mut marked));
            }
        }
        let mut values = Vec::new();
        for &parameter in parameters {
            if is_process(&terms, parameter) {
                marked.push(parameter);
            } else {
                let domain = terms.binder_domain(parameter).clone();
                values.push((parameter, any_value(&mut terms, &domain, &mut marked)));
            }
        }
        let roots: Vec<Term> = roots.iter().map(|&root| replace(&mut terms, &pointers, &values, root)).collect();
        if let Some(reason) = unfit_terms(&terms, roots.iter().copied()) {
            return Err(unfit(reason));
        }
        // By name, the copies of a variable on several traces are neighbours, and conditions compare them.
        let mut variables = terms.reads(roots);
        variables.sort_by(|&left, &right| terms.variable(left).name.cmp(&terms.variable(right).name));
        let letters = Letters::over(&terms, variables).map_err(unfit)?;
        Ok(Conditions { terms, letters, marked, pointers, parameters: values })
    }

    /// The bits of a letter that formulas read.
    pub fn width(&self) -> usize {
        self.letters.vocabulary.width()
    }

    /// The variables of the decision diagrams of all automata are below this.
    pub fn variables(&self) -> usize {
        2 * self.width() + self.marked.len()
    }

    /// A formula that the word of a state satisfies exactly if the state satisfies the term, and its free indices.
    pub fn formula(&mut self, term: Term, budget: &Budget) -> Outcome<(Formula, Vec<Index>)> {
        let term = replace(&mut self.terms, &self.pointers, &self.parameters, term);
        let free = self.terms.free(term).to_vec();
        let mut translator = Translator::new(&mut self.terms, &self.letters, budget);
        let indices: Vec<(Binder, Index)> = self.marked.iter().map(|&it| (it, translator.bind(it))).collect();
        // A shared variable is read at a marked position if there is one, so the others must be out of reach.
        translator.bound.retain(|(binder, _)| free.contains(binder));
        let used = indices.into_iter().filter(|(binder, _)| free.contains(binder)).map(|(_, index)| index);
        Ok((translator.formula(term)?, used.collect()))
    }

    /// Closed formulas that the word of every state satisfies.
    pub fn well_formed(&self) -> Vec<Formula> {
        self.letters.well_formed()
    }

    /// The words that satisfy a formula, with one mark for each of its free indices.
    pub fn automaton(&self, g: &Bdds, formula: &Formula, free: &[Index]) -> Outcome<Nfa> {
        let vocabulary = &self.letters.vocabulary;
        let mut words = automaton(g, vocabulary, formula)?;
        for &index in free {
            words = words.intersect(g, &once(g.var(mark(vocabulary, index))))?;
        }
        Ok(words.reduce(g)?)
    }
}

fn replace(terms: &mut Terms, pointers: &FxHashMap<Var, Term>, parameters: &[(Binder, Term)], term: Term) -> Term {
    let term = terms.substitute(term, parameters);
    terms.map_reads(term, &mut |terms, variable, trace, arguments| {
        pointers.get(&variable).copied().unwrap_or_else(|| terms.read(variable, trace, arguments))
    })
}
