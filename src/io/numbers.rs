//! Binary numbers of any width and byte order, as `f64`.

use std::io::Read;

use crate::base::{Error, Result, bad_data, memory};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    bad_data!("The file is damaged or cut short ({cause}). Copy or save it again.")
}

/// The product of lengths from a file, which may overflow.
pub fn element_count(shape: &[usize]) -> Result<usize> {
    let count = shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length.max(1)));
    let count = count
        .filter(|&count| count < 1 << 40)
        .ok_or_else(|| damaged("an array claims an absurd size"))?;
    Ok(if shape.contains(&0) { 0 } else { count })
}

/// Exactly `count` bytes. Memory grows only as they arrive, so a false claim costs nothing.
pub fn read_exactly(from: &mut dyn Read, count: usize) -> Result<Vec<u8>> {
    memory::require(2.0 * count as f64, "An array in this file")?;
    let mut bytes = Vec::with_capacity(count.min(1 << 22));
    from.take(count as u64).read_to_end(&mut bytes).map_err(damaged)?;
    if bytes.len() < count { Err(damaged("it ends inside an array")) } else { Ok(bytes) }
}

impl Number {
    pub fn bytes(self) -> usize {
        let (Self::Signed(bytes) | Self::Unsigned(bytes) | Self::Float(bytes)) = self;
        bytes
    }

    pub fn read(self, from: &mut dyn Read, count: usize, big_endian: bool) -> Result<Vec<f64>> {
        memory::require((8 + self.bytes()) as f64 * count as f64, "An array in this file")?;
        self.decode(&read_exactly(from, count.saturating_mul(self.bytes()))?, big_endian)
    }

    pub fn decode(self, bytes: &[u8], big_endian: bool) -> Result<Vec<f64>> {
        macro_rules! all {
            ($type:ty) => {
                match (bytes.as_chunks().0.iter(), big_endian) {
                    (chunks, true) => {
                        chunks.map(|&chunk| <$type>::from_be_bytes(chunk) as f64).collect()
                    }
                    (chunks, false) => {
                        chunks.map(|&chunk| <$type>::from_le_bytes(chunk) as f64).collect()
                    }
                }
            };
        }
        Ok(match self {
            Self::Float(8) => all!(f64),
            Self::Float(4) => all!(f32),
            Self::Signed(1) => all!(i8),
            Self::Signed(2) => all!(i16),
            Self::Signed(4) => all!(i32),
            Self::Signed(8) => all!(i64),
            Self::Unsigned(1) => all!(u8),
            Self::Unsigned(2) => all!(u16),
            Self::Unsigned(4) => all!(u32),
            Self::Unsigned(8) => all!(u64),
            other => {
                return Err(bad_data!(
                    "Numbers stored as {other:?} bytes are not supported. Save them as double or single."
                ));
            }
        })
    }
}
