//! QR codes, and the pages that they belong to.

use blkdat_atlas::Method::{Qr, Text};
use image::{DynamicImage, GrayImage, ImageFormat, Luma, Rgba, RgbaImage, imageops};

use super::kit::*;

const IMAGE: &str = "https://example.com/img/my%20qr.png";

fn stored(image: impl AsRef<[u8]>) -> Vec<u8> {
    response(IMAGE, "Content-Type: image/png", image)
}

#[track_caller]
fn assert_read(image: impl Into<DynamicImage>, format: ImageFormat, what: &str) {
    assert_eq!(found(&scan(&stored(encode(image, format))).0), [(P2WPKH, Qr)], "{what}");
}

#[test]
fn codes_are_read_in_every_format_size_and_colour() {
    let uri = format!("bitcoin:{P2WPKH}").to_uppercase();
    let plain = code(&uri, |modules| 4 * modules, 4);
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP] {
        assert_read(DynamicImage::from(plain.clone()).into_rgb8(), format, &format!("{format:?}"));
    }
    for (tenths, margin) in [(10, 0), (10, 4), (20, 0), (25, 1), (32, 0), (39, 1), (57, 2)] {
        let image = code(&uri, |modules| modules * tenths / 10, margin);
        assert_read(image, ImageFormat::Png, &format!("{tenths} tenths of a pixel"));
    }
    let side = plain.width();
    let inverted = GrayImage::from_fn(side, side, |x, y| Luma([!plain[(x, y)][0]]));
    assert_read(inverted, ImageFormat::Png, "light on dark");
    let clear = RgbaImage::from_fn(side, side, |x, y| Rgba([0, 0, 0, !plain[(x, y)][0]]));
    assert_read(clear, ImageFormat::Png, "transparent");
    let white = RgbaImage::from_fn(side, side, |x, y| Rgba([255, 255, 255, !plain[(x, y)][0]]));
    assert_read(white, ImageFormat::Png, "white on transparent");
    let is_edge = |at: u32| at < 4 || at >= side - 4;
    let framed = GrayImage::from_fn(side, side, |x, y| {
        Luma([if is_edge(x) || is_edge(y) { 0 } else { plain[(x, y)][0].max(165) }])
    });
    assert_read(framed, ImageFormat::Png, "orange in a black frame");
    assert_read(imageops::rotate90(&plain), ImageFormat::Png, "turned");
    assert_read(imageops::flip_horizontal(&plain), ImageFormat::Png, "mirrored");

    let large = code(&uri, |modules| 6 * modules, 4);
    let photograph = GrayImage::from_fn(300, 300, |x, y| {
        let from = |at: u32| (at as f32 / (1.0 + 0.0006 * y as f32)) as u32;
        Luma([large.get_pixel_checked(from(x), from(y)).map_or(200, |p| p[0] / 2 + 73)])
    });
    assert_read(photograph, ImageFormat::Png, "in perspective");

    let mut two = GrayImage::from_pixel(400, 160, Luma([255]));
    imageops::replace(&mut two, &plain, 0, 0);
    imageops::replace(&mut two, &code(P2SH, |modules| 4 * modules, 4), 200, 0);
    assert_eq!(scan(&stored(encode(two, ImageFormat::Png))).0.len(), 2);
}

#[test]
fn a_stored_image_is_tied_to_its_pages_before_and_after_it() {
    let markups = [
        "<img src='../img/my qr.png'>",
        "<img data-src=//EXAMPLE.com/img/my%20qr.png#x>",
        "<base href=http://example.com/img/><img srcset='a.png 1x,my%20qr.png 2x'>",
        "<p style='background:url(/img/my%20qr.png)'>",
    ];
    for markup in markups {
        let other = page("https://other.com/", "<img src='/img/my qr.png'>");
        let later = page("https://example.com/b/", format!("{markup}{P2SH}"));
        let (hits, summary) =
            scan(&[page(URL, markup), stored(code_png(P2SH)), other, later].concat());
        assert_eq!(found(&hits), [(P2SH, Qr), (P2SH, Text)], "{markup}");
        assert_eq!((&hits[0].url[..], hits[0].image_url.as_deref()), (URL, Some(IMAGE)));
        assert_eq!((summary.pages, summary.images, summary.qr_images, summary.hits), (3, 1, 1, 2));
    }
}

#[test]
fn an_image_without_a_page_stands_for_itself() {
    let file = [stored(code_png(P2SH)), stored(code_png("https://example.com"))].concat();
    let (hits, _) = scan(&file);
    assert_eq!((hits.len(), &hits[0].url[..], &hits[0].context[..]), (1, IMAGE, P2SH));
    for option in [("qr", "false"), ("mode", "links")] {
        assert_eq!(try_scan(&[option], &file).unwrap().0, []);
    }
}

#[test]
fn data_images_are_read_however_they_are_escaped() {
    let uri = data_uri(&code_png(P2PKH));
    let (start, digits) = uri.split_once(',').unwrap();
    assert!(digits.contains('+') && digits.contains('/'));
    let wrapped = format!("{}\r\n    {}", &digits[..76], &digits[76..]);
    let escaped = [("/", "\\/"), ("/", "\\u002F"), ("+", "&#x2B;"), ("+", "%2B")]
        .map(|(a, b)| digits.replace(a, b));
    for digits in escaped.into_iter().chain([digits.into(), wrapped]) {
        let (hits, _) = scan(&page(URL, format!("<img src=\"{start},{digits}\">")));
        assert_eq!((found(&hits), &hits[0].url[..]), (vec![(P2PKH, Qr)], URL));
    }
}

#[test]
fn images_past_a_limit_or_unreadable_are_counted() {
    let png = code_png(P2SH);
    let mut bomb = encode(GrayImage::new(30, 30), ImageFormat::Png);
    bomb[16..24].copy_from_slice(&[50_000u32.to_be_bytes(); 2].concat());
    let mut crc = flate2::Crc::new();
    crc.update(&bomb[12..29]);
    bomb[29..33].copy_from_slice(&crc.sum().to_be_bytes());
    let corner = code(P2SH, |modules| modules, 1);
    let corners = GrayImage::from_fn(180, 180, |x, y| corner[(x % 9, y % 9)]);
    let images = [&bomb, &encode(corners, ImageFormat::Png), &png[..png.len() / 2]];
    let (hits, summary) = scan(&images.map(stored).concat());
    assert_eq!((hits.len(), summary.oversized_images, summary.unreadable_images), (0, 2, 1));

    for limit in [("max_image_size", "100"), ("max_image_pixels", "10K")] {
        assert_eq!(try_scan(&[limit], &stored(&png)).unwrap().1.oversized_images, 1);
    }
    let many = page(URL, format!("<img src={}>", data_uri(&png)).repeat(5));
    let (hits, summary) = try_scan(&[("max_image_pixels", "30K")], &many).unwrap();
    assert_eq!((hits.len(), summary.oversized_images), (1, 3), "a page's images share the limit");
}

#[test]
fn a_base_of_absurd_length_is_passed_over() {
    let name = IMAGE.rsplit('/').next().unwrap();
    let url_of_hit = |padding| {
        let html = format!("<base href='{IMAGE}?{}'><img src={}>", "a".repeat(padding), name);
        let file = [page("https://other.org/", html), stored(code_png(P2SH))].concat();
        scan(&file).0.remove(0).url
    };
    assert_eq!([url_of_hit(1000), url_of_hit(3000)], ["https://other.org/", IMAGE]);
}
