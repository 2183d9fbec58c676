//! Counts transactions with an ordinary iterator.
//!
//! `cargo run --release --example count_transactions -- ~/.bitcoin`

fn main() -> anyhow::Result<()> {
    let chain = blkdat::open(std::env::args().nth(1).unwrap_or("testdata".into()))?;
    let mut transactions = 0;
    for block in chain.blocks() {
        transactions += block?.transaction_count();
    }
    println!("{transactions} transactions in {}", chain.coverage().ranges);
    Ok(())
}
