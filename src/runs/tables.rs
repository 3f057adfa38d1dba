//! Sequences, and arrays over `nat` or `int`, as one value of a witness each.
//!
//! A sequence is `[a, b]`. An array is `{0: a, 1..3: b, 4..: c}`, with its equal neighbours joined. Neither text depends
//! on the bound of the twin that holds the state.

use hyperreg_model::rules::{Domain, Instance, Part, Terms, Value, Var};

use super::names::{Sketch, datum, value};

/// The items between the brackets, which are separated by the commas outside inner brackets.
fn items(text: &str, [open, close]: [char; 2]) -> Option<Vec<&str>> {
    let (inner, mut depth) = (text.trim().strip_prefix(open)?.strip_suffix(close)?.trim(), 0);
    let separates = |letter: char| {
        depth += i64::from("[{".contains(letter)) - i64::from("]}".contains(letter));
        letter == ',' && depth == 0
    };
    Some(inner.split(separates).map(str::trim).filter(|_| !inner.is_empty()).collect())
}

/// Whether a key such as `2`, `1..3` or `4..` covers the numbers between these ends, of which `None` is no bound.
fn covers(key: &str, (least, greatest): (Option<i64>, Option<i64>)) -> bool {
    let (low, high) = key.split_once("..").unwrap_or((key, key));
    let reaches = |end: &str, own: Option<i64>, order: fn(&i64, &i64) -> bool| {
        end.is_empty() || end.parse().ok().zip(own).is_some_and(|(end, own)| order(&end, &own))
    };
    !key.is_empty() && reaches(low, least, i64::le) && reaches(high, greatest, i64::ge)
}

/// A bound that holds all numbers in the text of a value, and all places of its sequences.
pub(super) fn reach(text: &str) -> i64 {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let numbers = words.filter_map(|word| word.parse::<i64>().ok());
    let lengths = text.split(']').map(|part| part.matches(',').count() as i64 + 1).filter(|_| text.contains('['));
    numbers.chain(lengths).chain(items(text, ['[', ']']).map(|items| items.len() as i64)).max().unwrap_or(0)
}

/// One variable of an instance of a twin.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub terms: &'a Terms,
    pub instance: &'a Instance,
    pub variable: Var,
}

impl Table<'_> {
    fn whole_domain(&self, index: usize) -> &Domain {
        self.terms.whole_domain(self.terms.variable(self.variable).indices[index])
    }

    /// The first index from this one on that has no bound. Such an index is a part of the value, and not of the name.
    pub fn next_open(&self, from: usize) -> Option<usize> {
        (from..self.instance.indices(self.variable).len()).find(|&index| self.whole_domain(index).is_unbounded())
    }

    /// If the index is the place in a sequence, the slot of its length.
    fn length(&self, index: usize, tuple: &[Value]) -> Option<usize> {
        let path = &self.terms.variable(self.variable).path;
        let at = (0..path.len()).filter(|&at| matches!(path[at], Part::Index | Part::Entry)).nth(index)?;
        let length = (path[at] == Part::Entry).then(|| self.terms.length_of(self.variable, at))??;
        self.instance.slot(length, &tuple[..index])
    }

    /// The ends of the numbers for which an entry stands.
    fn stretch(&self, index: usize, number: i64) -> (Option<i64>, Option<i64>) {
        let whole = self.whole_domain(index).bounds().unwrap_or_default();
        let cut = self.instance.indices(self.variable)[index].numbers.unwrap_or_default();
        (if number == cut.0 { whole.0 } else { Some(number) }, if number == cut.1 { whole.1 } else { Some(number) })
    }

    /// The text of all entries that differ from the tuple only in the open indices from `from` on.
    pub fn text(&self, state: &[Value], tuple: &mut [Value], from: usize) -> String {
        let Some(index) = self.next_open(from) else {
            let value = self.instance.slot(self.variable, tuple).map_or(Value::MISSING, |slot| state[slot]);
            return datum(self.terms, value).to_string();
        };
        let length = self.length(index, tuple).map(|slot| state[slot]);
        let keys = self.instance.indices(self.variable)[index].values(&self.instance.sizes);
        let entry = |key| {
            tuple[index] = key;
            (key, self.text(state, tuple, index + 1))
        };
        let entries: Vec<(Value, String)> = keys.filter(|&key| length.is_none_or(|end| key < end)).map(entry).collect();
        if length.is_some() {
            return format!("[{}]", entries.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(", "));
        }
        let are_alike = |left: &(Value, String), right: &(Value, String)| {
            matches!((left.0, right.0), (Value::Number(_), Value::Number(_))) && left.1 == right.1
        };
        let item = |run: &[(Value, String)]| {
            let (Value::Number(first), Value::Number(last)) = (run[0].0, run[run.len() - 1].0) else {
                return format!("{}: {}", datum(self.terms, run[0].0), run[0].1);
            };
            let ends = [self.stretch(index, first).0, self.stretch(index, last).1];
            let [low, high] = ends.map(|end| end.map(|end| end.to_string()).unwrap_or_default());
            if low == high && !low.is_empty() {
                format!("{low}: {}", run[0].1)
            } else {
                format!("{low}..{high}: {}", run[0].1)
            }
        };
        format!("{{{}}}", entries.chunk_by(are_alike).map(item).collect::<Vec<_>>().join(", "))
    }

    /// Enters such a text into the sketch, which keeps no value beyond the length of a sequence. `None` if it is no
    /// value of the type, or gives a sequence another length than an earlier text did.
    pub fn read(&self, text: &str, tuple: &mut [Value], from: usize, sketch: &mut Sketch) -> Option<()> {
        let Some(index) = self.next_open(from) else {
            let found = value(self.terms, self.instance, &self.terms.variable(self.variable).domain, text)?;
            sketch[self.instance.slot(self.variable, tuple)?] = Some(found);
            return Some(());
        };
        if let Some(slot) = self.length(index, tuple) {
            let entries = items(text, ['[', ']'])?;
            let length = Value::Number(entries.len() as i64);
            (*sketch[slot].get_or_insert(length) == length).then_some(())?;
            return entries.into_iter().zip(0..).try_for_each(|(entry, place)| {
                tuple[index] = Value::Number(place);
                self.read(entry, tuple, index + 1, sketch)
            });
        }
        let entries: Vec<_> =
            items(text, ['{', '}'])?.into_iter().map(|it| it.split_once(':')).collect::<Option<_>>()?;
        self.instance.indices(self.variable)[index].values(&self.instance.sizes).try_for_each(|key| {
            let (_, entry) = entries.iter().find(|(written, _)| match key {
                Value::Number(number) => covers(written.trim(), self.stretch(index, number)),
                _ => written.trim() == datum(self.terms, key).to_string(),
            })?;
            tuple[index] = key;
            self.read(entry.trim(), tuple, index + 1, sketch)
        })
    }
}
