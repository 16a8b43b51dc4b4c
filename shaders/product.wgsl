// Batched matrix products, a tile in each round. A thread keeps four rows of four sums, which lie a
// quarter of the tile apart. Where a tile needs fewer threads than there are, several crews share
// its sums.
//
// sizes: (1, batch, m, n); reduced.w: k. Strides are along (1, batch, row, column).
// integers: log2 of a tile's threads down and across, and of the depth along k that is staged at
// once. floats.y: the slope after a bias.

// The rows of the left matrix, or the columns of the right one, that a tile needs: its lines.
struct Side {
    start: u32,
    line_stride: u32,
    depth_stride: u32,
    first_line: u32,
    last_line: u32,
    // log2 of a quarter of the lines.
    bits: u32,
    // Where it lies in `staged`, and how far apart two depths are.
    slot: u32,
    pitch: u32,
}

fn stage(side: Side, depth_bits: u32, first: u32, depth: u32, thread: u32) {
    let quarter = 1u << side.bits;
    for (var cell = thread; cell < (quarter << depth_bits); cell += THREADS) {
        // As (line, depth), ordered so that neighbouring threads read neighbours.
        let along_lines = vec2(cell & (quarter - 1u), cell >> side.bits);
        let along_depth = vec2(cell >> depth_bits, cell & ((1u << depth_bits) - 1u));
        let at = select(along_lines, along_depth, side.depth_stride == 1u);
        if at.y < depth {
            // Lines past the edge repeat the last one, and their sums are dropped.
            let lines = min(side.first_line + at.x + LANES * quarter, vec4(side.last_line));
            let places = side.start + (first + at.y) * side.depth_stride + lines * side.line_stride;
            staged[side.slot + at.y * side.pitch + at.x] = load(places);
        }
    }
}

fn product(call: Call, turn: u32, thread: u32) {
    let bits = call.integers.xy;
    let quarters = vec2(1u) << bits;
    let tiles = (call.sizes.zw + 4u * quarters - 1u) >> (bits + 2u);
    let band = turn / tiles.y;
    let matrix = band / tiles.x;
    let corner = vec2(band - matrix * tiles.x, turn - band * tiles.y) * 4u * quarters;
    let start = call.offsets + matrix * call.strides[1];
    let last = call.sizes.zw - 1u;
    let depth_bits = call.integers.z;
    // One spare slot keeps threads on different memory banks.
    let pitch = quarters + 1u;
    let left = Side(start.x, call.strides[2].x, call.strides[3].x, corner.x, last.x, bits.x, 0u, pitch.x);
    let right = Side(start.y, call.strides[3].y, call.strides[2].y, corner.y, last.y, bits.y, pitch.x << depth_bits, pitch.y);

    let crew_bits = bits.x + bits.y;
    let crew_size = 1u << crew_bits;
    let crews = THREADS >> crew_bits;
    let own = vec2(thread >> bits.y, thread) & (quarters - 1u);
    var sums = mat4x4<f32>();
    for (var first = 0u; first < call.reduced.w; first += 1u << depth_bits) {
        let depth = min(1u << depth_bits, call.reduced.w - first);
        stage(left, depth_bits, first, depth, thread);
        stage(right, depth_bits, first, depth, thread);
        workgroupBarrier();
        for (var at = thread >> crew_bits; at < depth; at += crews) {
            let a = staged[at * left.pitch + own.x];
            let b = staged[right.slot + at * right.pitch + own.y];
            sums[0] += a.x * b;
            sums[1] += a.y * b;
            sums[2] += a.z * b;
            sums[3] += a.w * b;
        }
        workgroupBarrier();
    }

    staged[thread] = sums[0];
    staged[thread + THREADS] = sums[1];
    staged[thread + 2u * THREADS] = sums[2];
    staged[thread + 3u * THREADS] = sums[3];
    workgroupBarrier();
    for (var cell = thread; cell < 4u * crew_size; cell += THREADS) {
        let row = corner.x + (cell >> bits.y);
        let columns = corner.y + (cell & (quarters.y - 1u)) + LANES * quarters.y;
        if row <= last.x && columns.x <= last.y {
            var total = vec4(0.0);
            for (var slot = cell & (crew_size - 1u); slot < THREADS; slot += crew_size) {
                total += staged[(cell >> crew_bits) * THREADS + slot];
            }
            let inside = min(columns, vec4(last.y));
            if call.has_bias != 0u {
                total += load(call.offsets.z + inside);
                total = leaky(total, total, call.floats.y);
            }
            put(call, start.w + row * call.strides[2].w + inside * call.strides[3].w, total, columns == inside);
        }
    }
    workgroupBarrier();
}
