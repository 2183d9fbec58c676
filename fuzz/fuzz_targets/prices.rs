//! Any bytes as a file of prices.

#![no_main]

use arrow_array::{
    RecordBatch,
    cast::AsArray,
    types::{Float64Type, Int64Type, TimestampMicrosecondType},
};
use blkdat::Options;
use blkdat_analysis::{Period, PriceFile, Prices, Result};
use blkdat_fuzz::with_file;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let strict = read(bytes, false);
    if let Ok((file, batches)) = &strict {
        check_candles(file, batches);
        // Neither leniency nor other line ends change what a sound file says.
        let with_returns: Vec<_> =
            bytes.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
        let (again, same) =
            read(if bytes.contains(&b'\r') { bytes } else { &with_returns }, true).unwrap();
        assert_eq!(
            (again.rows, again.skipped_rows, &same),
            (file.rows, file.skipped_rows, batches)
        );
    } else if let Ok((file, batches)) = read(bytes, true) {
        check_candles(&file, &batches);
    }
});

fn read(bytes: &[u8], lenient: bool) -> Result<(PriceFile, Vec<RecordBatch>)> {
    with_file(bytes, |path| {
        let options = Options::new().threads(1).lenient(lenient).temp_dir(path.with_file_name("t"));
        let prices = Prices::new(Period::Day).currency("USD".to_owned()).options(options);
        let mut series = prices.read([path])?;
        Ok((series.files.remove(0), series.reader.map(Result::unwrap).collect()))
    })
}

fn check_candles(file: &PriceFile, batches: &[RecordBatch]) {
    let (mut keys, mut counted) = (Vec::new(), 0);
    for batch in batches {
        for row in 0..batch.num_rows() {
            let [price, open, high, low, close, volume] =
                ["price", "open", "high", "low", "close", "volume"]
                    .map(|name| batch[name].as_primitive::<Float64Type>().value(row));
            assert!(low >= 0.0 && high.is_finite() && volume >= 0.0 && volume.is_finite());
            assert!([price, open, close].iter().all(|it| (low..=high).contains(it)));
            counted += batch["count"].as_primitive::<Int64Type>().value(row) as u64;
            let time = batch["time"].as_primitive::<TimestampMicrosecondType>().value(row);
            keys.push((time, batch["currency"].as_string::<i32>().value(row)));
        }
    }
    assert!(keys.is_sorted_by(|a, b| a < b), "one row for each period and currency, in order");
    assert_eq!(counted, file.rows);
}
