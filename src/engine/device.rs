//! The choice of back end.

use std::sync::Arc;

use super::gpu::Gpu;
use crate::base::{Result, Run};

/// With fewer fits on the same data than this, a GPU would stand mostly idle.
const WORTH_A_GPU: usize = 100;

/// Several fits for each thread, so that few threads wait for the last one.
const FITS_PER_THREAD: usize = 8;
/// Enough fits for one dispatch to fill a large GPU.
const FITS_PER_GPU: usize = 1024;

/// Where training runs.
#[derive(Clone)]
pub enum Device {
    Cpu,
    Gpu(Arc<Gpu>),
}

impl Device {
    /// For `cpu`, `gpu` or `auto`, and the number of deep fits that share their data.
    /// No driver is touched unless a GPU may be the answer.
    pub fn choose(wanted: &str, fits_together: usize) -> Result<Self> {
        Ok(match wanted {
            "gpu" if fits_together > 0 => Self::Gpu(Gpu::open(false)?.into()),
            "auto" if fits_together >= WORTH_A_GPU => {
                Gpu::open(true).map_or(Self::Cpu, |gpu| Self::Gpu(gpu.into()))
            }
            _ => Self::Cpu,
        })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Cpu => "cpu",
            Self::Gpu(gpu) => &gpu.name,
        }
    }

    /// How many fits keep the device busy.
    pub fn fits_at_once(&self, run: &Run) -> usize {
        match self {
            Self::Cpu => FITS_PER_THREAD * run.threads(),
            Self::Gpu(_) => FITS_PER_GPU,
        }
    }
}
