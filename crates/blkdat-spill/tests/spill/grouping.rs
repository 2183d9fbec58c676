use std::{collections::BTreeMap, thread};

use blkdat::{Error, Options};
use blkdat_spill::{Order, Partition, Spill, memory_budget};
use fastrand::Rng;

use crate::options;

type Groups = Vec<(Vec<u8>, Vec<Vec<u8>>)>;

/// Random keys, keys with a long common prefix, a hot key, the empty key, and some huge values.
fn awkward_records(count: usize) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut rng = Rng::with_seed(7);
    let record = |index: usize| {
        let key = match rng.u8(..10) {
            0..4 => rng.u64(..).to_be_bytes()[..rng.usize(..=8)].to_vec(),
            4..7 => [&[9; 300][..rng.usize(250..260)], &rng.u16(..500).to_be_bytes()].concat(),
            _ => b"hot".to_vec(),
        };
        let len = if index.is_multiple_of(2500) { 70_000 } else { rng.usize(..20) };
        (key, vec![rng.u8(..); len])
    };
    (0..count).map(record).collect()
}

fn filled(options: &Options, order: Order, records: &[(Vec<u8>, Vec<u8>)]) -> Spill {
    let spill = Spill::new(options, order, 0);
    thread::scope(|scope| {
        for records in records.chunks(records.len().div_ceil(3)) {
            let mut writer = spill.writer();
            scope.spawn(move || {
                records.iter().for_each(|(key, value)| writer.push(key, value).unwrap());
            });
        }
    });
    spill
}

fn groups_of(partition: Partition) -> Groups {
    let mut groups = Groups::new();
    let collected = partition.for_each_group(|group| {
        let mut values = Vec::new();
        group.for_each(|value| values.push(value.to_vec()))?;
        values.sort();
        groups.push((group.key().to_vec(), values));
        Ok::<_, Error>(())
    });
    collected.map(|()| groups).unwrap()
}

fn in_order(spill: Spill) -> Groups {
    spill.into_partitions("test").flat_map(|partition| groups_of(partition.unwrap())).collect()
}

fn expected(records: &[(Vec<u8>, Vec<u8>)]) -> Groups {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (key, value) in records {
        groups.entry(key.clone()).or_default().push(value.clone());
    }
    groups.values_mut().for_each(|values| values.sort());
    groups.into_iter().collect()
}

#[test]
fn keys_come_back_sorted_whatever_the_limit_and_the_spread_of_ranks() {
    let records = awkward_records(10_000);
    let expected = expected(&records);
    for limit in [1, 1 << 20, 1 << 30] {
        let (options, _dir) = options(limit);
        for order in [Order::bytes(), Order::numbered(1000), Order::ranked(|_| 5)] {
            assert!(in_order(filled(&options, order, &records)) == expected, "limit {limit}");
        }
    }
}

#[test]
fn the_hashed_order_does_not_depend_on_the_limit() {
    let records = awkward_records(5_000);
    let [mut tight, roomy] =
        [1, 1 << 30].map(|limit| in_order(filled(&options(limit).0, Order::hashed(), &records)));
    assert!(tight == roomy);
    tight.sort();
    assert!(tight == expected(&records));
}

#[test]
fn a_fold_sees_every_group_once_in_partitions_of_bounded_size() {
    let (records, (options, _dir)) = (awkward_records(10_000), options(1 << 20));
    let fold = |mut all: Groups, partition| {
        let groups = groups_of(partition);
        let size = |(key, values): &(Vec<u8>, Vec<Vec<u8>>)| {
            values.iter().map(|value| key.len() + value.len()).sum::<usize>()
        };
        assert!(groups.len() == 1 || groups.iter().map(size).sum::<usize>() < 1 << 15);
        all.extend(groups);
        Ok::<_, Error>(all)
    };
    let spill = filled(&options, Order::bytes(), &records);
    let mut groups = spill.try_fold("test", Vec::new, fold, |a, b| [a, b].concat()).unwrap();
    groups.sort();
    assert!(groups == expected(&records));
}

#[test]
fn only_what_outgrows_memory_gets_a_file_and_that_has_no_name() {
    let records = awkward_records(2_000);
    let (roomy, dir) = options(1 << 32);
    in_order(filled(&roomy, Order::hashed(), &records));
    assert!(!dir.path().join("spill").exists());

    let (tight, dir) = options(1);
    let _spill = filled(&tight, Order::hashed(), &records);
    let names = dir.path().join("spill").read_dir().unwrap().count();
    assert!(names == 0 || cfg!(windows));
}

#[test]
fn a_job_that_cannot_fit_the_disk_fails_at_its_first_write() {
    let (options, dir) = options(1);
    let spill = Spill::new(&options, Order::bytes(), 1 << 60);
    let message = spill.writer().push(b"key", &[0; 5000]).unwrap_err().to_string();
    assert!(message.starts_with(dir.path().to_str().unwrap()), "{message}");
    assert!(message.contains("MiB are free") && message.contains("--temp-dir"), "{message}");
}

#[test]
fn cancelling_stops_writing_and_reading() {
    let (options, _dir) = options(1);
    let spill = filled(&options, Order::bytes(), &awkward_records(100));
    options.progress.cancel();
    assert!(matches!(spill.writer().push(b"key", &[0; 5000]), Err(Error::Cancelled)));
    let mut partitions = spill.into_partitions("test");
    assert!(matches!(partitions.next(), Some(Err(Error::Cancelled))));
}

#[test]
fn the_budget_is_the_option_or_a_modest_default() {
    assert_eq!(memory_budget(&Options::new().memory_limit(5 << 30)), 5 << 30);
    assert!((1..=256 << 20).contains(&memory_budget(&Options::new())));
}
