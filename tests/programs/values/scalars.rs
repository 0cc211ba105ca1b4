// Rust's convention agrees with C's on scalars only.
use std::hint::black_box;

#[inline(never)]
fn t_scalars(a: i32, b: f64, c: bool, d: &str) -> i64 {
    black_box((b, c, d));
    a as i64 + 1
}

#[inline(never)]
fn t_array(a: [u64; 4], b: u8) -> [u64; 4] {
    black_box(b);
    a
}

fn main() {
    /* shows: scalars::t_scalars(-4, 0.5, true, "text") = -3 */
    black_box(t_scalars(black_box(-4), black_box(0.5), black_box(true), black_box("text")));
    /* shows: scalars::t_array({1, 2, 3, 4}, 5) = {1, 2, 3, 4} */
    black_box(t_array(black_box([1, 2, 3, 4]), black_box(5)));
}
