//! Which of the magics in a source are read, and as what network.

use super::Plan;
use crate::{
    BlockHash, Error, Magic, Network, Options, Result,
    scan::{JunkKind, Rules, format_of},
};

pub(super) fn choose(
    plan: &Plan,
    rules: &Rules,
    options: &Options,
) -> Result<Vec<(Magic, Option<Network>)>> {
    let mut found: Vec<Magic> = Vec::new();
    for magic in plan.files.iter().flat_map(|file| &file.magics) {
        found.extend((!found.contains(magic)).then_some(magic));
    }
    if found.is_empty() {
        return Err(no_blocks(plan));
    }

    let mut chosen = found.clone();
    if !options.magic.is_empty() {
        chosen.retain(|magic| options.magic.contains(magic));
    } else if let Some(network) = options.network {
        // Its own magic if the source has that, else one that no network has.
        let has_own = found.contains(&network.magic());
        chosen.retain(|&magic| Network::from_magic(magic).is_some() == has_own);
        chosen.retain(|&magic| rules.network_of(magic) == Some(network));
    }
    if chosen.is_empty() {
        let wanted = match options.network.filter(|_| options.magic.is_empty()) {
            Some(network) => format!("is of the network {network}"),
            None => format!("has one of the magics {:?}", options.magic),
        };
        let cause = format!("no record {wanted}; it holds {}", describe(plan, &found));
        return Err(Error::NoBlocks { path: plan.whole_source(), cause });
    }
    if chosen.len() > 1 && options.magic.is_empty() {
        return Err(Error::MixedNetworks { found: describe(plan, &chosen) });
    }
    Ok(chosen.into_iter().map(|magic| (magic, network_of(plan, rules, magic))).collect())
}

/// The network that the genesis block showed, if the scans assumed another format or limit.
pub(super) fn misread(plan: &Plan, rules: &Rules) -> Option<Network> {
    let differs = |&&(magic, network): &&(Magic, Option<Network>)| {
        rules.network.is_none() && format_of(network) != format_of(rules.network_of(magic))
    };
    plan.networks.iter().find(differs)?.1
}

/// The user's word comes first. The genesis block decides between networks that share a magic, and
/// names a signet, whose magic follows from its challenge.
fn network_of(plan: &Plan, rules: &Rules, magic: Magic) -> Option<Network> {
    let assumed = rules.network_of(magic);
    if assumed.is_some() && assumed == rules.network {
        return assumed;
    }
    let mut records = plan.sound_records().map(|(_, record)| record);
    let genesis = records.find(|record| record.parent == BlockHash::ZERO && record.magic == magic);
    let shown = genesis.and_then(|genesis| Network::from_genesis(genesis.hash));
    let fits = |shown: &Network| {
        shown.magic() == magic || (assumed.is_none() && *shown == Network::Signet)
    };
    shown.filter(fits).or(assumed)
}

fn describe(plan: &Plan, magics: &[Magic]) -> String {
    let describe = |&magic: &Magic| {
        let name = Network::from_magic(magic).map_or("an unknown network", Network::name);
        let file = plan.files.iter().find(|file| file.magics.contains(&magic));
        let path = file.map_or("", |file| &file.data.entry.path);
        format!("{name} ({magic}, first in {path})")
    };
    magics.iter().map(describe).collect::<Vec<_>>().join(", ")
}

fn no_blocks(plan: &Plan) -> Error {
    let explained = plan.files.iter().find_map(|file| {
        let in_junk = file.junk.iter().find_map(|junk| match &junk.kind {
            JunkKind::Record(cause) => Some(format!("at offset {}, {cause}", junk.offset)),
            JunkKind::Bytes if file.fault.is_none() => {
                Some("the file is truncated or damaged".into())
            }
            _ => None,
        });
        let cause = in_junk.or_else(|| file.fault.as_ref().map(|(_, cause)| cause.clone()))?;
        Some(Error::NoBlocks { path: file.data.entry.path.clone(), cause })
    });
    let cause = "its block files are empty or hold only zeros".into();
    explained.unwrap_or_else(|| Error::NoBlocks { path: plan.whole_source(), cause })
}
