#!/usr/bin/env bash
# The same long job, and one person's prediction, through each interface. Needs the release build,
# the Octave gateway, Julia and ABIDE.
set -euo pipefail
cd "$(dirname "$0")/.."
data=${BNKIT_DATA:-../shared/data}
export SIGNALS=$data/abide_nyu TABLE=$data/abide_all/participants.tsv ONE=$data/abide_nyu/NYU_0050952_rois_aal.1D
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
printf '| Interface | Long job, s | One person, ms |\n|---|---|---|\n'

TIMEFORMAT='| Command line | %2R | |'
{ time target/release/bnkit evaluate "$SIGNALS" --participants "$TABLE" --atlas aal116 --permutations 19 \
    --set preset=reference --scores-only --out "$work/out" >/dev/null; } 2>&1

cc -O2 benches/latency.c -Iinclude -Ltarget/release -lbnkit -Wl,-rpath,"$PWD/target/release" -o "$work/latency"
"$work/latency" "$SIGNALS" "{\"participants\": \"$TABLE\", \"atlas\": \"aal116\"}" "$ONE"

octave --quiet --no-history --path bindings/matlab --eval "
    tic; c = bnkit.load(getenv('SIGNALS'), 'participants', getenv('TABLE'), 'atlas', 'aal116');
    bnkit.evaluate(c, 'kdbrain', 'preset', 'reference', 'permutations', 19, 'scores_only', true, 'progress', false);
    job = toc; m = bnkit.fit(c, 'kdbrain', 'preset', 'reference'); one = bnkit.load(getenv('ONE'));
    tic; for call = 1:1000, bnkit.predict(m, one); end
    fprintf('| Octave | %.2f | %.2f |\n', job, toc);"

julia --project=bindings/julia -e 'import BNKit
    load() = BNKit.load(ENV["SIGNALS"]; participants=ENV["TABLE"], atlas="aal116")
    job(permutations) = BNKit.evaluate(load(); preset=:reference, permutations, scores_only=true)
    m, one = BNKit.fit(load(); preset=:reference), BNKit.load(ENV["ONE"])
    calls() = foreach(_ -> BNKit.predict(m, one), 1:1000)
    job(1), calls() # compiles
    println("| Julia | ", round(@elapsed(job(19)); digits=2), " | ", round(@elapsed(calls()); digits=2), " |")'
