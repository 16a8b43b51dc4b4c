//! An open GPU: its buffers, and its faults as errors.

use std::sync::{Arc, OnceLock};

use wgpu::{BufferUsages, DeviceType};

use super::budget::Budget;
use super::finding::{describe, find_adapter};
use super::kernel::Kernel;
use crate::base::{Error, Kind, Result};

/// One group of fits takes no more, so that a laptop's GPU keeps memory for its display.
const MOST_BYTES: u64 = 1 << 31;
/// Windows resets a GPU that is busy for two seconds. This is a quarter of a second, at the 1e11
/// instructions a second of a slow one.
const MOST_COST: usize = 25_000_000_000;
/// An empty buffer cannot be bound.
const LEAST_BYTES: u64 = 16;

pub struct Gpu {
    pub name: String,
    pub(in crate::engine) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) kind: DeviceType,
    pub(super) kernel: Kernel,
    /// In values.
    pub(in crate::engine) largest_binding: usize,
    /// Over all threads, what one submission may cost.
    pub(in crate::engine) most_cost: usize,
    pub(super) budget: Budget,
    first_fault: Arc<OnceLock<String>>,
}

pub fn failure(cause: impl std::fmt::Display) -> Error {
    let remedy = "Use device=cpu, or close other programs that use it.";
    Error::new(Kind::Device, format!("The GPU failed: {cause}. {remedy}"))
}

/// The size of so many values.
pub fn bytes(value_count: usize) -> u64 {
    size_of::<f32>() as u64 * value_count as u64
}

impl Gpu {
    /// The named adapter, or else the fastest.
    pub fn open() -> Result<Self> {
        let adapter = find_adapter()?;
        let info = adapter.get_info();
        // On Vulkan, a barrier makes writes visible only in a buffer that is marked coherent.
        let required_features = match info.backend {
            wgpu::Backend::Vulkan => {
                adapter.features() & wgpu::Features::MEMORY_DECORATION_COHERENT
            }
            _ => wgpu::Features::empty(),
        };
        let request = wgpu::DeviceDescriptor {
            required_features,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&request)).map_err(failure)?;
        let first_fault = catch_faults(&device);
        let limits = device.limits();
        let most_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let largest_binding = (most_bytes.min(MOST_BYTES) / bytes(1)) as usize;
        // An integrated GPU takes its memory from the host.
        let resident_groups = if info.device_type == DeviceType::DiscreteGpu { 2 } else { 1 };
        let gpu = Self {
            name: format!("gpu: {}", describe(&info)),
            kind: info.device_type,
            kernel: Kernel::compile(&device),
            largest_binding,
            most_cost: MOST_COST,
            budget: Budget::new(resident_groups * largest_binding),
            device,
            queue,
            first_fault,
        };
        gpu.check()?;
        Ok(gpu)
    }

    /// Fails once the device has reported a fault.
    pub(super) fn check(&self) -> Result<()> {
        match self.first_fault.get() {
            Some(error) => Err(failure(error)),
            None => Ok(()),
        }
    }

    pub(super) fn submit(&self, encoder: wgpu::CommandEncoder) -> Result<wgpu::SubmissionIndex> {
        let submission = self.queue.submit([encoder.finish()]);
        self.check()?;
        submission.ok_or_else(|| failure("it took no commands"))
    }

    pub(super) fn wait_for(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        self.check()?;
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        self.device.poll(wait).map_err(failure)?;
        self.check()
    }

    /// A new buffer of zeros, which the host can write to.
    pub(super) fn buffer(&self, bytes: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes.max(LEAST_BYTES),
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        if pollster::block_on(scope.pop()).is_some() {
            let megabytes = bytes >> 20;
            let message = format!("The GPU lacks {megabytes} MB of free memory. Use device=cpu.");
            return Err(Error::new(Kind::Memory, message));
        }
        self.check()?;
        Ok(buffer)
    }

    /// A new buffer with these contents, for kernels to read.
    pub(super) fn upload(&self, bytes: &[u8]) -> Result<wgpu::Buffer> {
        let buffer = self.buffer(bytes.len() as u64, BufferUsages::STORAGE)?;
        self.queue.write_buffer(&buffer, 0, bytes);
        Ok(buffer)
    }

    /// Binds the resources in order, from binding 0 on.
    pub(super) fn bind<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        self.device.create_bind_group(&descriptor)
    }
}

/// Keeps the first fault that wgpu reports, which by default it would panic on.
fn catch_faults(device: &wgpu::Device) -> Arc<OnceLock<String>> {
    let first_fault = Arc::new(OnceLock::new());
    let for_errors = Arc::clone(&first_fault);
    device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
        for_errors.get_or_init(|| error.to_string());
    }));
    let for_loss = Arc::clone(&first_fault);
    device.set_device_lost_callback(move |_, message| {
        for_loss.get_or_init(|| format!("the device was lost {message}"));
    });
    first_fault
}
