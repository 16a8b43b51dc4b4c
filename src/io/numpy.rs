//! NumPy's `.npy` and `.npz`, as described in `numpy.lib.format`.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use ndarray_npy::npy::header::Header;

use super::contents::{Class, Contents, Entry};
use super::numbers::{Number, damaged, element_count, read_exactly};
use super::value::Value;
use crate::base::{Result, bad_data};

/// The bytes before the header: the magic text, the version, and the header's length, which takes
/// two bytes in version 1 and four in later ones.
const SHORT_PREAMBLE: usize = 10;
const LONG_PREAMBLE: usize = 12;
/// A plain array's header is a tenth of this.
const LONGEST_HEADER: usize = 1024;

pub fn open_npy(file: File) -> Result<Contents> {
    let mut file = BufReader::new(file);
    let entries = vec![read_entry("array", &mut file)?];
    let reader = move |_, _| {
        file.rewind().map_err(damaged)?;
        read_value(&mut file)
    };
    Ok(Contents { entries, reader: Box::new(reader) })
}

pub fn open_npz(file: File) -> Result<Contents> {
    let mut zip = zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let mut entries = Vec::new();
    for index in 0..zip.len() {
        let mut member = zip.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(member.name_raw()).trim_end_matches(".npy").to_owned();
        entries.push(read_entry(&name, &mut member).unwrap_or_else(|_| Entry::unreadable(&name)));
    }
    let reader = move |index, _| read_value(&mut zip.by_index(index).map_err(damaged)?);
    Ok(Contents { entries, reader: Box::new(reader) })
}

fn read_header(from: &mut dyn Read) -> Result<Header> {
    let mut bytes = read_exactly(from, LONG_PREAMBLE)?;
    let version = bytes[6];
    let preamble = if version == 1 { SHORT_PREAMBLE } else { LONG_PREAMBLE };
    let length = usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
    let length_has_high_bytes = version != 1 && bytes[SHORT_PREAMBLE..] != [0, 0];
    let too_long = length > LONGEST_HEADER || length_has_high_bytes;
    if !bytes.starts_with(b"\x93NUMPY") || too_long {
        return Err(damaged("this is no plain NumPy array"));
    }
    bytes.extend(read_exactly(from, (preamble + length).saturating_sub(LONG_PREAMBLE))?);
    // A plain array's header opens two brackets, and the parser's time doubles with each level.
    if bytes[preamble..].iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(bad_data!("Arrays of records are not supported. Save plain numbers."));
    }
    Header::from_reader(&mut &bytes[..]).map_err(damaged)
}

/// Byte order, kind and width, such as `<f8`; empty for records.
fn dtype(header: &Header) -> &str {
    header.type_descriptor.as_string().map_or("", String::as_str)
}

fn read_entry(name: &str, from: &mut dyn Read) -> Result<Entry> {
    let header = read_header(from)?;
    let class = match dtype(&header).get(1..2) {
        Some("f" | "i" | "u" | "b") => Class::Numbers,
        Some("U" | "S") => Class::Text,
        _ => Class::Other,
    };
    Ok(Entry { name: name.into(), shape: header.shape, class })
}

fn read_value(from: &mut dyn Read) -> Result<Value> {
    let header = read_header(from)?;
    let dtype = dtype(&header);
    let count = element_count(&header.shape)?;
    let big_endian = dtype.starts_with('>');
    let width: usize = dtype.get(2..).and_then(|width| width.parse().ok()).unwrap_or(0);
    let number = match dtype.get(1..2) {
        Some("f") => Number::Float(width),
        Some("i") => Number::Signed(width),
        Some("u" | "b") => Number::Unsigned(width),
        // The width of a text is in characters, which are UTF-32 or single bytes.
        Some(kind @ ("U" | "S")) if width > 0 => {
            let character = Number::Unsigned(if kind == "U" { 4 } else { 1 });
            let codes = character.read(from, element_count(&[count, width])?, big_endian)?;
            return Ok(Value::Text(codes.chunks(width).map(unpadded_text).collect()));
        }
        _ => return Ok(Value::Other),
    };
    let shape = IxDyn(&header.shape).set_f(header.layout.is_fortran());
    let values = number.read(from, count, big_endian)?;
    ArrayD::from_shape_vec(shape, values).map(Value::Numbers).map_err(damaged)
}

fn unpadded_text(codes: &[f64]) -> String {
    codes.iter().filter_map(|&code| char::from_u32(code as u32)).filter(|&c| c != '\0').collect()
}
