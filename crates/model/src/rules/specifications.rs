//! Other rules over the variables of a system, with which a property can compare its runs.

use itertools::Itertools;

use super::{Kind, Rule, RuleSystem, Term, Var};

/// A run of a specification starts like one of the system. It fires these rules alone, and may idle at any time.
#[derive(Clone, Debug)]
pub struct Specification {
    /// Whether a run is one of this specification. It is no part of the state until a property reads it.
    pub flag: Var,
    pub rules: Vec<Rule>,
}

impl RuleSystem {
    /// Adds the runs of each specification whose flag one of the atoms reads. The system must not record steps.
    pub(super) fn add_specifications(&mut self, atoms: &[Term]) {
        let read = self.terms.reads(atoms.iter().copied());
        let mut wanted = std::mem::take(&mut self.specifications);
        wanted.retain(|specification| read.contains(&specification.flag));
        let terms = &mut self.terms;
        let flags: Vec<Term> = wanted.iter().map(|specification| terms.read(specification.flag, 0, &[])).collect();
        for (&one, &other) in flags.iter().tuple_combinations() {
            let both = terms.and([one, other]);
            let start = [self.initial, terms.not(both)];
            self.initial = terms.and(start);
        }
        let is_specified = terms.or(flags.iter().copied());
        let is_own = terms.not(is_specified);
        let mut rules: Vec<(Term, Rule)> = self.rules.drain(..).map(|rule| (is_own, rule)).collect();
        for (specification, flag) in wanted.into_iter().zip(flags) {
            terms.variables[specification.flag.0 as usize].kind = Kind::State;
            rules.extend(specification.rules.into_iter().map(|rule| (flag, rule)));
        }
        rules.push((is_specified, Rule::new("(idle)", Vec::new(), Term::TRUE, Vec::new())));
        for (applies, mut rule) in rules {
            for part in [&mut rule.guard, &mut rule.enabled, &mut rule.condition] {
                *part = terms.and([applies, *part]);
            }
            self.rules.push(rule);
        }
        for invariant in &mut self.invariants {
            invariant.check.holds = terms.or([is_specified, invariant.check.holds]);
        }
    }

    /// Whether one of the atoms reads the flag of a specification.
    pub fn is_compared(&self, atoms: &[Term]) -> bool {
        let is_read = |it: &Specification| self.terms.reads(atoms.iter().copied()).contains(&it.flag);
        self.specifications.iter().any(is_read)
    }
}
