// Stands before every kernel. The workgroup's y is the fit; x and z number the work within it.

// `Call`, `Clock` and the constants are repeated in src/engine/gpu/shaders.rs, which also puts a
// constant for each function, and BETA1 and BETA2, before this text.

// One instruction. Each kernel says what it keeps in `sizes`, `integers` and `floats`.
struct Call {
    // Where the three inputs and the output start in a fit's arena.
    offsets: vec4<u32>,
    strides: array<vec4<u32>, 4>,
    sizes: vec4<u32>,
    reduced: vec4<u32>,
    integers: vec4<u32>,
    floats: vec4<f32>,
    // The number of items of work, the length of a fit's arena, and whether to add to the output.
    count: u32,
    arena_length: u32,
    accumulate: u32,
    // Where a bias row starts, or NONE.
    bias: u32,
}

// What changes from step to step.
struct Clock {
    step: u32,
    epoch: u32,
    // The batch's first position in the epoch's order.
    position: u32,
    step_length: f32,
    epsilon: f32,
}

// Not uniform buffers: lavapipe compiles a shader again whenever one of those changes.
@group(0) @binding(0) var<storage, read> call: Call;
@group(0) @binding(1) var<storage, read> clock: Clock;
@group(0) @binding(2) var<storage, read_write> arena: array<f32>;
@group(0) @binding(3) var<storage, read> keys: array<vec2<u32>>;
// A table or a sparse matrix, which all fits share.
@group(1) @binding(0) var<storage, read> table: array<u32>;

fn group_number(group: vec3<u32>) -> u32 {
    return group.x + group.z * GROUPS_ACROSS;
}

fn item_number(group: vec3<u32>, thread: u32) -> u32 {
    return group_number(group) * THREADS + thread;
}

// Writes an output, or adds to it.
fn put(place: u32, value: f32) {
    if call.accumulate != 0u {
        arena[place] += value;
    } else {
        arena[place] = value;
    }
}

// A product's bias and activation; `floats.y` is the slope.
fn finish_product(base: u32, column: u32, sum: f32) -> f32 {
    if call.bias == NONE {
        return sum;
    }
    let value = sum + arena[base + call.bias + column];
    return select(value * call.floats.y, value, value > 0.0);
}

// The same numbers as src/engine/random.rs.
fn mix_bits(start: u32) -> u32 {
    var x = (start ^ (start >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
}

fn stream_seed(fit: u32, time: u32, stream: u32) -> u32 {
    return mix_bits(mix_bits(mix_bits(keys[fit].x ^ mix_bits(time)) ^ keys[fit].y) ^ stream);
}

fn draw(seed: u32, counter: u32) -> u32 {
    return mix_bits((counter * 0x9e3779b9u) ^ seed);
}
