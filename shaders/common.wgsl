// The kernel's arguments and buffers. The files of this folder are compiled as one text, after the
// constants that src/engine/gpu/kernel.rs defines. It also repeats the structs.

// One instruction. Each routine says what it keeps in `sizes`, `integers` and `floats`.
struct Call {
    routine: u32,
    // The number of items of work, and of the rounds in which a workgroup gets through them.
    count: u32,
    rounds: u32,
    // Whether to add to the output.
    accumulate: u32,
    // A map's function, and whether the third input is a product's bias.
    formula: u32,
    has_bias: u32,
    // Where the three inputs and the output start in `memory`, and how far apart two fits' are.
    offsets: vec4<u32>,
    fit_strides: vec4<u32>,
    // Along each axis, the strides of those four.
    strides: array<vec4<u32>, 4>,
    sizes: vec4<u32>,
    reduced: vec4<u32>,
    integers: vec4<u32>,
    floats: vec4<f32>,
}

// One dispatch: its calls, and what changes from step to step.
struct Launch {
    first_call: u32,
    end_call: u32,
    first_fit: u32,
    // The workgroups that share a fit.
    parts: u32,
    step: u32,
    epoch: u32,
    // The batch's first position in the epoch's order.
    position: u32,
    step_length: f32,
    epsilon: f32,
}

struct Fit {
    key: vec2<u32>,
    // Where its own tables start in `memory`. Neighbours may have the same.
    own_tables: u32,
}

// Not uniform buffers: lavapipe compiles a shader again whenever one of those changes.
@group(0) @binding(0) var<storage, read> launch: Launch;
@group(0) @binding(1) var<storage, read> calls: array<Call>;
@group(0) @binding(2) var<storage, read> fits: array<Fit>;
@group(0) @binding(3) @coherent var<storage, read_write> memory: array<f32>;
// Tables and sparse matrices, which all fits share.
@group(1) @binding(0) var<storage, read> tables: array<u32>;

var<workgroup> staged: array<vec4<f32>, STAGED>;

// A thread works on four values at once, its lanes. That divides the cost of finding them by four,
// and lets their loads wait together.
const LANES = vec4(0u, 1u, 2u, 3u);

fn load(places: vec4<u32>) -> vec4<f32> {
    return vec4(memory[places.x], memory[places.y], memory[places.z], memory[places.w]);
}

// The first lane is always wanted.
fn store(places: vec4<u32>, values: vec4<f32>, wanted: vec4<bool>) {
    memory[places.x] = values.x;
    if wanted.y { memory[places.y] = values.y; }
    if wanted.z { memory[places.z] = values.z; }
    if wanted.w { memory[places.w] = values.w; }
}

// Writes a call's outputs, or adds to them. Unwanted lanes too must have places in the output.
fn put(call: Call, places: vec4<u32>, values: vec4<f32>, wanted: vec4<bool>) {
    var totals = values;
    if call.accumulate != 0u {
        totals += load(places);
    }
    store(places, totals, wanted);
}

fn leaky(values: vec4<f32>, signs: vec4<f32>, slope: f32) -> vec4<f32> {
    return select(values * slope, values, signs > vec4(0.0));
}
