//! Small faults for the stored form of a proof, as a careless edit or a forger might make them.

use fastrand::Rng;
use hyperreg_check::quantified::{Answer, Proof};
use serde_json::{Value, json};

/// The JSON pointer of the value, and of each value inside it.
fn places(value: &Value, place: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().zip(0..).for_each(|(it, at)| places(it, format!("{place}/{at}"), found)),
        Value::Object(fields) => fields.iter().for_each(|(name, it)| places(it, format!("{place}/{name}"), found)),
        _ => {}
    }
    found.push(place);
}

fn damage(rng: &mut Rng, whole: &mut Value) {
    let mut all = Vec::new();
    places(whole, String::new(), &mut all);
    // The tables are much longer than the rest, which says how their terms are used. The evidence is longer still.
    let (is_about_evidence, is_about_use) = (rng.u8(..4) == 0, rng.bool());
    all.retain(|place| place.starts_with("/evidence") == is_about_evidence);
    all.retain(|place| (place.contains("/content") || place.contains("/parts")) == is_about_use);
    let Some(place) = rng.choice(&all) else { return };
    let is_alike = |other: &&String| other.matches('/').count() == place.matches('/').count();
    let other = whole.pointer(rng.choice(all.iter().filter(is_alike).collect::<Vec<_>>()).unwrap()).unwrap().clone();
    let value = whole.pointer_mut(place).unwrap();
    *value = match (value.take(), rng.u8(..4)) {
        (_, 0) => other,
        (Value::Bool(truth), _) => json!(!truth),
        (Value::Number(_), 1) => json!(rng.choice([i64::MIN, -1, 1 << 31, 1 << 40, i64::MAX])),
        (Value::Number(number), _) => json!(number.as_i64().unwrap_or(0).saturating_add(rng.i64(-2..3))),
        (Value::String(_), _) => {
            let words =
                ["and", "or", "not", "if", "equal", "less", "x", "f", "s", "owner", "s#1", "any", "idle", "left"];
            json!(rng.choice(words))
        }
        (Value::Array(mut items), kind) if !items.is_empty() => {
            let (at, other) = (rng.usize(..items.len()), rng.usize(..items.len()));
            match kind {
                1 => items.swap(at, other),
                2 => items.insert(other, items[at].clone()),
                _ => drop(items.remove(at)),
            }
            Value::Array(items)
        }
        (Value::Object(fields), _) if fields.len() == 1 => {
            let name = rng.choice(["forall", "exists", "count", "bound", "read", "read_next"]).unwrap();
            json!({ name: fields.values().next() })
        }
        (Value::Null, _) => [json!([]), json!("from_left"), json!([i64::MIN, i64::MAX])][rng.usize(..3)].clone(),
        _ => Value::Null,
    };
}

/// Another proof that can still be read.
pub(super) fn damaged(rng: &mut Rng, proof: &Proof) -> Proof {
    // These are the boldest claims of a strategy, and its stored form has no place for them until they are made.
    if !proof.strategies.content.is_empty() && rng.u8(..8) == 0 {
        let mut bolder = proof.clone();
        for strategy in &mut bolder.strategies.content {
            match rng.bool() {
                true => strategy.answers = vec![Answer::Image],
                false => strategy.is_mirrored ^= true,
            }
        }
        return bolder;
    }
    let whole = serde_json::to_value(proof).unwrap();
    loop {
        let mut value = whole.clone();
        (0..rng.usize(1..3)).for_each(|_| damage(rng, &mut value));
        if value != whole
            && let Ok(proof) = serde_json::from_value(value)
        {
            return proof;
        }
    }
}
