#!/usr/bin/env bash
# Checks the kernel and the models on this machine's GPU, then times permutation tests of five folds on
# NYU with it and with the CPU, and PyTorch on the same card.
#   benches/gpu.sh [PERMUTATIONS]
set -euo pipefail
cd "$(dirname "$0")/.."
permutations=${1:-1000}
data=${BNKIT_DATA:-../shared/data}
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
CI=true cargo test --release -- engine:: oracle devices:: the_gpu_gives

for model in kdbrain afmdd; do
    for preset in reference tuned; do
        for device in gpu cpu; do
            TIMEFORMAT="$model, $preset, $device: %R s"
            time target/release/bnkit evaluate "$data/abide_nyu" --participants "$data/abide_all/participants.tsv" \
                --atlas aal116 --model "$model" --set preset="$preset" --scores-only --repeats 1 \
                --permutations "$permutations" --device "$device" --out "$out/$device" --force >/dev/null
        done
    done
done
grep -o '"devices":[^]]*]' "$out/gpu/result.json"
if python3 -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null; then
    echo "PyTorch, the fits of kdbrain, reference:"
    python3 benches/peers/peer.py kdbrain-ensemble --device cuda --workers 1 --models $((5 * (permutations + 1)))
fi
