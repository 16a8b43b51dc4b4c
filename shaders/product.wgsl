// Batched matrix products in tiles of 32 x 32; each thread keeps two rows of four sums.
// sizes: (1, batch, m, n); reduced.w: k. Strides are those of (1, batch, row, column).

const DEPTH: u32 = 16u;

// One spare column keeps threads on different memory banks.
var<workgroup> left: array<array<f32, 33>, DEPTH>;
var<workgroup> right: array<array<f32, 33>, DEPTH>;

// A cell of a tile as (along k, across), ordered so that neighbouring threads read neighbours.
fn cell(number: u32, along_k: bool) -> vec2<u32> {
    return select(vec2(number / TILE, number % TILE), vec2(number % DEPTH, number / DEPTH), along_k);
}

// Copies one cell of each side into the workgroup's tiles; a cell past the edge is zero.
fn fetch(number: u32, starts: vec2<u32>, corner: vec3<u32>) {
    let a = cell(number, call.strides[0].w == 1u);
    var value = 0.0;
    if corner.z + a.x < call.reduced.w && corner.x + a.y < call.sizes.z {
        value = arena[starts.x + (corner.x + a.y) * call.strides[0].z + (corner.z + a.x) * call.strides[0].w];
    }
    left[a.x][a.y] = value;
    let b = cell(number, call.strides[1].z == 1u);
    value = 0.0;
    if corner.z + b.x < call.reduced.w && corner.y + b.y < call.sizes.w {
        value = arena[starts.y + (corner.z + b.x) * call.strides[1].z + (corner.y + b.y) * call.strides[1].w];
    }
    right[b.x][b.y] = value;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let across = (call.sizes.zw + TILE - 1u) / TILE;
    let number = group_number(group);
    let matrix = number / (across.x * across.y);
    if matrix >= call.sizes.y {
        return;
    }
    let corner = vec2(number / across.y % across.x, number % across.y) * TILE;
    let base = group.y * call.arena_length;
    let starts = base + call.offsets.xy + matrix * vec2(call.strides[0].y, call.strides[1].y);
    let own = vec2(thread / 8u, thread % 8u);
    var upper = vec4(0.0);
    var lower = vec4(0.0);
    for (var k = 0u; k < call.reduced.w; k += DEPTH) {
        for (var part = 0u; part < 4u; part++) {
            fetch(thread + part * THREADS, starts, vec3(corner, k));
        }
        workgroupBarrier();
        for (var at = 0u; at < DEPTH; at++) {
            let row = vec4(right[at][own.y], right[at][own.y + 8u], right[at][own.y + 16u], right[at][own.y + 24u]);
            upper += left[at][own.x] * row;
            lower += left[at][own.x + 16u] * row;
        }
        workgroupBarrier();
    }
    for (var part = 0u; part < 8u; part++) {
        let at = corner + own + vec2(part / 4u * 16u, part % 4u * 8u);
        if all(at < call.sizes.zw) {
            let place = base + call.offsets.w + dot(vec4(0u, matrix, at), call.strides[3]);
            put(place, finish_product(base, at.y, select(upper, lower, part >= 4u)[part % 4u]));
        }
    }
}
