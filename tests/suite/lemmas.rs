//! Quantified proofs from the command line.
