//! A model checker for hyperproperties of systems with any number of processes.
//!
//! Describe a protocol, name a property, and get a proof for every number of processes or a counterexample:
//!
//! ```
//! use hyperreg::{Input, Options, Role, Source};
//!
//! let protocol = "
//!     ring
//!     var token: bool = first(i)
//!     rule pass(i) when token[i] { token[i] := false; token[right(i)] := true }
//!     property one_token: uniqueness(token[i])";
//! let input = Input::new().with(Role::Protocol, Source::new("ring.protocol", protocol));
//! assert_eq!(hyperreg::check(&input, &Options::default())?.summary(), "HOLDS for every size\n");
//! # Ok::<(), hyperreg::Error>(())
//! ```
//!
//! An [`Input`] is made of texts: a protocol, automata, or finite-state models, each a [`Source`] in a [`Role`].
//! [`check()`] decides an input under [`Options`] and returns a [`Report`], and [`simulate()`] shows a random run.
//! A property is a formula or a [`Template`].
//!
//! The [`adapter`] makes an input from one process that is written in Rust:
//!
//! ```
//! use hyperreg::adapter::{Adapter, Process};
//! use hyperreg::{Options, Verdict};
//!
//! #[derive(Clone, Debug, PartialEq, Eq, Hash)]
//! enum Cache { Invalid, Shared, Modified }
//!
//! struct Core;
//!
//! impl Process for Core {
//!     type State = Cache;
//!
//!     fn states(&self) -> Vec<Cache> { vec![Cache::Invalid, Cache::Shared, Cache::Modified] }
//!     fn initial(&self, _is_first: bool) -> Vec<Cache> { vec![Cache::Invalid] }
//!
//!     fn step(&self, _: &Cache) -> Vec<(&'static str, Cache)> {
//!         vec![("read", Cache::Shared), ("write", Cache::Modified)]
//!     }
//!
//!     // What the other cores do when they see the action on the bus.
//!     fn react(&self, action: &str, cache: &Cache) -> Option<Cache> {
//!         Some(if action == "write" || *cache == Cache::Invalid { Cache::Invalid } else { Cache::Shared })
//!     }
//!
//!     fn labels(&self, cache: &Cache) -> Vec<&'static str> {
//!         match cache {
//!             Cache::Invalid => vec![],
//!             Cache::Shared => vec!["valid"],
//!             Cache::Modified => vec!["valid", "dirty"],
//!         }
//!     }
//! }
//!
//! let (adapter, options) = (Adapter::new(Core)?, Options::default());
//! assert_eq!(adapter.check("mutual_exclusion(dirty)", &options)?.verdict(), Verdict::Holds);
//!
//! // Two cores can hold the line at once. The counterexample runs on the code above.
//! let report = adapter.check("mutual_exclusion(valid)", &options)?;
//! let runs = adapter.replay(report.properties[0].witness.as_ref().unwrap())?;
//! assert_eq!(runs[0].last().unwrap().states, [Cache::Shared, Cache::Shared]);
//! # Ok::<(), hyperreg::Error>(())
//! ```

#![warn(missing_docs)]

pub mod adapter;
mod certificate;
#[cfg(test)]
mod checker_tests;
mod conform;
mod context;
mod explain;
mod export;
mod inquiry;
mod load;
mod options;
mod replay;
pub mod report;
mod runs;
mod schedule;
mod simulate;
mod stated;
mod tuning;
mod watchdog;

pub use certificate::Certificate;
pub use conform::{Recording, Trials, conform};
pub use export::Format;
pub use export::choice::{automata, export, tracks};
pub use hyperreg_budget::Cancel;
pub use hyperreg_formats::templates::Template;
pub use hyperreg_model::error::{Error, ErrorKind, Location};
pub use hyperreg_model::source::Source;
pub use hyperreg_solvers::Backend;
pub use load::input::{Input, Role};
pub use load::properties;
pub use options::{Deadlock, Engine, Inclusion, OmegaBackend, Options, Progress, Step};
pub use replay::replay;
pub use report::{Report, Verdict};
pub use schedule::check;
pub use simulate::{Simulation, simulate};
pub use stated::stated;
pub use watchdog::{Overrun, Watchdog};
