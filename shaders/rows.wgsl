// Copies a batch's rows. offsets.x: the epoch's order; sizes.w: a row's length.
// With integers.x set, from the fit's targets at offsets.y; else from the bound piece of a table,
// which holds integers.z rows from row integers.y on.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let item = item_number(group, thread);
    if item >= call.count {
        return;
    }
    let at = call.offsets + group.y * call.arena_length;
    let width = call.sizes.w;
    let row = u32(arena[at.x + clock.position + item / width]);
    if call.integers.x != 0u {
        arena[at.w + item] = arena[at.y + row * width + item % width];
    } else if row - call.integers.y < call.integers.z {
        arena[at.w + item] = bitcast<f32>(table[(row - call.integers.y) * width + item % width]);
    }
}
