//! MAT version 4: plain matrices one after the other, each with a header and a name.

use std::io::{Read, Seek, SeekFrom};

use crate::base::Result;
use crate::io::contents::{Class, Contents, Entry};
use crate::io::numbers::{Number, damaged, element_count, read_exactly};
use crate::io::value::Value;

/// Five 32-bit integers: the type, rows, columns, whether it is complex, and the name's length.
const HEADER_BYTES: usize = 20;
const LONGEST_NAME: usize = 255;
/// By the digit P of the type.
const PRECISIONS: [Number; 6] = [
    Number::Float(8),
    Number::Float(4),
    Number::Signed(4),
    Number::Signed(2),
    Number::Unsigned(2),
    Number::Unsigned(1),
];

struct Variable {
    entry: Entry,
    number: Number,
    big_endian: bool,
    complex: bool,
    /// The number of real values, and the position in the file of the first.
    count: usize,
    start: u64,
}

pub fn open(mut file: impl Read + Seek + 'static) -> Result<Contents> {
    let file_length = file.seek(SeekFrom::End(0)).map_err(damaged)?;
    let mut variables = Vec::new();
    let mut position = 0;
    while position < file_length {
        let variable = Variable::describe(&mut file, position)?;
        position = variable.end();
        variables.push(variable);
    }
    let entries = variables.iter().map(|variable| variable.entry.clone()).collect();
    let reader = move |index: usize, _| variables[index].read(&mut file);
    Ok(Contents { entries, reader: Box::new(reader) })
}

impl Variable {
    /// Reads the header and the name that stand at `position`.
    fn describe(file: &mut (impl Read + Seek), position: u64) -> Result<Self> {
        file.seek(SeekFrom::Start(position)).map_err(damaged)?;
        let header = read_exactly(file, HEADER_BYTES)?;
        let big_endian = header[2..4] != [0, 0];
        let fields = Number::Unsigned(4).decode(&header, big_endian)?;
        let [code, rows, columns, complex, name_length] =
            std::array::from_fn(|field| fields[field] as usize);
        // The type's decimal digits are MOPT: M is 1 if big-endian, O is 0, P is the precision,
        // and T is 0 for numbers and 1 for text.
        let precision = code / 10 % 10;
        let expected_m_and_o = if big_endian { 10 } else { 0 };
        let is_valid = code / 100 == expected_m_and_o
            && precision < PRECISIONS.len()
            && complex < 2
            && (1..=LONGEST_NAME).contains(&name_length);
        if !is_valid {
            return Err(damaged("this is no MAT file"));
        }
        let class = match code % 10 {
            0 => Class::Numbers,
            1 => Class::Text,
            _ => Class::Other,
        };
        let name = read_exactly(file, name_length)?;
        let name = String::from_utf8_lossy(&name).trim_end_matches('\0').to_owned();
        Ok(Self {
            entry: Entry { name, shape: vec![rows, columns], class },
            number: PRECISIONS[precision],
            big_endian,
            complex: complex == 1,
            count: element_count(&[rows, columns])?,
            start: position + (HEADER_BYTES + name_length) as u64,
        })
    }

    /// The position after the last value.
    fn end(&self) -> u64 {
        let part_count = if self.complex { 2 } else { 1 };
        self.start + (part_count * self.count * self.number.bytes()) as u64
    }

    fn read(&self, file: &mut (impl Read + Seek)) -> Result<Value> {
        file.seek(SeekFrom::Start(self.start)).map_err(damaged)?;
        let mut read_part = || self.number.read(file, self.count, self.big_endian);
        match self.entry.class {
            Class::Numbers => {
                let real = read_part()?;
                let imaginary = if self.complex { Some(read_part()?) } else { None };
                Value::numeric(&self.entry.shape, real, imaginary)
            }
            Class::Text => Value::characters(&self.entry.shape, &read_part()?),
            _ => Ok(Value::Other),
        }
    }
}
