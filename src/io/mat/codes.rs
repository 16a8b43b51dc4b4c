//! The constants of versions 5 to 7, from MathWorks' "MAT-File Format".

pub const HEADER_BYTES: u64 = 128;
/// An element's kind and length. Elements are also padded to a multiple of this.
pub const TAG_BYTES: usize = 8;

/// What an element holds: the format's `mi` data types.
pub mod kind {
    pub const INT8: u32 = 1;
    pub const UINT8: u32 = 2;
    pub const INT16: u32 = 3;
    pub const UINT16: u32 = 4;
    pub const INT32: u32 = 5;
    pub const UINT32: u32 = 6;
    pub const SINGLE: u32 = 7;
    pub const DOUBLE: u32 = 9;
    pub const INT64: u32 = 12;
    pub const UINT64: u32 = 13;
    pub const MATRIX: u32 = 14;
    pub const COMPRESSED: u32 = 15;
    pub const UTF8: u32 = 16;
    pub const UTF16: u32 = 17;
    pub const UTF32: u32 = 18;
}

/// What an array is: the format's `mx` classes. All from `DOUBLE` to `UINT64` are numeric.
pub mod class {
    pub const CELL: u32 = 1;
    pub const STRUCT: u32 = 2;
    pub const CHAR: u32 = 4;
    pub const SPARSE: u32 = 5;
    pub const DOUBLE: u32 = 6;
    pub const SINGLE: u32 = 7;
    pub const UINT8: u32 = 9;
    pub const UINT64: u32 = 15;
    /// Objects such as tables. The document leaves this class out; the name is scipy's.
    pub const OPAQUE: u32 = 17;
}

/// The parts of an array's flags.
pub mod flag {
    pub const CLASS: u32 = 0xFF;
    pub const LOGICAL: u32 = 0x200;
    pub const COMPLEX: u32 = 0x800;
}
