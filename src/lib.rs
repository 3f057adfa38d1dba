//! A model checker for hyperproperties of systems with any number of processes.
