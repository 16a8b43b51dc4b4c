// Element-wise functions with broadcasting and reduction. Skinny products are such reductions too.
//
// The first axis is cut into four pieces, one for each lane. A team of threads shares four outputs.
// sizes: the output's shape, with a piece's length first; reduced: the shape summed over.
// integers: log2 of a team's size, and the first axis's whole length. floats: factor, slope.

// How far the element with this number, in row-major order, lies from the start of each of the
// three inputs and of the output; and its index along the first axis.
struct Element {
    places: vec4<u32>,
    first: u32,
}

fn element(call: Call, number: u32, shape: vec4<u32>) -> Element {
    let above = number / shape.w;
    let higher = above / shape.z;
    let first = higher / shape.y;
    let places = first * call.strides[0] + (higher - first * shape.y) * call.strides[1]
        + (above - higher * shape.z) * call.strides[2] + (number - above * shape.w) * call.strides[3];
    return Element(places, first);
}

// `exp`, with the limits of `Lanes::exp` in src/engine/cpu/lanes.rs.
fn raised(x: vec4<f32>) -> vec4<f32> {
    return select(exp(clamp(x, vec4(-61.0), vec4(80.0))), vec4(0.0), x < vec4(-60.0));
}

// `at` has the first lane's places, and `lanes` how far along the first axis each lane lies from it.
fn evaluate(call: Call, at: vec4<u32>, lanes: vec4<u32>) -> vec4<f32> {
    let zero = vec4(0.0);
    let one = vec4(1.0);
    let a = load(at.x + lanes * call.strides[0].x);
    if call.formula == COPY {
        return a;
    }
    let b = load(at.y + lanes * call.strides[0].y);
    if call.formula == MUL {
        return a * b;
    }
    switch call.formula {
        case ONE: { return one; }
        case ADD: { return a + b; }
        case SUB: { return a - b; }
        case DIV: { return a / b; }
        case MULDIV: { return a * b / load(at.z + lanes * call.strides[0].z); }
        case EXP: { return raised(a - b); }
        case LOG: { return log(max(a, vec4(1.2e-38))); }
        case SQRT: { return sqrt(a); }
        case SIGMOID: { return 1.0 / (1.0 + raised(-a)); }
        case TANH: { return 2.0 / (1.0 + raised(-2.0 * a)) - 1.0; }
        case SOFTPLUS: { return max(a, zero) + log(1.0 + raised(-abs(a))); }
        case GATE: { return leaky(a, b, call.floats.y); }
        case MASK: { return select(vec4(-1e30), a, b > zero); }
        case GREATER: { return select(select(load(at.z + lanes * call.strides[0].z), zero, b > a), one, a > b); }
        case SIGMOIDSLOPE: { return a * b * (1.0 - b); }
        case TANHSLOPE: { return a * (1.0 - b * b); }
        default: { return a; }
    }
}

// One step of the function's reduction.
fn combine(call: Call, a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    if call.formula == MAX {
        return max(a, b);
    }
    return a + b;
}

fn map(call: Call, turn: u32, thread: u32) {
    let team_bits = call.integers.x;
    let first_length = call.integers.y;
    let team = 1u << team_bits;
    let member = thread & (team - 1u);
    let output = (turn * THREADS + thread) >> team_bits;
    let own = element(call, output, call.sizes);
    let start = call.offsets + own.places;
    let wanted = own.first + LANES * call.sizes.x < vec4(first_length);
    let lanes = select(vec4(0u), LANES * call.sizes.x, wanted);

    let terms = select(0u, call.reduced.x * call.reduced.y * call.reduced.z * call.reduced.w, output < call.count);
    var total = vec4(select(0.0, -3e38, call.formula == MAX));
    for (var term = member; term < terms; term += team) {
        // Most sums run along the last axis alone.
        var places = term * call.strides[3];
        if terms != call.reduced.w {
            places = element(call, term, call.reduced).places;
        }
        total = combine(call, total, evaluate(call, start + places, lanes));
    }
    for (var half = team / 2u; half > 0u; half /= 2u) {
        staged[thread] = total;
        workgroupBarrier();
        if member < half {
            total = combine(call, total, staged[thread + half]);
        }
        workgroupBarrier();
    }

    if member == 0u && output < call.count {
        total *= call.floats.x;
        if call.has_bias != 0u {
            total += load(start.z + lanes * call.strides[0].z);
            total = leaky(total, total, call.floats.y);
        }
        put(call, start.w + lanes * call.strides[0].w, total, wanted);
    }
}
