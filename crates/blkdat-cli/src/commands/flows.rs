use blkdat_analysis::Flows;

pub use crate::table_args::TableArgs as Args;

pub fn run(args: &Args) -> anyhow::Result<()> {
    args.run(|chain| {
        let flows = Flows::new(args.columns(), chain)?;
        Ok(args.write(flows.read(chain), chain)?)
    })
}
