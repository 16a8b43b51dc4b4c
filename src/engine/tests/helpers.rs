//! Devices to test on, short training runs, and comparison within a tolerance.

use std::ops::Range;
use std::sync::OnceLock;

use ndarray::Array2;

use crate::base::{Key, Run};
use crate::engine::DeviceChoice;
use crate::engine::device::Device;
use crate::engine::train::Trainer;
use crate::engine::training::{Fit, Session};

/// The CPU, and any adapter. CI must have one.
pub fn devices() -> &'static [Device] {
    static DEVICES: OnceLock<Vec<Device>> = OnceLock::new();
    DEVICES.get_or_init(|| match Device::choose(DeviceChoice::Gpu, true) {
        Ok(gpu) => vec![Device::Cpu, gpu],
        Err(fault) => {
            assert!(std::env::var_os("CI").is_none(), "{fault}");
            eprintln!("skipped on the GPU: {fault}");
            vec![Device::Cpu]
        }
    })
}

/// For each fit: each epoch's tally, and the final weights.
pub fn train<'f>(
    trainer: &Trainer,
    device: &Device,
    fit: impl Fn(usize) -> Fit<'f> + Sync,
    (fits, epochs, control): (usize, usize, f32),
) -> Vec<(Vec<f32>, Vec<f32>)> {
    let drive = |mut session: Box<dyn Session + '_>, group: Range<usize>, _: &Run| {
        let controls = vec![control; group.len()];
        let mut tallies = vec![Vec::new(); group.len()];
        for _ in 0..epochs {
            for (history, tally) in tallies.iter_mut().zip(session.epoch(0, &controls)?) {
                history.push(tally);
            }
        }
        Ok(tallies.into_iter().zip(session.weights()?).collect())
    };
    trainer.train((device, &Run::new(2)), fits, fit, drive).unwrap()
}

/// The tolerance is relative to the Euclidean norm of the expected values.
pub fn assert_close(name: &str, actual: &[f32], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len(), "{name}");
    let squares = actual.iter().zip(expected).map(|(&a, b)| (f64::from(a) - b).powi(2));
    let error = squares.sum::<f64>().sqrt();
    let norm = expected.iter().map(|value| value * value).sum::<f64>().sqrt();
    assert!(error <= tolerance * norm, "{name}: error {error:e} of norm {norm:e}");
}

/// Standard normal values.
pub fn noise(rows: usize, columns: usize, key: Key) -> Array2<f32> {
    let mut normal = key.normals();
    Array2::from_shape_simple_fn((rows, columns), || normal() as f32)
}
