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
