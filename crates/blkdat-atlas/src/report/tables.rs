//! The columns of a report's tables. Their JSON is made from the same batches.

use std::{slice, sync::Arc};

use arrow_array::{
    ArrayRef, Float64Array, Int64Array, ListArray, RecordBatch, StringArray, StructArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::Field;
use serde_json::Value;

use super::{
    Amounts, Findings,
    account::{Account, Axis},
    code::Code,
    flows::Flow,
    groups::{Group, ratio},
};

type Column = (String, ArrayRef);

fn integers<T>(name: &str, rows: &[T], get: impl Fn(&T) -> i64) -> Column {
    (name.into(), Arc::new(rows.iter().map(get).collect::<Int64Array>()))
}

fn floats<T>(name: &str, rows: &[T], get: impl Fn(&T) -> Option<f64>) -> Column {
    (name.into(), Arc::new(rows.iter().map(get).collect::<Float64Array>()))
}

fn texts<'a, T>(name: &str, rows: &'a [T], get: impl Fn(&'a T) -> Option<&'a str>) -> Column {
    (name.into(), Arc::new(rows.iter().map(get).collect::<StringArray>()))
}

fn codes<T>(name: &str, rows: &[T], get: impl Fn(&T) -> &Option<Code>) -> Column {
    texts(name, rows, |row| get(row).as_ref().map(Code::as_str))
}

fn amounts<T>(rows: &[T], get: impl Fn(&T) -> Amounts) -> [Column; 3] {
    [0, 1, 2].map(|at| integers(Amounts::NAMES[at], rows, |row| get(row).each()[at]))
}

fn batch(columns: impl IntoIterator<Item = Column>) -> RecordBatch {
    let nullable = columns.into_iter().map(|(name, array)| (name, array, true));
    RecordBatch::try_from_iter_with_nullable(nullable).expect("the columns have the same rows")
}

pub(super) fn addresses(accounts: &[Account]) -> RecordBatch {
    let division = |axis: Axis| -> Column {
        let parts: Vec<_> = accounts.iter().flat_map(|account| account.parts(axis)).collect();
        let own = [
            codes(axis.name(), &parts, |part| &part.code),
            integers("page_count", &parts, |part| part.page_count as i64),
        ];
        let parts = batch(own.into_iter().chain(amounts(&parts, |part| part.amounts)));
        let parts: ArrayRef = Arc::new(StructArray::from(parts));
        let lengths = accounts.iter().map(|account| account.parts(axis).count());
        let element = Arc::new(Field::new("element", parts.data_type().clone(), false));
        let lists = ListArray::new(element, OffsetBuffer::from_lengths(lengths), parts, None);
        (axis.plural().into(), Arc::new(lists))
    };
    let mut columns = vec![texts("address", accounts, |account| Some(&account.address))];
    columns.extend(amounts(accounts, |account| account.amounts));
    columns.push(integers("page_count", accounts, |account| account.mentions.len() as i64));
    batch(columns.into_iter().chain(Axis::ALL.map(division)))
}

pub(super) fn flows(flows: &[Flow]) -> RecordBatch {
    batch([
        codes("from_country", flows, |flow| &flow.from),
        codes("to_country", flows, |flow| &flow.to),
        integers("value", flows, |flow| flow.value),
    ])
}

impl Findings {
    pub(super) fn groups(&self, axis: Axis) -> &[Group] {
        [&self.countries, &self.languages][axis as usize]
    }

    pub(super) fn group_table(&self, axis: Axis) -> RecordBatch {
        let groups = self.groups(axis);
        let code = codes(axis.name(), groups, |group| &group.code);
        batch([code].into_iter().chain(self.statistics(groups)))
    }

    pub(super) fn world_row(&self) -> Value {
        json_rows(&batch(self.statistics(slice::from_ref(&self.world)))).remove(0)
    }

    fn statistics(&self, groups: &[Group]) -> Vec<Column> {
        let mut columns = vec![
            integers("address_count", groups, |group| group.members.len() as i64),
            integers("page_count", groups, |group| group.page_count as i64),
        ];
        for (measure, name) in Amounts::NAMES.into_iter().enumerate() {
            let of = |amounts: Amounts| amounts.each()[measure];
            let largest = |group: &Group| {
                let member = group.largest(measure, 1).pop()?;
                Some((&self.accounts[member.account], ratio(of(member.amounts), of(group.total))?))
            };
            let largest: Vec<_> = groups.iter().map(largest).collect();
            let named = |suffix| format!("{name}_{suffix}");
            columns.extend([
                integers(name, groups, |group| of(group.total)),
                floats(&named("share"), groups, |group| {
                    ratio(of(group.total), of(self.world.total))
                }),
                floats(&named("mean"), groups, |group| group.mean(measure)),
                floats(&named("median"), groups, |group| group.median(measure)),
                texts(&named("largest_address"), &largest, |one| Some(&one.as_ref()?.0.address)),
                floats(&named("largest_share"), &largest, |one| Some(one.as_ref()?.1)),
            ]);
        }
        columns
    }
}

pub(super) fn json_rows(batch: &RecordBatch) -> Vec<Value> {
    let lines = blkdat_arrow::file::json_lines(batch).expect("JSON has the types of these tables");
    let rows = serde_json::Deserializer::from_slice(&lines).into_iter();
    rows.collect::<Result<_, _>>().expect("each line is JSON")
}
