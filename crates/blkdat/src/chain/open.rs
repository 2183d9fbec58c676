//! Plans a source, and holds it to what the options ask.

use std::{path::Path, sync::Arc};

use super::Chain;
use crate::{
    Error, HeightRanges, Loss, Options, Result,
    plan::{Role, plan},
    resolve,
};

/// Opens a source with the default [`Options`].
pub fn open(source: impl AsRef<Path>) -> Result<Chain> {
    Options::new().open([source])
}

impl Options {
    /// Scans the headers of the sources and selects their blocks.
    ///
    /// A source is a node's data directory, a directory of block files, a file or a glob. It is
    /// only ever read.
    pub fn open(&self, sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Chain> {
        let chain = self.survey_unchecked(sources)?;
        if !self.lenient
            && let Some(loss) = chain.losses().into_iter().next()
        {
            return Err(Error::Lost(Box::new(loss)));
        }
        chain.checked(!self.lenient)
    }

    /// As [`open`](Self::open), but a lost block is no error: see [`Chain::losses`]. Unlike
    /// `lenient`, this keeps the blocks whose damage shows only when they are read.
    pub fn survey(&self, sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Chain> {
        let chain = self.survey_unchecked(sources)?;
        let needs_every_height = !self.lenient && chain.losses().is_empty();
        chain.checked(needs_every_height)
    }

    fn survey_unchecked(
        &self,
        sources: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Chain> {
        if let Some((from, to)) =
            self.from_height.zip(self.to_height).filter(|(from, to)| from > to)
        {
            let reason = format!("it is above to_height, {to}");
            return Err(Error::invalid("from_height", from, reason));
        }
        let sources: Vec<String> =
            sources.into_iter().map(|path| text(path.as_ref())).collect::<Result<_>>()?;
        let (plan, mut order, open) = plan(&sources, self)?;
        if self.all_blocks {
            let is_block = |&id: &u32| {
                matches!(
                    plan.tree.role(id),
                    Role::Best | Role::Stale | Role::Unconnected | Role::Repeated
                )
            };
            order = (0..plan.records.len() as u32).filter(is_block).collect();
        }
        if order.is_empty() {
            let cause = "the undo files show that the node connected none of its blocks; \
                         the all_blocks option (--all-blocks) reads them all the same";
            return Err(Error::NoBlocks { path: plan.whole_source(), cause: cause.into() });
        }

        let whole: Arc<[u32]> = order.into();
        let chain = Chain {
            plan: Arc::new(plan),
            selected: whole.clone(),
            whole,
            sources: sources
                .iter()
                .map(|path| resolve(&*self.store, path))
                .collect::<Result<_>>()?,
            options: Arc::new(self.clone()),
            open: Arc::new(open),
            pairing: None,
            derived: None,
        };
        Ok(match (self.from_height, self.to_height) {
            (None, None) => chain,
            (from, to) => chain.heights(from.unwrap_or(0)..=to.unwrap_or(u32::MAX)),
        })
    }
}

fn text(path: &Path) -> Result<String> {
    let not_text = || Error::BadSource {
        path: path.display().to_string(),
        cause: "the path is not UTF-8".into(),
    };
    path.to_str().map(String::from).ok_or_else(not_text)
}

impl Chain {
    /// The places where blocks are lost, except those known to lie outside the chosen heights.
    pub fn losses(&self) -> Vec<Loss> {
        let (mut lost, options) = (self.plan.left_out.lost.clone(), self.options());
        if lost.is_empty() {
            return lost;
        }
        let (from, present) = (options.from_height.unwrap_or(0), self.known_heights());
        let is_present = |to| present.missing(from..=to).is_empty();
        match options.to_height {
            Some(to) if is_present(to) => lost.clear(),
            None if from > 0 && present.last().is_some_and(is_present) => {
                lost.retain(|loss| loss.location.height.is_none_or(|height| height >= from));
            }
            _ => {}
        }
        lost
    }

    /// Given both bounds, every height between them must be there; given one, that height.
    fn checked(self, needs_every_height: bool) -> Result<Self> {
        let options = self.options();
        if let Some((from, to)) =
            options.from_height.or(options.to_height).zip(options.to_height.or(options.from_height))
        {
            let missing = self.known_heights().missing(from..=to);
            if self.is_empty() || (needs_every_height && !missing.is_empty()) {
                let present = self.unselected().known_heights();
                return Err(Error::MissingHeights { missing: missing.to_string(), present });
            }
        }
        match self.selected.iter().find_map(|&id| self.plan.oversize(id, options)) {
            Some(too_large) => Err(too_large),
            None => Ok(self),
        }
    }

    fn known_heights(&self) -> HeightRanges {
        self.selected.iter().filter_map(|&id| self.plan.tree.height(id)).collect()
    }
}
