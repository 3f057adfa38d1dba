//! The readers of other tools' formats: what they read, what they warn about and what they refuse.

mod automata;
mod dialects;
mod generated;
mod nusmv;
mod random_models;

use crate::support::{Ran, Sandbox};

const ECHO: &str = "MODULE main VAR inp : boolean; out : boolean; alarm : boolean; ASSIGN out := inp; alarm := FALSE;";

fn check(model: &str, formula: &str) -> Ran {
    Sandbox::with(&[("model", model), ("formula", formula)]).run("check --model model --formula formula")
}

/// The first formula holds and the second does not.
#[track_caller]
fn separates(model: &str, holds: &str, fails: &str) {
    check(model, holds).exits(0);
    check(model, fails).exits(1);
}

impl Ran {
    #[track_caller]
    fn says(self, words: &str) -> Ran {
        assert!(self.stderr.contains(words), "expected `{words}`: {self:?}");
        self
    }

    #[track_caller]
    fn is_quiet(&self) {
        assert_eq!(self.stderr, "");
    }
}
