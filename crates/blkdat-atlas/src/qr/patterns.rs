//! A quick look for the three nested squares at a QR code's corners. Few images have them, and only
//! those are looked at any further.

use image::GrayImage;

/// The least difference between the dark and the light of a code.
const CONTRAST: u8 = 40;

/// A finder pattern. Positions are in pixels, from the image's corner.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    pub x: f32,
    pub y: f32,
    /// The width of its seven modules.
    pub size: f32,
    /// What parts dark from light around it.
    pub threshold: u8,
    /// Light on dark.
    pub is_inverted: bool,
}

/// The patterns of an image, or `None` if it has more than `most`. Dark ends and light begins
/// so many `quarters` of the way from a row's darkest pixel to its lightest.
pub(super) fn find(image: &GrayImage, most: usize, quarters: u16) -> Option<Vec<Pattern>> {
    let (pixels, width) = (image.as_raw(), image.width() as usize);
    let (mut found, mut edges) = (Vec::<Pattern>::new(), vec![0; width + 2]);
    // A pattern's centre is at least three pixels high.
    for (y, row) in pixels.chunks_exact(width).enumerate().step_by(3) {
        let (dark, light) =
            row.iter().fold((255u8, 0u8), |(min, max), &p| (p.min(min), p.max(max)));
        if light - dark < CONTRAST {
            continue;
        }
        let threshold = dark + (u16::from(light - dark) * quarters / 4) as u8;
        let mut count = 1;
        for (x, pair) in row.windows(2).enumerate() {
            edges[count] = x + 1;
            count += usize::from((pair[0] > threshold) != (pair[1] > threshold));
        }
        edges[count] = width;

        for edges in edges[..=count].array_windows::<6>() {
            if !is_pattern(std::array::from_fn(|run| edges[run + 1] - edges[run])) {
                continue;
            }
            let (column, size) = (edges[2].midpoint(edges[3]), edges[5] - edges[0]);
            let x = (edges[0] + edges[2] + edges[3] + edges[5]) as f32 / 4.0;
            let is_near = |p: &Pattern| (p.x - x).abs().max((p.y - y as f32).abs()) < p.size / 2.0;
            if found.iter().any(is_near) {
                continue;
            }
            let is_inverted = row[column] > threshold;
            let is_ink = |pixel: &u8| (*pixel > threshold) == is_inverted;
            if let Some(below) = centre_below(pixels, width, y * width + column, size, is_ink) {
                let (y, size) = (y as f32 + below, size as f32);
                found.push(Pattern { x, y, size, threshold, is_inverted });
            }
            if found.len() > most {
                return None;
            }
        }
    }
    Some(found)
}

/// Whether five runs are as 1:1:3:1:1.
#[inline]
fn is_pattern(runs: [usize; 5]) -> bool {
    let size: usize = runs.iter().sum();
    let fits = |run: usize, modules: usize| (7 * run).abs_diff(modules * size) * 4 <= 3 * size;
    let [a, b, centre, c, d] = runs;
    (size >= 7) & fits(centre, 3) & fits(a, 1) & fits(b, 1) & fits(c, 1) & fits(d, 1)
}

/// If the column through a pixel has a pattern of about this size, how far down its centre is.
fn centre_below(
    pixels: &[u8],
    width: usize,
    at: usize,
    size: usize,
    is_ink: impl Fn(&u8) -> bool,
) -> Option<f32> {
    let runs = |line: &mut dyn Iterator<Item = &u8>| {
        let mut line = line.take(size).map(&is_ink).peekable();
        [true, false, true].map(|ink| std::iter::from_fn(|| line.next_if_eq(&ink)).count())
    };
    let [upper, b, a] = runs(&mut pixels[..=at].iter().rev().step_by(width));
    let [lower, c, d] = runs(&mut pixels[at..].iter().step_by(width));
    let runs = [a, b, upper + lower - 1, c, d];
    let fits = is_pattern(runs) && runs.iter().sum::<usize>().abs_diff(size) * 2 < size;
    fits.then(|| ((2 * lower + c + d + 2) as f32 - (2 * upper + a + b) as f32) / 4.0)
}
