// One function for each kind of name that Rust mangles.
struct Maß<T>(T);

trait Shape {
    fn area(&self) {}
}

impl<T> Shape for Maß<T> {
    fn area(&self) {}
}

impl Shape for (u8, [i16; 3]) {
    fn area(&self) {}
}

fn größe() {}
fn 面积() {}
fn generic<T>() {}
fn constant<const N: i32, const C: char, const B: bool>() {}

fn main() {
    größe();
    面积();
    Maß(main as fn()).area();
    (1u8, [2i16; 3]).area();
    generic::<for<'a> unsafe extern "C" fn(&'a mut u8) -> *const str>();
    generic::<&(dyn Fn(u8) -> u8 + Send)>();
    constant::<-3, 'é', true>();
}
