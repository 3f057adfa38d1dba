//! Every constant that trades one kind of speed for another, each with its reason.
//!
//! No value here can change a verdict, only whether and how soon one is found. Limits on the input,
//! which users can see, are in [`crate::limits`]. *Work* is the unit of the budget: about one operation
//! on a node of a decision diagram, of which a core does some ten million in a second.
