// The same numbers as src/engine/random.rs.

fn mix_bits(start: u32) -> u32 {
    var x = (start ^ (start >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
}

fn stream_seed(fit: u32, time: u32, stream: u32) -> u32 {
    let key = fits[fit].key;
    return mix_bits(mix_bits(mix_bits(key.x ^ mix_bits(time)) ^ key.y) ^ stream);
}

fn draw(seed: u32, counter: u32) -> u32 {
    return mix_bits((counter * 0x9e3779b9u) ^ seed);
}

// Dropout's multipliers. integers: the stream, the threshold; floats.x: a kept element's factor.
fn dropout(call: Call, fit: u32, item: u32) {
    let dropped = draw(stream_seed(fit, launch.step, call.integers.x), item) < call.integers.y;
    memory[call.offsets.w + item] = select(call.floats.x, 0.0, dropped);
}

// An epoch's order: the fit's rows, permuted by a Feistel network.
fn shuffle(call: Call, fit: u32, item: u32) {
    let seed = stream_seed(fit, launch.epoch, SHUFFLE_STREAM);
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
    memory[call.offsets.w + item] = memory[call.offsets.x + value];
}
