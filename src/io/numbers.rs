//! Binary numbers of any width and byte order, as `f64`.

use std::io::Read;

use crate::base::{Error, Result, bad_data, memory};

/// No real array is this large, and a count below it times a number's bytes cannot overflow.
const ABSURD_COUNT: usize = 1 << 40;
/// Numbers are decoded in pieces of this many bytes, so that an array is never held twice.
const PIECE_BYTES: usize = 1 << 20;
const WHAT: &str = "An array in this file";

/// How a number is stored: its kind, and its width in bytes.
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
        .filter(|&count| count < ABSURD_COUNT)
        .ok_or_else(|| damaged("an array claims an absurd size"))?;
    Ok(if shape.contains(&0) { 0 } else { count })
}

/// Exactly `count` bytes. Pages are touched only as they arrive, so a false claim costs nothing.
pub fn read_exactly(from: &mut dyn Read, count: usize) -> Result<Vec<u8>> {
    let mut bytes = memory::with_capacity(count, WHAT)?;
    from.take(count as u64).read_to_end(&mut bytes).map_err(damaged)?;
    if bytes.len() < count { Err(damaged("it ends inside an array")) } else { Ok(bytes) }
}

impl Number {
    pub fn bytes(self) -> usize {
        let (Self::Signed(bytes) | Self::Unsigned(bytes) | Self::Float(bytes)) = self;
        bytes
    }

    pub fn read(self, from: &mut dyn Read, count: usize, big_endian: bool) -> Result<Vec<f64>> {
        let mut values = memory::with_capacity(count, WHAT)?;
        // A width that is not supported is refused even if there are no numbers.
        self.decode_into(&[], big_endian, &mut values)?;
        while values.len() < count {
            let piece = ((count - values.len()) * self.bytes()).min(PIECE_BYTES);
            self.decode_into(&read_exactly(from, piece)?, big_endian, &mut values)?;
        }
        Ok(values)
    }

    pub fn decode(self, bytes: &[u8], big_endian: bool) -> Result<Vec<f64>> {
        let mut values = memory::with_capacity(bytes.len() / self.bytes().max(1), WHAT)?;
        self.decode_into(bytes, big_endian, &mut values)?;
        Ok(values)
    }

    fn decode_into(self, bytes: &[u8], big_endian: bool, values: &mut Vec<f64>) -> Result<()> {
        macro_rules! decode_as {
            ($type:ty) => {{
                let (chunks, _) = bytes.as_chunks();
                if big_endian {
                    values.extend(chunks.iter().map(|&chunk| <$type>::from_be_bytes(chunk) as f64))
                } else {
                    values.extend(chunks.iter().map(|&chunk| <$type>::from_le_bytes(chunk) as f64))
                }
            }};
        }
        match self {
            Self::Float(8) => decode_as!(f64),
            Self::Float(4) => decode_as!(f32),
            Self::Signed(1) => decode_as!(i8),
            Self::Signed(2) => decode_as!(i16),
            Self::Signed(4) => decode_as!(i32),
            Self::Signed(8) => decode_as!(i64),
            Self::Unsigned(1) => decode_as!(u8),
            Self::Unsigned(2) => decode_as!(u16),
            Self::Unsigned(4) => decode_as!(u32),
            Self::Unsigned(8) => decode_as!(u64),
            other => {
                return Err(bad_data!(
                    "Numbers stored as {other:?} bytes are not supported. Save them as double or \
                     single."
                ));
            }
        }
        Ok(())
    }
}
