// The reverse of take. One thread owns a column of a matrix, so its sums have a fixed order.
// sizes: (1, rows of the output, picks, width).

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let item = item_number(group, thread);
    if item >= call.count {
        return;
    }
    let at = call.offsets + group.y * call.arena_length;
    let width = call.sizes.w;
    let matrix = item / width;
    let out = at.w + matrix * call.sizes.y * width + item % width;
    for (var row = 0u; row < call.sizes.y && call.accumulate == 0u; row++) {
        arena[out + row * width] = 0.0;
    }
    for (var pick = matrix * call.sizes.z; pick < (matrix + 1u) * call.sizes.z; pick++) {
        arena[out + u32(arena[at.y + pick]) * width] += arena[at.x + pick * width + item % width];
    }
}
