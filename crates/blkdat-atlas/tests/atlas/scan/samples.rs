//! Real pages and codes.

use std::fs;

use blkdat_atlas::Method::{Link, Qr, Text};
use blkdat_testkit::shared_data;

use super::kit::*;

const CENO: &str = "bc1q2r70hf0jks43jyykpua6uqv907zegplgfacauc";

fn sample(name: &str) -> Option<Vec<u8>> {
    Some(fs::read(shared_data(format!("web/pages/{name}"))?).unwrap())
}

#[test]
fn donation_pages_give_their_addresses_and_languages() {
    for (name, language) in
        [("en", "en"), ("fa", "fa"), ("pt_BR", "pt"), ("ru", "ru"), ("tr", "tr")]
    {
        let Some(html) = sample(&format!("ceno-{name}.html")) else { return };
        let undeclared = String::from_utf8(html.clone()).unwrap().replace("<html lang", "<html x");
        for html in [html, undeclared.into()] {
            let (hits, _) = scan(&page(URL, html));
            assert_eq!(
                (found(&hits), hits[0].language.as_deref()),
                (vec![(CENO, Text)], Some(language))
            );
        }
    }
    let Some(html) = sample("conemu-en.html") else { return };
    let (hits, _) = scan(&page(URL, html));
    assert_eq!(found(&hits), [("bc1qgrs30pl05qenh4g3kdc6rsm2upa7ys9ysf3j82", Link)]);
    assert_eq!(hits[0].language.as_deref(), Some("en"));
}

#[test]
fn both_codes_decode() {
    for (name, address) in [("ceno", CENO), ("conemu", "1F4i4YSL5yrZYuyUSWqqxQVo3pHp3fcAxc")] {
        let Some(png) = sample(&format!("{name}-qr.png")) else { return };
        for file in [response(URL, "Content-Type: image/png", &png), page(URL, data_uri(&png))] {
            assert_eq!(found(&scan(&file).0), [(address, Qr)]);
        }
    }
}
