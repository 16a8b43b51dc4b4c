// An epoch's order: the fit's rows at offsets.x, permuted by a Feistel network.
// The same as `shuffled` in src/engine/random.rs.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let item = item_number(group, thread);
    if item >= call.count {
        return;
    }
    let at = call.offsets + group.y * call.arena_length;
    let seed = stream_seed(group.y, clock.epoch, NONE);
    let half = (firstLeadingBit(call.count) + 2u) / 2u;
    let mask = (1u << half) - 1u;
    var value = item;
    loop {
        var halves = vec2(value >> half, value & mask);
        for (var turn = 0u; turn < 6u; turn++) {
            halves = vec2(halves.y, halves.x ^ (draw(seed, halves.y * 8u + turn) & mask));
        }
        value = (halves.x << half) | halves.y;
        if value < call.count {
            break;
        }
    }
    arena[at.w + item] = arena[at.x + value];
}
