// A sparse square matrix times each row of the input. The table holds the rows' starts, then from
// integers.x the columns, and from integers.y the values. sizes.w: the matrix's size.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let item = item_number(group, thread);
    if item >= call.count {
        return;
    }
    let at = call.offsets + group.y * call.arena_length;
    let row = item % call.sizes.w;
    var sum = 0.0;
    for (var entry = table[row]; entry < table[row + 1u]; entry++) {
        sum += bitcast<f32>(table[call.integers.y + entry]) * arena[at.x + item - row + table[call.integers.x + entry]];
    }
    arena[at.w + item] = sum;
}
