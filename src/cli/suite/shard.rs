//! One of the parts into which several machines split a suite.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy)]
pub struct Shard {
    /// From 1.
    number: usize,
    parts: usize,
}

impl Shard {
    pub const ALL: Shard = Shard { number: 1, parts: 1 };

    /// Cases are dealt in turn, since those of one file tend to cost alike.
    pub fn of<T>(self, cases: Vec<T>) -> Vec<T> {
        cases.into_iter().skip(self.number - 1).step_by(self.parts).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let read =
            |(number, parts): (&str, &str)| Some(Shard { number: number.parse().ok()?, parts: parts.parse().ok()? });
        let shard = text.split_once('/').and_then(read).filter(|shard| (1..=shard.parts).contains(&shard.number));
        shard.ok_or("a shard is K/N with K from 1 to N, such as 2/4")
    }
}

/// As a part of the name of a folder.
impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}of{}", self.number, self.parts)
    }
}
