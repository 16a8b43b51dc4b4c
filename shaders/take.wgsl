// Picks rows of each matrix of a batch. sizes: (1, rows of the source, picks, width).

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let item = item_number(group, thread);
    if item >= call.count {
        return;
    }
    let at = call.offsets + group.y * call.arena_length;
    let pick = item / call.sizes.w;
    let row = pick / call.sizes.z * call.sizes.y + u32(arena[at.y + pick]);
    arena[at.w + item] = arena[at.x + row * call.sizes.w + item % call.sizes.w];
}
