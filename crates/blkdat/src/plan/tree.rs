//! Links records by their hashes into trees, and gives each its height and work.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    iter::successors,
};

use hashbrown::{HashTable, hash_table::Entry};

use super::best_chain::Branch;
use crate::{
    BlockHash, Magic, Network,
    scan::{Record, RecordState},
    work::work,
};

const NONE: u32 = u32::MAX;

/// With this many blocks that others build on, all with valid work, a lack of it shows damage.
const PROOF_OF_WORK_SAMPLE: usize = 16;

/// What a record is to the reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Best,
    Stale,
    /// Past the last block that the node connected.
    Unconnected,
    /// A later copy of a sound record.
    Repeated,
    OtherNetwork,
    /// Damaged, with no sound copy.
    Damaged,
    /// Damaged, and sound elsewhere.
    Replaced,
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    island: u32,
    /// The number of ancestors in the source.
    depth: u32,
    role: Role,
    children: u8,
}

/// The blocks that descend from one absent parent.
pub(crate) struct Island {
    /// A position in the plan's networks.
    pub network: usize,
    /// The sound block with the most work; of equals, the first stored.
    pub heaviest: Option<u32>,
    pub first_height: Option<u32>,
    pub has_genesis: bool,
    absent_parent: BlockHash,
    roots: u8,
}

#[derive(Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    /// Summed from the start of the island.
    work: Vec<u128>,
    /// In the order of their first stored records.
    pub islands: Vec<Island>,
    /// The later copies of each block that is stored more than once.
    pub copies: HashMap<u32, Vec<u32>>,
}

impl Tree {
    pub fn link(records: &[Record], networks: &[(Magic, Option<Network>)]) -> Self {
        let node =
            Node { parent: NONE, island: NONE, depth: 0, role: Role::OtherNetwork, children: 0 };
        let mut tree = Self { nodes: vec![node; records.len()], ..Self::default() };
        tree.find_parents(records, networks);
        let trusts_work = tree.distrust_garbled_headers(records);
        tree.grow_islands(records, networks, trusts_work);
        for index in 0..tree.islands.len() {
            let network = networks[tree.islands[index].network].1;
            tree.islands[index].first_height =
                tree.first_height(&tree.islands[index], records, network);
        }
        for (&original, copies) in &tree.copies {
            for &copy in copies {
                tree.nodes[copy as usize] =
                    Node { role: Role::Repeated, ..tree.nodes[original as usize] };
                tree.work[copy as usize] = tree.work[original as usize];
            }
        }
        tree
    }

    fn find_parents(&mut self, records: &[Record], networks: &[(Magic, Option<Network>)]) {
        // The low bytes of a hash are random already; the seed keeps crafted ones from colliding.
        let seed = RandomState::new().hash_one(0) | 1;
        let slot = |hash: &BlockHash| {
            let low = u64::from_le_bytes(crate::view::wire::array_at(hash.as_bytes(), 0));
            low.wrapping_mul(seed).rotate_left(32)
        };
        let is_read = |record: &Record| networks.iter().any(|(magic, _)| *magic == record.magic);
        let mut by_hash = HashTable::<u32>::with_capacity(records.len());

        // Sound records go first, so that a damaged one stands in only where there is no other.
        for damaged in [false, true] {
            for (id, record) in (0..).zip(records) {
                // The magic of a damaged record may be what is damaged.
                let is_foreign =
                    !is_read(record) && (!damaged || Network::from_magic(record.magic).is_some());
                if damaged != (record.state == RecordState::Damaged) || is_foreign {
                    continue;
                }
                let same = |&other: &u32| {
                    let other = &records[other as usize];
                    other.hash == record.hash && (damaged || other.magic == record.magic)
                };
                let rehash = |&other: &u32| slot(&records[other as usize].hash);
                self.nodes[id as usize].role = match by_hash.entry(slot(&record.hash), same, rehash)
                {
                    Entry::Vacant(entry) => {
                        entry.insert(id);
                        if damaged { Role::Damaged } else { Role::Stale }
                    }
                    Entry::Occupied(_) if damaged => Role::Replaced,
                    Entry::Occupied(original) => {
                        self.copies.entry(*original.get()).or_default().push(id);
                        Role::Repeated
                    }
                };
            }
        }

        for (id, record) in records.iter().enumerate() {
            if !matches!(self.nodes[id].role, Role::Stale | Role::Damaged) {
                continue;
            }
            let is_parent = |&other: &u32| {
                let other = &records[other as usize];
                other.hash == record.parent && (other.magic == record.magic || networks.len() == 1)
            };
            if let Some(&parent) = by_hash.find(slot(&record.parent), is_parent) {
                self.nodes[id].parent = parent;
                let children = &mut self.nodes[parent as usize].children;
                *children = children.saturating_add(1);
            }
        }
    }

    /// A flipped bit in a header gives a well-formed block with another hash, which nothing builds
    /// on and which cuts the chain in two. Returns whether the source's blocks were really mined.
    fn distrust_garbled_headers(&mut self, records: &[Record]) -> bool {
        let sound = || self.nodes.iter().zip(records).filter(|(node, _)| node.role == Role::Stale);
        let built_on = || sound().filter(|(node, _)| node.children > 0);
        let were_mined = built_on().all(|(_, record)| record.state == RecordState::Sound)
            && built_on().nth(PROOF_OF_WORK_SAMPLE).is_some();
        let is_cut = sound().filter(|(node, _)| node.parent == NONE).nth(1).is_some();
        if were_mined && is_cut {
            for (node, record) in self.nodes.iter_mut().zip(records) {
                if node.role == Role::Stale && record.state == RecordState::LacksWork {
                    node.role = Role::Damaged;
                }
            }
        }
        were_mined
    }

    fn grow_islands(
        &mut self,
        records: &[Record],
        networks: &[(Magic, Option<Network>)],
        trusts_work: bool,
    ) {
        self.work = vec![0; records.len()];
        let (mut by_absent_parent, mut path) = (HashMap::new(), Vec::new());
        let mut last_work = (0, work(0));
        for id in 0..records.len() as u32 {
            if self.role(id) != Role::Stale {
                continue;
            }
            path.extend(self.ancestry(id).take_while(|&id| self.nodes[id as usize].island == NONE));
            while let Some(next) = path.pop() {
                let (record, parent) = (&records[next as usize], self.nodes[next as usize].parent);
                if last_work.0 != record.bits {
                    last_work = (record.bits, work(record.bits));
                }
                let own = if trusts_work && record.state == RecordState::LacksWork {
                    1
                } else {
                    last_work.1
                };
                let (island, depth, work) = match self.nodes.get(parent as usize) {
                    Some(node) => (node.island, node.depth + 1, self.work[parent as usize] + own),
                    None => {
                        let magic = records[id as usize].magic;
                        let network =
                            networks.iter().position(|known| known.0 == magic).unwrap_or(0);
                        let count = self.islands.len() as u32;
                        let index =
                            *by_absent_parent.entry((network, record.parent)).or_insert(count);
                        self.islands
                            .extend((index == count).then(|| Island::new(network, record.parent)));
                        let roots = &mut self.islands[index as usize].roots;
                        *roots = roots.saturating_add(1);
                        (index, 0, own)
                    }
                };
                self.nodes[next as usize] = Node { island, depth, ..self.nodes[next as usize] };
                self.work[next as usize] = work;
            }
            let heaviest = &mut self.islands[self.nodes[id as usize].island as usize].heaviest;
            if heaviest.is_none_or(|other| self.work[id as usize] > self.work[other as usize]) {
                *heaviest = Some(id);
            }
        }
    }

    fn first_height(
        &self,
        island: &Island,
        records: &[Record],
        network: Option<Network>,
    ) -> Option<u32> {
        if island.has_genesis {
            return Some(0);
        }
        if island.absent_parent == network?.genesis() {
            return Some(1);
        }
        // Before activation a coinbase can start with any number, so the blocks vote.
        let activation = network?.params().bip34_height;
        let (mut leader, mut lead) = (None, 0);
        for id in self.ancestry(island.heaviest?) {
            let (claim, depth) = (records[id as usize].claimed_height, self.depth(id));
            if claim >= activation && claim > depth {
                leader = if lead == 0 { Some(claim - depth) } else { leader };
                lead += if leader == Some(claim - depth) { 1 } else { -1 };
            }
        }
        leader
    }

    /// Marks the best chain, and the heavier blocks that the node did not connect.
    pub fn assign_roles(&mut self, records: &[Record], best: &super::best_chain::BestChain) {
        for &id in &best.unconnected {
            self.nodes[id as usize].role = Role::Unconnected;
        }
        for &Branch { tip, .. } in &best.branches {
            let mut id = tip;
            while let Some(node) = self.nodes.get_mut(id as usize) {
                if records[id as usize].state != RecordState::Damaged {
                    node.role = Role::Best;
                }
                id = node.parent;
            }
        }
    }

    /// A block, its parent, and so on for as long as the source has them.
    pub fn ancestry(&self, id: u32) -> impl Iterator<Item = u32> + '_ {
        successors(Some(id), |&id| self.parent(id))
    }

    pub fn parent(&self, id: u32) -> Option<u32> {
        Some(self.nodes[id as usize].parent).filter(|&parent| parent != NONE)
    }

    pub fn role(&self, id: u32) -> Role {
        self.nodes[id as usize].role
    }

    pub fn depth(&self, id: u32) -> u32 {
        self.nodes[id as usize].depth
    }

    pub fn work(&self, id: u32) -> u128 {
        self.work[id as usize]
    }

    /// `None` for a record that is no block, and that no block builds on.
    pub fn island_index(&self, id: u32) -> Option<usize> {
        Some(self.nodes[id as usize].island)
            .filter(|&island| island != NONE)
            .map(|island| island as usize)
    }

    pub fn island(&self, id: u32) -> Option<&Island> {
        Some(&self.islands[self.island_index(id)?])
    }

    pub fn height(&self, id: u32) -> Option<u32> {
        Some(self.island(id)?.first_height? + self.depth(id))
    }

    /// Whether another stored block has the same parent.
    pub fn has_sibling(&self, id: u32) -> bool {
        match self.parent(id) {
            Some(parent) => self.nodes[parent as usize].children > 1,
            None => self.island(id).is_some_and(|island| island.roots > 1),
        }
    }

    pub fn chainwork(&self, id: u32) -> Option<u128> {
        self.island(id)?.has_genesis.then(|| self.work(id))
    }

    /// The median of the times of a block and the ten before it (BIP113).
    pub fn median_time(&self, id: u32, records: &[Record]) -> Option<u32> {
        let (mut times, mut count) = ([0; 11], 0);
        for (time, id) in times.iter_mut().zip(self.ancestry(id)) {
            *time = records[id as usize].time;
            count += 1;
        }
        (count == times.len() || self.island(id)?.has_genesis).then(|| {
            times[..count].reverse();
            times[..count].sort_unstable();
            times[count / 2]
        })
    }
}

impl Island {
    fn new(network: usize, absent_parent: BlockHash) -> Self {
        let has_genesis = absent_parent == BlockHash::ZERO;
        Self { network, heaviest: None, first_height: None, has_genesis, absent_parent, roots: 0 }
    }
}
