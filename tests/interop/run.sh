#!/usr/bin/env bash
# Tests the release archive from outside the checkout: C, C++, Octave, Julia, the examples in the
# docs, the report in a browser, Slurm, and `cargo install`. Name some of those parts to run only them.
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="$work/installed here"
mkdir "$prefix" "$work/study"
tar -C "$prefix" --strip-components=1 -xf "$("$project/bindings/package.sh")"
export PATH="$prefix/bin:$PATH"
cd "$work/study"
bash "$project/tests/interop/expected.sh" >/dev/null

# Prints a page's code blocks in one language: all of them, or the numbered one.
example() {
    awk -v fence="\`\`\`$2" -v wanted="${3:-0}" '
        /^```$/ { inside = 0 }
        inside && (wanted == 0 || count == wanted)
        $0 == fence { inside = 1; count++ }' "$project/$1"
}

octave_with_bnkit() {
    OCTAVE_SITE_INITFILE=$work/octaverc octave --no-gui --no-init-file --quiet --no-history --path "$prefix/share/bnkit/matlab" \
        --path "$prefix/share/bnkit/matlab/examples" --path "$project/bindings/matlab/tests" "$@"
}

part_library() {
    local library=$prefix/lib/libbnkit.so
    diff <(nm -D --defined-only "$library" | awk '{ print $3 }' | sort) \
        <(grep -v '^ \*' "$prefix/include/bnkit.h" | grep -oE '\bbn_[a-z_]+\(' | tr -d '(' | sort -u)
    [[ -z $(readelf -d "$library" | awk '/NEEDED/ && !/\[(libc|libm|libdl|libpthread|libgcc_s|ld-linux[-_a-z0-9]*)\.so/') ]]
    readelf -d "$library" | grep -q NODELETE
}

part_install() {
    # Unoptimised and with every feature, so that the encoder's test can reuse the dependencies.
    cargo install -q --locked --debug --features text --git "file://$project" --root "$work/cargo" \
        --target-dir "$project/target" bnkit
    "$work/cargo/bin/bnkit" evaluate signals --participants people.csv --model linear --out installed | grep -q AUC
}

part_c() {
    mkdir "$work/c"
    ln -s "$prefix" "$work/prefix"
    local flags
    read -ra flags < <(PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig pkg-config --cflags --libs bnkit)
    cc -std=gnu11 -Wall -Wextra -Werror -g "$project/tests/c/client.c" "${flags[@]}" -lm -o "$work/c/client"
    # Valgrind runs one thread at a time, and by default the busy one starves the one that cancels it.
    (cd "$work/c" && valgrind -q --fair-sched=yes --error-exitcode=9 --leak-check=full \
        --errors-for-leak-kinds=definite,indirect --show-leak-kinds=definite,indirect ./client)
}

part_cpp() {
    mkdir "$work/example"
    example docs/cpp.md cmake >"$work/example/CMakeLists.txt"
    example docs/cpp.md cpp >"$work/example/main.cpp"
    for source in "$project/bindings/cpp/tests" "$work/example"; do
        cmake -S "$source" -B "$work/build-${source##*/}" -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
        cmake --build "$work/build-${source##*/}" >/dev/null
    done
    "$work/build-tests/client"
    "$work/build-example/study" | grep -q AUC
}

part_octave() {
    echo "warning off Octave:shadowed-function" >"$work/octaverc"
    octave_with_bnkit --eval bnkit_build
    # Once built, nothing may be written to the installation.
    local before
    before=$(find "$prefix" -printf '%p %T@\n' | sort)
    octave_with_bnkit --eval run_tests
    example docs/matlab.md matlab >manual.m
    example docs/cluster.md matlab >>manual.m
    example README.md matlab >>manual.m
    octave_with_bnkit --eval manual >/dev/null
    example docs/tutorials.md matlab 1 >depression.m
    example docs/tutorials.md matlab 2 >subtypes.m
    (($(wc -l <depression.m) <= 10 && $(wc -l <subtypes.m) <= 10))
    octave_with_bnkit --eval 'check_tutorials("depression.m", "subtypes.m")'
    octave_with_bnkit --interactive <<'EOF' | grep -q 'alive with 8'
c = bnkit.simulate('people', 8, 'region_count', 12);
system(sprintf('sleep 2; kill -INT %d', getpid()), false, 'async');
bnkit.fit(c, 'kdbrain', 'epochs', 100000, 'ensemble', 1000);
clear -x c; fprintf('alive with %d\n', size(bnkit.connectivity(c), 3));
EOF
    [[ $before == "$(find "$prefix" -printf '%p %T@\n' | sort)" ]]
}

part_julia() {
    export JULIA_PROJECT=$prefix/share/bnkit/julia JULIA_DEPOT_PATH=$work/depot:
    julia --threads 2 "$project/bindings/julia/test/runtests.jl"
    { example docs/julia.md julia; example docs/cluster.md julia; } >manual.jl
    julia manual.jl >/dev/null
}

part_browser() {
    bnkit demo --out demo >/dev/null
    bnkit compare signals --participants people.csv --out groups >/dev/null
    python3 "$project/tests/interop/browser.py" demo demo/afmdd demo/bicluster groups
}

part_slurm() {
    "$project/tests/interop/slurm-sandbox" bash "$project/tests/interop/slurm.sh"
}

parts=("$@")
((${#parts[@]})) || parts=(library c cpp octave julia browser slurm install)
for part in "${parts[@]}"; do
    echo "== $part ($SECONDS s)"
    "part_$part"
done
