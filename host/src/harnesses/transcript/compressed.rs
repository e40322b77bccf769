//! Reads a file that may be compressed with Zstandard, as a harness does to old transcripts.

use std::io::{self, BufRead, BufReader, Read};

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// The first bytes tell, and not the name, so that a pipe works too.
pub fn plain(source: impl Read + 'static) -> io::Result<Box<dyn Read>> {
    let mut source = BufReader::new(source);
    Ok(if source.fill_buf()?.starts_with(&MAGIC) {
        Box::new(Frames { source, frame: FrameDecoder::new() })
    } else {
        Box::new(source)
    })
}

/// A file that was appended to has several frames.
struct Frames<R> {
    source: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            let step = if !self.frame.is_finished() {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.source, one_block).map(drop)
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.frame.reset(&mut self.source)
            };
            step.map_err(|error| {
                io::Error::other(format!("its Zstandard data is damaged or cut short: {error}"))
            })?;
        }
        self.frame.read(buffer)
    }
}
