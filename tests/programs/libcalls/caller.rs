// rustc never uses the PLT, and in a loop it keeps the function's address in a register.
extern "C" {
    fn once(value: i32) -> i32;
    fn looped(value: i32) -> i32;
}

fn main() {
    let mut sum = unsafe { once(0) };
    while sum < 200 {
        sum = unsafe { looped(sum) };
    }
    println!("{}", sum);
}
