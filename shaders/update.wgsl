// The optimiser. offsets: gradients, first moments, second moments, weights.
// floats: rate, weight decay, momentum; integers.x: SGD in place of AdamW.

fn update(call: Call, item: u32) {
    let own = item + LANES * call.count;
    let every = vec4(true);
    let weight = load(call.offsets.w + own);
    let gradient = load(call.offsets.x + own);
    let earlier = load(call.offsets.y + own);
    if call.integers.x != 0u {
        let velocity = earlier * call.floats.z + gradient + weight * call.floats.y;
        store(call.offsets.y + own, velocity, every);
        store(call.offsets.w + own, weight - call.floats.x * velocity, every);
        return;
    }
    let first = BETA1 * earlier + (1.0 - BETA1) * gradient;
    let second = BETA2 * load(call.offsets.z + own) + (1.0 - BETA2) * gradient * gradient;
    let direction = first / (sqrt(second) + launch.epsilon);
    let decayed = weight * (1.0 - call.floats.x * call.floats.y);
    store(call.offsets.y + own, first, every);
    store(call.offsets.z + own, second, every);
    store(call.offsets.w + own, decayed - launch.step_length * direction, every);
}
