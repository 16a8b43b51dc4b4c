// Dropout's multipliers. integers: the stream, the threshold; floats.x: a kept element's factor.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let item = item_number(group, thread);
    if item >= call.count {
        return;
    }
    let at = call.offsets + group.y * call.arena_length;
    let dropped = draw(stream_seed(group.y, clock.step, call.integers.x), item) < call.integers.y;
    arena[at.w + item] = select(call.floats.x, 0.0, dropped);
}
