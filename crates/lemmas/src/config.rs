//! How lemmas are searched for.

use hyperreg_solvers::Backend;

pub type Context = hyperreg_race::context::Context<Config>;

#[derive(Clone, Debug)]
pub struct Config {
    pub solver: Backend,
}
