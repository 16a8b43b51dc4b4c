//! The choice of back end.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gpu::Gpu;
use crate::base::{Result, Run};

/// Several fits for each thread, so that few threads wait for the last one.
const FITS_PER_THREAD: usize = 8;
/// Enough fits for one dispatch to fill a large GPU.
const FITS_PER_GPU: usize = 1024;

/// Where deep models train. auto is the CPU; gpu takes the fastest adapter, or the one that the
/// environment variable BNKIT_GPU names.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeviceChoice {
    #[default]
    Auto,
    Cpu,
    Gpu,
}

/// Where training runs.
#[derive(Clone)]
pub enum Device {
    Cpu,
    Gpu(Arc<Gpu>),
}

impl Device {
    /// Only a deep model can use a GPU. No driver is touched unless that is the answer.
    pub fn choose(choice: DeviceChoice, is_deep: bool) -> Result<Self> {
        Ok(match choice {
            DeviceChoice::Gpu if is_deep => Self::Gpu(Gpu::open()?.into()),
            // Nobody has measured when a real GPU gains, so `auto` takes none.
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
