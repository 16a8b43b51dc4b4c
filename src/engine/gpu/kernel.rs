//! The one kernel of `shaders/`, compiled, and the structs and constants that it shares with Rust.

use bytemuck::{Pod, Zeroable};

use crate::engine::op::Function;
use crate::engine::optimiser::{BETA1, BETA2};
use crate::engine::random::SHUFFLE;

const SOURCES: [&str; 7] = [
    include_str!("../../../shaders/common.wgsl"),
    include_str!("../../../shaders/main.wgsl"),
    include_str!("../../../shaders/map.wgsl"),
    include_str!("../../../shaders/product.wgsl"),
    include_str!("../../../shaders/random.wgsl"),
    include_str!("../../../shaders/rows.wgsl"),
    include_str!("../../../shaders/update.wgsl"),
];

/// What the kernel can do for a [`Call`].
#[derive(Clone, Copy, Debug)]
pub enum Routine {
    Map,
    Product,
    Update,
    Rows,
    OwnRows,
    Targets,
    Take,
    Spread,
    Sparse,
    Dropout,
    Shuffle,
}

impl Routine {
    const ALL: [Self; 11] = {
        use Routine::*;
        [Map, Product, Update, Rows, OwnRows, Targets, Take, Spread, Sparse, Dropout, Shuffle]
    };
}

/// The threads of a workgroup.
pub const THREADS: usize = 128;
/// The values that a thread works on at once.
pub const LANES: usize = 4;
/// The vectors of a workgroup's own memory: the 16 KB that every adapter has.
pub const STAGED: usize = 1024;

/// One instruction. Each routine says what it keeps in `sizes`, `integers` and `floats`.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Call {
    pub routine: u32,
    /// The number of items of work, and of the rounds in which a workgroup gets through them.
    pub count: u32,
    pub rounds: u32,
    pub accumulate: u32,
    /// A map's [`Function`].
    pub formula: u32,
    /// Whether the third input is a product's bias.
    pub has_bias: u32,
    pub padding: [u32; 2],
    /// Where the three inputs and the output start, and how far apart two fits' are.
    pub offsets: [u32; 4],
    pub fit_strides: [u32; 4],
    /// Along each axis, the strides of those four.
    pub strides: [[u32; 4]; 4],
    pub sizes: [u32; 4],
    /// The lengths that are summed over, along each axis.
    pub reduced: [u32; 4],
    pub integers: [u32; 4],
    pub floats: [f32; 4],
}

/// What changes from step to step.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Clock {
    pub step: u32,
    pub epoch: u32,
    /// The batch's first position in the epoch's order.
    pub position: u32,
    pub step_length: f32,
    pub epsilon: f32,
}

/// One dispatch.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Launch {
    pub first_call: u32,
    pub end_call: u32,
    pub first_fit: u32,
    /// The workgroups that share a fit.
    pub parts: u32,
    pub clock: Clock,
    /// Up to 256 bytes, at whose multiples every adapter can bind.
    pub padding: [u32; 55],
}

const _: () = assert!(size_of::<Launch>() == 256);

/// `Fit` in `common.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct FitRecord {
    pub key: [u32; 2],
    pub own_tables: u32,
    pub padding: u32,
}

/// Shaders count in 32 bits.
pub fn to_u32s(values: [usize; 4]) -> [u32; 4] {
    values.map(|value| value as u32)
}

pub struct Kernel {
    /// Bind group 0: the launch, the calls, the fits' records and their memory.
    pub group_layout: wgpu::BindGroupLayout,
    /// Bind group 1: tables and sparse matrices, which all fits share.
    pub tables_layout: wgpu::BindGroupLayout,
    pub pipeline: wgpu::ComputePipeline,
}

impl Kernel {
    pub fn compile(device: &wgpu::Device) -> Self {
        let group_layout =
            layout(device, &[Access::ReadPart, Access::Read, Access::Read, Access::Write]);
        let tables_layout = layout(device, &[Access::Read]);
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&group_layout), Some(&tables_layout)],
            immediate_size: 0,
        });
        let compilation_options = wgpu::PipelineCompilationOptions {
            // Each routine writes workgroup memory before it reads it.
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&pipeline_layout),
            module: &module(device),
            entry_point: None,
            compilation_options,
            cache: None,
        });
        Self { group_layout, tables_layout, pipeline }
    }
}

/// How the kernel uses a bound buffer.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    /// From an offset that each dispatch gives.
    ReadPart,
}

fn layout(device: &wgpu::Device, bindings: &[Access]) -> wgpu::BindGroupLayout {
    let mut entries = Vec::new();
    for (binding, &access) in (0..).zip(bindings) {
        let ty = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only: access != Access::Write },
            has_dynamic_offset: access == Access::ReadPart,
            min_binding_size: None,
        };
        let visibility = wgpu::ShaderStages::COMPUTE;
        entries.push(wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None });
    }
    let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
    device.create_bind_group_layout(&descriptor)
}

/// The constants that Rust defines, in WGSL.
fn constants() -> String {
    let functions = Function::ALL.map(|function| (format!("{function:?}"), function as usize));
    let routines = Routine::ALL.map(|routine| (format!("{routine:?}"), routine as usize));
    let sizes = [("THREADS".into(), THREADS), ("STAGED".into(), STAGED)];
    let mut text = format!("const BETA1: f32 = {BETA1};\nconst BETA2: f32 = {BETA2};\n");
    text += &format!("const SHUFFLE_STREAM: u32 = {SHUFFLE}u;\n");
    for (name, value) in [&functions[..], &routines, &sizes].concat() {
        text += &format!("const {}: u32 = {value}u;\n", name.to_uppercase());
    }
    text
}

#[expect(
    unsafe_code,
    reason = "the kernel's inner loops are short, and checks would dominate them"
)]
fn module(device: &wgpu::Device) -> wgpu::ShaderModule {
    let mut text = constants() + &SOURCES.concat();
    if !device.features().contains(wgpu::Features::MEMORY_DECORATION_COHERENT) {
        text = text.replace("@coherent", "");
    }
    let source = wgpu::ShaderSource::Wgsl(text.into());
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: false,
        int_div_checks: false,
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    let descriptor = wgpu::ShaderModuleDescriptor { label: None, source };
    // SAFETY: every loop counts up to a size, except the shuffle's, which follows a permutation's
    // cycle and so returns to its start. Every divisor is a size, and no tensor is empty.
    unsafe { device.create_shader_module_trusted(descriptor, checks) }
}
