mod queue {
    #[inline(never)]
    pub fn decode(mut value: u64) -> u64 {
        for i in 0..200_000_000u64 {
            value = value.wrapping_mul(value).wrapping_add(i);
        }
        value
    }
}

fn main() {
    println!("{}", queue::decode(std::env::args().count() as u64));
}
