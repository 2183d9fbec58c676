use std::{fmt::Write, fs};

use blkdat::Options;
use blkdat_analysis::{DateOrder, DecimalMark, Period, Prices};

use crate::accounts::rows_of;

const ALL: &str = "time currency price open high low close volume count";

/// Noon on 1 and on 13 February 2024.
const TRADES: &str = "1706788800,1000.5,3\n1706788801,2000.5,1\n1707825600,1500,0.5\n";
const DAYS: [&str; 2] = [
    "1706745600 USD 1250.5 1000.5 2000.5 1000.5 2000.5 4 2",
    "1707782400 USD 1500 1500 1500 1500 1500 0.5 1",
];

fn daily() -> Prices {
    Prices::new(Period::Day)
}

/// The rows and the number of skipped rows, or the message.
fn read(prices: &Prices, files: &[(&str, &str)]) -> Result<(Vec<String>, u64), String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let paths = files.iter().map(|(name, _)| folder.path().join(name));
    let series = prices.read(paths).map_err(|error| error.to_string())?;
    Ok((rows_of(series.reader, ALL), series.files.iter().map(|file| file.skipped_rows).sum()))
}

fn dollars(prices: &Prices, text: &str) -> Result<Vec<String>, String> {
    read(prices, &[("someUSD.csv", text)]).map(|(rows, _)| rows)
}

#[test]
fn files_as_people_save_them_give_the_same_series() {
    for text in [
        TRADES,
        "unix|Volume (USD)|Volume (BTC)|close\n1706788800|9|3|1000.5\n1706788801|9|1|2000.5\n\
         1707825600|9|0.5|1500\n",
        "\u{feff}1706788800,1000.5,3,\r\n\r\n1706788801,2000.5,1,\r\n  \r\n1707825600,1500,0.5,\r\n,,,",
        "1707825600000\t1500\t0.5\n1706788801000\t2000.5\t1\n1706788800000\t1000.5\t3\n",
        "Trades\n\nAmount ; PRICE ; Time ; Note\nBTC;USD;UTC;\n3;1.000,5;01.02.2024 12:00;a\n\
         1;2.000,5;01.02.2024 12:00:01;\n0,5;1.500;13.02.2024 12:00;\n",
        "sep=,\nDate,Time,Price (USD),Volume\n2/1/2024,12:00,\"1,000.5\",3\n\
         2/1/2024,12:00:01,\"2,000.5\",1\n2/13/2024,12:00,\"1,500\",.5\n",
    ] {
        assert_eq!(dollars(&daily(), text).unwrap(), DAYS, "{text}");
    }
}

#[test]
fn an_ambiguous_value_names_its_line_and_the_option_that_settles_it() {
    let text = "date,price\n01/02/2024,1.234\n";
    let message = dollars(&daily(), text).unwrap_err();
    assert!(
        message.contains("line 2: the time \"01/02/2024\"") && message.contains("--date-order")
    );
    let message = dollars(&daily().date_order(DateOrder::DayFirst), text).unwrap_err();
    assert!(message.contains("line 2: the price \"1.234\"") && message.contains("--decimal"));
    let prices = daily().date_order(DateOrder::DayFirst).decimal(DecimalMark::Comma);
    assert_eq!(dollars(&prices, text).unwrap(), ["1706745600 USD 1234 1234 1234 1234 1234 null 1"]);
}

#[test]
fn a_bad_row_is_an_error_unless_it_may_be_skipped() {
    for (row, words) in [
        ("1706788800,NaN,1", "the price \"NaN\""),
        ("1706788800,5,-1", "the volume \"-1\""),
        ("1706788800,1,000.5,1", "beyond the last column"),
        ("Total,4501,4.5", "the time \"Total\""),
        ("45323,1000,1", "the time \"45323\""),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            let text = format!("{TRADES}\n{row}\n").replace('\n', ending);
            let message = dollars(&daily(), &text).unwrap_err();
            assert!(message.contains("line 5: ") && message.contains(words), "{message}");
            let lenient = daily().options(Options::new().lenient(true));
            assert_eq!(
                read(&lenient, &[("aUSD.csv", &text)]),
                Ok((DAYS.map(String::from).into(), 1))
            );
        }
    }
}

#[test]
fn a_file_that_is_no_table_of_prices_is_refused() {
    let unclosed = format!("{TRADES}\"{}", "x".repeat(2 << 20));
    for (text, words) in [
        ("", "no table of prices"),
        ("date,price\n", "no row"),
        ("fecha,apertura,cierre\n2024-02-01,1,2\n", "\"fecha\""),
        ("2024-02-01,1,2,3,4\n", "5 columns and no header"),
        ("x1706788800,1000.5,3\n1706788801,2000.5,1\n", "line 1"),
        (&unclosed, "unclosed"),
    ] {
        let message = dollars(&daily(), text).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn the_currency_comes_from_a_column_the_option_or_the_name() {
    let mixed = "time,price,currency\n2024-02-01,1,gbp\n2024-02-01,2,\n";
    let currencies = |prices: &Prices, name| {
        let (rows, _) = read(prices, &[(name, mixed)])?;
        Ok::<_, String>(rows.iter().map(|row| row[11..16].to_owned()).collect::<Vec<_>>())
    };
    assert_eq!(currencies(&daily(), "krakenEUR.csv").unwrap(), ["EUR 2", "GBP 1"]);
    let yen = daily().currency("jpy".to_owned());
    assert_eq!(currencies(&yen, "krakenEUR.csv").unwrap(), ["GBP 1", "JPY 2"]);
    assert!(read(&daily(), &[("trades.csv", TRADES)]).unwrap_err().contains("--currency"));
    assert!(
        dollars(&daily().currency("=1+1".to_owned()), TRADES)
            .unwrap_err()
            .contains("3 to 5 letters")
    );
}

/// The currency, price and volume of each row.
fn quotes(prices: &Prices, name: &str, text: &str) -> Result<Vec<String>, String> {
    let brief = |row: &String| {
        let cells: Vec<_> = row.split(' ').collect();
        [cells[1], cells[2], cells[7]].join(" ")
    };
    Ok(read(prices, &[(name, text)])?.0.iter().map(brief).collect())
}

fn assert_refused(text: &str, words: &str) {
    let message = dollars(&daily(), text).unwrap_err();
    assert!(message.contains(words), "{text}: {message}");
}

#[test]
fn the_column_of_every_currency_is_read() {
    for names in ["Price (USD),Price (EUR)", "close_usd,PriceEUR", "Price ($),Price (€)"] {
        let text = format!("Date,{names}\n2024-02-01,10,9\n2024-02-02,11,\n");
        let found = quotes(&daily(), "aUSD.csv", &text).unwrap();
        assert_eq!(found, ["EUR 9 null", "USD 10 null", "USD 11 null"], "{names}");
    }
    let text = "Date,Price (USD),Close (USD),Price (VND),Price (EUR)\n2024-02-01,10,1,70,9\n";
    let found = quotes(&daily().currency("EUR".to_owned()), "a.csv", text).unwrap();
    assert_eq!(found, ["EUR 9 null", "USD 10 null", "VND 70 null"]);
    let text = "time,price,currency,price (USD)\n2024-02-01,9,EUR,10\n2024-02-02,11,USD,11\n";
    let found = quotes(&daily(), "a.csv", text).unwrap();
    assert_eq!(found, ["EUR 9 null", "USD 10 null", "USD 11 null"]);
    assert_refused("Date,Price (USD),Price (ETH)\n2024-02-01,10,9\n", "\"Price (ETH)\"");
    assert_refused("Date,Price (USD),Price (EUR)\n2024-02-01,,\n", "the price \"\"");
}

#[test]
fn the_volume_is_the_one_in_coins() {
    for (names, expected) in [
        ("Volume (USD),Volume (BTC)", "USD 10 2"),
        ("Volume,Amount (BTC)", "USD 10 2"),
        ("Volume (Currency),Volume (LTC)", "USD 10 2"),
        ("Volume ($),Note", "USD 10 null"),
        ("Adj Close,Volume", "USD 10 null"),
        ("volume,marketCap", "USD 10 null"),
        ("Market Cap,Volume (BTC)", "USD 10 2"),
    ] {
        let text = format!("Date,Close,{names}\n2024-02-01,10,20,2\n");
        assert_eq!(quotes(&daily(), "aUSD.csv", &text).unwrap(), [expected], "{names}");
    }
    assert_refused("Date,Close,Volume\n2024-02-01,$10,$20\n", "money, not coins");
}

#[test]
fn a_bare_date_with_two_more_fields_needs_a_header() {
    for row in ["2024-01-31,42,580.50", "2024-01-31,42580,5", "20240131,42580,5"] {
        assert_refused(row, "three fields and no header");
    }
    for text in ["date,price,volume\n2024-01-31,42580,5", "2024-01-31 10:00,42580,5"] {
        assert_eq!(quotes(&daily(), "aUSD.csv", text).unwrap(), ["USD 42580 5"]);
    }
}

#[test]
fn a_sign_must_fit_the_currency() {
    let text = "Date;Price\n31.01.2024;37.000,50 €\n";
    for lenient in [false, true] {
        let message = dollars(&daily().options(Options::new().lenient(lenient)), text).unwrap_err();
        assert!(message.contains("line 2") && message.contains("another currency than USD"));
    }
    assert_refused("Date,Price (£)\n2024-01-31,5\n", "another currency than USD");
    let euros = daily().currency("EUR".to_owned());
    assert_eq!(quotes(&euros, "btc-usd.csv", text).unwrap(), ["EUR 37000.5 null"]);
    assert_eq!(quotes(&daily(), "btc-cad.csv", "2024-01-31,$5").unwrap(), ["CAD 5 null"]);
}

#[test]
fn a_title_with_commas_is_passed_over_but_an_unknown_header_is_not() {
    for title in ["Bitcoin trades, Bitstamp, USD\n", "Kraken, spot, all\n\n", "BTC, 2023, 2024\n"] {
        let found = read(&daily(), &[("aUSD.csv", &format!("{title}{TRADES}"))]);
        assert_eq!(found, Ok((DAYS.map(String::from).into(), 1)), "{title}");
    }
    let closes = "Bitcoin prices, daily\n\n2024-01-31,42580.5\n";
    assert_eq!(quotes(&daily(), "aUSD.csv", closes).unwrap(), ["USD 42580.5 null"]);
    for header in ["zeit,menge,preis\n\n", "zeit, menge, preis\n", "trade time, amount, px\n"] {
        assert_refused(&format!("{header}{TRADES}"), "not understood");
    }
}

#[test]
fn two_digit_years_are_read_where_their_order_is_clear() {
    let full = dollars(&daily(), "2024-02-01,5\n2024-02-13,6\n");
    for text in ["2/1/24,5\n2/13/24,6", "01.02.24,5\n13.02.24,6", "1-Feb-24,5\n13-Feb-24,6"] {
        assert_eq!(dollars(&daily(), text).unwrap(), *full.as_ref().unwrap(), "{text}");
    }
    // The second can also be 24 February 2013.
    let open = "01/02/24,5\n13/02/24,6\n";
    assert_refused(open, "two-digit year, and its order is open");
    assert_eq!(dollars(&daily().date_order(DateOrder::DayFirst), open), full);
    for row in ["24-01-05,5", "31.01.08,5", "1/31/68,5"] {
        assert_refused(row, "two-digit year, and with the year last");
    }
}

#[test]
fn a_file_that_is_named_twice_is_read_once() {
    let files = ["aUSD.csv", "aUSD.csv", "./aUSD.csv"].map(|name| (name, TRADES));
    assert_eq!(read(&daily(), &files).unwrap().0, DAYS);
}

#[test]
fn a_url_is_refused_without_being_quoted() {
    let error = daily().read(["s3://me:hush@127.0.0.1/aUSD.csv"]).unwrap_err();
    let message = error.to_string();
    assert!(error.is_usage() && message.contains("download") && !message.contains("hush"));
}

#[test]
fn closes_fill_only_the_periods_without_trades() {
    let files =
        [("daily-usd.csv", "Date,Close\n2024-02-01,7\n2024-02-02,8\n"), ("aUSD.csv", TRADES)];
    let (rows, _) = read(&daily(), &files).unwrap();
    assert_eq!(rows, [DAYS[0], "1706832000 USD 8 8 8 8 8 null 1", DAYS[1]]);
}

#[test]
fn shuffled_trades_give_the_same_series_in_little_memory() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut trades: Vec<_> =
        (0..6_000).map(|n| (1_700_000_000 + 20 * n, rng.u8(1..), rng.u8(1..))).collect();
    let scratch = tempfile::tempdir().unwrap();
    let options = Options::new().memory_limit(16 << 10).temp_dir(scratch.path().into());
    let series = |trades: &[(u32, u8, u8)]| {
        let mut text = String::new();
        trades
            .iter()
            .for_each(|(time, price, volume)| writeln!(text, "{time},{price},{volume}").unwrap());
        dollars(&Prices::new(Period::Minute).options(options.clone()), &text).unwrap()
    };
    let sorted = series(&trades);
    rng.shuffle(&mut trades);
    assert_eq!(sorted.len(), 2_001);
    assert_eq!(series(&trades), sorted);
}

#[test]
fn an_unclosed_quote_takes_no_rows_with_it() {
    for text in [
        "date,price,note\n2024-02-01,5,\"a\n2024-02-02,6,b\n2024-02-03,7,c\n",
        "date,price,note\n2024-02-01,5,\"a\n2024-02-02,6,\"b\n2024-02-03,7,c\n",
        "note;date;price\n\"a;2024-02-01;5\n\"b;2024-02-02;6\n",
        "2024-01-31,4\n2024-02-01,\"5\n2024-02-02,6",
    ] {
        for lenient in [false, true] {
            let prices = daily().options(Options::new().lenient(lenient));
            let message = dollars(&prices, text).unwrap_err();
            assert!(message.contains("line 2: a quote is unclosed"), "{message}");
            assert!(message.contains("2024-02-02"), "{message}");
        }
    }
    let note = "date,price,note\n2024-02-01,5,\"bought\n2024-01-30, sold\"\n2024-02-02,6,\n";
    assert_eq!(quotes(&daily(), "aUSD.csv", note).unwrap(), ["USD 5 null", "USD 6 null"]);
}

#[test]
fn different_pairs_are_not_pooled() {
    let text = "date,Symbol,price\n2024-02-01,BTC/USD,40000\n2024-02-01,ETH/USD,2000\n";
    assert_refused(text, "line 3: \"BTC/USD\" and \"ETH/USD\" would be pooled");
    let text = "date,pair,price,currency\n2024-02-01,BTC/USD,10,USD\n2024-02-01,BTC/EUR,9,EUR\n\
                2024-02-01,btc/usd,12,USD\n2024-02-01,,14,USD\n";
    assert_eq!(quotes(&daily(), "a.csv", text).unwrap(), ["EUR 9 null", "USD 12 null"]);

    let beside_bitcoin = |pair| {
        let [a, b] = ["BTC/USD", pair].map(|it| format!("date,symbol,price\n2024-02-01,{it},10\n"));
        read(&daily(), &[("aUSD.csv", &a), ("bUSD.csv", &b)])
    };
    assert_eq!(beside_bitcoin("xbt-usd").unwrap().0.len(), 1);
    assert!(
        beside_bitcoin("ETH/USD").unwrap_err().contains("bUSD.csv: \"BTC/USD\" and \"ETH/USD\"")
    );
}

#[test]
fn a_directory_gives_no_hidden_file_and_no_file_twice() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name| fs::write(folder.path().join(name), TRADES).unwrap();
    ["aUSD.csv", "._aUSD.csv", "bUSD.csv.gz"].into_iter().for_each(write);
    let expected = ["aUSD.csv", "bUSD.csv.gz"].map(|name| folder.path().join(name));
    assert_eq!(Prices::files([&folder]).unwrap(), expected);

    write("aUSD.csv.gz");
    let message = Prices::files([&folder]).unwrap_err().to_string();
    assert!(message.contains("aUSD.csv.gz") && message.contains("twice"), "{message}");
}
