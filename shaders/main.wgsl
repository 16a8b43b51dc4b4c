// Runs a launch's calls in order. The workgroup's x is the fit, and y its part of each call's rounds.
// Calls wait for each other only within a workgroup, so a launch of several calls has one part.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let fit = launch.first_fit + group.x;
    let parts = launch.parts;
    for (var number = launch.first_call; number < launch.end_call; number++) {
        var call = calls[number];
        call.offsets += fit * call.fit_strides;
        switch call.routine {
            case MAP: {
                for (var turn = group.y; turn < call.rounds; turn += parts) {
                    map(call, turn, thread);
                }
            }
            case PRODUCT: {
                for (var turn = group.y; turn < call.rounds; turn += parts) {
                    product(call, turn, thread);
                }
            }
            default: {
                for (var item = group.y * THREADS + thread; item < call.count; item += parts * THREADS) {
                    run_alone(call, fit, item);
                }
            }
        }
        storageBarrier();
    }
}

// The routines in which a thread needs no other.
fn run_alone(call: Call, fit: u32, item: u32) {
    switch call.routine {
        case UPDATE: { update(call, item); }
        case ROWS: { table_rows(call, item); }
        case OWNROWS: { own_rows(call, fits[fit].own_tables, item); }
        case TARGETS: { own_rows(call, 0u, item); }
        case TAKE: { take(call, item); }
        case SPREAD: { spread(call, item); }
        case SPARSE: { sparse(call, item); }
        case DROPOUT: { dropout(call, fit, item); }
        default: { shuffle(call, fit, item); }
    }
}
