//! A small crawl of made-up sites that mention a chain's scripts as mainnet addresses.

use std::cmp::Reverse;

use blkdat_testkit::{
    Chain,
    bitcoin::{Address, Network},
};
use qrcode::{Color, QrCode};

const EN: &str = "This made-up club repairs old radios. If you like our work, please send a small \
    donation, which helps us to pay for the workshop and for the tools that we need.";
const DE: &str = "Dieser erfundene Verein pflegt alte Obstbäume. Wenn Ihnen unsere Arbeit gefällt, \
    freuen wir uns über eine kleine Spende, mit der wir Werkzeug und junge Bäume kaufen.";
const FR: &str = "Cette association imaginaire restaure de vieux phares. Si notre travail vous \
    plaît, vous pouvez nous faire un petit don pour que nous achetions de la peinture.";
const ES: &str = "Esta biblioteca inventada presta libros a los pueblos de la montaña. Si te gusta \
    nuestro trabajo, puedes enviarnos una pequeña donación para comprar más libros.";
const PT: &str = "Esta rádio fictícia toca música o dia inteiro. Se você gosta do nosso trabalho, \
    faça uma pequena doação para que a estação continue no ar e não precise de anúncios.";
const RU: &str = "Этот вымышленный кружок наблюдает за звёздами. Если вам нравится наша работа, \
    вы можете отправить небольшое пожертвование, чтобы мы купили новый телескоп.";
const JA: &str = "これは架空の図書室のページです。活動を続けるために、少しでもご寄付をいただけると\
    うれしいです。いただいたお金は新しい本を買うために使います。";
const ZH: &str = "这是一个虚构的观鸟小组的网页。如果您喜欢我们的工作，欢迎给我们一点捐款，\
    我们会用这些钱购买新的望远镜和记录本。";

/// A site's ending, the language that it declares, its text, and its number of addresses.
const SITES: [(&str, &str, &str, usize); 21] = [
    ("ca", "en", EN, 1),
    ("de", "de", DE, 6),
    ("us", "en", EN, 6),
    ("jp", "ja", JA, 4),
    ("com", "pt-BR", PT, 4),
    ("com", "en", EN, 4),
    ("fr", "fr", FR, 3),
    ("co.uk", "en", EN, 3),
    ("cn", "zh", ZH, 3),
    ("com.au", "en", EN, 3),
    ("ru", "ru", RU, 3),
    ("com.ar", "es", ES, 2),
    ("in", "en", EN, 2),
    ("sg", "en", EN, 2),
    ("co.za", "en", EN, 2),
    ("mx", "es", ES, 2),
    ("io", "en", EN, 1),
    ("es", "es", ES, 1),
    ("ng", "en", EN, 1),
    ("com.mt", "en", EN, 1),
    ("hk", "zh", ZH, 1),
];

const HOSTILE: &str = "&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;&lt;!--";
const LISTED: usize = 25;

/// An uncompressed WARC file.
pub fn warc(chain: &Chain) -> Vec<u8> {
    let mut paid = Vec::from_iter(chain.balances());
    paid.retain(|(script, _)| {
        !script.is_witness_program() || script.is_p2wpkh() || script.is_p2tr()
    });
    paid.sort_by_key(|(_, history)| Reverse(history.received));
    let addresses = paid.iter().map(|(script, _)| Address::from_script(script, Network::Bitcoin));
    let addresses: Vec<_> = addresses.flatten().map(|address| address.to_string()).collect();

    let (mut crawl, mut unused) = (Crawl::default(), addresses.iter());
    let mut next = || unused.next().expect("the chain has enough addresses");
    // In rounds, so that the busiest addresses are in different countries.
    for round in 0..SITES.iter().map(|site| site.3).max().unwrap_or(0) {
        for (ending, language, text, _) in SITES.into_iter().filter(|site| round < site.3) {
            let address = next();
            let mention = match round % 2 {
                0 => format!("<a href=\"bitcoin:{address}?amount=0.01\">Bitcoin</a>"),
                _ => format!("Bitcoin: {address}."),
            };
            let url = format!(
                "https://made-up-{}.blkdat-example.{ending}/{round}",
                language.to_lowercase()
            );
            crawl.page(&url, language, &format!("<p>{text}</p><p>{mention}</p>"));
        }
    }

    // One address in three countries, with a page that is crawled twice.
    let shared = format!("<p>{DE}</p><p>{}</p>", next());
    for place in ["at/a", "at/a", "at/b", "ch/a", "de/a"] {
        crawl.page(&format!("https://made-up-de.blkdat-example.{place}"), "de", &shared);
    }

    let site = "https://made-up-qr.blkdat-example.co.nz";
    crawl.page(&format!("{site}/"), "en", &format!("<p>{EN}</p><img src=\"/code.gif\">"));
    crawl.record(&format!("{site}/code.gif"), "image/gif", &qr_gif(&format!("bitcoin:{}", next())));

    let hostile = format!("<p>{EN}</p><p>{HOSTILE} {}</p>", next());
    crawl.page(
        "https://made-up-hostile.blkdat-example.ie/?q=\"><script>alert(1)</script>",
        "en",
        &hostile,
    );

    // Five of its addresses are on other pages too.
    let listed = addresses[..5].iter().chain(unused).take(LISTED);
    let rows: String = listed.map(|address| format!("<li>{address}</li>")).collect();
    crawl.page("https://made-up-rich-list.blkdat-example.se/", "en", &format!("<ol>{rows}</ol>"));
    crawl.page("https://made-up-en.blkdat-example.fi/", "en", &format!("<p>{EN}</p>"));
    crawl.bytes
}

#[derive(Default)]
struct Crawl {
    bytes: Vec<u8>,
    records: u32,
}

impl Crawl {
    fn page(&mut self, url: &str, language: &str, body: &str) {
        let html = format!("<!doctype html><html lang=\"{language}\"><body>{body}</body></html>");
        self.record(url, "text/html; charset=utf-8", html.as_bytes());
    }

    fn record(&mut self, url: &str, media_type: &str, payload: &[u8]) {
        self.records += 1;
        let (number, length) = (self.records, payload.len());
        let http = format!(
            "HTTP/1.1 200 OK\r\nContent-Type: {media_type}\r\nContent-Length: {length}\r\n\r\n"
        );
        let head = format!(
            "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\n\
             WARC-Date: 2024-06-15T12:{:02}:{:02}Z\r\n\
             WARC-Record-ID: <urn:uuid:00000000-0000-4000-8000-{number:012}>\r\n\
             Content-Type: application/http; msgtype=response\r\nContent-Length: {}\r\n\r\n",
            number / 60,
            number % 60,
            http.len() + length,
        );
        self.bytes.extend([head.as_bytes(), http.as_bytes(), payload, b"\r\n\r\n"].concat());
    }
}

/// Uncompressed, so that its bytes depend on no encoder: with 128 colours a pixel is an eight-bit
/// code, and clearing the table in each block keeps it so.
fn qr_gif(text: &str) -> Vec<u8> {
    const SCALE: usize = 3;
    const MARGIN: usize = 4;
    const CLEAR: u8 = 128;
    const END: u8 = 129;
    let code = QrCode::new(text).expect("an address fits a code");
    let side = (code.width() + 2 * MARGIN) * SCALE;
    let module = |pixel: usize| (pixel / SCALE).checked_sub(MARGIN).filter(|&at| at < code.width());
    let is_dark =
        |at| module(at % side).zip(module(at / side)).is_some_and(|xy| code[xy] == Color::Dark);
    let pixels: Vec<_> = (0..side * side).map(|at| u8::from(is_dark(at))).collect();

    let size = (side as u16).to_le_bytes().repeat(2);
    let palette = [vec![255; 3], vec![0; 127 * 3]].concat();
    let mut gif =
        [b"GIF89a", &size[..], &[0xf6, 0, 0], &palette, b",\0\0\0\0", &size, &[0, 7]].concat();
    for block in pixels.chunks(100) {
        gif.extend([block.len() as u8 + 1, CLEAR]);
        gif.extend(block);
    }
    gif.extend([1, END, 0, b';']);
    gif
}
