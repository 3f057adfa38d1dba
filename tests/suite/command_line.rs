//! The manners of the binary.

use crate::support::hyperreg;

#[test]
fn solvers_are_listed() {
    assert!(hyperreg("solvers").exits(0).first_line().starts_with("batsat"));
}
