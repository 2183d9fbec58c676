//! What is a hit, however a page writes it, and what is not.

use bitcoin::{Address, Network, ScriptBuf, WitnessProgram, WitnessVersion, hashes::Hash};
use blkdat_atlas::Method::{self, Link, Text};
use encoding_rs::{BIG5, GB18030, GBK, ISO_2022_JP, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

use super::kit::*;

#[track_caller]
fn assert_found(html: &str, expected: &[(&str, Method)]) {
    assert_eq!(found(&scan(&page(URL, html)).0), expected, "{html}");
}

#[test]
fn addresses_are_found_beside_anything_but_letters_and_digits() {
    let surroundings = [
        "@",
        "(@).",
        "地址@谢谢",
        "адрес:@",
        "x_@_y",
        "<td>a</td><td>@</td>",
        "<b>BTC</b>@<a>copy</a>",
        "<input value=@>",
        "<a href='/address/@?x'>a</a>",
        "<!--@-->",
        "a&nbsp;@",
        "a&nbsp@",
        "<script>f('a\\n@\\n')</script>",
        "<script>'\\u003e@'</script>",
        "<script>'\\x3e@'</script>",
        "<a href='/?q=pay%20@%20now'>a</a>",
        "<a href='/?q=a%2520@'>a</a>",
        "<title>@</title>",
        "<noscript><p>@</p></noscript>",
        "<textarea>@",
        "Bitcoin: @",
        "<b>Bitcoin:</b>@",
    ];
    for (address, surrounding) in
        [P2PKH, P2SH, P2WPKH, P2TR].iter().flat_map(|a| surroundings.map(|s| (*a, s)))
    {
        assert_found(&surrounding.replace('@', address), &[(address, Text)]);
    }
}

#[test]
fn uris_are_links_in_any_case_and_escaping() {
    let uris = [
        "<a href='bitcoin:@'>a</a>",
        "<A HREF=BitCoin:@?amount=1>@</A>",
        "<a href=' bitcoin: @'>a</a>",
        "<a href='bitcoin://@'>a</a>",
        "<a href='bitcoin&#58;@'>a</a>",
        "<a href='bitcoin&colon;@'>",
        "<a href='bitcoin:?bc=@'>a</a>",
        "<img src='/chart?chl=bitcoin%3A@'>",
        "pay bitcoin:@.",
        "<a href=/>Bitcoin: @</a>",
        "<script>open('bitcoin:@')</script>",
    ];
    for (address, uri) in [P2PKH, P2WPKH].iter().flat_map(|a| uris.map(|uri| (*a, uri))) {
        let html = format!("{} <p>{P2SH}", uri.replace('@', address));
        let (hits, _) = try_scan(&[("mode", "links")], &page(URL, &html)).unwrap();
        assert_eq!(found(&hits), [(address, Link)], "{html}");
    }
    assert_found(&format!("<a href='bitcoin:{P2TR}'>").to_uppercase(), &[(P2TR, Link)]);
}

#[test]
fn nothing_invisible_hides_an_address_wherever_it_stands() {
    let gaps = [
        "<wbr>",
        "</span><SPAN class='a>b'>",
        "<!-- -->",
        "&shy;",
        "\u{ad}",
        "\u{200b}",
        "&#8203;",
        "&#x200B;",
        "&ZeroWidthSpace;",
        "\u{2060}",
        "\u{feff}",
    ];
    for address in [P2PKH, P2WPKH] {
        for at in 0..address.len() {
            let (head, tail) = address.split_at(at);
            let (code, rest) = (tail.as_bytes()[0], &tail[1..]);
            let escaped = [format!("&#{code};"), format!("&#x{code:x};"), format!("%{code:02X}")];
            let split = gaps.map(|gap| format!("{gap}{tail}"));
            for tail in split.into_iter().chain(escaped.map(|escape| escape + rest)) {
                assert_found(&format!("<p>({head}{tail})"), &[(address, Text)]);
            }
        }
        let references: String = address.bytes().map(|byte| format!("&#{byte};")).collect();
        assert_found(&references, &[(address, Text)]);
        let spans: String = address.chars().map(|c| format!("<i>{c}</i>")).collect();
        assert_found(&spans, &[(address, Text)]);
    }
}

#[test]
fn every_kind_of_address_is_found_at_every_alignment() {
    let mut random = fastrand::Rng::with_seed(3);
    for padding in 0..200 {
        let mut bytes = [0; 40];
        random.fill(&mut bytes[padding % 21..]);
        let script = match padding % 3 {
            0 => ScriptBuf::new_p2pkh(&Hash::from_slice(&bytes[..20]).unwrap()),
            1 => ScriptBuf::new_p2sh(&Hash::from_slice(&bytes[20..]).unwrap()),
            _ => {
                let version = WitnessVersion::try_from(random.u8(1..=16)).unwrap();
                let program = WitnessProgram::new(version, &bytes[..2 + padding / 3 % 39]);
                ScriptBuf::new_witness_program(&program.unwrap())
            }
        };
        let address = Address::from_script(&script, Network::Bitcoin).unwrap().to_string();
        let (padding, (head, tail)) = (" ".repeat(padding), address.split_at(9));
        assert_found(&format!("{padding}{address}"), &[(&address, Text)]);
        assert_found(&format!("{padding}{head}<wbr>{tail}"), &[(&address, Text)]);
    }
}

#[test]
fn near_misses_give_no_hit() {
    let mut misses = [
        "mipcBbFg9gMiCh81Kj8tqqdgoZub1ZJRfn",
        "2MzQwSSnBHWHqSAqtTVQ6v47XtaisrJa1Vc",
        "tb1qw508d6qejxtdg4y5r3zarvary0c5xw7kxpjzsx",
        "ltc1qw508d6qejxtdg4y5r3zarvary0c5xw7kgmn4n9",
        "DH5yaieqoZN36fDVciNyRueRGvGLR3mr7L",
        // Version 1 with the checksum of version 0, and mixed case.
        "bc1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7vqh2y7hd",
        "bc1qW508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4",
    ]
    .map(String::from)
    .to_vec();
    misses.extend([format!("bitcoincash:{P2PKH}"), format!("litecoin:{P2SH}")]);
    for address in [P2PKH, P2SH, P2WPKH] {
        let (head, tail) = address.split_at(20);
        misses.extend([format!("x{address}"), format!("{address}x"), format!("地x{address}")]);
        misses.extend([format!("{head} {tail}"), format!("{head}</td><td>{tail}")]);
        misses.extend((0..address.len()).map(|at| {
            let other = if &address[at..=at] == "x" { "z" } else { "x" };
            format!("{}{other}{}", &address[..at], &address[at + 1..])
        }));
    }
    // With a true address on the page, the parser sees the others too.
    assert_found(&format!("{P2TR} {}", misses.join(" ")), &[(P2TR, Text)]);

    let mut noise = vec![0; 60_000];
    fastrand::Rng::with_seed(5).fill(&mut noise);
    let hex: String = noise
        .chunks(16)
        .flat_map(|bytes| bytes.iter().map(|b| format!("{b:02x}")).chain([" ".into()]))
        .collect();
    let (hits, summary) = scan(&page(URL, hex + &data_uri(&noise)));
    assert_eq!((hits.len(), summary.parsed_pages), (0, 0));
}

#[test]
fn declared_charsets_are_decoded() {
    // In the multi-byte charsets, these characters end in a byte that is an ASCII letter or digit.
    let cases = [
        (SHIFT_JIS, "ア"),
        (GBK, "丄"),
        (BIG5, "乙"),
        (GB18030, "ß"),
        (ISO_2022_JP, "寄付"),
        (WINDOWS_1251, "адрес"),
        (WINDOWS_1252, "é"),
    ];
    for (encoding, word) in cases {
        let (text, name) = (format!("{word}{P2PKH}{word}"), encoding.name());
        let body = encoding.encode(&text).0;
        let in_header =
            response(URL, &format!("content-type: text/html; Charset=\"{name}\""), &body);
        let in_page = page(URL, [format!("<META CHARSET={name}>").as_bytes(), &body].concat());
        for file in [in_header, in_page] {
            assert_eq!(scan(&file).0[0].context, text, "{name}");
        }
    }
    let units = || P2SH.encode_utf16();
    let marked: Vec<_> = [0xfeff].into_iter().chain(units()).flat_map(u16::to_be_bytes).collect();
    let named: Vec<_> = units().flat_map(u16::to_le_bytes).collect();
    for file in [page(URL, marked), response(URL, "Content-Type: text/html;charset=utf-16", named)]
    {
        assert_eq!(found(&scan(&file).0), [(P2SH, Text)]);
    }
    let hyphenated = [&P2SH.as_bytes()[..9], b"\xad", &P2SH.as_bytes()[9..]].concat();
    assert_eq!(found(&scan(&page(URL, hyphenated)).0), [(P2SH, Text)]);
}

#[test]
fn a_page_has_one_row_for_each_address() {
    let html =
        format!("<p>Give &amp;\n  take: <b>{P2SH}</b>, {P2PKH}<a href=bitcoin:{P2PKH}>{P2PKH}</a>");
    let (hits, _) = scan(&page(URL, html));
    assert_eq!(found(&hits), [(P2SH, Text), (P2PKH, Link)]);
    assert!(hits[0].context.starts_with(&format!("Give & take: {P2SH}, ")), "{}", hits[0].context);
    assert_eq!((hits[0].page_addresses, hits[0].crawl_time), (2, Some(1_715_997_490_000_000)));
}

#[test]
fn a_word_is_followed_through_a_limited_number_of_gaps() {
    let split = |gaps| format!("1{}{}", "<!--1<!---->".repeat(gaps), &P2PKH[1..]);
    assert_found(&split(256), &[(P2PKH, Text)]);
    // The word inside the comments must not be the address's start either.
    assert_found(&split(257).replace("--1", "--3"), &[]);
}
