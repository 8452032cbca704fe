//! JSON that others wrote, and that every reader must understand alike.

use std::collections::HashSet;
use std::fmt;

use anyhow::{Result, bail, ensure};
use serde::de::{DeserializeOwned, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use witness_core::model::{self, Stored, sha256_hex};

/// Parsed, a value takes tens of bytes, however few it took in the file.
const MAX_VALUES: usize = 1 << 25;

/// Refuses a repeated key, of which one reader would take the first and another the last.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    refuse_duplicate_keys(bytes)?;
    Ok(serde_json::from_slice(bytes)?)
}

pub(super) fn parse_stored<T: Stored>(bytes: &[u8]) -> Result<T> {
    refuse_duplicate_keys(bytes)?;
    model::parse(bytes)
}

pub fn refuse_duplicate_keys(bytes: &[u8]) -> Result<()> {
    // Every value but the first follows one of these. Those inside strings only make the count err upward.
    let values = bytes.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
    ensure!(values <= MAX_VALUES, "it has more JSON values than the limit of {MAX_VALUES}");
    serde_json::from_slice::<UniqueKeys>(bytes)?;
    Ok(())
}

struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($scalar:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some((key, Self)) = entries.next_entry::<String, Self>()? {
            if let Some(key) = seen.replace(key) {
                return Err(A::Error::custom(format!("duplicate key {key:?}")));
            }
        }
        Ok(self)
    }
}

/// For the files that people open.
pub fn pretty(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// The digest of `value` as compact JSON with its keys sorted bytewise.
pub fn canonical_sha256(value: &impl Serialize) -> Result<String> {
    let mut value = serde_json::to_value(value)?;
    value.sort_all_objects();
    Ok(sha256_hex(value.to_string()))
}

/// Fails, naming the first field in which a claim is not what was derived.
pub fn ensure_same<T: Serialize + PartialEq>(claimed: &T, derived: &T) -> Result<()> {
    if claimed == derived {
        return Ok(());
    }
    let (claimed, derived) = (serde_json::to_value(claimed)?, serde_json::to_value(derived)?);
    let (mut claimed, mut derived, mut path) = (&claimed, &derived, String::new());
    while let Some((step, a, b)) = differing_member(claimed, derived) {
        (claimed, derived, path) = (a, b, path + &step);
    }
    let field = if path.is_empty() { "it".to_owned() } else { format!("`{}`", path.trim_start_matches('.')) };
    bail!("{field} is {}, and should be {}", describe(claimed), describe(derived))
}

fn differing_member<'a>(a: &'a Value, b: &'a Value) -> Option<(String, &'a Value, &'a Value)> {
    match (a, b) {
        (Value::Object(x), Value::Object(y)) => {
            x.keys().chain(y.keys()).find(|key| a[key] != b[key]).map(|key| (format!(".{key}"), &a[key], &b[key]))
        }
        (Value::Array(x), Value::Array(y)) if x.len() == y.len() => {
            (0..x.len()).find(|&index| x[index] != y[index]).map(|index| (format!("[{index}]"), &x[index], &y[index]))
        }
        _ => None,
    }
}

fn describe(value: &Value) -> String {
    match value {
        Value::Null => "absent".to_owned(),
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(_) => "an object".to_owned(),
        scalar => format!("{:.200}", scalar.to_string()),
    }
}
