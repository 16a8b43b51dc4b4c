//! NumPy's `.npy` and `.npz`.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use ndarray_npy::npy::header::Header;

use super::archive::{Archive, Class, Entry};
use super::numbers::{Number, damaged, element_count, read_exactly};
use super::value::Value;
use crate::base::Result;

/// A plain array's header is a tenth of this.
const LONGEST_HEADER: usize = 1024;

pub fn open_one(file: File) -> Result<Archive> {
    let mut file = BufReader::new(file);
    let entries = vec![entry("array", &mut file)?];
    let reader = move |_, _| file.rewind().map_err(damaged).and_then(|()| value(&mut file));
    Ok(Archive { entries, reader: Box::new(reader) })
}

pub fn open_many(file: File) -> Result<Archive> {
    let mut zip = zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let count = zip.len();
    let describe = |number| {
        let mut member = zip.by_index(number).map_err(damaged)?;
        let name = String::from_utf8_lossy(member.name_raw()).trim_end_matches(".npy").to_owned();
        Ok(entry(&name, &mut member).unwrap_or(Entry {
            name,
            shape: Vec::new(),
            class: Class::Other,
        }))
    };
    let entries = (0..count).map(describe).collect::<Result<_>>()?;
    let reader = move |number, _| value(&mut zip.by_index(number).map_err(damaged)?);
    Ok(Archive { entries, reader: Box::new(reader) })
}

/// The header, and its type such as `<f8`; an empty type for records.
fn header(from: &mut dyn Read) -> Result<(Header, String)> {
    let mut bytes = read_exactly(from, 12)?;
    let (start, length) = (
        if bytes[6] == 1 { 10 } else { 12 },
        usize::from(u16::from_le_bytes([bytes[8], bytes[9]])),
    );
    if !bytes.starts_with(b"\x93NUMPY")
        || length > LONGEST_HEADER
        || start == 12 && bytes[10..] != [0, 0]
    {
        return Err(damaged("this is no plain NumPy array"));
    }
    bytes.extend(read_exactly(from, (start + length).saturating_sub(12))?);
    // The literal parser's time doubles with each level of brackets.
    if bytes[start..].iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(crate::base::bad_data!(
            "Arrays of records are not supported. Save plain numbers."
        ));
    }
    let header = Header::from_reader(&mut &bytes[..]).map_err(damaged)?;
    let stored = header.type_descriptor.as_string().cloned().unwrap_or_default();
    Ok((header, stored))
}

fn entry(name: &str, from: &mut dyn Read) -> Result<Entry> {
    let (header, stored) = header(from)?;
    let class = match stored.get(1..2) {
        Some("f" | "i" | "u" | "b") => Class::Numbers,
        Some("U" | "S") => Class::Text,
        _ => Class::Other,
    };
    Ok(Entry { name: name.into(), shape: header.shape, class })
}

fn value(from: &mut dyn Read) -> Result<Value> {
    let (header, stored) = header(from)?;
    let (count, big_endian) = (element_count(&header.shape)?, stored.starts_with('>'));
    let width: usize = stored.get(2..).and_then(|width| width.parse().ok()).unwrap_or(0);
    let number = match stored.get(1..2) {
        Some("f") => Number::Float(width),
        Some("i") => Number::Signed(width),
        Some("u" | "b") => Number::Unsigned(width),
        Some(kind @ ("U" | "S")) if width > 0 => {
            let codes = Number::Unsigned(if kind == "U" { 4 } else { 1 }).read(
                from,
                element_count(&[count, width])?,
                big_endian,
            )?;
            let text = |codes: &[f64]| {
                codes
                    .iter()
                    .filter_map(|&code| char::from_u32(code as u32).filter(|&c| c != '\0'))
                    .collect()
            };
            return Ok(Value::Text(codes.chunks(width).map(text).collect()));
        }
        _ => return Ok(Value::Other),
    };
    let shape = IxDyn(&header.shape).set_f(header.layout.is_fortran());
    ArrayD::from_shape_vec(shape, number.read(from, count, big_endian)?)
        .map(Value::Numbers)
        .map_err(damaged)
}
