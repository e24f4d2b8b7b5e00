//! Holds each wire version to its format. A deserializer that makes values up writes down what a type asks it for,
//! which is every field and variant in order, and that is compared with a file in `shapes/`.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::value::Error;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::WireVersion;

/// Each enum takes its variants in turn, and this many values reach even those of the most deeply nested.
const VALUES: usize = 500;

type Names = &'static [&'static str];

#[track_caller]
pub(crate) fn assert_unchanged<T: DeserializeOwned>(design: &str) {
    let mut explorer = Explorer::default();
    for _ in 0..VALUES {
        explorer.define("frame".to_owned(), |explorer| T::deserialize(explorer)).unwrap();
    }
    let shape: String = explorer.definitions.into_iter().collect();
    let path = format!("{}/src/wire/shapes/{design}-{}.txt", env!("CARGO_MANIFEST_DIR"), WireVersion::NEWEST.number());
    let Ok(pinned) = std::fs::read_to_string(&path) else {
        std::fs::write(&path, shape).unwrap();
        panic!("wrote {path}; commit it");
    };
    let (old, new): (BTreeSet<_>, BTreeSet<_>) = (pinned.lines().collect(), shape.lines().collect());
    assert!(
        old == new,
        "the encoding has changed, so `WireRange::SPOKEN` needs a new version. If only names differ, or no release has \
         this version yet, delete {path} and run this again. These lines differ: {:#?}",
        &old ^ &new
    );
}

#[derive(Default)]
struct Explorer {
    /// What the struct or variant that is being read has asked for so far.
    parts: Vec<&'static str>,
    definitions: BTreeSet<String>,
    turns: BTreeMap<Names, usize>,
}

impl Explorer {
    fn define<T>(&mut self, name: String, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let outer = std::mem::take(&mut self.parts);
        let value = read(self);
        let parts = std::mem::replace(&mut self.parts, outer);
        let line = format!("{name}: {}", parts.join(" ").replace(&["u8"; 8].join(" "), "8-bytes"));
        self.definitions.insert(format!("{}\n", line.trim_end()));
        value
    }

    fn within<T>(&mut self, [open, close]: [&'static str; 2], read: impl FnOnce(&mut Self) -> T) -> T {
        self.parts.push(open);
        let value = read(self);
        self.parts.push(close);
        value
    }
}

macro_rules! scalars {
    ($($method:ident $name:literal $visit:ident($($value:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.parts.push($name);
            visitor.$visit($($value)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Explorer {
    type Error = Error;

    scalars! {
        deserialize_bool "bool" visit_bool(true);
        deserialize_u8 "u8" visit_u8(1);
        deserialize_u16 "u16" visit_u16(1);
        deserialize_u32 "u32" visit_u32(1);
        deserialize_u64 "u64" visit_u64(1);
        deserialize_i64 "i64" visit_i64(1);
        deserialize_string "text" visit_str("a");
        deserialize_unit "nothing" visit_unit();
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 f32 f64 char str bytes byte_buf unit_struct tuple_struct identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(de::Error::custom("no frame had this kind of value before; add it to the explorer"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.within(["maybe(", ")"], |explorer| visitor.visit_some(explorer))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.within(["[", "]"], |explorer| visitor.visit_seq(Elements(explorer, 1)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.within(["[", "]"], |explorer| visitor.visit_map(Elements(explorer, 1)))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Elements(self, length))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.parts.push(name);
        self.define(format!("{name}({})", fields.join(", ")), |explorer| {
            explorer.deserialize_tuple(fields.len(), visitor)
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.parts.push(name);
        let index = *self.turns.entry(variants).and_modify(|turn| *turn += 1).or_default() % variants.len();
        self.define(format!("{name} {index:02} {}", variants[index]), |explorer| {
            visitor.visit_enum(Variant(explorer, index))
        })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// So many more elements, or entries of a map.
struct Elements<'a>(&'a mut Explorer, usize);

impl<'de> de::SeqAccess<'de> for Elements<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(left) = self.1.checked_sub(1) else { return Ok(None) };
        self.1 = left;
        seed.deserialize(&mut *self.0).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Elements<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut *self.0)
    }
}

/// The variant with this index.
struct Variant<'a>(&'a mut Explorer, usize);

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        seed.deserialize(self.1.into_deserializer()).map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.0)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.0.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Error> {
        self.0.within(["(", ")"], |explorer| explorer.parts.extend(fields));
        self.0.deserialize_tuple(fields.len(), visitor)
    }
}
