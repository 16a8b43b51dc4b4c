//! From a tree to any serde type.

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::node::Node;

impl Node {
    /// The tree as a struct. Keys for which the struct has no field are passed over.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(self)
    }
}

impl<'de> Deserializer<'de> for &'de Node {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Node::Null => visitor.visit_none(),
            Node::Flag(flag) => visitor.visit_bool(*flag),
            Node::Number(number) => visit_number(*number, visitor),
            Node::Text(text) => visitor.visit_borrowed_str(text),
            Node::Array { values, .. } => {
                let flat = values.as_slice().expect("a tree's arrays are row-major");
                Nested { shape: values.shape(), flat }.deserialize_any(visitor)
            }
            Node::List(items) => SeqDeserializer::new(items.iter()).deserialize_any(visitor),
            Node::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| (key.as_str(), value));
                MapDeserializer::new(entries).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Node::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self {
            Node::Text(variant) => visitor.visit_enum(variant.as_str().into_deserializer()),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map struct identifier
    }
}

impl<'de> IntoDeserializer<'de, Error> for &'de Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A tree has only doubles. One that a `u64` holds exactly is offered as that, which a float field
/// takes too.
fn visit_number<'de, V: Visitor<'de>>(number: f64, visitor: V) -> Result<V::Value, Error> {
    let whole = number as u64;
    // Bits are compared so that -0 keeps its sign.
    if (whole as f64).to_bits() == number.to_bits() {
        visitor.visit_u64(whole)
    } else {
        visitor.visit_f64(number)
    }
}

/// An array as lists within lists; with no axis left, one number.
struct Nested<'a> {
    shape: &'a [usize],
    flat: &'a [f64],
}

impl<'de> Deserializer<'de> for Nested<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Some((&length, shape)) = self.shape.split_first() else {
            return visit_number(self.flat[0], visitor);
        };
        let size: usize = shape.iter().product();
        let items = (0..length).map(|item| Nested { shape, flat: &self.flat[item * size..] });
        SeqDeserializer::new(items).deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Nested<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
