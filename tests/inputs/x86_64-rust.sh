#!/bin/sh
# A Rust program still catches a panic, and its backtrace names the same functions.
. "${0%/*}/../common.sh"

: "${RUSTC:=/usr/bin/rustc}"
need "$RUSTC"
[ "$(uname -m)" = x86_64 ] || skip "rustc builds for the host"
cat >panic.rs <<'END'
use std::{collections::BTreeMap, panic};

#[inline(never)]
fn fetch(words: &BTreeMap<usize, String>, key: usize) -> usize {
    words[&key].len() + 1
}

#[inline(never)]
fn total(count: usize) -> usize {
    let words = (0..5).map(|n| (n, format!("{:x}", n * 7919))).collect();
    (0..count).map(|key| fetch(&words, key)).sum()
}

fn main() {
    for count in [3, 9, 5] {
        println!("{:?}", panic::catch_unwind(|| total(count)).ok());
    }
}
END
"$RUSTC" -O -C link-arg=-Wl,--emit-relocs panic.rs -o before

backtrace() {
    RUST_BACKTRACE=1 run "./$1" 2>&1 >/dev/null | sed -n 's/^ *[0-9][0-9]*: //p'
}
backtrace before >frames.before
grep -q 'panic::fetch' frames.before

survives before -Os
report '.code.understood >= 0.95 * (.code.understood + .code.rigid)'
backtrace before.small | diff frames.before -
survives before -Oz
backtrace before.small | grep -q 'panic::total'
