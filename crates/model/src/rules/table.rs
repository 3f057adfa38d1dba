//! Chains of conditionals that compare one term with numbers, as a `case` or the writes of a loop make them.

use std::collections::BTreeMap;

use super::{Node, Term, Terms, Value};

pub struct Table {
    pub subject: Term,
    /// By the number that the subject is.
    pub rows: BTreeMap<i64, Row>,
    /// What the chain comes to for any other value.
    pub rest: Term,
}

pub struct Row {
    /// That the subject is the number.
    pub test: Term,
    pub then: Term,
}

impl Table {
    /// A shorter chain is as cheap link by link.
    pub const LEAST_ROWS: usize = 16;
}

impl Terms {
    /// The longest such chain that the term starts, if it is long enough to be worth a look-up.
    pub fn long_table(&self, term: Term) -> Option<Table> {
        let (mut rows, mut rest, mut subject) = (BTreeMap::new(), term, None);
        while let Node::If(test, then, otherwise) = *self.node(rest)
            && let Node::Equal(left, right) = *self.node(test)
            && let Some(Value::Number(number)) = self.value(right)
            && *subject.get_or_insert(left) == left
        {
            rows.entry(number).or_insert(Row { test, then });
            rest = otherwise;
        }
        Some(Table { subject: subject?, rows, rest }).filter(|table| table.rows.len() >= Table::LEAST_ROWS)
    }
}
