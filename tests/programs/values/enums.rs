// Rust's own types. ADDRESS stands for any address.
#![allow(dead_code)]
use std::future::Future;
use std::path::Path;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

static mut TOTAL: u64 = 0;

// Makes a value used and unknown. rustc 1.63 has no black_box.
fn hide<T>(value: T) -> T {
    let copy = unsafe { std::ptr::read_volatile(&value) };
    std::mem::forget(value);
    copy
}

enum Shape {
    Empty,
    Circle(f64),
    Frame { width: u32, height: u32 },
}

#[repr(C)]
struct Point {
    x: i32,
    y: i32,
}

struct Account {
    name: String,
    limit: Option<u32>,
}

impl Account {
    #[inline(never)]
    fn t_method(&self, amount: &u8) -> Result<(), std::fmt::Error> {
        hide((self, amount));
        hide(Err(std::fmt::Error))
    }
}

#[inline(never)]
fn t_check(id: u32, text: &str) -> Result<u32, String> {
    hide(if hide(id) > 0 { Ok(id) } else { Err(hide(text).to_string()) })
}

#[inline(never)]
fn t_options(a: Option<u32>, b: Option<&str>, c: Option<String>, d: Option<&i64>) -> Option<u8> {
    hide((b, c, d));
    hide(a.map(|a| a as u8))
}

#[inline(never)]
fn t_owned(text: String, borrowed: &String, list: Vec<u16>, slice: &[u8], boxed: Box<i8>) -> String {
    hide((borrowed, list, slice, boxed));
    hide(text)
}

#[inline(never)]
fn t_shape(shape: Shape, pair: (u8, f32), path: &Path, total: *const u64) -> Shape {
    hide((pair, path, total));
    hide(shape)
}

#[inline(never)]
extern "C" fn t_foreign(point: Point, after: u8) -> Point {
    hide(after);
    hide(point)
}

#[inline(never)]
#[no_mangle]
fn t_plain(number: u32) -> Option<u32> {
    hide(Some(number))
}

#[inline(never)]
#[track_caller]
fn t_tracked(number: u16) -> u32 {
    hide(std::panic::Location::caller());
    hide(number).into()
}

// rustc 1.63 calls a function to probe a frame of this size.
#[inline(never)]
fn t_large(number: u32) -> u32 {
    let numbers = [number; 1200];
    hide(&numbers)[3]
}

#[inline(never)]
fn t_apply(function: impl Fn(u32) -> u32, number: u32) -> u32 {
    function(hide(number))
}

#[inline(never)]
async fn t_later(id: u32, text: &str) -> usize {
    id as usize + text.len()
}

struct Idle;

impl Wake for Idle {
    fn wake(self: Arc<Self>) {}
}

#[allow(unused_unsafe)]
fn main() {
    let total = unsafe { std::ptr::addr_of!(TOTAL) };
    let account = Account { name: "ann".into(), limit: None };

    /* shows: t_check(42, "abc") = Ok(42) */
    drop(hide(t_check(hide(42), hide("abc"))));
    /* shows: t_check(0, "") = Err("") */
    drop(hide(t_check(hide(0), hide(""))));
    /* shows: t_options(Some(1), Some("b"), Some("c"), Some(-4)) = Some(1) */
    hide(t_options(hide(Some(1)), hide(Some("b")), hide(Some("c".into())), hide(Some(&-4))));
    /* shows: t_options(None, None, None, None) = None */
    hide(t_options(hide(None), hide(None), hide(None), hide(None)));
    /* shows: t_owned("own", "ann", {len = 3}, {len = 2}, -1) = "own" */
    hide(t_owned(hide("own".into()), hide(&account.name), hide(vec![0; 3]), hide(b"ab"), hide(Box::new(-1))));
    /* shows: t_shape(Empty, (1, 0.5), "/tmp", &enums::TOTAL) = Empty */
    /* shows: t_shape(Circle(1.5), (1, 0.5), "/tmp", &enums::TOTAL) = Circle(1.5) */
    /* shows: t_shape(Frame {width = 2, height = 3}, (1, 0.5), "/tmp", &enums::TOTAL) = Frame {width = 2, height = 3} */
    for shape in [Shape::Empty, Shape::Circle(1.5), Shape::Frame { width: 2, height: 3 }] {
        hide(t_shape(hide(shape), hide((1, 0.5)), hide(Path::new("/tmp")), hide(total)));
    }
    /* shows: t_method({name = "ann", limit = None}, 9) = Err({}) */
    let _ = hide(hide(&account).t_method(hide(&9)));
    /* shows: t_foreign({x = 1, y = 2}, 3) = {x = 1, y = 2} */
    hide(t_foreign(hide(Point { x: 1, y: 2 }), hide(3)));
    /* shows: t_plain(5) = Some(5) */
    hide(t_plain(hide(5)));
    /* shows: t_tracked(6) = 6 */
    hide(t_tracked(hide(6)));
    /* shows: t_large(2) = 2 */
    /* shows: t_apply({}, 3) = 3 */
    /* shows: t_large(3) = 3 */
    hide(t_large(hide(2)));
    hide(t_apply(t_large, hide(3)));

    let (step, name) = (hide(10), hide("moved"));
    let borrowing = |number: u32, _: &str| number + step;
    let mut owned = String::new();
    let consuming = move |number: u8, real: f32| {
        owned.push_str(name);
        drop(owned);
        number as f32 + real
    };

    hide(borrowing(hide(1), hide("x")));
    hide(consuming(hide(2), hide(0.5)));

    let waker = Waker::from(Arc::new(Idle));
    let mut future = Box::pin(t_later(hide(7), hide("soon")));

    let _ = hide(future.as_mut().poll(&mut Context::from_waker(&waker)));
}
