// A trait method, and a generic function with two instances.
trait Shape {
    fn area(&self) -> u32;
}

struct Square(u32);

impl Shape for Square {
    fn area(&self) -> u32 {
        self.0 * self.0
    }
}

fn twice<T: Copy>(value: T) -> (T, T) {
    (value, value)
}

fn main() {
    twice(Square(2).area());
    twice('x');
}
