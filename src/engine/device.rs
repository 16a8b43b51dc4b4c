//! The choice of back end.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gpu::{Gpu, Wanted, may_be_ours};
use crate::base::{Result, Run};

/// With fewer fits on the same data than this, a GPU would stand mostly idle.
const WORTH_A_GPU: usize = 100;

/// Several fits for each thread, so that few threads wait for the last one.
const FITS_PER_THREAD: usize = 8;
/// Enough fits for one dispatch to fill a large GPU.
const FITS_PER_GPU: usize = 1024;

/// Where deep models train. auto takes a hardware GPU only for many permutations; gpu takes any
/// adapter.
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
    /// `fits_together` is how many neural networks are to be trained on the same data. With none,
    /// as for a linear model, the answer is always the CPU. No driver is touched unless a GPU may
    /// be the answer.
    pub fn choose(choice: DeviceChoice, fits_together: usize) -> Result<Self> {
        Ok(match choice {
            DeviceChoice::Gpu if fits_together > 0 => Self::Gpu(Gpu::open(Wanted::Any)?.into()),
            DeviceChoice::Auto if fits_together >= WORTH_A_GPU && may_be_ours() => {
                Gpu::open(Wanted::FasterThanCpu).map_or(Self::Cpu, |gpu| Self::Gpu(gpu.into()))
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
