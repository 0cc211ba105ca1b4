// Panics unwind through frames of C and of Rust, run destructors, and are caught.
#![allow(stable_features)]
#![feature(c_unwind)]
use std::panic;
use std::sync::atomic::{AtomicU32, Ordering};

static DROPS: AtomicU32 = AtomicU32::new(0);

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        DROPS.fetch_add(1, Ordering::Relaxed);
    }
}

extern "C-unwind" {
    fn c_outer(callback: extern "C-unwind" fn(i32), n: i32);
}

#[no_mangle]
#[inline(never)]
extern "C-unwind" fn rust_callback(n: i32) {
    let _guard = Guard;
    if n % 2 == 1 {
        panic!("odd");
    }
}

#[no_mangle]
#[inline(never)]
fn rust_attempt(n: i32) -> bool {
    panic::catch_unwind(|| {
        let _guard = Guard;
        unsafe { c_outer(rust_callback, n) }
    })
    .is_err()
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let caught = (0..200).filter(|&n| rust_attempt(n)).count();
    println!("{} caught, {} drops", caught, DROPS.load(Ordering::Relaxed));
}
