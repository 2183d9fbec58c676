//! Languages, and the signals of a country.

use blkdat_atlas::{CountrySource::*, Hit};

use super::kit::*;

const ENGLISH: &str =
    "If you like the work that we are doing, please think about sending us a small gift.";
const TURKISH: &str = "Yaptığımız işi beğeniyorsanız, lütfen bize küçük bir bağış göndermeyi düşünün ve arkadaşlarınıza anlatın.";
const CHINESE: &str =
    "如果你喜欢我们的工作，请考虑给我们捐款。Powered by WordPress and some other software";

fn hit(options: &[(&str, &str)], url: &str, head: &str, text: &str) -> Hit {
    try_scan(options, &page(url, format!("{head}<p>{text}<p>{P2PKH}"))).unwrap().0.remove(0)
}

#[test]
fn national_endings_give_a_country_and_generic_ones_do_not() {
    let cases = [
        ("http://a.de", Some("DE")),
        ("https://me:pw@WWW.A.CO.UK.:8080/x.fr", Some("GB")),
        ("<http://a.com.br/>", Some("BR")),
        ("http://a.com.co/", Some("CO")),
        ("http://xn--80a.xn--p1ai/", Some("RU")),
        ("http://a.com/b.de", None),
        ("http://a.io", None),
        ("http://bit.ly/a", None),
        ("http://bit.do/a", None),
        ("http://a.tv", None),
        ("http://a.me", None),
        ("http://t.co", None),
        ("http://a.github.io", None),
        ("http://youtu.be/a", None),
        ("http://a.eu", None),
        ("http://192.0.2.1/", None),
        ("http://[::1]/", None),
        ("", None),
    ];
    for (url, country) in cases {
        let hit = hit(&[], url, "", ENGLISH);
        assert_eq!(
            (hit.country.as_deref(), hit.country_source),
            (country, country.map(|_| Domain)),
            "{url}"
        );
    }
}

#[test]
fn other_sites_go_by_locale_and_then_language() {
    let cases = [
        ("", ENGLISH, Some("en"), None),
        ("<html lang=en>", ENGLISH, Some("en"), None),
        ("<html lang=en-gb>", ENGLISH, Some("en"), Some(("GB", Locale))),
        ("<meta content=en_AU property=og:locale>", ENGLISH, Some("en"), Some(("AU", Locale))),
        ("<html lang=es-419>", "", Some("es"), None),
        ("<html lang=en-US>", TURKISH, Some("tr"), Some(("TR", Language))),
        ("", CHINESE, Some("zh"), Some(("CN", Language))),
        ("<html lang=zh-Hant-TW>", CHINESE, Some("zh"), Some(("TW", Locale))),
        ("<html lang=eu>", "Gure lana gustatzen bazaizu, lagundu.", Some("eu"), None),
        ("<meta content=ar_AR property=og:locale>", "", Some("ar"), None),
        ("<meta content=es_LA property=og:locale>", "", Some("es"), None),
        ("<html lang=es-AR>", "", Some("es"), Some(("AR", Locale))),
        ("<html lang=uk-UK>", "", Some("uk"), Some(("UA", Language))),
        ("<html lang=kaz>", "", Some("kk"), None),
        ("", "如果你喜歡我們的工作，請考慮為這個計畫捐款", Some("zh"), None),
        ("", "", None, None),
    ];
    for (head, text, language, country) in cases {
        let hit = hit(&[], URL, head, text);
        assert_eq!(hit.language.as_deref(), language, "{head}{text}");
        assert_eq!(hit.country.as_deref().zip(hit.country_source), country, "{head}{text}");
    }
}

#[test]
fn text_in_an_undeclared_charset_is_taken_for_no_other_language() {
    use encoding_rs::{GBK, KOI8_R, WINDOWS_1251};
    let russian = "Если вам нравится наша работа, пожалуйста, поддержите нас небольшим подарком.";
    let language = |text: &[u8]| {
        let html = [b"<p>", text, b"<p>", P2PKH.as_bytes()].concat();
        scan(&response(URL, "Content-Type: text/html", html)).0.remove(0).language
    };
    for (charset, text) in [(WINDOWS_1251, russian), (KOI8_R, russian), (GBK, &CHINESE[..57])] {
        assert_eq!(language(&charset.encode(text).0), None, "{charset:?}");
    }
    assert_eq!(language(&[russian.as_bytes(), b" \xa9"].concat()), None);
}

#[test]
fn every_signal_is_kept_and_the_first_trusted_one_counts() {
    let directory = tempfile::tempdir().unwrap();
    let database = directory.path().join("countries.mmdb");
    std::fs::write(&database, ip_database("NZ")).unwrap();
    let geoip = ("geoip", database.to_str().unwrap());
    for (trusted, country) in
        [("domain,ip", "DE"), ("locale", "CY"), ("language", "TR"), ("ip,domain", "NZ")]
    {
        let hit = hit(
            &[geoip, ("country_sources", trusted)],
            "http://a.de",
            "<html lang=tr-CY>",
            TURKISH,
        );
        assert_eq!(hit.country.unwrap(), country);
        let signals =
            [hit.domain_country, hit.locale_country, hit.language_country, hit.ip_country];
        assert_eq!(signals.map(Option::unwrap), ["DE", "CY", "TR", "NZ"]);
    }
    assert_eq!(hit(&[geoip], URL, "", ENGLISH).country_source, Some(Ip));
    assert_eq!(hit(&[("country_sources", "domain")], URL, "", TURKISH).country, None);
    let elsewhere = record("resource", URL, "WARC-IP-Address: 10.0.0.1\r\n", P2SH.as_bytes());
    assert_eq!(try_scan(&[geoip], &elsewhere).unwrap().0[0].ip_country, None);

    std::fs::write(&database, "country,network").unwrap();
    let error = try_scan(&[geoip], &elsewhere).unwrap_err().to_string();
    assert!(error.contains("countries.mmdb: not a database"), "{error}");
}
