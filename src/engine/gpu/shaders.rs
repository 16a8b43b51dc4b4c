//! The kernels in `shaders/`, compiled, and the structs and constants of `common.wgsl`.

use bytemuck::{Pod, Zeroable};

use crate::engine::op::Function;
use crate::engine::optimiser::{BETA1, BETA2};

macro_rules! kernels {
    ($($name:ident $file:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Kernel { $($name),* }

        /// In the order of [`Kernel`].
        const SOURCES: &[&str] = &[$(include_str!(concat!("../../../shaders/", $file))),*];
    };
}
kernels! {
    Map "map.wgsl",
    Product "product.wgsl",
    Rows "rows.wgsl",
    Take "take.wgsl",
    Spread "spread.wgsl",
    Sparse "sparse.wgsl",
    Dropout "dropout.wgsl",
    Shuffle "shuffle.wgsl",
    Update "update.wgsl",
}

/// Stands for an absent offset or axis.
pub const NONE: u32 = u32::MAX;
/// The threads of a workgroup.
pub const THREADS: usize = 128;
/// The most workgroups along x; more go along z.
pub const GROUPS_ACROSS: usize = 32_768;
/// The side of a tile in `product.wgsl`.
pub const TILE: usize = 32;
/// The bytes of a [`Call`] and of a [`Clock`]: every adapter can bind at multiples of this.
pub const SLOT: usize = 256;

/// One instruction. Each kernel's file says what it keeps in `sizes`, `integers` and `floats`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Call {
    /// Where the three inputs and the output start in a fit's arena.
    pub offsets: [u32; 4],
    pub strides: [[u32; 4]; 4],
    pub sizes: [u32; 4],
    /// The lengths that are summed over, along each axis.
    pub reduced: [u32; 4],
    pub integers: [u32; 4],
    pub floats: [f32; 4],
    /// The number of items of work.
    pub count: u32,
    pub arena_length: u32,
    pub accumulate: u32,
    /// Where a bias row starts, or [`NONE`].
    pub bias: u32,
    pub padding: [u32; 24],
}

/// What changes from step to step.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Clock {
    pub step: u32,
    pub epoch: u32,
    /// The batch's first position in the epoch's order.
    pub position: u32,
    pub step_length: f32,
    pub epsilon: f32,
    pub padding: [u32; 59],
}

const _: () = assert!(size_of::<Call>() == SLOT && size_of::<Clock>() == SLOT);

pub struct Shaders {
    /// Bind group 0: the call, the clock, the arenas and the keys.
    pub group_layout: wgpu::BindGroupLayout,
    /// Bind group 1: a table or a sparse matrix, which all fits share.
    pub shared_layout: wgpu::BindGroupLayout,
    pipelines: Vec<wgpu::ComputePipeline>,
}

impl Shaders {
    pub fn compile(device: &wgpu::Device) -> Self {
        let call = Access::Slot;
        let clock = Access::Slot;
        let arenas = Access::Write;
        let keys = Access::Read;
        let group_layout = layout(device, &[call, clock, arenas, keys]);
        let shared_layout = layout(device, &[Access::Read]);
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&group_layout), Some(&shared_layout)],
            immediate_size: 0,
        });
        let prelude = prelude();
        let pipelines = SOURCES
            .iter()
            .map(|source| pipeline(device, &pipeline_layout, format!("{prelude}{source}")))
            .collect();
        Self { group_layout, shared_layout, pipelines }
    }

    pub fn pipeline(&self, kernel: Kernel) -> &wgpu::ComputePipeline {
        &self.pipelines[kernel as usize]
    }
}

/// How kernels use a bound buffer.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    /// They read one [`SLOT`], at an offset that each dispatch gives.
    Slot,
}

fn layout(device: &wgpu::Device, bindings: &[Access]) -> wgpu::BindGroupLayout {
    let mut entries = Vec::new();
    for (binding, &access) in (0..).zip(bindings) {
        let ty = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only: access != Access::Write },
            has_dynamic_offset: access == Access::Slot,
            min_binding_size: None,
        };
        let visibility = wgpu::ShaderStages::COMPUTE;
        entries.push(wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None });
    }
    let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
    device.create_bind_group_layout(&descriptor)
}

/// What stands before every kernel: the constants that Rust defines, and `common.wgsl`.
fn prelude() -> String {
    let mut text = String::new();
    for function in Function::ALL {
        let name = format!("{function:?}").to_uppercase();
        text += &format!("const {name}: u32 = {}u;\n", function as u8);
    }
    text += &format!("const NONE: u32 = {NONE}u;\nconst THREADS: u32 = {THREADS}u;\n");
    text += &format!("const GROUPS_ACROSS: u32 = {GROUPS_ACROSS}u;\nconst TILE: u32 = {TILE}u;\n");
    text += &format!("const BETA1: f32 = {BETA1};\nconst BETA2: f32 = {BETA2};\n");
    text + include_str!("../../../shaders/common.wgsl")
}

fn pipeline(
    device: &wgpu::Device,
    layout: &wgpu::PipelineLayout,
    source: String,
) -> wgpu::ComputePipeline {
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    let compilation_options = wgpu::PipelineCompilationOptions {
        // Each kernel writes its workgroup memory before it reads it.
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(layout),
        module: &module,
        entry_point: None,
        compilation_options,
        cache: None,
    })
}
