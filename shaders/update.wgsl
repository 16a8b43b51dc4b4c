// The optimiser. offsets: gradients, first moments, second moments, weights.
// floats: rate, weight decay, momentum; integers.x: SGD in place of AdamW.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let item = item_number(group, thread);
    if item >= call.count {
        return;
    }
    let at = call.offsets + group.y * call.arena_length;
    let weight = arena[at.w + item];
    let gradient = arena[at.x + item];
    if call.integers.x != 0u {
        arena[at.y + item] = arena[at.y + item] * call.floats.z + gradient + weight * call.floats.y;
        arena[at.w + item] = weight - call.floats.x * arena[at.y + item];
        return;
    }
    let first = BETA1 * arena[at.y + item] + (1.0 - BETA1) * gradient;
    let second = BETA2 * arena[at.z + item] + (1.0 - BETA2) * gradient * gradient;
    arena[at.y + item] = first;
    arena[at.z + item] = second;
    let direction = first / (sqrt(second) + clock.epsilon);
    arena[at.w + item] = weight * (1.0 - call.floats.x * call.floats.y) - clock.step_length * direction;
}
