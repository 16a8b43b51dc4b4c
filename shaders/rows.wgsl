// Routines that move whole rows of dense matrices. sizes.w is the length of a row.

// An item's row, and four of its columns. Lanes past the row's end repeat its last column.
struct Cells {
    row: u32,
    columns: vec4<u32>,
    wanted: vec4<bool>,
}

fn cells(call: Call, item: u32) -> Cells {
    let quarter = (call.sizes.w + 3u) / 4u;
    let row = item / quarter;
    let columns = item - row * quarter + LANES * quarter;
    let inside = min(columns, vec4(call.sizes.w - 1u));
    return Cells(row, inside, inside == columns);
}

fn copy_to(call: Call, own: Cells, values: vec4<f32>) {
    store(call.offsets.w + own.row * call.sizes.w + own.columns, values, own.wanted);
}

// The first input is the epoch's order.
fn person(call: Call, own: Cells) -> u32 {
    return u32(memory[call.offsets.x + launch.position + own.row]);
}

// The batch's rows of a piece of a table. integers: where it starts, its first row, its height.
fn table_rows(call: Call, item: u32) {
    let own = cells(call, item);
    let start = call.integers.x;
    let first_row = call.integers.y;
    let height = call.integers.z;
    let row = person(call, own) - first_row;
    if row < height {
        let at = start + row * call.sizes.w + own.columns;
        copy_to(call, own, bitcast<vec4<f32>>(vec4(tables[at.x], tables[at.y], tables[at.z], tables[at.w])));
    }
}

// The batch's rows of the second input, whose offset counts from `base`.
fn own_rows(call: Call, base: u32, item: u32) {
    let own = cells(call, item);
    let start = base + call.offsets.y;
    copy_to(call, own, load(start + person(call, own) * call.sizes.w + own.columns));
}

// The row that a pick names. sizes: (1, rows to pick from, picks of a matrix, width).
fn picked(call: Call, pick: u32) -> u32 {
    return min(u32(memory[call.offsets.y + pick]), call.sizes.y - 1u);
}

// Picks rows of each matrix of a batch.
fn take(call: Call, item: u32) {
    let own = cells(call, item);
    let row = own.row / call.sizes.z * call.sizes.y + picked(call, own.row);
    copy_to(call, own, load(call.offsets.x + row * call.sizes.w + own.columns));
}

// The reverse of take. One thread owns a column of a matrix, so its sums have a fixed order.
fn spread(call: Call, item: u32) {
    let width = call.sizes.w;
    let matrix = item / width;
    let column = item - matrix * width;
    let out = call.offsets.w + matrix * call.sizes.y * width + column;
    for (var row = 0u; row < call.sizes.y && call.accumulate == 0u; row++) {
        memory[out + row * width] = 0.0;
    }
    for (var pick = matrix * call.sizes.z; pick < (matrix + 1u) * call.sizes.z; pick++) {
        memory[out + picked(call, pick) * width] += memory[call.offsets.x + pick * width + column];
    }
}

// A sparse square matrix times each row. integers: where its starts, columns and values lie.
fn sparse(call: Call, item: u32) {
    let row = item % call.sizes.w;
    let input = call.offsets.x + item - row;
    let starts = call.integers.x;
    let columns = call.integers.y;
    let values = call.integers.z;
    let end = tables[starts + row + 1u];
    var sum = 0.0;
    for (var entry = tables[starts + row]; entry < end; entry++) {
        sum += bitcast<f32>(tables[values + entry]) * memory[input + tables[columns + entry]];
    }
    memory[call.offsets.w + item] = sum;
}
