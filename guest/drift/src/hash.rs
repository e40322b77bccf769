//! A quick hash for telling texts apart. Nothing depends on its strength.

/// Takes eight bytes at a time, which keeps a 10 MB output to milliseconds.
pub fn extend(mut hash: u64, bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    for word in words {
        hash = mix(hash ^ u64::from_le_bytes(*word));
    }
    let last = rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte));
    mix(hash ^ last)
}

pub fn of(text: &str) -> u64 {
    extend(0, text.as_bytes())
}

fn mix(value: u64) -> u64 {
    let product = value.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}
