//! From finder patterns to what their codes hold.

use image::GrayImage;
use rqrr::{Grid, PreparedImage, SimpleGrid};

use super::patterns::Pattern;

pub(super) fn texts(image: &GrayImage, patterns: &[Pattern]) -> Vec<String> {
    let mut texts = Vec::new();
    for is_inverted in [false, true] {
        let mut left: Vec<_> = patterns.iter().filter(|p| p.is_inverted == is_inverted).collect();
        let read_before = texts.len();
        while let Some((text, used)) = read_flat_code(image, &left) {
            texts.push(text);
            left.retain(|pattern| !used.iter().any(|used| std::ptr::eq(*used, *pattern)));
        }
        let are_alike = |a: &Pattern, b: &Pattern| (0.6..1.7).contains(&(a.size / b.size));
        let has_pair = (0..left.len()).any(|a| left[..a].iter().any(|b| are_alike(left[a], b)));
        if has_pair && (left.len() >= 3 || texts.len() == read_before) {
            texts.extend(read_photograph(image, is_inverted));
        }
    }
    texts
}

/// Nearly every code on the web is drawn flat, so three patterns place all its modules. This needs
/// no margin, and works down to one pixel to a module.
fn read_flat_code<'a>(
    image: &GrayImage,
    patterns: &[&'a Pattern],
) -> Option<(String, [&'a Pattern; 3])> {
    let pairs =
        |corner| patterns.iter().flat_map(move |&a| patterns.iter().map(move |&b| [corner, a, b]));
    let mut triples = patterns.iter().copied().flat_map(pairs);
    triples.find_map(|triple| Some((read_at(image, triple)?, triple)))
}

fn read_at(image: &GrayImage, [corner, right, below]: [&Pattern; 3]) -> Option<String> {
    let [across, down] = [right, below].map(|to| (to.x - corner.x, to.y - corner.y));
    let [width, height] = [across, down].map(|(x, y)| x.hypot(y));
    // The sine of the corner's angle, which is a right one if the patterns are in this order.
    let sine = (across.0 * down.1 - across.1 * down.0) / (width * height);
    if !(sine > 0.97 && (0.7..1.4).contains(&(width / height))) {
        return None;
    }
    // A turned pattern looks wider than it is.
    let modules = 7.0 * width / corner.size;
    let sides = (25..=177).step_by(4);
    let mut sides = sides.filter(|&side| (0.8..1.6).contains(&((side - 7) as f32 / modules)));
    sides.find_map(|side: usize| {
        let is_ink = |column: usize, row: usize| {
            let [u, v] = [column, row].map(|at| (at as f32 - 3.0) / (side - 7) as f32);
            let (x, y) =
                (corner.x + u * across.0 + v * down.0, corner.y + u * across.1 + v * down.1);
            let pixel = image.get_pixel_checked(x as u32, y as u32);
            pixel.is_some_and(|pixel| (pixel[0] > corner.threshold) == corner.is_inverted)
        };
        // Between the patterns, row 6 and column 6 alternate.
        let timing = (8..side - 8)
            .flat_map(|at| [is_ink(at, 6), is_ink(6, at)].map(|ink| ink == (at % 2 == 0)));
        let is_timed = timing.filter(|is_right| !is_right).count() <= (side - 16) / 3;
        is_timed.then(|| text_of(&Grid::new(SimpleGrid::from_func(side, is_ink))))?
    })
}

/// The decoder's own search, which is slow, and follows perspective and uneven light.
fn read_photograph(image: &GrayImage, is_inverted: bool) -> Vec<String> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let flip = if is_inverted { 255 } else { 0 };
    let pixel = |x: usize, y: usize| image.as_raw()[y * width + x] ^ flip;
    let mut prepared = PreparedImage::prepare_from_greyscale(width, height, pixel);
    prepared.detect_grids().iter().filter_map(text_of).collect()
}

/// A label may be in any charset; an address is ASCII in all of them.
fn text_of(grid: &Grid<impl rqrr::BitGrid>) -> Option<String> {
    let mut bytes = Vec::new();
    grid.decode_to(&mut bytes).ok()?;
    Some(String::from_utf8_lossy_owned(bytes))
}
