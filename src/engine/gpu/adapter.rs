//! An open GPU: its buffers, and its faults as errors.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use wgpu::{BufferUsages, DeviceType};

use super::shaders::Shaders;
use crate::base::{Error, Kind, Result};

/// The arenas of one group take no more, so that a laptop's GPU keeps memory for its display.
const MOST_BYTES: u64 = 1 << 31;
/// An empty buffer cannot be bound.
const LEAST_BYTES: u64 = 16;

pub struct Gpu {
    pub name: String,
    pub(in crate::engine) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    /// Whether a CPU stands in for the GPU, as with lavapipe.
    pub(super) software: bool,
    pub(super) shaders: Shaders,
    first_fault: Arc<OnceLock<String>>,
    reservation: Mutex<()>,
}

pub fn failure(cause: impl std::fmt::Display) -> Error {
    let remedy = "Use device=cpu, or close other programs that use it.";
    Error::new(Kind::Device, format!("The GPU failed: {cause}. {remedy}"))
}

/// Which adapters will do.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Any,
    FasterThanCpu,
}

impl Gpu {
    /// The fastest adapter, if it is of the wanted kind.
    pub fn open(wanted: Wanted) -> Result<Self> {
        let Some(adapter) = find_adapter(wanted) else {
            let remedy = "Install its Vulkan, Metal or DirectX 12 driver, or use device=cpu.";
            return Err(Error::new(Kind::Device, format!("No GPU was found. {remedy}")));
        };
        let request =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&request)).map_err(failure)?;
        let first_fault = catch_faults(&device);
        let info = adapter.get_info();
        let gpu = Self {
            name: format!("gpu: {} ({})", info.name, info.backend),
            software: info.device_type == DeviceType::Cpu,
            shaders: Shaders::compile(&device),
            device,
            queue,
            first_fault,
            reservation: Mutex::default(),
        };
        gpu.check()?;
        Ok(gpu)
    }

    /// One trainer at a time has the device's memory, for as long as it keeps the guard.
    pub(super) fn reserve(&self) -> MutexGuard<'_, ()> {
        self.reservation.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails once the device has reported a fault.
    pub(super) fn check(&self) -> Result<()> {
        match self.first_fault.get() {
            Some(error) => Err(failure(error)),
            None => Ok(()),
        }
    }

    /// Waits until all submitted work is done.
    pub(super) fn wait(&self) -> Result<()> {
        self.check()?;
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(failure)?;
        self.check()
    }

    /// In bytes.
    pub(super) fn largest_binding(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(MOST_BYTES)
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

fn find_adapter(wanted: Wanted) -> Option<wgpu::Adapter> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let request = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&request)).ok()?;
    if wanted == Wanted::FasterThanCpu && !is_powerful(&adapter.get_info()) {
        return None;
    }
    Some(adapter)
}

/// Whether it is a discrete GPU, or the integrated one of a Mac.
fn is_powerful(info: &wgpu::AdapterInfo) -> bool {
    match info.device_type {
        DeviceType::DiscreteGpu => true,
        DeviceType::IntegratedGpu => info.backend == wgpu::Backend::Metal,
        _ => false,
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
