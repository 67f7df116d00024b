// `forget` leaks 10 MB, and `grow` frees all that it allocates.
use std::ptr::read_volatile;

#[inline(never)]
fn forget() {
    let block = vec![1u8; 50_000];
    unsafe { read_volatile(block.as_ptr()) };
    std::mem::forget(block);
}

#[inline(never)]
fn grow() -> u64 {
    let mut numbers = Vec::new();
    for number in 0..5000u64 {
        numbers.push(number);
    }
    unsafe { read_volatile(&numbers[4999]) }
}

fn main() {
    for _ in 0..200 {
        forget();
        grow();
    }
}
