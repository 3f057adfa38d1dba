//! Hidden variables that foretell the future of the universal traces, so that a witness can prepare for it.
//!
//! An entry starts with any value. A step at which it is due can be taken only if the entry is right, and before it is
//! due again it gets any value anew. Every run has such a companion: let each entry be right for the next such step, or
//! anything if there is none. Whether a rule is enabled, and so fairness and being stuck, do not depend on it.

use hyperreg_model::rules::{Binder, Domain, Kind, Rule, Term, Terms, Update, Var};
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
    /// What is foretold for each step that satisfies `when`. The binders of both are the indices of the variable. A value
    /// outside its type is not foretold.
    ///
    /// Without it, the variable is a *pick*, and `when` is a condition on one state. In a step that makes it true, the
    /// pick satisfies the body of `of_type` if any value does. It stays as it is until `when` becomes false again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Open>,
    pub when: Open,
}

impl Parts for Prophecy {
    fn parts(&mut self) -> Vec<&mut Open> {
        [&mut self.of_type].into_iter().chain(&mut self.value).chain([&mut self.when]).collect()
    }
}

/// A prophecy in a product. The terms are about one step, and have the variable's indices free.
#[derive(Clone)]
pub struct Foretold {
    pub variable: Var,
    fresh: Var,
    is_right: Term,
    is_renewed: Term,
}

/// When an entry that foretells a value is right, and when it is renewed.
fn of_value(terms: &mut Terms, variable: Var, value: &Open, when: &Open) -> Checked<[Term; 2]> {
    let declared = terms.variable(variable).clone();
    let (value, when) = (value.at(terms, &declared.indices)?, when.at(terms, &declared.indices)?);
    let (is_due, old) = ([when, terms.within(value, &declared.domain)], terms.unchanged(variable, 0));
    let (is_due, is_right) = (terms.and(is_due), terms.equal(old, value));
    Ok([terms.implies(is_due, is_right), is_due])
}

/// The same for a pick. Between two steps that make a condition true, there is one that makes it false.
fn of_pick(terms: &mut Terms, variable: Var, (binder, fits): (Binder, Term), when: &Open) -> Checked<[Term; 2]> {
    let now = when.condition(terms)?;
    if terms.on_trace(now, 0) != now || !terms.is_boolean(fits) {
        return Err("a pick needs a condition on one step, and a condition on one state".to_owned());
    }
    let (next, old) = (terms.on_trace(now, 1), terms.unchanged(variable, 0));
    let is_due = [terms.not(now), next, terms.exists(&[binder], fits)];
    let (is_due, is_right) = (terms.and(is_due), terms.substitute(fits, &[(binder, old)]));
    let is_renewed = [now, terms.not(next)];
    Ok([terms.implies(is_due, is_right), terms.and(is_renewed)])
}

impl Product {
    /// Adds a variable for each prophecy. It comes before any other addition to the product.
    pub fn add_prophecies(&mut self, stored: Stored<Vec<Prophecy>>) -> Checked<()> {
        for mut prophecy in stored.import(&mut self.system.terms, 1)? {
            if !prophecy.parts().iter().all(|part| self.reads_before(part.body, self.universal)) {
                return Err("a prophecy reads an existential trace".to_owned());
            }
            let (Prophecy { name, of_type, value, when }, terms) = (prophecy, &mut self.system.terms);
            let has_value =
                |domain: &Domain| domain.padding().is_some_and(|it| domain.contains(it)) || !domain.sorts.is_empty();
            let binder = match of_type.binders[..] {
                [binder] if has_value(terms.binder_domain(binder)) && terms.is_boolean(when.body) => binder,
                _ => return Err("a prophecy needs a type and a condition".to_owned()),
            };
            let domain = terms.binder_domain(binder).clone();
            let indices = value.iter().flat_map(|value| &value.binders);
            let indices: Vec<Domain> = indices.map(|&it| terms.binder_domain(it).clone()).collect();
            let [variable, fresh] = [("#", Kind::Hidden), ("#fresh ", Kind::Choice)].map(|(mark, kind)| {
                terms.add_variable(&format!("{mark}{name}"), &indices, domain.clone(), kind, Span::default())
            });
            let [is_right, is_renewed] = match &value {
                Some(value) => of_value(terms, variable, value, &when)?,
                None => of_pick(terms, variable, (binder, of_type.body), &when)?,
            };
            self.foretold.push(Foretold { variable, fresh, is_right, is_renewed });
        }
        self.prophecies = Some(stored);
        Ok(())
    }

    /// Lets a move of the universal traces test each prophecy that is due, and renew it.
    pub(super) fn foretell(&mut self, rule: &mut Rule) {
        let terms = &mut self.system.terms;
        for &Foretold { variable, fresh, is_right, is_renewed } in &self.foretold {
            let (is_right, is_renewed) = (during(terms, rule, is_right), during(terms, rule, is_renewed));
            let (old, indices) = (terms.unchanged(variable, 0), terms.variable(variable).indices.clone());
            let guard = [rule.guard, terms.forall(&indices, is_right)];
            let arguments: Vec<Term> = indices.iter().map(|&index| terms.bound(index)).collect();
            let new = terms.read(fresh, 0, &arguments);
            rule.guard = terms.and(guard);
            rule.updates.push(Update { variable, value: terms.ite(is_renewed, new, old) });
            rule.choices.push(fresh);
        }
    }
}
