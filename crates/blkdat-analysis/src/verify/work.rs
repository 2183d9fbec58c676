//! Proof of work, that of merge-mined blocks included.

use blkdat::{AuxPow, BlockInfo, Header, Network, meets_target};

use super::{UNKNOWN_NETWORK, report::Verdict};

/// Announces the root of the merge-mined chains in the other chain's coinbase.
const MERGED_MINING_TAG: [u8; 4] = [0xfa, 0xbe, b'm', b'm'];

/// Without the tag, the root starts no later than this.
const LAST_UNTAGGED_START: usize = 20;

const MOST_CHAIN_LEVELS: usize = 30;

pub(super) fn check(info: &BlockInfo, header: Header<'_>, proof: Option<&AuxPow<'_>>) -> Verdict {
    let Some(network) = info.network else { return Verdict::Unchecked(UNKNOWN_NETWORK) };
    if let Some(Err(cause)) = proof.map(|proof| commits_to(proof, info, header)) {
        return Verdict::Failed(format!("its merged-mining proof {cause}"));
    }
    let (bits, limit) = (header.bits(), easiest_bits(network));
    match meets_target(Some(network), info.hash, bits, proof) {
        None => Verdict::Unchecked("the network mines with scrypt"),
        Some(false) => Verdict::Failed(format!("its hash does not meet its target, {bits:08x}")),
        Some(true) if target(bits) > target(limit) => Verdict::Failed(format!(
            "its target, {bits:08x}, is easier than {network} allows, {limit:08x}"
        )),
        Some(true) => Verdict::Passed,
    }
}

/// The `powLimit` of a network that mines with SHA-256.
fn easiest_bits(network: Network) -> u32 {
    match network {
        Network::Regtest | Network::NamecoinRegtest => 0x207f_ffff,
        Network::Signet => 0x1e03_77ae,
        Network::NamecoinTestnet => 0x1d0f_ffff,
        _ => 0x1d00_ffff,
    }
}

/// A target is 23 bits times a power of two, which a double holds exactly.
fn target(bits: u32) -> f64 {
    f64::from(bits & 0x7f_ffff) * 256f64.powi((bits >> 24) as i32 - 3)
}

/// Follows the branches from the block's hash to the header that carries the work.
fn commits_to(
    proof: &AuxPow<'_>,
    info: &BlockInfo,
    header: Header<'_>,
) -> Result<(), &'static str> {
    let require = |holds: bool, cause| if holds { Ok(()) } else { Err(cause) };
    let parent_root = proof.coinbase_branch.root(*proof.coinbase.txid().as_bytes());
    require(
        proof.coinbase_branch.index == 0
            && parent_root == *proof.parent_header.merkle_root().as_bytes(),
        "has a coinbase that is not its parent block's",
    )?;

    let levels = proof.chain_branch.hashes.len();
    require(levels <= MOST_CHAIN_LEVELS, "has too long a chain branch")?;
    let mut root = proof.chain_branch.root(*info.hash.as_bytes());
    root.reverse();
    let script = proof.coinbase.inputs().next().map_or(&[][..], |input| input.script_sig());
    let start = positions(script, &root).next().ok_or("does not commit to this block")?;
    let is_in_place = match positions(script, &MERGED_MINING_TAG).collect::<Vec<_>>()[..] {
        [] => start <= LAST_UNTAGGED_START,
        [tag] => tag + MERGED_MINING_TAG.len() == start,
        _ => false,
    };
    require(is_in_place, "has its commitment in the wrong place")?;

    // Each chain has one slot in the tree, so that the same work cannot serve two of its blocks.
    let ([size, nonce, ..], _) = script[start + root.len()..].as_chunks() else {
        return Err("lacks the size and nonce of its tree");
    };
    let step = |state: u32| state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
    let chain_id = header.version().cast_unsigned() >> 16;
    let slot = step(step(u32::from_le_bytes(*nonce)).wrapping_add(chain_id)) % (1 << levels);
    require(
        u32::from_le_bytes(*size) == 1 << levels && proof.chain_branch.index == slot,
        "uses another slot than this chain's",
    )
}

fn positions<'a>(script: &'a [u8], wanted: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let windows = script.windows(wanted.len()).enumerate();
    windows.filter_map(move |(at, bytes)| (bytes == wanted).then_some(at))
}
