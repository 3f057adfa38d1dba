//! What the exports of a rule system share.

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::rules::{Binder, Domain, Rule, RuleSystem, Sort, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

/// The version of the C adapter, of the lines of JSON that it speaks, and of the objects of its `.ktest` files.
pub const ADAPTER_VERSION: u32 = 1;

/// A term with more nodes than this gets a name of its own once it is used twice.
const LARGEST_REPEATED: u32 = 12;

/// Integers for the elements of the open sorts. Each sort counts from 0, unless some type holds it
/// beside another: it then has a range to itself.
pub struct Numbering(Vec<i64>);

impl Numbering {
    /// Refuses a system in which an integer could stand for two values of one type.
    pub fn new(terms: &Terms) -> Result<Numbering, Error> {
        let mut offsets = vec![0; terms.sorts.len()];
        for (name, domain) in declared_domains(terms) {
            let kinds = [domain.booleans, domain.numbers.is_some(), !domain.sorts.is_empty()];
            if kinds.iter().filter(|&&has| has).count() > 1 {
                let cause = "mixes Booleans, numbers or processes, which this format cannot tell apart";
                return Err(Error::usage(format!("the type of `{name}` {cause}")));
            }
            for sort in domain.sorts.iter().filter(|_| domain.sorts.len() > 1) {
                offsets[sort.0 as usize] = i64::from(sort.0) * limits::SIZE as i64;
            }
        }
        Ok(Numbering(offsets))
    }

    /// The integer of the sort's first element.
    pub fn first(&self, sort: Sort) -> i64 {
        self.0[sort.0 as usize]
    }
}

/// The type of each variable and each binder, with its name.
fn declared_domains(terms: &Terms) -> impl Iterator<Item = (&str, &Domain)> {
    let binders =
        (0..terms.binder_count() as u32).map(Binder).map(|it| (terms.binder_name(it), terms.binder_domain(it)));
    terms.variables.iter().map(|variable| (variable.name.as_str(), &variable.domain)).chain(binders)
}

/// The domain of every variable, binder and term.
pub(super) fn domains(terms: &Terms) -> impl Iterator<Item = &Domain> {
    let of_terms = (0..terms.term_count() as u32).map(|term| terms.domain(Term(term)));
    declared_domains(terms).map(|(_, domain)| domain).chain(of_terms)
}

/// The terms to write once and refer to by name, so that a text is no larger than the graph of its terms.
pub(super) fn repeated(system: &RuleSystem, others: impl IntoIterator<Item = Term>) -> FxHashSet<Term> {
    let terms = &system.terms;
    let roots: Vec<Term> = system.roots().chain(others).collect();
    let operands = terms.subterms(roots.iter().copied()).into_iter().flat_map(|term| terms.node(term).operands());
    let mut uses: FxHashMap<Term, usize> = FxHashMap::default();
    operands.chain(roots).for_each(|term| *uses.entry(term).or_default() += 1);
    uses.into_iter().filter(|&(term, uses)| uses > 1 && terms.size(term) > LARGEST_REPEATED).map(|it| it.0).collect()
}

/// A different name for each rule: later alternatives are `name#2`, `name#3` and so on.
pub fn rule_labels(system: &RuleSystem) -> Vec<String> {
    let mut taken = FxHashSet::default();
    let label = |rule: &Rule| {
        let mut labels =
            std::iter::once(rule.name.clone()).chain((2..).map(|number| format!("{}#{number}", rule.name)));
        labels.find(|label| taken.insert(label.clone())).unwrap_or_default()
    };
    system.rules.iter().map(label).collect()
}

/// The name as a string of JSON.
pub fn json_string(name: &str) -> String {
    serde_json::Value::from(name).to_string()
}
