//! Types for properties that many components have.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Deref, Range};
use std::time::Duration;

use penstock_columns::DataType;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::properties;

/// A map that keeps the order it was written in.
pub type Map<T> = indexmap::IndexMap<String, T>;

/// This component has no properties.
#[properties]
pub struct NoProperties {}

/// A type, written as in `decimal(15,2)`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct TypeName(pub DataType);

impl TryFrom<String> for TypeName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse().map(Self)
    }
}

/// An expression over a row's columns, which the component compiles. Knowing that it is one, the
/// host explains the ways that YAML can change it.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct Expression(String);

/// A file, a folder or a pattern, here or in a connection. A sandboxed component may use the paths that
/// its properties name in this way, and those beneath them.
#[derive(Clone, Debug, Deserialize, serde::Serialize)]
#[serde(transparent)]
pub struct FilePath(String);

/// The name of one of the package's connections, which the host checks.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct ConnectionName(String);

macro_rules! derefs_to_text {
    ($($property:ty),*) => {$(
        impl Deref for $property {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $property {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    )*};
}

derefs_to_text!(Expression, FilePath, ConnectionName);

/// A password, token or key. A package may take it from the environment or a file, or hold it
/// encrypted, and the host masks it in everything that it prints or stores.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

/// A length of time, written as in `30s`, `5m` or `1h 30m`. A bare number is seconds.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(from = "u64")]
pub struct TimeSpan(pub Duration);

impl From<u64> for TimeSpan {
    /// The host reads the text, and sends milliseconds.
    fn from(milliseconds: u64) -> Self {
        Self(Duration::from_millis(milliseconds))
    }
}

macro_rules! text_with_format {
    ($property:ty, $format:literal) => {
        impl JsonSchema for $property {
            fn schema_name() -> Cow<'static, str> {
                stringify!($property).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string", "format": $format})
            }
        }
    };
}

text_with_format!(TypeName, "penstock-type");
text_with_format!(Expression, "penstock-expression");
text_with_format!(FilePath, "penstock-path");
text_with_format!(ConnectionName, "penstock-connection");
text_with_format!(Secret, "penstock-secret");
text_with_format!(TimeSpan, "penstock-duration");

macro_rules! marked {
    ($(#[$doc:meta])* $wrapper:ident, $mark:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Deserialize, serde::Serialize)]
        #[serde(transparent)]
        pub struct $wrapper<T>(pub T);

        impl<T> Deref for $wrapper<T> {
            type Target = T;

            fn deref(&self) -> &T {
                &self.0
            }
        }

        impl<T: JsonSchema> JsonSchema for $wrapper<T> {
            fn schema_name() -> Cow<'static, str> {
                format!("{}{}", stringify!($wrapper), T::schema_name()).into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                let mut schema = T::json_schema(generator);
                schema.insert($mark.into(), true.into());
                schema
            }
        }
    };
}

marked! {
    /// A value that a package must write out, with no `{expr: …}` in it: code, for one, which data should never become.
    Literal, "x-penstock-literal"
}

marked! {
    /// A value that will be stored or shown where the host cannot mask it, so that it refuses a secret in it.
    Public, "x-penstock-public"
}

/// One of several parts of a source's input, which together have each row once.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenPartition")]
pub struct Partition {
    index: u32,
    count: u32,
}

#[properties]
struct WrittenPartition {
    /// Which one, from 1.
    number: NonZeroU32,
    /// How many there are.
    of: NonZeroU32,
}

impl TryFrom<WrittenPartition> for Partition {
    type Error = String;

    fn try_from(WrittenPartition { number, of }: WrittenPartition) -> Result<Self, String> {
        let partition = (number <= of).then(|| Self { index: number.get() - 1, count: of.get() });
        partition.ok_or_else(|| format!("there is no partition {number} of {of}; they are numbered from 1 to {of}"))
    }
}

impl Partition {
    /// Its share of so many rows or bytes.
    pub fn share_of(self, total: u64) -> Range<u64> {
        let bound = |index: u32| (u128::from(total) * u128::from(index) / u128::from(self.count)) as u64;
        bound(self.index)..bound(self.index + 1)
    }

    /// For an input of unknown size, whose pieces go to each partition in turn: whether it gets this one, from 0.
    pub fn has_piece(self, piece: u64) -> bool {
        piece % u64::from(self.count) == u64::from(self.index)
    }
}

/// A list of columns, or a map from a new name to an existing column.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(from = "ListOrMap")]
pub struct ColumnList(Vec<(String, String)>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum ListOrMap {
    List(Vec<String>),
    Map(Map<String>),
}

impl From<ListOrMap> for ColumnList {
    fn from(written: ListOrMap) -> Self {
        Self(match written {
            ListOrMap::List(names) => names.into_iter().map(|name| (name.clone(), name)).collect(),
            ListOrMap::Map(names) => names.into_iter().collect(),
        })
    }
}

impl ColumnList {
    /// Each column's new name and its existing one.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.0.iter().map(|(new, existing)| (new.as_str(), existing.as_str()))
    }
}

/// A map of settings that may also be written as just its main one: `date` for `{type: date}`.
pub trait ShortForm {
    /// The main setting, which is written as text.
    type Text: DeserializeOwned + JsonSchema;

    fn from_text(text: Self::Text) -> Self;
}

/// A `T` that was written in full or in its [`ShortForm`].
#[derive(serde::Serialize)]
#[serde(transparent)]
pub struct Shortened<T>(pub T);

impl<T: ShortForm + JsonSchema> JsonSchema for Shortened<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("Shortened{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<T::Text>(), generator.subschema_for::<T>()]})
    }
}

// Serde's own untagged form would hide what is wrong inside the map.
impl<'de, T: ShortForm + Deserialize<'de>> Deserialize<'de> for Shortened<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrMap<T>(PhantomData<T>);

        impl<'de, T: ShortForm + Deserialize<'de>> Visitor<'de> for TextOrMap<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text, or a map of settings")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
                T::Text::deserialize(StrDeserializer::new(text)).map(T::from_text)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(TextOrMap(PhantomData)).map(Self)
    }
}
