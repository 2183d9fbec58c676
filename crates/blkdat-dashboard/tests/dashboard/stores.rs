//! Stores that cannot be used as they are.

use std::{fs, path::Path};

use blkdat_analysis::Prices;
use blkdat_dashboard::Dashboard;
use blkdat_testkit::{Chain, Layout};

use crate::kit::{Scene, Served};

fn serve(scene: &Scene, store: &Path) -> Result<Served, String> {
    let served = Served::new(scene.source.path(), scene.home.path(), |d| d.store(store.to_owned()));
    served.map_err(|error| error.to_string())
}

#[test]
fn a_directory_that_is_not_this_source_s_store_is_left_alone() {
    let scene = Scene::new(&Chain::sample(1, 3));
    let store = scene.home.path().join("store");
    let refusal = |scene: &Scene, store: &Path| serve(scene, store).err().unwrap();
    assert!(refusal(&scene, scene.source.path()).contains("neither empty nor a store"));

    let first = serve(&scene, &store).unwrap();
    assert!(refusal(&scene, &store).contains("another server is using"));
    drop(first);

    let other =
        Scene::laid_out(&Chain::sample(1, 3), Layout { magic: *b"odd!", ..Layout::default() });
    assert!(refusal(&other, &store).contains("the store is of regtest"));
    fs::write(store.join("blkdat-store"), "format 2\nregtest\n").unwrap();
    assert!(refusal(&scene, &store).contains("of format 2, not of format 1"));
    assert!(store.join("database-1").exists());
}

#[test]
fn another_chain_or_a_moved_source_is_indexed_anew() {
    let (chain, other) = (Chain::sample(1, 5), Chain::sample(2, 4));
    let store = tempfile::tempdir().unwrap();
    for chain in [&chain, &chain, &other] {
        let scene = Scene::new(chain);
        let served = serve(&scene, store.path()).unwrap();
        assert_eq!(served.builds(), 1);
        served.equals_a_fresh_one(&[chain]);
    }
    assert_eq!(store.path().read_dir().unwrap().count(), 2);
}

#[test]
fn bytes_that_changed_in_the_source_are_not_served() {
    let mut chain = Chain::sample(1, 3);
    let txid = chain.mine_spends(1).block.txdata[1].compute_txid();
    let scene = Scene::new(&chain);
    let served = scene.serve();
    let record = &scene.source.record(chain.tip()).block;
    record.overwrite(record.length - 1, &[0x7f]);
    served.refuses(&format!("/api/transaction/{txid}"), 500, "has changed since it was indexed");
}

#[test]
fn a_hash_that_only_starts_like_a_known_one_is_not_found() {
    let chain = Chain::sample(1, 3);
    let scene = Scene::new(&chain);
    let served = scene.serve();
    let txid = chain.tip().block.txdata[0].compute_txid().to_string();
    for (kind, hash) in [("transaction", txid), ("block", chain.tip().hash().to_string())] {
        served.get(&format!("/api/{kind}/{hash}"));
        // The stored bytes run from right to left.
        served.refuses(&format!("/api/{kind}/{}{}", "f".repeat(8), &hash[8..]), 404, "is not in");
    }
}

#[test]
fn saved_prices_give_way_when_their_file_changes() {
    let scene = Scene::new(&Chain::sample(1, 1));
    let file = scene.home.path().join("tradesEUR.csv");
    for price in [1.5, 2.5] {
        fs::write(&file, format!("1600000020,{price},1.0\n")).unwrap();
        let with_prices = |dashboard: Dashboard| dashboard.prices(vec![file.clone()], Prices::new);
        for _ in 0..2 {
            let served = Served::new(scene.source.path(), scene.home.path(), with_prices).unwrap();
            assert_eq!(served.get("/api/prices")["series"][0]["points"][0][1], price);
        }
    }
}

#[test]
fn price_files_in_the_store_are_left_alone() {
    let scene = Scene::new(&Chain::sample(1, 2));
    let store = scene.home.path().join("store");
    let serve = |prices| {
        Served::new(scene.source.path(), scene.home.path(), |dashboard| {
            dashboard.store(store.clone()).prices(prices, blkdat_analysis::Prices::new)
        })
    };
    drop(serve(Vec::new()).unwrap());
    let file = store.join("prices/someUSD.csv");
    fs::create_dir_all(store.join("prices")).unwrap();
    fs::write(&file, "1700000000,35000,1\n").unwrap();
    serve(vec![file.clone()]).unwrap().get("/api/prices?currency=USD");
    assert!(file.exists());
}

#[test]
fn files_with_another_key_are_indexed_anew() {
    let chain = Chain::sample(1, 5);
    let scene = Scene::laid_out(&chain, Layout::default());
    drop(scene.serve());
    fs::remove_dir_all(scene.source.path()).unwrap();
    let layout = Layout { xor_key: Some(*b"otherkey"), ..Layout::default() };
    layout.write(scene.source.path(), chain.blocks());
    let served = scene.serve();
    assert_eq!(served.builds(), 1);
    served.equals_a_fresh_one(&[&chain]);
}
