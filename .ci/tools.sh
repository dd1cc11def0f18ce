# Installs what the checks need, unless it is there already.

# A check ends with this status if it could not run, and its last line says why.
SKIPPED=77

# lacking WHAT: says that a tool is missing. Only CI=true makes that a failure.
lacking() {
    echo "it needs $1" >&2
    [ "${CI:-}" = true ] || return "$SKIPPED"
    return 1
}

# debian PACKAGE...: these go into the system, so they are installed only if CI=true asks for it.
debian() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    [ "${CI:-}" = true ] || lacking "Debian's $*; CI=true installs them" || return
    local root=()
    [ "$(id -u)" = 0 ] || root=(sudo)
    "${root[@]}" apt-get update -qq
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# conda NAME PACKAGE...: prints the prefix that holds them.
conda() {
    local prefix="${XDG_CACHE_HOME:-$HOME/.cache}/winterleaf-ci/$1"
    if [ ! -e "$prefix/.complete" ]; then
        command -v micromamba >/dev/null || lacking "micromamba, to fetch ${*:2}" || return
        micromamba create -y -q -p "$prefix" -c conda-forge "${@:2}" >&2 || return
        touch "$prefix/.complete"
    fi
    echo "$prefix"
}

# Prints the folder that holds Bouncy Castle's jars. It installs Java too.
bouncy_castle_jars() {
    local version=1.87 part
    local jars="${XDG_CACHE_HOME:-$HOME/.cache}/winterleaf-ci/bouncycastle-$version"
    command -v javac >/dev/null || debian default-jdk-headless >&2 || return
    command -v mvn >/dev/null || debian maven >&2 || return
    mkdir -p "$jars"
    # Two checks may want the jars at once, so they take turns.
    (
        flock 9
        for part in bcprov bcpkix bcutil; do
            [ -e "$jars/$part-jdk18on-$version.jar" ] || mvn --quiet --batch-mode dependency:copy \
                -Dartifact="org.bouncycastle:$part-jdk18on:$version" -DoutputDirectory="$jars" >&2 || exit
        done
    ) 9<"$jars" || return
    echo "$jars"
}

# Mbed TLS, and a JDK that has both HSS (from 21 on) and ML-DSA (from 24 on).
verifiers() { conda verifiers mbedtls=4.1 openjdk=25; }

# The compiler for checks whose results depend on it.
pinned_rust() { conda rust-thumb rust=1.95.0 rust-src=1.95.0; }

# The compiler of `rust-version` in Cargo.toml.
oldest_rust() {
    local version
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
    conda "rust-$version" "rust=$version" "rust-std-wasm32-unknown-unknown=$version"
}

# A compiler with the standard libraries of Windows and macOS.
cross_rust() {
    conda rust-cross rust=1.94.0 rust-std-x86_64-pc-windows-msvc=1.94.0 rust-std-aarch64-apple-darwin=1.94.0
}

# The lints and the API's snapshot share this compiler, its JSON output, and their dependencies.
use_pinned_rust() {
    local rust
    rust=$(pinned_rust)
    export PATH=$rust/bin:$PATH CARGO_TARGET_DIR=$PWD/target/api RUSTC_BOOTSTRAP=1
}
