//! The GPU back end. Each fit has its own arena in one buffer, so a dispatch advances all of them.

mod calls;
mod group;

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use self::calls::{KERNELS, Plan};
use self::group::Group;
use super::op::Function;
use super::optimiser::{BETA1, BETA2};
use super::train::{Fit, Session, Trainer};
use crate::base::{Error, Kind, Result, Run};

/// The arenas of one group take no more, so that a laptop's GPU keeps room for its display.
const MOST_BYTES: u64 = 1 << 31;

pub struct Gpu {
    pub name: String,
    pub(super) device: wgpu::Device,
    queue: wgpu::Queue,
    software: bool,
    layouts: [wgpu::BindGroupLayout; 2],
    pipelines: Vec<wgpu::ComputePipeline>,
    /// The first fault that wgpu reported, which by default it would panic on.
    fault: Arc<Mutex<Option<String>>>,
    /// One trainer at a time has the device's memory.
    turn: Mutex<()>,
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Kind::Device,
        format!("The GPU failed: {cause}. Use device=cpu, or close other programs that use it."),
    )
}

impl Gpu {
    /// The fastest adapter; with `worthwhile`, only one that is likely to beat the CPU.
    pub fn open(worthwhile: bool) -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let wanted = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let none = || {
            Error::new(
                Kind::Device,
                "No GPU was found. Install its Vulkan, Metal or DirectX 12 driver, or use device=cpu.",
            )
        };
        let adapter = pollster::block_on(instance.request_adapter(&wanted)).map_err(|_| none())?;
        let info = adapter.get_info();
        let strong = info.device_type == wgpu::DeviceType::DiscreteGpu
            || info.backend == wgpu::Backend::Metal
                && info.device_type == wgpu::DeviceType::IntegratedGpu;
        if worthwhile && !strong {
            return Err(none());
        }
        let request =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&request)).map_err(failure)?;
        let fault = Arc::new(Mutex::new(None));
        let remember = |fault: Arc<Mutex<Option<String>>>| {
            move |message: String| {
                _ = fault.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(message)
            }
        };
        let (on_error, on_loss) = (remember(fault.clone()), remember(fault.clone()));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| on_error(error.to_string())));
        device.set_device_lost_callback(move |_, message| {
            on_loss(format!("the device was lost {message}"))
        });
        let (layouts, pipelines) = pipelines(&device);
        let (name, software) = (
            format!("gpu: {} ({})", info.name, info.backend),
            info.device_type == wgpu::DeviceType::Cpu,
        );
        let gpu = Self {
            name,
            device,
            queue,
            software,
            layouts,
            pipelines,
            fault,
            turn: Mutex::default(),
        };
        gpu.check().map(|()| gpu)
    }

    fn check(&self) -> Result<()> {
        self.fault
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .as_ref()
            .map_or(Ok(()), |fault| Err(failure(fault)))
    }

    fn wait(&self) -> Result<()> {
        self.check()?;
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(failure)?;
        self.check()
    }

    fn largest_binding(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(MOST_BYTES)
    }

    fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size.max(16),
            usage,
            mapped_at_creation: false,
        });
        match pollster::block_on(scope.pop()) {
            Some(_) => Err(Error::new(
                Kind::Memory,
                format!("The GPU lacks {} MB of free memory. Use device=cpu.", size >> 20),
            )),
            None => self.check().map(|()| buffer),
        }
    }

    fn upload(&self, bytes: &[u8], usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        self.buffer(bytes.len() as u64, usage)
            .inspect(|buffer| self.queue.write_buffer(buffer, 0, bytes))
    }
}

fn pipelines(device: &wgpu::Device) -> ([wgpu::BindGroupLayout; 2], Vec<wgpu::ComputePipeline>) {
    // Each binding as (written, bound at a changing offset).
    let layout = |kinds: &[(bool, bool)]| {
        let entry = |(binding, &(written, has_dynamic_offset)): (u32, &(bool, bool))| {
            let ty = wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: !written },
                has_dynamic_offset,
                min_binding_size: None,
            };
            wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty,
                count: None,
            }
        };
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &(0..).zip(kinds).map(entry).collect::<Vec<_>>(),
        })
    };
    let layouts = [
        layout(&[(false, true), (false, true), (true, false), (false, false)]),
        layout(&[(false, false)]),
    ];
    let shared = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &[Some(&layouts[0]), Some(&layouts[1])],
        immediate_size: 0,
    });
    let functions: String = Function::ALL
        .iter()
        .map(|&function| {
            format!(
                "const {}: u32 = {}u;\n",
                format!("{function:?}").to_uppercase(),
                function as u8
            )
        })
        .collect();
    let common = format!(
        "{functions}const BEATS: u32 = GREATER;\nconst BETA1: f32 = {BETA1};\nconst BETA2: f32 = {BETA2};\n{}",
        include_str!("../../../shaders/common.wgsl")
    );
    let compile = |source: &&str| {
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(format!("{common}{source}").into()),
        });
        let compilation_options = wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        };
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&shared),
            module: &module,
            entry_point: None,
            compilation_options,
            cache: None,
        })
    };
    let pipelines = KERNELS.iter().map(compile).collect();
    (layouts, pipelines)
}

type Drive<'a, T> = &'a dyn Fn(&mut dyn Session, Range<usize>, &Run) -> Result<Vec<T>>;

/// Trains the fits in groups as large as the adapter can bind and hold.
pub fn train<T>(
    gpu: &Gpu,
    trainer: &Trainer,
    count: usize,
    fit: &(dyn Fn(usize) -> Fit + Sync),
    drive: Drive<T>,
    run: &Run,
) -> Result<Vec<Vec<T>>> {
    let _turn = gpu.turn.lock().unwrap_or_else(PoisonError::into_inner);
    run.check()?;
    let plan = Plan::new(gpu, trainer, fit(0).targets.dim())?;
    let bytes = 4 * plan.length as u64;
    let mut most = (gpu.largest_binding() / bytes) as usize;
    if most == 0 {
        return Err(failure(format!("one fit needs {} MB, more than it can bind", bytes >> 20)));
    }
    let (mut outcomes, mut start) = (Vec::new(), 0);
    while start < count {
        let fits = start..start + (count - start).div_ceil((count - start).div_ceil(most));
        let arena = match gpu.buffer(
            bytes * fits.len() as u64,
            wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
        ) {
            Err(fault) if fault.kind == Kind::Memory && fits.len() > 1 => {
                most = fits.len() / 2;
                continue;
            }
            arena => arena?,
        };
        let run = &run.part(fits.len() as f64 / (count - start) as f64);
        let mut group = Group::new(
            gpu,
            (trainer, &plan),
            arena,
            run.map(fits.len(), |at| Ok(fit(start + at)))?,
            run,
        )?;
        start = fits.end;
        outcomes.push(drive(&mut group, fits, run)?);
    }
    Ok(outcomes)
}
