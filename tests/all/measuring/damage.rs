//! Damaged modules and sources give a valid manifest or an error, and never a panic.
//!
//! `WITNESS_ROUNDS` sets how many of each are tried.

use proptest::prelude::Rng;
use witness_core::model::Stored;
use witness_wasm::{Input, instrument};

use super::{compiled, default_options, seeded};

const C: &str = "#define OK(a, b) (a && b)
static inline __attribute__((always_inline)) int both(int a, int b) { return a > 0 && !b; }
int f(int a, int b) {
#ifdef X
  if (a || b) { /* witness: deactivated: x */
#else
  if (((a > 1) & (b > 1)) || OK(a, b)) {
#endif
    switch (a) { case 1: return both(a, b); case 2: case 3: case 5: return a ? 4 : 5; }
  }
  while (a-- && (b ? a : 1)) b++;
  return (1 || a) && b;
}";
const RUST: &str = "#![no_std] #[panic_handler] fn p(_: &core::panic::PanicInfo) -> ! { loop {} }
#[inline(always)] fn both(a: bool, b: bool) -> bool { a && !b }
export fn f(a: u8, b: bool) -> bool {
    for i in 0..a { if i > 3 && b { break; } }
    let g = |k: Option<u8>| if let Some(k) = k && k > 1 { both(b, k > 2) } else { false };
    matches!(a, 1 | 2 if b || g(Some(a))) || (a > 5) & b // pragma: no branch
}
#[cfg(test)] mod tests;";

#[test]
#[ignore = "needs clang and rustc"]
fn damage_never_causes_a_panic() {
    let rounds = std::env::var("WITNESS_ROUNDS").map_or(100, |rounds| rounds.parse().unwrap());
    for (file, source) in [("m.c", C), ("m.rs", RUST)] {
        let scratch = compiled(file, 0, source);
        let intact = [file, "m.wasm"].map(|name| std::fs::read(scratch.path(name)).unwrap());
        let options = default_options(&scratch);
        let mut accepted = 0;
        for seed in 0..rounds {
            let (mut rng, mut damaged) = (seeded(seed), intact.clone());
            let victim = &mut damaged[seed as usize % 2];
            for _ in 0..=seed % 5 {
                let [to, from] = [(); 2].map(|()| rng.next_u32() as usize % victim.len());
                victim[to] = if seed % 4 == 3 { rng.next_u32() as u8 } else { victim[from] };
            }
            scratch.write(file, &damaged[0]);
            let input = Input { name: "m.wasm", instrumented_name: "p.wasm", bytes: &damaged[1] };
            if let Ok(found) = instrument(&[input], &options) {
                found.manifest.validate().unwrap_or_else(|error| panic!("{file}, seed {seed}: {error}"));
                accepted += 1;
            }
        }
        assert!(accepted > rounds / 2, "{file}: most damage should leave something to measure");
    }
}
