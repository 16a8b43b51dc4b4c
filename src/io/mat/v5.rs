//! MAT versions 5 to 7: tagged elements, each variable perhaps compressed. They are read as
//! streams, so listing a file or taking a matrix's first columns inflates no more than that.

use std::io::{BufRead, Read, Seek, SeekFrom};

use flate2::bufread::ZlibDecoder;

use super::codes::{HEADER_BYTES, TAG_BYTES, class, flag, kind};
use crate::base::Result;
use crate::io::contents::{Class, Contents, Entry};
use crate::io::numbers::{Number, damaged, element_count, read_exactly};
use crate::io::value::{Budget, Value};

/// Bounds on what a damaged file can claim, far above what MATLAB writes.
const MOST_AXES: usize = 32;
const LONGEST_NAME: usize = 4096;
const MOST_FIELD_NAME_BYTES: usize = 1 << 20;

pub fn open(mut file: impl BufRead + Seek + 'static, big_endian: bool) -> Result<Contents> {
    let file_length = file.seek(SeekFrom::End(0)).map_err(damaged)?;
    let mut entries = Vec::new();
    let mut starts = Vec::new();
    let mut start = HEADER_BYTES;
    while start + TAG_BYTES as u64 <= file_length {
        let tag = tag_at(&mut file, start, big_endian)?;
        let end = start + (TAG_BYTES + tag.length) as u64;
        match with_variable(&mut file, start, big_endian, |stream| stream.head()) {
            Ok(head) if !head.name.is_empty() => {
                entries.push(head.into_entry());
                starts.push(start);
            }
            Err(error) if entries.is_empty() && end >= file_length => return Err(error),
            // A variable that cannot be decoded is passed over, and its neighbours stay readable.
            _ => {}
        }
        start = end;
    }
    let reader = move |index: usize, column_limit| {
        with_variable(&mut file, starts[index], big_endian, |stream| stream.variable(column_limit))
    };
    Ok(Contents { entries, reader: Box::new(reader) })
}

fn tag_at(file: &mut (impl Read + Seek), start: u64, big_endian: bool) -> Result<Tag> {
    file.seek(SeekFrom::Start(start)).map_err(damaged)?;
    Stream { from: file, big_endian }.tag()
}

/// Gives `read` the contents of the variable at `start`, inflated if they are compressed.
fn with_variable<T>(
    file: &mut (impl BufRead + Seek),
    start: u64,
    big_endian: bool,
    read: impl FnOnce(&mut Stream) -> Result<T>,
) -> Result<T> {
    let tag = tag_at(file, start, big_endian)?;
    let mut body = file.take(tag.length as u64);
    match tag.kind {
        kind::MATRIX => read(&mut Stream { from: &mut body, big_endian }),
        kind::COMPRESSED => {
            let mut stream = Stream { from: &mut ZlibDecoder::new(body), big_endian };
            stream.tag()?;
            read(&mut stream)
        }
        _ => Err(damaged("an element is of no known kind")),
    }
}

/// What an element starts with.
struct Tag {
    kind: u32,
    /// In bytes, without the padding.
    length: usize,
    /// Up to four bytes of data may stand in the tag itself.
    inline: Option<[u8; 4]>,
}

impl Tag {
    fn number_type(&self) -> Result<Number> {
        Ok(match self.kind {
            kind::INT8 => Number::Signed(1),
            kind::INT16 => Number::Signed(2),
            kind::INT32 => Number::Signed(4),
            kind::INT64 => Number::Signed(8),
            kind::UINT8 | kind::UTF8 => Number::Unsigned(1),
            kind::UINT16 | kind::UTF16 => Number::Unsigned(2),
            kind::UINT32 | kind::UTF32 => Number::Unsigned(4),
            kind::UINT64 => Number::Unsigned(8),
            kind::SINGLE => Number::Float(4),
            kind::DOUBLE => Number::Float(8),
            _ => return Err(damaged("numbers are of no known kind")),
        })
    }
}

/// The first three elements of an array: its flags, shape and name.
struct Head {
    class: u32,
    complex: bool,
    logical: bool,
    shape: Vec<usize>,
    name: String,
}

impl Head {
    fn into_entry(self) -> Entry {
        let class = match self.class {
            class::CELL => Class::Cell,
            class::STRUCT => Class::Struct,
            class::CHAR => Class::Text,
            class::SPARSE | class::DOUBLE..=class::UINT64 => Class::Numbers,
            _ => Class::Other,
        };
        Entry { name: self.name, shape: self.shape, class }
    }
}

/// Elements one after the other. Each method reads the next ones.
struct Stream<'a> {
    from: &'a mut dyn Read,
    big_endian: bool,
}

impl Stream<'_> {
    fn tag(&mut self) -> Result<Tag> {
        let mut words = [[0; 4]; 2];
        self.from.read_exact(words.as_flattened_mut()).map_err(damaged)?;
        let decode = if self.big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        // In a small element the first word holds both the length and the kind.
        let kind = decode(words[0]) & 0xFFFF;
        let small_length = (decode(words[0]) >> 16) as usize;
        if small_length > 0 {
            return Ok(Tag { kind, length: small_length.min(4), inline: Some(words[1]) });
        }
        Ok(Tag { kind, length: decode(words[1]) as usize, inline: None })
    }

    /// An element's bytes, or only the first `most`, after which the stream is of no more use.
    fn bytes(&mut self, tag: &Tag, most: usize) -> Result<Vec<u8>> {
        if let Some(inline) = tag.inline {
            return Ok(inline[..tag.length.min(most)].to_vec());
        }
        let bytes = read_exactly(self.from, tag.length.min(most))?;
        let padding = (tag.length.next_multiple_of(TAG_BYTES) - tag.length) as u64;
        std::io::copy(&mut self.from.take(padding), &mut std::io::sink()).map_err(damaged)?;
        Ok(bytes)
    }

    fn skip_rest(&mut self) -> Result<()> {
        std::io::copy(&mut self.from, &mut std::io::sink()).map(drop).map_err(damaged)
    }

    /// An element's first numbers; for text, its character codes.
    fn numbers_up_to(&mut self, most: usize) -> Result<Vec<f64>> {
        let tag = self.tag()?;
        let number = tag.number_type()?;
        let bytes = self.bytes(&tag, most.saturating_mul(number.bytes()))?;
        if tag.kind == kind::UTF8 {
            let text = String::from_utf8_lossy(&bytes);
            return Ok(text.chars().map(|character| u32::from(character).into()).collect());
        }
        number.decode(&bytes, self.big_endian)
    }

    fn numbers(&mut self) -> Result<Vec<f64>> {
        self.numbers_up_to(usize::MAX)
    }

    fn imaginary_part(&mut self, head: &Head) -> Result<Option<Vec<f64>>> {
        if head.complex { self.numbers().map(Some) } else { Ok(None) }
    }

    fn head(&mut self) -> Result<Head> {
        let flags = self.numbers_up_to(2)?.first().map_or(0, |&flags| flags as u32);
        let class = flags & flag::CLASS;
        let shape = if class == class::OPAQUE {
            vec![1, 1]
        } else {
            self.numbers_up_to(MOST_AXES)?.iter().map(|&length| length as usize).collect()
        };
        let tag = self.tag()?;
        let name = String::from_utf8_lossy(&self.bytes(&tag, LONGEST_NAME)?).into_owned();
        let complex = flags & flag::COMPLEX != 0;
        let logical = flags & flag::LOGICAL != 0;
        Ok(Head { class, complex, logical, shape, name })
    }

    /// A whole variable, or of a real matrix only the first `column_limit` columns.
    fn variable(&mut self, column_limit: Option<usize>) -> Result<Value> {
        let depth = 0;
        let value = self.array(column_limit, depth, &mut Budget::default())?;
        if column_limit.is_none() {
            // Reading a compressed variable to its end is what verifies its checksum.
            self.skip_rest()?;
        }
        Ok(value)
    }

    fn array(
        &mut self,
        column_limit: Option<usize>,
        depth: usize,
        budget: &mut Budget,
    ) -> Result<Value> {
        let head = self.head()?;
        match head.class {
            class::CELL => {
                let cells = self.children(element_count(&head.shape)?, depth, budget)?;
                Ok(Value::Cell(head.shape, cells))
            }
            class::STRUCT => {
                let names = self.field_names()?;
                let count = element_count(&head.shape)?.saturating_mul(names.len());
                Ok(Value::Struct(head.shape, names, self.children(count, depth, budget)?))
            }
            class::CHAR => Value::characters(&head.shape, &self.numbers()?),
            class::SPARSE => self.sparse(&head),
            class::DOUBLE..=class::UINT64 => self.dense(head, column_limit),
            _ => Ok(Value::Other),
        }
    }

    /// A struct's field names, which are padded with zeros to one width.
    fn field_names(&mut self) -> Result<Vec<String>> {
        let width = self.numbers()?.first().map_or(1, |&width| (width as usize).max(1));
        let tag = self.tag()?;
        let bytes = self.bytes(&tag, MOST_FIELD_NAME_BYTES)?;
        let unpadded = |padded: &[u8]| {
            let name = padded.split(|&byte| byte == 0).next().unwrap_or_default();
            String::from_utf8_lossy(name).into_owned()
        };
        Ok(bytes.chunks(width).map(unpadded).collect())
    }

    fn sparse(&mut self, head: &Head) -> Result<Value> {
        let [height, width] = head.shape[..] else { return Ok(Value::Other) };
        let rows = self.numbers()?;
        let starts = self.numbers()?;
        // MATLAB tags a logical array's bytes as doubles; every stored one is true.
        let real = if head.logical { vec![1.0; rows.len()] } else { self.numbers()? };
        let imaginary = self.imaginary_part(head)?;
        Value::sparse([height, width], &rows, &starts, &real, imaginary.as_deref())
    }

    fn dense(&mut self, mut head: Head, column_limit: Option<usize>) -> Result<Value> {
        if let Some(column_limit) = column_limit
            && let [_, width] = &mut head.shape[..]
            && !head.complex
        {
            *width = column_limit.min(*width);
        }
        let real = self.numbers_up_to(element_count(&head.shape)?)?;
        Value::numeric(&head.shape, real, self.imaginary_part(&head)?)
    }

    /// The arrays inside a cell array or a struct.
    fn children(&mut self, count: usize, depth: usize, budget: &mut Budget) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for _ in 0..count {
            budget.spend(depth)?;
            let length = self.tag()?.length;
            if length == 0 {
                values.push(Value::numeric(&[0, 0], Vec::new(), None)?);
                continue;
            }
            let mut child =
                Stream { from: &mut self.from.take(length as u64), big_endian: self.big_endian };
            let all_columns = None;
            values.push(child.array(all_columns, depth + 1, budget)?);
            child.skip_rest()?;
        }
        Ok(values)
    }
}
