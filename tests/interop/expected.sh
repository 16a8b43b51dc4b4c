#!/usr/bin/env bash
# Writes into the current folder a small study and the command line's results on it, which each
# binding must reproduce from arrays. People differ in length, and no array is square.
set -euo pipefail
mkdir signals
echo participant_id,group,score >people.csv
for person in $(seq 1 30); do
    echo "$person,$((person % 2)),$((person * 7 % 11))" >>people.csv
    awk -v seed="$person" 'BEGIN {
        srand(seed)
        for (time = 0; time < 40 + seed; time++) {
            common = seed % 2 * rand()
            for (region = 0; region < 13; region++) printf "%.4f%s", rand() + (region < 5) * common, region < 12 ? " " : "\n"
        }
    }' >"signals/$person.txt"
done
study=(signals --participants people.csv)
for model in kdbrain afmdd; do
    bnkit evaluate "${study[@]}" --model $model --folds 3 --set ensemble=2 --out $model
done
bnkit bicluster "${study[@]}" --biclusters 2 --runs 3 --associate score --out bicluster
bnkit connectivity "${study[@]}" --out fc.mat
