// Element-wise functions with broadcasting and reduction. Skinny products are such reductions too.
// sizes: the output's shape; reduced: the shape summed over; floats: factor, slope.
// integers: the function, the threads that share one output, the only reduced axis or NONE.

var<workgroup> partial: array<f32, THREADS>;

// The index of the element with this number, in row-major order.
fn coordinates(number: u32, shape: vec4<u32>) -> vec4<u32> {
    let above = number / shape.w;
    let higher = above / shape.z;
    let highest = higher / shape.y;
    return vec4(highest, higher - highest * shape.y, above - higher * shape.z, number - above * shape.w);
}

// How far an index lies from the start of each of the three inputs and of the output.
fn places(at: vec4<u32>) -> vec4<u32> {
    return vec4(dot(at, call.strides[0]), dot(at, call.strides[1]), dot(at, call.strides[2]), dot(at, call.strides[3]));
}

// `exp`, with the limits of `Lanes::exp` in src/engine/cpu/lanes.rs.
fn raised(x: f32) -> f32 {
    return select(exp(clamp(x, -61.0, 80.0)), 0.0, x < -60.0);
}

fn evaluate(at: vec4<u32>) -> f32 {
    let a = arena[at.x];
    let b = arena[at.y];
    switch call.integers.x {
        case ONE: { return 1.0; }
        case ADD: { return a + b; }
        case SUB: { return a - b; }
        case MUL: { return a * b; }
        case DIV: { return a / b; }
        case MULDIV: { return a * b / arena[at.z]; }
        case EXP: { return raised(a - b); }
        case LOG: { return log(max(a, 1.2e-38)); }
        case SQRT: { return sqrt(a); }
        case SIGMOID: { return 1.0 / (1.0 + raised(-a)); }
        case TANH: { return 2.0 / (1.0 + raised(-2.0 * a)) - 1.0; }
        case SOFTPLUS: { return max(a, 0.0) + log(1.0 + raised(-abs(a))); }
        case GATE: { return select(a * call.floats.y, a, b > 0.0); }
        case MASK: { return select(-1e30, a, b > 0.0); }
        case GREATER: { return select(select(arena[at.z], 0.0, b > a), 1.0, a > b); }
        case SIGMOIDSLOPE: { return a * b * (1.0 - b); }
        case TANHSLOPE: { return a * (1.0 - b * b); }
        default: { return a; }
    }
}

// One step of the function's reduction.
fn combine(a: f32, b: f32) -> f32 {
    return select(a + b, max(a, b), call.integers.x == MAX);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let team = call.integers.y;
    let member = thread & (team - 1u);
    let output = group_number(group) * (THREADS / team) + thread / team;
    let base = group.y * call.arena_length;
    let at = coordinates(output, call.sizes);
    let start = call.offsets + places(at) + base;
    let terms = select(0u, call.reduced.x * call.reduced.y * call.reduced.z * call.reduced.w, output < call.count);
    var total = select(0.0, -3e38, call.integers.x == MAX);
    if call.integers.z != NONE {
        let stride = places(vec4<u32>(vec4(0u, 1u, 2u, 3u) == vec4(call.integers.z)));
        for (var term = member; term < terms; term += team) {
            total = combine(total, evaluate(start + stride * term));
        }
    } else {
        for (var term = member; term < terms; term += team) {
            total = combine(total, evaluate(start + places(coordinates(term, call.reduced))));
        }
    }
    for (var half = team / 2u; half > 0u; half /= 2u) {
        partial[thread] = total;
        workgroupBarrier();
        if member < half {
            total = combine(total, partial[thread + half]);
        }
        workgroupBarrier();
    }
    if member == 0u && output < call.count {
        put(start.w, finish_product(base, at.z, total * call.floats.x));
    }
}
