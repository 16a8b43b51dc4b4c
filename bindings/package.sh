#!/usr/bin/env bash
# Builds a release archive in target/package, and prints its path. Arguments go to cargo build.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --locked "$@" >&2
built=${CARGO_TARGET_DIR:-target}/release
version=$("$built/bnkit" --version | cut -d' ' -f2)
name=bnkit-$version-$(rustc -vV | sed -n 's/^host: //p')
prefix=target/package/$name
rm -rf "$prefix"
mkdir -p "$prefix"/{bin,include,lib/cmake/bnkit,lib/pkgconfig,share/bnkit/{matlab,julia}}

for file in bnkit bnkit.exe; do
    [[ ! -f $built/$file ]] || cp "$built/$file" "$prefix/bin/"
done
for file in libbnkit.so libbnkit.dylib libbnkit.a bnkit.dll bnkit.dll.lib bnkit.lib; do
    [[ ! -f $built/$file ]] || cp "$built/$file" "$prefix/lib/"
done
cp include/bnkit.h bindings/cpp/bnkit.hpp "$prefix/include/"
for file in bindings/cpp/cmake/*.cmake; do
    sed "s/@VERSION@/$version/" "$file" >"$prefix/lib/cmake/bnkit/${file##*/}"
done
sed "s/@VERSION@/$version/" bindings/cpp/bnkit.pc >"$prefix/lib/pkgconfig/bnkit.pc"
cp -R bindings/matlab/{+bnkit,examples,*.m,*.c,*.h} "$prefix/share/bnkit/matlab/"
cp -R bindings/julia/{Project.toml,src} "$prefix/share/bnkit/julia/"
cp -R README.md CHANGELOG.md LICENSE-* docs "$prefix/"

tar -C target/package -cf - "$name" | gzip -1 >"$prefix.tar.gz"
echo "$PWD/$prefix.tar.gz"
