use blkdat::{Error, Magic, Network, Options};
use blkdat_testkit::{Chain, frame};

use crate::common::{Scratch, assert_mentions};

fn records(magic: Magic, chain: &Chain) -> Vec<u8> {
    chain.blocks().iter().flat_map(|block| frame(magic.0, &block.bytes())).collect()
}

#[test]
fn the_magic_names_the_network() {
    for network in Network::ALL {
        let scratch = Scratch::new();
        scratch.file("blk00000.dat", records(network.magic(), &Chain::sample(1, 3)));
        let shares_its_magic = network.name().ends_with("-regtest");
        let detected = if shares_its_magic { Network::Regtest } else { network };
        assert_eq!(scratch.open().unwrap().network(), Some(detected));
        let named = scratch.options().network(network).open([scratch.source()]).unwrap();
        assert_eq!((named.network(), named.len()), (Some(network), 4));
        assert_eq!(network.name().parse(), Ok(network));
    }
}

#[test]
fn a_custom_signet_is_known_by_its_genesis_block() {
    let genesis =
        bitcoin::consensus::serialize(&bitcoin::constants::genesis_block(bitcoin::Network::Signet));
    let scratch = Scratch::new();
    scratch.file("blk00000.dat", frame([1, 2, 3, 4], &genesis));
    assert_eq!(scratch.open().unwrap().network(), Some(Network::Signet));
}

#[test]
fn an_unknown_magic_is_read_in_bitcoins_format() {
    let (scratch, magic) = (Scratch::new(), Magic([1, 2, 3, 4]));
    scratch.file("blk00000.dat", records(magic, &Chain::sample(1, 9)));
    let chain = scratch.open().unwrap();
    assert_eq!((chain.len(), chain.network(), &*chain.coverage().network), (10, None, "01020304"));
    let named = scratch.options().network(Network::Testnet3).open([scratch.source()]).unwrap();
    assert_eq!((named.len(), named.network()), (10, Some(Network::Testnet3)));
}

#[test]
fn mixed_networks_are_an_error_until_some_are_chosen() {
    let (main, test) = (Network::Bitcoin.magic(), Network::Testnet3.magic());
    let scratch = Scratch::new();
    scratch.file(
        "a.blk",
        [records(main, &Chain::sample(1, 4)), records(test, &Chain::sample(2, 2))].concat(),
    );
    assert_mentions(&scratch.error(), &["bitcoin (F9BEB4D9", "testnet3 (0B110907", "magic"]);

    let open = |options: Options| options.open([scratch.source()]);
    let one = open(scratch.options().magic(vec![test])).unwrap();
    assert_eq!((one.len(), one.coverage().left_out.other_network_blocks), (3, 5));
    assert_eq!(open(scratch.options().network(Network::Bitcoin)).unwrap().len(), 5);
    let both = open(scratch.options().magic(vec![main, test])).unwrap();
    assert_eq!((both.len(), &*both.coverage().network), (8, "bitcoin,testnet3"));

    let absent = open(scratch.options().network(Network::Litecoin)).unwrap_err();
    assert_mentions(&absent.to_string(), &["litecoin", "it holds bitcoin"]);
    assert!(matches!(
        open(scratch.options().magic(vec![Magic([9; 4])])),
        Err(Error::NoBlocks { .. })
    ));
}

#[test]
fn options_are_checked_and_misspellings_get_a_suggestion() {
    let mut options = Options::new();
    for (name, value, size) in [
        ("split_size", "64K", 64 << 10),
        ("split-size", "8m", 8 << 20),
        ("splitSize", "1GiB", 1 << 30),
    ] {
        options.set(name, value).unwrap();
        assert_eq!(options.split_size, size);
    }
    let mut error = |name, value| options.set(name, value).unwrap_err().to_string();
    assert_mentions(&error("spilt_size", "1"), &["spilt_size", "nearest is split_size"]);
    assert_mentions(&error("split_size", "0"), &["split_size", "64K"]);
    assert_mentions(&error("network", "bitconi"), &["bitconi", "dogecoin-testnet"]);
    assert_mentions(&error("magic", "F9BEB4"), &["8 hexadecimal digits"]);
    assert_mentions(&error("threads", "0"), &["threads"]);
}
