//! Hidden variables that foretell the future of the universal traces, so that a witness can prepare for it.
//!
//! An entry starts with any value. A step that satisfies its condition can be taken only if the entry is right, and then
//! gives it any value again. Every run has such a companion: let each entry be the value at the next such step, or
//! anything if there is none. Whether a rule is enabled, and so fairness and being stuck, do not depend on it.

use hyperreg_model::rules::{Domain, Kind, Rule, Term, Update, Var};
use hyperreg_model::source::Span;
use serde::{Deserialize, Serialize};

use super::product::during;
use super::{Checked, Open, Parts, Product, Stored};

/// In its terms, trace 1 is the next state.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prophecy {
    pub name: String,
    /// Its one binder has the type of the variable.
    pub of_type: Open,
    /// The binders of these two are the indices of the variable. A value outside its type is not foretold.
    pub value: Open,
    pub when: Open,
}

impl Parts for Prophecy {
    fn parts(&mut self) -> Vec<&mut Open> {
        vec![&mut self.of_type, &mut self.value, &mut self.when]
    }
}

/// A prophecy in a product. The terms have the variable's indices free.
#[derive(Clone)]
pub struct Foretold {
    pub variable: Var,
    fresh: Var,
    value: Term,
    is_due: Term,
}

impl Product {
    /// Adds a variable for each prophecy. It comes before any other addition to the product.
    pub fn add_prophecies(&mut self, stored: Stored<Vec<Prophecy>>) -> Checked<()> {
        for Prophecy { name, of_type, value, when } in stored.import(&mut self.system.terms, 1)? {
            if ![value.body, when.body].iter().all(|&term| self.reads_before(term, self.universal)) {
                return Err("a prophecy reads an existential trace".to_owned());
            }
            let terms = &mut self.system.terms;
            let has_value =
                |domain: &&Domain| domain.padding().is_some_and(|it| domain.contains(it)) || !domain.sorts.is_empty();
            let domain = of_type.binders.first().map(|&binder| terms.binder_domain(binder)).filter(has_value);
            let domain = domain
                .filter(|_| terms.is_boolean(when.body))
                .ok_or("a prophecy needs a type and a condition")?
                .clone();
            let indices: Vec<Domain> = value.binders.iter().map(|&it| terms.binder_domain(it).clone()).collect();
            let [variable, fresh] = [("#", Kind::Hidden), ("#fresh ", Kind::Choice)].map(|(mark, kind)| {
                terms.add_variable(&format!("{mark}{name}"), &indices, domain.clone(), kind, Span::default())
            });
            let own = terms.variable(variable).indices.clone();
            let (value, when) = (value.at(terms, &own)?, when.at(terms, &own)?);
            let is_due = [when, terms.within(value, &domain)];
            self.foretold.push(Foretold { variable, fresh, value, is_due: terms.and(is_due) });
        }
        self.prophecies = Some(stored);
        Ok(())
    }

    /// Lets a move of the universal traces test each prophecy that is due, and renew it.
    pub(super) fn foretell(&mut self, rule: &mut Rule) {
        let terms = &mut self.system.terms;
        for &Foretold { variable, fresh, value, is_due } in &self.foretold {
            let (value, is_due) = (during(terms, rule, value), during(terms, rule, is_due));
            let (old, indices) = (terms.unchanged(variable, 0), terms.variable(variable).indices.clone());
            let is_right = terms.equal(old, value);
            let is_right = terms.implies(is_due, is_right);
            let guard = [rule.guard, terms.forall(&indices, is_right)];
            let arguments: Vec<Term> = indices.iter().map(|&index| terms.bound(index)).collect();
            let new = terms.read(fresh, 0, &arguments);
            rule.guard = terms.and(guard);
            rule.updates.push(Update { variable, value: terms.ite(is_due, new, old) });
            rule.choices.push(fresh);
        }
    }
}
