//! Reads the proofs by lemmas that any release has stored.
//!
//! Version 1 has no evidence. The prover supplies it, and the checker then judges the result like any other proof.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{
    Argument, Checked, Deduction, Draft, Open, Product, Proof, Session, Stored, Strategy,
};
use hyperreg_model::error::Outcome;
use hyperreg_model::source::Source;
use hyperreg_prover::{Effort, Extreme, Finding, close_easy_goals, close_goal};
use serde::Deserialize;

use crate::explain::proof::{PROOF_FORMAT, ProofFile};
use crate::load::rules::Asked;
use crate::report::from_stored;

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FirstProof {
    #[serde(rename = "version")]
    _version: u32,
    strategies: Stored<Vec<Strategy>>,
    arguments: Vec<Stored<FirstArgument>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FirstArgument {
    lemmas: Vec<Open>,
    limit: Option<Vec<Deduction>>,
    /// Groups of sets, of which each goal needed one at most.
    inductions: Vec<Vec<Extreme>>,
    uses_automata: bool,
}

/// Closes the goals of an argument with the means that it names. Returns the first goal that stays open, if any.
fn close(session: &mut Session, old: &Stored<FirstArgument>, budget: &Budget) -> Outcome<Checked<()>> {
    let groups = match session.import(&old.with(old.content.inductions.clone())) {
        Ok(groups) => [vec![Vec::new()], groups].concat(),
        Err(flaw) => return Ok(Err(flaw)),
    };
    close_easy_goals(session, budget)?;
    if old.content.uses_automata {
        session.use_automata(&session.open_goals(), budget)?;
    }
    for goal in session.open_goals() {
        let mut finding = Finding::Open;
        for (effort, group) in itertools::iproduct!([Effort::USUAL, Effort::UTMOST], &groups) {
            if finding == Finding::Open {
                finding = close_goal(session, goal, group, &effort, budget)?;
            }
        }
        if finding != Finding::Proved {
            return Ok(Err(format!("it is not shown that {}", session.goals().describe(goal))));
        }
    }
    Ok(Ok(()))
}

fn with_evidence(old: FirstProof, asked: &Asked, budget: &Budget) -> Outcome<Checked<Proof>> {
    let mut draft = match Product::new(asked.system(), &asked.property).and_then(|it| Draft::new(it, old.strategies)) {
        Ok(draft) => draft,
        Err(flaw) => return Ok(Err(flaw)),
    };
    let (cases, found) = (draft.cases().len(), old.arguments.len());
    if cases != found {
        return Ok(Err(format!("the property has {cases} cases, and the proof {found}")));
    }
    for (at, old) in old.arguments.iter().enumerate() {
        let argument = old.with(Argument {
            closures: Vec::new(),
            lemmas: old.content.lemmas.clone(),
            limit: old.content.limit.clone(),
        });
        let mut closed = Ok(());
        let accepted =
            draft.argue(at, argument, budget, |session| close(session, old, budget).map(|it| closed = it))?;
        if let Err(flaw) = closed.and(accepted) {
            return Ok(Err(flaw));
        }
    }
    Ok(draft.finish().ok_or_else(|| "a case has no argument".to_owned()))
}

/// The proof in a file of lemmas, in the present version, or why it is none.
pub(super) fn read_proof(source: &Source, asked: &Asked, budget: &Budget) -> Outcome<Checked<Proof>> {
    if from_stored::<ProofFile<Versioned>>(source, PROOF_FORMAT)?.proof.version == 1 {
        return with_evidence(from_stored::<ProofFile<FirstProof>>(source, PROOF_FORMAT)?.proof, asked, budget);
    }
    Ok(Ok(from_stored::<ProofFile<Proof>>(source, PROOF_FORMAT)?.proof))
}
