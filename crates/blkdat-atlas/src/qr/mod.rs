//! Addresses in the QR codes of PNG, JPEG, GIF and WebP images.

mod data_uri;
mod grids;
mod patterns;

use std::{
    io::Cursor,
    panic::{AssertUnwindSafe, catch_unwind},
};

pub(crate) use data_uri::embedded_images;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use crate::{
    Method, Summary,
    page::{Mention, Mentions},
};

/// The side of the smallest code that can hold an address, at one pixel to a module.
const SMALLEST: u32 = 25;
/// Finder patterns are paired with each other, at a cost that grows with the cube of their number.
const MAX_PATTERNS: usize = 64;
/// What trying three patterns together costs, in pixels of the allowance.
const TRIPLE_COST: u64 = 16;
/// The longest side of a square image that is tried with other thresholds too.
const SMALL: u32 = 1024;

pub(crate) fn is_image(bytes: &[u8]) -> bool {
    format_of(bytes).is_some()
}

/// Servers give images any content type.
fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some(ImageFormat::Png),
        [0xff, 0xd8, 0xff, ..] => Some(ImageFormat::Jpeg),
        [b'G', b'I', b'F', b'8', ..] => Some(ImageFormat::Gif),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(ImageFormat::WebP),
        _ => None,
    }
}

enum Refusal {
    Oversized,
    Unreadable,
}

impl From<ImageError> for Refusal {
    fn from(error: ImageError) -> Self {
        if matches!(error, ImageError::Limits(_)) { Self::Oversized } else { Self::Unreadable }
    }
}

/// The limits on the images of one record, which share them.
pub(crate) struct Allowance {
    pub bytes: u64,
    pub pixels: u64,
}

impl Allowance {
    /// The addresses in an image's codes. The image is counted in the summary.
    pub fn read(&mut self, image: &[u8], summary: &mut Summary) -> Vec<Mention> {
        summary.images += 1;
        // The decoders assert things that a hostile image can make false.
        let texts = catch_unwind(AssertUnwindSafe(|| self.texts(image)));
        let mut mentions = Mentions::default();
        match texts.unwrap_or(Err(Refusal::Unreadable)) {
            Ok(texts) => texts.iter().for_each(|text| mentions.search(text)),
            Err(Refusal::Oversized) => summary.oversized_images += 1,
            Err(Refusal::Unreadable) => summary.unreadable_images += 1,
        }
        summary.qr_images += u64::from(!mentions.list.is_empty());
        mentions.list.into_iter().map(|mention| Mention { method: Method::Qr, ..mention }).collect()
    }

    fn texts(&mut self, image: &[u8]) -> Result<Vec<String>, Refusal> {
        let Some(grey) = self.decode(image)? else { return Ok(Vec::new()) };
        let mut patterns = patterns::find(&grey, MAX_PATTERNS, 2).ok_or(Refusal::Oversized)?;
        // A code in colour may be lighter or darker than the middle between white and black.
        let (width, height) = grey.dimensions();
        let may_be_code = width.max(height) <= SMALL && width.abs_diff(height) <= width / 4;
        for quarters in [3, 1] {
            if may_be_code && patterns.len() < 3 {
                let other = patterns::find(&grey, MAX_PATTERNS, quarters);
                patterns = other.filter(|other| other.len() >= 3).unwrap_or(patterns);
            }
        }
        self.pixels = self.pixels.saturating_sub((patterns.len() as u64).pow(3) * TRIPLE_COST);
        Ok(grids::texts(&grey, &patterns))
    }

    /// The image on a white page, or a black one if it is all light, unless it is too small for a code.
    fn decode(&mut self, image: &[u8]) -> Result<Option<GrayImage>, Refusal> {
        self.bytes = self.bytes.checked_sub(image.len() as u64).ok_or(Refusal::Oversized)?;
        let format = format_of(image).ok_or(Refusal::Unreadable)?;
        let mut reader = ImageReader::with_format(Cursor::new(image), format);
        let mut limits = Limits::no_limits();
        limits.max_alloc = Some(self.pixels.saturating_mul(8).saturating_add(1 << 20));
        reader.limits(limits);
        let decoder = reader.into_decoder()?;
        let (width, height) = decoder.dimensions();
        if width.min(height) < SMALLEST {
            return Ok(None);
        }
        let pixels = u64::from(width) * u64::from(height);
        self.pixels = self.pixels.checked_sub(pixels).ok_or(Refusal::Oversized)?;
        let grey = |[r, g, b]: [u8; 3]| (u32::from(r) * 2 + u32::from(g) * 5 + u32::from(b)) / 8;
        let on_white = |&[r, g, b, alpha]: &[u8; 4]| {
            (255 - (255 - grey([r, g, b])) * u32::from(alpha) / 255) as u8
        };
        let pixels = match DynamicImage::from_decoder(decoder)? {
            DynamicImage::ImageLuma8(image) => image.into_raw(),
            DynamicImage::ImageRgb8(image) => {
                image.as_chunks().0.iter().map(|&pixel| grey(pixel) as u8).collect()
            }
            image => {
                let image = image.into_rgba8();
                let pixels = image.as_chunks::<4>().0;
                let is_light = |&[r, g, b, alpha]: &[u8; 4]| alpha < 16 || grey([r, g, b]) >= 192;
                if pixels.iter().all(is_light) && pixels.iter().any(|pixel| pixel[3] < 16) {
                    pixels.iter().map(|pixel| pixel[3]).collect()
                } else {
                    pixels.iter().map(on_white).collect()
                }
            }
        };
        Ok(GrayImage::from_raw(width, height, pixels))
    }
}
