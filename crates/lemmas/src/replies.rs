//! Answers to single rules: with other choices, or with the rules of a specification, which share no name and no choice
//! with those of the protocol.

use hyperreg_check::quantified::{Open, Product, Reply};
use hyperreg_model::rules::{Binder, Kind, Node, Rule, Term, Terms, Update, Var};
use itertools::Itertools;

use crate::equations::Assignment;
use crate::tuning;

/// The entry of an updated variable on which an entry of a choice decides, over the indices of the choice and the
/// parameters of the rule. It comes as a term for each index of the variable.
fn decided_entry(terms: &mut Terms, rule: &Rule, update: &Update, choice: Var) -> Option<Vec<(Binder, Term)>> {
    let (parts, mut map) = (terms.subterms([update.value]), Vec::new());
    let arguments = parts.iter().find_map(|&part| match terms.node(part) {
        Node::Read { variable, arguments, .. } if *variable == choice => Some(arguments.clone()),
        _ => None,
    })?;
    for index in terms.variable(update.variable).indices.clone() {
        let own = terms.bound(index);
        let of_choice = arguments.iter().position(|&it| it == own).map(|at| terms.variable(choice).indices[at]);
        let is_compared = |parameter: &Binder| {
            let parameter = terms.bound(*parameter);
            parts.iter().any(|&it| [Node::Equal(own, parameter), Node::Equal(parameter, own)].contains(terms.node(it)))
        };
        let binder = of_choice.or_else(|| rule.parameters.iter().copied().find(is_compared))?;
        map.push((index, terms.bound(binder)));
    }
    Some(map)
}

/// A value of a choice with indices by which a rule does to a variable what the step of the first trace does.
fn imitation(terms: &mut Terms, rule: &Rule, update: &Update, choice: Var) -> Option<Term> {
    let entry = decided_entry(terms, rule, update, choice)?;
    let wanted = terms.read(update.variable, 1, &entry.iter().map(|it| it.1).collect_vec());
    let domain = terms.variable(choice).domain.clone();
    if *terms.domain(wanted) == domain {
        return Some(wanted);
    } else if !domain.sorts.is_empty() || domain.is_unbounded() || domain.count(&[]) > tuning::MOST_SPELT_VALUES {
        return None;
    }
    let result = terms.substitute(update.value, &entry);
    let value = domain.constants().fold(None, |otherwise, value| {
        let value = terms.constant(value);
        let result = terms.map_reads(result, &mut |terms, variable, time, arguments| {
            if variable == choice { value } else { terms.read(variable, time, arguments) }
        });
        let is_right = terms.equal(result, wanted);
        Some(otherwise.map_or(value, |otherwise| terms.ite(is_right, value, otherwise)))
    })?;
    terms.reads([value]).iter().all(|&it| terms.variable(it).kind != Kind::Choice).then_some(value)
}

/// A value over the parameters of the answering rule and the indices of a choice, as a part of the reply.
fn fixed_choice(terms: &mut Terms, rule: &Rule, reply: &Reply, choice: Var, value: Term) -> (String, Open) {
    let arguments = &reply.when.binders[reply.when.binders.len() - rule.parameters.len()..];
    let map = rule.parameters.iter().zip(arguments).map(|(&own, &it)| (own, terms.bound(it))).collect_vec();
    let binders = [&reply.when.binders[..], &terms.variable(choice).indices].concat();
    (terms.variable(choice).name.clone(), Open { binders, body: terms.substitute(value, &map) })
}

/// Gives a reply to the first trace a value for each choice with indices, so that the observed variables change alike.
/// The solver can pick a single value, but not a whole table.
pub(super) fn with_choices(product: &mut Product, reply: Reply, observed: &[Var]) -> Reply {
    let (rule, terms, mut choices) = (&product.system.rules[reply.rule], &mut product.system.terms, Vec::new());
    for &choice in rule.choices.iter().filter(|_| reply.rule != reply.asked) {
        let declared = terms.variable(choice).clone();
        let mut updates =
            rule.updates.iter().filter(|it| observed.contains(&it.variable) && !declared.indices.is_empty());
        if let Some(value) = updates.find_map(|update| imitation(terms, rule, update, choice)) {
            choices.push(fixed_choice(terms, rule, &reply, choice, value));
        }
    }
    Reply { choices, ..reply }
}

/// One rule as the answer to another. `sources` says for each of its first arguments which of the other's it is.
fn reply(product: &mut Product, asked: usize, rule: usize, sources: &[usize]) -> Option<Reply> {
    let (rules, terms) = (&product.system.rules, &mut product.system.terms);
    let [theirs, own] =
        [asked, rule].map(|at| rules[at].parameters.iter().map(|&it| terms.binder_like(it)).collect_vec());
    let mut parts = Vec::new();
    for (&binder, &source) in own.iter().zip(sources) {
        let pair = [terms.bound(binder), terms.bound(theirs[source])];
        if terms.domain(pair[0]) != terms.domain(pair[1]) {
            return None;
        }
        parts.push(terms.equal(pair[0], pair[1]));
    }
    let when = Open { binders: [theirs, own].concat(), body: terms.and(parts) };
    Some(Reply { asked, rule, when, choices: Vec::new() })
}

/// Each rule that draws a Boolean variable at random, as the answer to itself. It draws the opposite of what a trace
/// draws wherever a condition on the variable's indices holds.
pub(super) fn flipping(product: &mut Product, copies: usize, variable: Var, is_flipped: Term) -> Vec<Reply> {
    let (source, mut replies) = (product.copies[copies][variable.0 as usize], Vec::new());
    for (at, rule) in product.system.rules.clone().iter().enumerate() {
        let Some(update) = rule.updates.iter().find(|it| it.variable == variable) else { continue };
        for &choice in &rule.choices {
            let Some(entry) = decided_entry(&mut product.system.terms, rule, update, choice) else { continue };
            let Some(same) = reply(product, at, at, &(0..rule.parameters.len()).collect_vec()) else { continue };
            let terms = &mut product.system.terms;
            let drawn = terms.unchanged(source, 1);
            let value = terms.differ(drawn, is_flipped);
            let value = terms.substitute(value, &entry);
            replies.push(Reply { choices: vec![fixed_choice(terms, rule, &same, choice, value)], ..same });
        }
    }
    replies
}

/// Lists of replies for a witness whose start selects the rules of a specification.
///
/// A step that shows is answered by whatever shows the same, so only its tables of choices need a reply. The moment
/// of a step that does not show must be guessed: that of any one rule with such arguments, or of the first for each.
pub(super) fn guessed(product: &mut Product, start: &[Assignment], observed: &[Var]) -> Vec<Vec<Reply>> {
    let (rules, terms) = (&product.system.rules, &mut product.system.terms);
    let flags = start.iter().filter(|it| it.value == Term::TRUE && it.arguments.is_empty());
    let flags = flags.map(|it| terms.read(it.variable, 0, &[])).collect_vec();
    let is_specified = |&at: &usize| terms.conjuncts(rules[at].guard).iter().any(|it| flags.contains(it));
    let (answering, asked): (Vec<usize>, Vec<usize>) =
        (0..rules.len()).filter(|&at| !rules[at].updates.is_empty()).partition(is_specified);
    let shows = rules.iter().map(|rule| observed.iter().any(|&it| rule.update(it).is_some())).collect_vec();
    let (mut showing, mut hidden) = (Vec::new(), Vec::new());
    for (&rule, &asked) in answering.iter().cartesian_product(&asked) {
        let [theirs, own] = [asked, rule].map(|at| product.system.rules[at].parameters.len());
        if !shows[rule] {
            let sources = (0..theirs).permutations(own).take(tuning::MOST_SPELT_VALUES);
            hidden.extend(sources.filter_map(|sources| reply(product, asked, rule, &sources)));
        } else if shows[asked] {
            showing.extend(reply(product, asked, rule, &[]).map(|it| with_choices(product, it, observed)));
        }
    }
    showing.retain(|reply| !reply.choices.is_empty());
    let first_for_each = hidden.iter().cloned().unique_by(|reply| reply.rule).collect_vec();
    let guesses = [Vec::new(), first_for_each].into_iter().chain(hidden.into_iter().map(|reply| vec![reply]));
    guesses.map(|guess| [showing.clone(), guess].concat()).filter(|replies| !replies.is_empty()).collect()
}
