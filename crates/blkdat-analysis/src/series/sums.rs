//! The sums over the blocks of a period.

use blkdat::{BlockRecord, Script, ScriptType};

/// Sums of some blocks. `None` means that one of its terms is unknown.
pub(super) struct PeriodSums {
    pub heights: Option<(u32, u32)>,
    pub blocks: i64,
    pub transactions: i64,
    pub inputs: i64,
    pub size: i64,
    pub weight: i64,
    pub outputs_by_type: [i64; ScriptType::ALL.len()],
    /// What the coinbases pay.
    pub rewards: i128,
    pub unknown_spent_outputs: u64,
    pub subsidy: Option<i128>,
    pub fees: Option<i128>,
    /// These three leave out the coinbases.
    pub volume: i128,
    vsize: i64,
    fee_rates: Vec<f64>,
}

/// In satoshis per virtual byte.
#[derive(Clone, Copy)]
pub(super) struct FeeRates {
    pub mean: f64,
    pub min: f64,
    pub median: f64,
    pub max: f64,
}

impl PeriodSums {
    pub fn of(block: &BlockRecord) -> blkdat::Result<Self> {
        let (info, spends) = (block.info(), block.spends()?);
        let parent = block.header().previous_block_hash();
        let subsidy = info.network.zip(info.height);
        let mut sums = Self {
            heights: info.height.map(|height| (height, height)),
            blocks: 1,
            transactions: block.transaction_count() as i64,
            inputs: block.input_count() as i64,
            size: block.size() as i64,
            weight: block.weight() as i64,
            outputs_by_type: Default::default(),
            rewards: 0,
            unknown_spent_outputs: spends.unknown_count() as u64,
            subsidy: subsidy.map(|(network, height)| network.subsidy(height, parent).into()),
            fees: Some(0),
            volume: 0,
            vsize: 0,
            fee_rates: Vec::with_capacity(block.transaction_count() - 1),
        };
        for (index, tx) in block.transactions().enumerate() {
            let mut paid = 0;
            for output in tx.outputs() {
                paid += i128::from(output.value());
                let kind = Script::new(output.script_pubkey(), info.network).kind();
                sums.outputs_by_type[kind as usize] += 1;
            }
            if index == 0 {
                sums.rewards = paid;
                continue;
            }
            let fee = spends.input_value(index).map(|spent| i128::from(spent) - paid);
            sums.volume += paid;
            sums.vsize += tx.vsize() as i64;
            sums.fees = sum(sums.fees, fee);
            sums.fee_rates.extend(fee.map(|fee| fee as f64 / tx.vsize() as f64));
        }
        Ok(sums)
    }

    pub fn add(&mut self, other: Self) {
        self.heights = self.heights.zip(other.heights).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        self.blocks += other.blocks;
        self.transactions += other.transactions;
        self.inputs += other.inputs;
        self.size += other.size;
        self.weight += other.weight;
        for (count, more) in self.outputs_by_type.iter_mut().zip(other.outputs_by_type) {
            *count += more;
        }
        self.rewards += other.rewards;
        self.unknown_spent_outputs += other.unknown_spent_outputs;
        self.subsidy = sum(self.subsidy, other.subsidy);
        self.fees = sum(self.fees, other.fees);
        self.volume += other.volume;
        self.vsize += other.vsize;
        self.fee_rates.extend(other.fee_rates);
    }

    /// Sums up the transactions' fee rates, and frees them.
    pub fn take_fee_rates(&mut self) -> Option<FeeRates> {
        let mut rates = std::mem::take(&mut self.fee_rates);
        let (fees, count) = (self.fees.filter(|_| !rates.is_empty())?, rates.len());
        let (below, &mut middle, above) = rates.select_nth_unstable_by(count / 2, f64::total_cmp);
        let lower_middle = below.iter().copied().reduce(f64::max).filter(|_| count % 2 == 0);
        Some(FeeRates {
            mean: fees as f64 / self.vsize as f64,
            min: below.iter().copied().fold(middle, f64::min),
            median: lower_middle.map_or(middle, |lower| lower.midpoint(middle)),
            max: above.iter().copied().fold(middle, f64::max),
        })
    }
}

fn sum(a: Option<i128>, b: Option<i128>) -> Option<i128> {
    Some(a? + b?)
}
