use std::fmt::{self, Debug, Display};
use std::ops::Index;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What a protocol's own events, commands and answers carry: anything that JSON can hold. The default is null.
///
/// ```
/// use quorate_core::Data;
///
/// let data = Data::default().with("term", 3).with("voters", Data::from_iter(["n1", "n2"]));
/// assert_eq!(data["term"].as_u64(), Some(3));
/// assert!(data["misspelt"].is_null());
/// assert_eq!(data.to_string(), r#"{term: 3, voters: ["n1", "n2"]}"#);
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Data(Value);

/// Each number has one form, so that equal numbers compare equal.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Value {
    #[default]
    Null,
    Bool(bool),
    Whole(u64),
    Negative(i64),
    FloatBits(u64),
    Text(String),
    List(Vec<Data>),
    Fields(Vec<(String, Data)>),
}

impl Data {
    /// This with the field `name` set. Anything that has no fields is replaced.
    pub fn with(self, name: &str, value: impl Into<Self>) -> Self {
        let mut fields = if let Value::Fields(fields) = self.0 { fields } else { Vec::new() };
        fields.retain(|(other, _)| other != name);
        fields.push((name.to_owned(), value.into()));
        Self(Value::Fields(fields))
    }

    /// Whether it is null, as a missing field is.
    pub fn is_null(&self) -> bool {
        self.0 == Value::Null
    }

    /// Its value, if it is a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(value) = self.0 { Some(value) } else { None }
    }

    /// Its value, if it is a whole number of 0 or more.
    pub fn as_u64(&self) -> Option<u64> {
        if let Value::Whole(value) = self.0 { Some(value) } else { None }
    }

    /// Its value, if it is a whole number that fits.
    pub fn as_i64(&self) -> Option<i64> {
        if let Value::Negative(value) = self.0 { Some(value) } else { self.as_u64()?.try_into().ok() }
    }

    /// Its value, if it is any number.
    pub fn as_f64(&self) -> Option<f64> {
        match self.0 {
            Value::Whole(value) => Some(value as f64),
            Value::Negative(value) => Some(value as f64),
            Value::FloatBits(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Its value, if it is text.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Text(text) = &self.0 { Some(text) } else { None }
    }

    /// Its items. Only a list has any.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.0 { items } else { &[] }
    }

    /// Its fields, in the order that they were set.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        let fields = if let Value::Fields(fields) = &self.0 { fields.as_slice() } else { &[] };
        fields.iter().map(|(name, value)| (name.as_str(), value))
    }
}

/// The field of that name, or null.
impl Index<&str> for Data {
    type Output = Self;

    fn index(&self, name: &str) -> &Self {
        static NULL: Data = Data(Value::Null);
        self.fields().find(|(other, _)| *other == name).map_or(&NULL, |(_, value)| value)
    }
}

macro_rules! conversions {
    ($($type:ty => $convert:expr),* $(,)?) => {$(
        impl From<$type> for Data {
            fn from(value: $type) -> Self {
                Self($convert(value))
            }
        }
    )*};
}

conversions! {
    bool => Value::Bool,
    u64 => Value::Whole,
    u32 => |value| Value::Whole(u64::from(value)),
    usize => |value| Value::Whole(value as u64),
    i64 => signed,
    i32 => |value| signed(i64::from(value)),
    f64 => float,
    String => Value::Text,
    &str => |text| Value::Text(String::from(text)),
}

fn signed(value: i64) -> Value {
    u64::try_from(value).map_or(Value::Negative(value), Value::Whole)
}

fn float(value: f64) -> Value {
    match value {
        _ if !value.is_finite() => Value::Null,
        _ if value.abs() < i64::MAX as f64 && value as i64 as f64 == value => signed(value as i64),
        _ => Value::FloatBits(value.to_bits()),
    }
}

impl<T: Into<Self>> From<Option<T>> for Data {
    fn from(value: Option<T>) -> Self {
        value.map(Into::into).unwrap_or_default()
    }
}

/// A list.
impl<T: Into<Self>> FromIterator<T> for Data {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Value::List(items.into_iter().map(Into::into).collect()))
    }
}

/// On one line, for people to read.
impl Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Value::Null => f.write_str("null"),
            Value::Bool(value) => write!(f, "{value}"),
            Value::Whole(value) => write!(f, "{value}"),
            Value::Negative(value) => write!(f, "{value}"),
            Value::FloatBits(bits) => write!(f, "{:?}", f64::from_bits(*bits)),
            Value::Text(text) => write!(f, "{text:?}"),
            Value::List(items) => write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
            Value::Fields(fields) => {
                let fields = fields.iter().map(|(name, value)| format!("{}: {value}", name.escape_debug()));
                write!(f, "{{{}}}", fields.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

impl Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(*value),
            Value::Whole(value) => serializer.serialize_u64(*value),
            Value::Negative(value) => serializer.serialize_i64(*value),
            Value::FloatBits(bits) => serializer.serialize_f64(f64::from_bits(*bits)),
            Value::Text(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items),
            Value::Fields(_) => serializer.collect_map(self.fields()),
        }
    }
}

/// Only from a format that describes itself, as JSON does.
impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyData)
    }
}

struct AnyData;

macro_rules! scalars {
    ($($method:ident($type:ty)),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Data, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for AnyData {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    scalars!(visit_bool(bool), visit_u64(u64), visit_i64(i64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Data, E> {
        Ok(Data::default())
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<Data, S::Error> {
        std::iter::from_fn(|| items.next_element::<Data>().transpose()).collect()
    }

    fn visit_map<M: MapAccess<'de>>(self, mut fields: M) -> Result<Data, M::Error> {
        let fields = std::iter::from_fn(|| fields.next_entry().transpose()).collect::<Result<_, _>>()?;
        Ok(Data(Value::Fields(fields)))
    }
}
