#!/usr/bin/env bash
# Checks every kernel and model on this machine's GPU, then times permutations of five folds on NYU.
#   benches/gpu.sh [PERMUTATIONS]
set -euo pipefail
cd "$(dirname "$0")/.."
permutations=${1:-1000}
data=${BNKIT_DATA:-../shared/data}
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
CI=true cargo test --release -- engine:: oracle the_gpu_gives

start=$(date +%s.%N)
target/release/bnkit evaluate "$data/abide_nyu" --participants "$data/abide_all/participants.tsv" --atlas aal116 \
    --set preset=reference --scores-only --repeats 1 --permutations "$permutations" --device gpu --out "$out/result"
awk -v start="$start" -v end="$(date +%s.%N)" -v fits=$((5 * (permutations + 1))) \
    'BEGIN { printf "%d fits in %.1f s: %.1f a second\n", fits, end - start, fits / (end - start) }'
grep -o '"devices":[^]]*]' "$out/result/result.json"
if python3 -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null; then
    echo "The peer, 1,000 fits:"
    python3 benches/peers/peer.py kdbrain-ensemble --device cuda --workers 1 --models 1000
fi
