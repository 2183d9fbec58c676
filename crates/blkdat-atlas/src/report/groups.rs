//! The totals of a country, a language or the world.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    Amounts,
    account::{Account, Axis},
    code::Code,
    mentions::Mentions,
};

#[derive(Default)]
pub(super) struct Group {
    /// `None` for the unknown, and for the world.
    pub code: Option<Code>,
    pub page_count: u64,
    pub total: Amounts,
    /// In the order of the accounts.
    pub members: Vec<Member>,
}

/// What a group has of one account.
pub(super) struct Member {
    pub account: usize,
    pub amounts: Amounts,
}

/// A `measure` is a position in [`Amounts::each`].
impl Group {
    fn add(&mut self, account: usize, amounts: Amounts) {
        self.total += amounts;
        self.members.push(Member { account, amounts });
    }

    /// The largest members first; of equals, the first address.
    pub fn largest(&self, measure: usize, count: usize) -> Vec<&Member> {
        let order = |member: &&Member| (Reverse(member.amounts.each()[measure]), member.account);
        let mut members = Vec::from_iter(&self.members);
        if count < members.len() {
            members.select_nth_unstable_by_key(count, order);
            members.truncate(count);
        }
        members.sort_unstable_by_key(order);
        members
    }

    pub fn mean(&self, measure: usize) -> Option<f64> {
        ratio(self.total.each()[measure], self.members.len() as i64)
    }

    pub fn median(&self, measure: usize) -> Option<f64> {
        let mut values: Vec<_> =
            self.members.iter().map(|member| member.amounts.each()[measure]).collect();
        values.sort_unstable();
        let (lower, upper) = (values.len().checked_sub(1)? / 2, values.len() / 2);
        Some(f64::midpoint(values[lower] as f64, values[upper] as f64))
    }
}

/// `None` where the whole is nothing.
pub(super) fn ratio(part: i64, whole: i64) -> Option<f64> {
    (whole != 0).then(|| part as f64 / whole as f64)
}

pub(super) fn world(accounts: &[Account], mentions: &Mentions) -> Group {
    let mut world = Group { page_count: mentions.pages().count() as u64, ..Group::default() };
    accounts.iter().enumerate().for_each(|(at, account)| world.add(at, account.amounts));
    world
}

/// The groups that have an address, the largest balance first.
pub(super) fn by(axis: Axis, accounts: &[Account], mentions: &Mentions) -> Vec<Group> {
    let mut groups = BTreeMap::new();
    for (at, account) in accounts.iter().enumerate() {
        for part in account.parts(axis) {
            let new = || Group { code: part.code, ..Group::default() };
            groups.entry(part.code).or_insert_with(new).add(at, part.amounts);
        }
    }
    for page in mentions.pages() {
        groups.entry(axis.of(page)).and_modify(|group| group.page_count += 1);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| Reverse(group.total.balance));
    groups
}
