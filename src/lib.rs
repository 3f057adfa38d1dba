//! A model checker for hyperproperties of systems with any number of processes.

mod automata;
mod budget;
mod certificate;
mod certify;
mod check;
mod context;
mod error;
mod evidence;
mod export;
mod finite;
mod formats;
mod input;
mod limits;
mod logic;
mod model;
mod options;
mod parameterized;
mod portfolio;
pub mod report;
mod source;

pub use budget::Cancel;
pub use certify::Certificate;
pub use check::{check, properties, replay, tracks};
pub use error::{Error, ErrorKind, Location};
pub use export::{Format, automata, export};
pub use formats::templates::Template;
pub use hyperreg_solvers::Backend;
pub use input::{Input, Role};
pub use options::{Deadlock, Engine, Inclusion, OmegaBackend, Options, Progress, Step};
pub use report::{Report, Verdict};
pub use source::Source;
