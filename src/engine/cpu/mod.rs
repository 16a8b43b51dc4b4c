//! The CPU back end. One thread takes a whole training, whose weights then stay in its cache.
//!
//! Kernels address the arena, the flat array of all values, through raw pointers. That is sound
//! because planning has checked every view against its buffer, and the arena ends in a spare cache
//! line for vectors that read past a row.
//!
//! From the bottom up: `lanes`; the kernels `map_row`, `map`, `product`, `rows` and `update`;
//! `machine`; `session`.
#![allow(unsafe_code)]

mod lanes;
mod machine;
mod map;
mod map_row;
mod product;
mod rows;
mod session;
mod update;

pub use machine::Machine;
pub use rows::Batch;
pub use session::SingleFit;

/// The kind of processor, as far as it decides the last bits of a result.
pub fn processor() -> String {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        let vectors = if is_x86_feature_detected!("avx512f") { "AVX-512" } else { "AVX2" };
        return format!("x86_64 {vectors}");
    }
    std::env::consts::ARCH.into()
}
