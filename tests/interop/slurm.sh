#!/usr/bin/env bash
# Under slurm-sandbox: an array of three, with one task killed, gives the single run's result.
set -euo pipefail
# So many epochs that a shard lasts well past its first checkpoint.
command=(evaluate signals --participants people.csv --permutations 199 --set ensemble=2 --set epochs=800 --device cpu)
wait_until() {
    for _ in {1..1200}; do "$@" && return; sleep 0.1; done
    return 1
}
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

bnkit "${command[@]}" --out single >/dev/null
bnkit slurm --shards 3 --submit -- "${command[@]}" --out split
wait_until test -e split.slurm/shard-1.partial
scancel --batch --signal=KILL "$(squeue --noheader --name=bnkit --format=%F | head -n 1)_1"
wait_until queue_is_empty
[[ ! -e split && ! -e split.slurm/shard-1 ]]
sh split.slurm/submit.sh
wait_until queue_is_empty
cmp single/result.json split/result.json
echo "Slurm: 1 passed, 0 failed"
