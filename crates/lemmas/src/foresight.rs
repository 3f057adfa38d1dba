//! Guesses at prophecies, for a single witness that has to settle something before the universal traces show it.

use hyperreg_check::quantified::{Open, Product, Prophecy, Stored};
use hyperreg_model::rules::{Binder, Kind, Node, Part, Rule, Term, Terms, Var};
use itertools::Itertools;

use crate::equations::{Assignment, assignments};
use crate::tuning;
use crate::wishes::Wishes;

/// A product with prophecies, and what its witness should keep true of them.
pub(super) struct Foresight {
    pub product: Product,
    pub kept: Term,
}

/// The product with these prophecies, and the variable of each.
fn foreseeing(product: &Product, prophecies: Vec<Prophecy>) -> Option<(Product, Vec<Var>)> {
    let mut product = product.clone();
    product.add_prophecies(Stored::export(&product.system.terms, prophecies)).ok()?;
    let variables = product.foretold.iter().map(|it| it.variable).collect();
    Some((product, variables))
}

/// Equations between what the witness holds now and what a universal trace will show after the step. The formula asks
/// for them outright, or by way of a variable to which a rule copies the value.
fn early_equations(product: &mut Product, wishes: &Wishes, lasting: &[Assignment]) -> Vec<(Term, Term)> {
    let mut equations = Vec::new();
    for &wish in &wishes.steps {
        // A flag must be set exactly if that fulfils the wish.
        let terms = &product.system.terms;
        let is_own =
            |it: &Term| matches!(terms.node(*it), Node::Read { .. }) && !product.reads_before(*it, product.universal);
        if let Ok(held) = terms.subterms([wish]).into_iter().filter(is_own).exactly_one()
            && terms.is_boolean(held)
        {
            let mut done = [(held, Term::TRUE)].into_iter().collect();
            equations.push((held, product.system.terms.rewrite(wish, &mut done, &mut Terms::with_operands)));
        }
    }
    for (rule, shown) in product.system.rules.clone().iter().cartesian_product(lasting) {
        if let Some(value) = rule.update(shown.variable).filter(|_| shown.arguments.is_empty()) {
            equations.push((product.on(product.universal, value), product.system.terms.on_trace(shown.value, 1)));
        }
    }
    equations.retain(|&(held, shown)| {
        let terms = &mut product.system.terms;
        terms.free(held).is_empty() && terms.free(shown).is_empty() && terms.on_trace(shown, 1) == shown
    });
    equations.into_iter().unique().collect()
}

/// The witness keeps in an entry of a variable what will be shown when that entry is next read.
fn shown_later(product: &mut Product, (held, shown): (Term, Term), lasting: &[Assignment]) -> Option<Foresight> {
    let Node::Read { variable, trace: 0, arguments } = product.system.terms.node(held).clone() else { return None };
    let (origin, _) = product.origin(variable).filter(|it| it.1 == product.universal)?;
    let (declared, own) = (product.system.terms.variable(origin).clone(), &product.copies[product.universal]);
    let Some(Part::Name(name)) = declared.path.first() else { return None };
    if declared.kind != Kind::State || lasting.iter().any(|it| it.variable == origin) {
        return None;
    }
    // The formula must tell which entry the witness will read.
    let (terms, mut hits) = (&mut product.system.terms, Vec::new());
    for (&index, argument) in declared.indices.iter().zip(arguments) {
        let argument = terms.map_reads(argument, &mut |terms, read, time, arguments| {
            let told = lasting.iter().find(|it| own[it.variable.0 as usize] == read && it.arguments.is_empty());
            told.map_or_else(|| terms.read(read, time, arguments), |it| it.value)
        });
        let index = terms.bound(index);
        hits.push(terms.equal(argument, index));
    }
    let [value, when] = [shown, terms.and(hits)].map(|body| Open { binders: declared.indices.to_vec(), body });
    let of_type = Open { binders: vec![terms.binder("v", declared.domain)], body: Term::TRUE };
    let prophecy = Prophecy { name: terms.unused_name(&format!("next_{name}")), of_type, value: Some(value), when };
    let (mut product, foretold) = foreseeing(product, vec![prophecy])?;
    let terms = &mut product.system.terms;
    let indices = declared.indices.iter().map(|&index| terms.bound(index)).collect_vec();
    let [own, foretold] = [variable, foretold[0]].map(|it| terms.read(it, 0, &indices));
    let same = terms.equal(own, foretold);
    Some(Foresight { kept: terms.forall(&declared.indices, same), product })
}

/// What a guard asks of one parameter alone, in variables that the rule changes: that a process is ready, or a place free.
fn used_up(terms: &mut Terms, rule: &Rule, parameter: Binder) -> Option<Open> {
    let is_changed = |part: Term| terms.reads([part]).into_iter().any(|it| rule.update(it).is_some());
    let mut parts = terms.conjuncts(rule.guard);
    parts.retain(|&part| terms.free(part) == [parameter] && is_changed(part));
    (!parts.is_empty()).then(|| Open { binders: vec![parameter], body: terms.and(parts) })
}

/// Each of two processes takes the place that the other takes on the copied trace, also if the other comes later.
fn exchanged_picks(
    product: &mut Product,
    copies: usize,
    pair: [Term; 2],
    [ready, free]: &[Open; 2],
) -> Option<Foresight> {
    let ([process, place], mut picks) = ([ready.binders[0], free.binders[0]], Vec::new());
    let [is_ready, is_free] = [ready, free].map(|it| product.on(copies, it.body));
    let terms = &mut product.system.terms;
    for (named, name) in pair.into_iter().zip(["pick", "other_pick"]) {
        let (is_ready, stays_free) = (terms.substitute(is_ready, &[(process, named)]), terms.on_trace(is_free, 1));
        let is_taken = [is_free, terms.not(stays_free)];
        let of_type = Open { binders: vec![place], body: terms.and(is_taken) };
        picks.push(Prophecy {
            name: terms.unused_name(name),
            of_type,
            value: None,
            when: Open::closed(terms.not(is_ready)),
        });
    }
    let (mut product, picks) = foreseeing(product, picks)?;
    let (own, terms) = (product.on(product.universal, free.body), &mut product.system.terms);
    let (picks, place_term) = ([0, 1].map(|at| terms.read(picks[at], 0, &[])), terms.bound(place));
    let other = terms.exchanged(place_term, picks);
    let copied = terms.substitute(is_free, &[(place, other)]);
    let same = terms.equal(own, copied);
    Some(Foresight { kept: terms.forall(&[place], same), product })
}

/// The guesses for a witness that follows this trace.
pub(super) fn guessed(product: &mut Product, wishes: &Wishes, copies: usize) -> Vec<Foresight> {
    let (mut lasting, mut found) = (Vec::new(), Vec::new());
    wishes.always.iter().for_each(|&wish| assignments(product, product.universal, wish, Term::TRUE, &mut lasting));
    for equation in early_equations(product, wishes, &lasting) {
        found.extend(shown_later(product, equation, &lasting));
    }
    let (terms, mut takings) = (&mut product.system.terms, Vec::new());
    for rule in &product.system.rules {
        let Some(process) = rule.processes(terms).next() else { continue };
        for &place in rule.parameters.iter().filter(|&&it| it != process) {
            takings.extend(used_up(terms, rule, process).zip(used_up(terms, rule, place)).map(<[Open; 2]>::from));
        }
    }
    for (pair, taking) in wishes.pairs(product).into_iter().cartesian_product(&takings).take(tuning::MOST_PROPHECIES) {
        found.extend(exchanged_picks(product, copies, pair, taking));
    }
    found.truncate(tuning::MOST_PROPHECIES);
    found
}
