//! Counts inputs on all cores.
//!
//! `cargo run --release --example count_inputs -- ~/.bitcoin`

fn main() -> anyhow::Result<()> {
    let chain = blkdat::open(std::env::args().nth(1).unwrap_or("testdata".into()))?;
    let inputs = chain.fold_transactions(|| 0, |sum, tx| sum + tx.input_count(), |a, b| a + b)?;
    println!("{inputs} inputs in {}", chain.coverage().ranges);
    Ok(())
}
