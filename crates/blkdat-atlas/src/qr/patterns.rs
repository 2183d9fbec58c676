//! A quick look for the three nested squares at a QR code's corners. Few images have them, and only
//! those are given to the decoder, which is many times slower.

use image::GrayImage;

/// The least difference between the dark and the light of a code.
const CONTRAST: u8 = 40;

/// The finder patterns of one polarity.
#[derive(Clone, Copy)]
pub(super) struct Patterns {
    /// Light on dark.
    pub is_inverted: bool,
    pub count: usize,
    /// The smallest size of a module, in pixels.
    pub module: usize,
}

impl Patterns {
    /// Stops counting just past `most`.
    pub fn find(image: &GrayImage, most: usize) -> [Self; 2] {
        let mut found =
            [false, true].map(|is_inverted| Self { is_inverted, count: 0, module: usize::MAX });
        let (pixels, width) = (image.as_raw(), image.width() as usize);
        let (mut centres, mut edges) = (Vec::<(usize, usize)>::new(), vec![0; width + 2]);
        // A pattern's centre is at least three pixels high.
        for (y, row) in pixels.chunks_exact(width).enumerate().step_by(3) {
            let (dark, light) =
                row.iter().fold((255, 0), |(min, max), &p| (p.min(min), p.max(max)));
            if light - dark < CONTRAST {
                continue;
            }
            let threshold = dark.midpoint(light);
            let mut count = 1;
            for (x, pair) in row.windows(2).enumerate() {
                edges[count] = x + 1;
                count += usize::from((pair[0] > threshold) != (pair[1] > threshold));
            }
            edges[count] = width;

            for edges in edges[..=count].array_windows::<6>() {
                let runs = std::array::from_fn(|run| edges[run + 1] - edges[run]);
                let (x, size) = (edges[2].midpoint(edges[3]), edges[5] - edges[0]);
                let is_near = |&(cx, cy): &(usize, usize)| cx.abs_diff(x).max(y - cy) < size / 2;
                let is_inverted = row[x] > threshold;
                let is_ink = |pixel: &u8| (*pixel > threshold) == is_inverted;
                if is_pattern(runs)
                    && !centres.iter().any(is_near)
                    && is_pattern_down(pixels, width, y * width + x, size, is_ink)
                {
                    centres.push((x, y));
                    let found = &mut found[usize::from(is_inverted)];
                    (found.count, found.module) = (found.count + 1, found.module.min(size / 7));
                }
                if centres.len() > 2 * most {
                    return found;
                }
            }
        }
        found
    }
}

/// Whether five runs are as 1:1:3:1:1.
#[inline]
fn is_pattern(runs: [usize; 5]) -> bool {
    let size: usize = runs.iter().sum();
    let fits = |run: usize, modules: usize| (7 * run).abs_diff(modules * size) * 4 <= 3 * size;
    let [a, b, centre, c, d] = runs;
    (size >= 7) & fits(centre, 3) & fits(a, 1) & fits(b, 1) & fits(c, 1) & fits(d, 1)
}

/// Whether the column through a pixel has a pattern of about this size.
fn is_pattern_down(
    pixels: &[u8],
    width: usize,
    at: usize,
    size: usize,
    is_ink: impl Fn(&u8) -> bool,
) -> bool {
    let runs = |line: &mut dyn Iterator<Item = &u8>| {
        let mut line = line.take(size).map(&is_ink).peekable();
        [true, false, true].map(|ink| std::iter::from_fn(|| line.next_if_eq(&ink)).count())
    };
    let [upper, b, a] = runs(&mut pixels[..=at].iter().rev().step_by(width));
    let [lower, c, d] = runs(&mut pixels[at..].iter().step_by(width));
    let runs = [a, b, upper + lower - 1, c, d];
    is_pattern(runs) && runs.iter().sum::<usize>().abs_diff(size) * 2 < size
}
