//! MAT versions 5 to 7: tagged elements, each variable perhaps compressed. They are read as
//! streams, so listing a file or taking a matrix's first columns inflates no more than that.

use std::io::{BufRead, Read, Seek, SeekFrom};

use flate2::bufread::ZlibDecoder;

use crate::base::Result;
use crate::io::archive::{Archive, Class, Entry};
use crate::io::numbers::{Number, damaged, element_count, read_exactly};
use crate::io::value::{Budget, Value};

pub const MATRIX: u32 = 14;
pub const COMPRESSED: u32 = 15;
const UTF8: u32 = 16;

/// Array classes; those from `DOUBLE` to 15 are numeric.
pub const CELL: u8 = 1;
pub const STRUCT: u8 = 2;
pub const CHAR: u8 = 4;
const SPARSE: u8 = 5;
pub const DOUBLE: u8 = 6;
const OPAQUE: u8 = 17;

pub fn open(mut file: impl BufRead + Seek + 'static, big_endian: bool) -> Result<Archive> {
    let (end, mut place) = (file.seek(SeekFrom::End(0)).map_err(damaged)?, 128);
    let (mut entries, mut places) = (Vec::new(), Vec::new());
    while place + 8 <= end {
        file.seek(SeekFrom::Start(place)).map_err(damaged)?;
        let length = Stream { from: &mut file, big_endian }.tag()?.length;
        // A variable that cannot be decoded is passed over, and its neighbours stay readable.
        match visit(&mut file, place, big_endian, |stream| stream.head()) {
            Ok(head) if !head.name.is_empty() => {
                let class = match head.class {
                    CELL => Class::Cell,
                    STRUCT => Class::Struct,
                    CHAR => Class::Text,
                    SPARSE..=15 => Class::Numbers,
                    _ => Class::Other,
                };
                entries.push(Entry { name: head.name, shape: head.shape, class });
                places.push(place);
            }
            Err(fault) if entries.is_empty() && place + 8 + length as u64 >= end => {
                return Err(fault);
            }
            _ => {}
        }
        place += 8 + length as u64;
    }
    let reader = move |variable: usize, columns| {
        visit(&mut file, places[variable], big_endian, |stream| {
            let value = stream.array(columns, 0, &mut Budget::default())?;
            if columns.is_none() {
                stream.skip_rest()?;
            }
            Ok(value)
        })
    };
    Ok(Archive { entries, reader: Box::new(reader) })
}

/// Hands over the contents of the variable that starts at `place`.
fn visit<T>(
    file: &mut (impl BufRead + Seek),
    place: u64,
    big_endian: bool,
    read: impl FnOnce(&mut Stream) -> Result<T>,
) -> Result<T> {
    file.seek(SeekFrom::Start(place)).map_err(damaged)?;
    let tag = Stream { from: file, big_endian }.tag()?;
    let mut body = file.take(tag.length as u64);
    match tag.kind {
        MATRIX => read(&mut Stream { from: &mut body, big_endian }),
        COMPRESSED => {
            let mut stream = Stream { from: &mut ZlibDecoder::new(body), big_endian };
            stream.tag()?;
            read(&mut stream)
        }
        _ => Err(damaged("an element is of no known kind")),
    }
}

struct Tag {
    kind: u32,
    length: usize,
    /// Up to four bytes of data may stand in the tag itself.
    inline: Option<[u8; 4]>,
}

struct Head {
    class: u8,
    complex: bool,
    logical: bool,
    shape: Vec<usize>,
    name: String,
}

struct Stream<'a> {
    from: &'a mut dyn Read,
    big_endian: bool,
}

impl Stream<'_> {
    fn tag(&mut self) -> Result<Tag> {
        let mut words = [[0; 4]; 2];
        self.from.read_exact(words.as_flattened_mut()).map_err(damaged)?;
        let [kind, length] =
            words.map(if self.big_endian { u32::from_be_bytes } else { u32::from_le_bytes });
        Ok(match kind >> 16 {
            0 => Tag { kind, length: length as usize, inline: None },
            small => {
                Tag { kind: kind & 0xFFFF, length: (small as usize).min(4), inline: Some(words[1]) }
            }
        })
    }

    /// An element's bytes, or only the first `most`, after which the stream is of no more use.
    fn bytes(&mut self, tag: &Tag, most: usize) -> Result<Vec<u8>> {
        if let Some(inline) = tag.inline {
            return Ok(inline[..tag.length.min(most)].to_vec());
        }
        let bytes = read_exactly(self.from, tag.length.min(most))?;
        let padding = (tag.length.next_multiple_of(8) - tag.length) as u64;
        std::io::copy(&mut self.from.take(padding), &mut std::io::sink()).map_err(damaged)?;
        Ok(bytes)
    }

    /// Reading a compressed variable to its end is what verifies its checksum.
    fn skip_rest(&mut self) -> Result<()> {
        std::io::copy(&mut self.from, &mut std::io::sink()).map(drop).map_err(damaged)
    }

    fn numbers_up_to(&mut self, most: usize) -> Result<Vec<f64>> {
        let tag = self.tag()?;
        let number = match tag.kind {
            1 | 3 | 5 => Number::Signed(1 << (tag.kind / 2)),
            2 | 4 | 6 => Number::Unsigned(1 << (tag.kind / 2 - 1)),
            7 => Number::Float(4),
            9 => Number::Float(8),
            12 => Number::Signed(8),
            13 => Number::Unsigned(8),
            UTF8..=18 => Number::Unsigned(1 << (tag.kind - UTF8)),
            _ => return Err(damaged("numbers are of no known kind")),
        };
        let count = (tag.length / number.bytes()).min(most);
        crate::base::memory::require(
            (8 + number.bytes()) as f64 * count as f64,
            "An array in this file",
        )?;
        let bytes = self.bytes(&tag, most.saturating_mul(number.bytes()))?;
        if tag.kind == UTF8 {
            return Ok(String::from_utf8_lossy(&bytes)
                .chars()
                .map(|c| u32::from(c).into())
                .collect());
        }
        number.decode(&bytes, self.big_endian)
    }

    fn numbers(&mut self) -> Result<Vec<f64>> {
        self.numbers_up_to(usize::MAX)
    }

    fn head(&mut self) -> Result<Head> {
        let flags = self.numbers_up_to(2)?.first().map_or(0, |&flags| flags as u32);
        let class = flags as u8;
        let shape = if class == OPAQUE { vec![1.0, 1.0] } else { self.numbers_up_to(32)? };
        let name = self.tag().and_then(|tag| self.bytes(&tag, 4096))?;
        let (shape, name) = (
            shape.iter().map(|&length| length as usize).collect(),
            String::from_utf8_lossy(&name).into_owned(),
        );
        Ok(Head { class, complex: flags & 0x800 != 0, logical: flags & 0x200 != 0, shape, name })
    }

    fn array(
        &mut self,
        columns: Option<usize>,
        depth: usize,
        budget: &mut Budget,
    ) -> Result<Value> {
        let Head { class, complex, logical, mut shape, .. } = self.head()?;
        match (class, &shape[..]) {
            (CELL, _) => {
                let cells = self.children(element_count(&shape)?, depth, budget)?;
                Ok(Value::Cell(shape, cells))
            }
            (STRUCT, _) => {
                let width = self.numbers()?.first().map_or(1, |&width| (width as usize).max(1));
                let names = self.tag().and_then(|tag| self.bytes(&tag, 1 << 20))?;
                let name = |padded: &[u8]| {
                    String::from_utf8_lossy(
                        padded.split(|&byte| byte == 0).next().unwrap_or_default(),
                    )
                    .into_owned()
                };
                let names: Vec<String> = names.chunks(width).map(name).collect();
                let values = self.children(
                    element_count(&shape)?.saturating_mul(names.len()),
                    depth,
                    budget,
                )?;
                Ok(Value::Struct(shape, names, values))
            }
            (CHAR, _) => Value::characters(&shape, &self.numbers()?),
            (SPARSE, &[height, width]) => {
                let (rows, starts) = (self.numbers()?, self.numbers()?);
                // MATLAB tags a logical array's bytes as doubles; every stored one is true.
                let real = if logical { vec![1.0; rows.len()] } else { self.numbers()? };
                let imaginary = complex.then(|| self.numbers()).transpose()?;
                Value::sparse([height, width], &rows, &starts, &real, imaginary.as_deref())
            }
            (DOUBLE..=15, _) => {
                if let (Some(columns), [_, width], false) = (columns, &mut shape[..], complex) {
                    *width = columns.min(*width);
                }
                let real = self.numbers_up_to(element_count(&shape)?)?;
                Value::numeric(&shape, real, complex.then(|| self.numbers()).transpose()?)
            }
            _ => Ok(Value::Other),
        }
    }

    fn children(&mut self, count: usize, depth: usize, budget: &mut Budget) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for _ in 0..count {
            budget.spend(depth)?;
            let length = self.tag()?.length;
            let mut child =
                Stream { from: &mut self.from.take(length as u64), big_endian: self.big_endian };
            values.push(if length == 0 {
                Value::numeric(&[0, 0], Vec::new(), None)
            } else {
                child.array(None, depth + 1, budget)
            }?);
            child.skip_rest()?;
        }
        Ok(values)
    }
}
