//! From any serde type to a tree. `serde_json::Value` would not do: it has no NaN and no arrays.

use serde::de::value::Error;
use serde::ser::{self, Error as _, Impossible, Serialize, Serializer};

use super::node::{Node, Sequence};

impl Node {
    /// The tree of a struct, a list or a scalar. An enum must be untagged, internally tagged or
    /// a bare name.
    pub fn of(value: &impl Serialize) -> Self {
        value.serialize(ToNode).expect("results hold nothing that a tree cannot")
    }
}

struct ToNode;

macro_rules! numbers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, number: $type) -> Result<Node, Error> {
            Ok(Node::Number(number as f64))
        }
    )*};
}

fn unsupported<T>(name: &str) -> Result<T, Error> {
    Err(Error::custom(format!("{name} has no form in a tree")))
}

impl Serializer for ToNode {
    type Ok = Node;
    type Error = Error;
    type SerializeSeq = Sequence;
    type SerializeTuple = Sequence;
    type SerializeMap = Entries;
    type SerializeStruct = Entries;
    type SerializeTupleStruct = Impossible<Node, Error>;
    type SerializeTupleVariant = Impossible<Node, Error>;
    type SerializeStructVariant = Impossible<Node, Error>;

    numbers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    numbers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    numbers!(serialize_f32: f32, serialize_f64: f64);

    fn serialize_bool(self, flag: bool) -> Result<Node, Error> {
        Ok(Node::Flag(flag))
    }

    fn serialize_char(self, letter: char) -> Result<Node, Error> {
        Ok(Node::Text(letter.into()))
    }

    fn serialize_str(self, text: &str) -> Result<Node, Error> {
        Ok(Node::Text(text.into()))
    }

    fn serialize_none(self) -> Result<Node, Error> {
        Ok(Node::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Node, Error> {
        value.serialize(self)
    }

    /// This is JSON's `null`, which stands for a missing number.
    fn serialize_unit(self) -> Result<Node, Error> {
        Ok(Node::Number(f64::NAN))
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Node, Error> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<Node, Error> {
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Sequence, Error> {
        Ok(Sequence::default())
    }

    fn serialize_tuple(self, _: usize) -> Result<Sequence, Error> {
        Ok(Sequence::default())
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Entries, Error> {
        Ok(Entries { map: Node::Map(Vec::new()), next_key: String::new() })
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Entries, Error> {
        self.serialize_map(None)
    }

    fn serialize_bytes(self, _: &[u8]) -> Result<Node, Error> {
        unsupported("bytes")
    }

    fn serialize_unit_struct(self, name: &str) -> Result<Node, Error> {
        unsupported(name)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &str,
        _: u32,
        _: &str,
        _: &T,
    ) -> Result<Node, Error> {
        unsupported(name)
    }

    fn serialize_tuple_struct(
        self,
        name: &str,
        _: usize,
    ) -> Result<Self::SerializeTupleStruct, Error> {
        unsupported(name)
    }

    fn serialize_tuple_variant(
        self,
        name: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, Error> {
        unsupported(name)
    }

    fn serialize_struct_variant(
        self,
        name: &str,
        _: u32,
        _: &str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, Error> {
        unsupported(name)
    }
}

impl ser::SerializeSeq for Sequence {
    type Ok = Node;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
        self.push(item.serialize(ToNode)?);
        Ok(())
    }

    fn end(self) -> Result<Node, Error> {
        Ok(self.finish())
    }
}

impl ser::SerializeTuple for Sequence {
    type Ok = Node;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
        ser::SerializeSeq::serialize_element(self, item)
    }

    fn end(self) -> Result<Node, Error> {
        Ok(self.finish())
    }
}

/// A map that is being filled.
struct Entries {
    map: Node,
    next_key: String,
}

impl ser::SerializeMap for Entries {
    type Ok = Node;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        let Node::Text(key) = key.serialize(ToNode)? else {
            return unsupported("a key that is no text");
        };
        self.next_key = key;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.map.insert(&self.next_key, value.serialize(ToNode)?);
        Ok(())
    }

    fn end(self) -> Result<Node, Error> {
        Ok(self.map)
    }
}

impl ser::SerializeStruct for Entries {
    type Ok = Node;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        key: &str,
        value: &T,
    ) -> Result<(), Error> {
        self.map.insert(key, value.serialize(ToNode)?);
        Ok(())
    }

    fn end(self) -> Result<Node, Error> {
        Ok(self.map)
    }
}
