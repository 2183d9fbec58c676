//! A graph as two files in a directory.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use blkdat::{Chain, Coverage, Error, local_path, require_outside};
use blkdat_arrow::file::{FileFormat, write_file};
use blkdat_spill::with_spent_outputs;
use serde::Serialize;

use super::{Graph, GraphTool, Part};
use crate::Result;

/// What [`Graph::write`] wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GraphSummary {
    /// The number of vertices.
    pub vertices: u64,
    /// The number of edges.
    pub edges: u64,
    /// The inputs that have no edge, because the source lacks the output that they spend.
    pub unknown_spent_outputs: u64,
    /// The blocks that the graph is made of.
    #[serde(flatten)]
    pub coverage: Coverage,
}

impl Graph {
    /// Writes `vertices.parquet` and `edges.parquet`, or their like in another format, into a
    /// directory that is made if need be. Neither replaces an earlier file until both are whole.
    ///
    /// Without a format it is Parquet for GraphFrames, and CSV for the other tools.
    pub fn write(
        &self,
        chain: &Chain,
        directory: impl AsRef<Path>,
        tool: GraphTool,
        format: Option<FileFormat>,
    ) -> Result<GraphSummary> {
        self.check(chain)?;
        let directory = &Self::directory(directory)?;
        let format = format.unwrap_or(tool.usual_format());
        if tool != GraphTool::GraphFrames && format != FileFormat::Csv {
            let reason = format!("the files for {tool} are csv");
            return Err(Error::invalid("format", format, reason).into());
        }
        require_outside(&*chain.options().store, "out", directory, chain.sources())?;
        let is_new = !directory.exists();
        fs::create_dir_all(directory).map_err(Error::io(directory.display()))?;
        self.write_both(chain, directory, tool, format).inspect_err(|_| {
            if is_new {
                // It fails, as it should, if someone else has put a file there.
                fs::remove_dir(directory).ok();
            }
        })
    }

    /// The directory that [`write`](Self::write) takes a path for. Call it first, to fail early.
    pub fn directory(path: impl AsRef<Path>) -> blkdat::Result<PathBuf> {
        let directory = local_path("out", path, "a graph goes to a local path")?;
        if directory.is_file() {
            return Err(Error::invalid("out", directory.display(), "a graph needs a directory"));
        }
        Ok(directory)
    }

    /// The names that [`write`](Self::write) gives the files of vertices and of edges.
    pub fn file_names(tool: GraphTool, format: Option<FileFormat>) -> [String; 2] {
        let format = format.unwrap_or(tool.usual_format());
        ["vertices", "edges"].map(|name| format!("{name}.{format}"))
    }

    fn write_both(
        &self,
        chain: &Chain,
        directory: &Path,
        tool: GraphTool,
        format: FileFormat,
    ) -> Result<GraphSummary> {
        let names = Self::file_names(tool, Some(format));
        if let Some(taken) =
            names.iter().map(|name| directory.join(name)).find(|path| path.is_dir())
        {
            return Err(Error::io(taken.display())(io::ErrorKind::IsADirectory.into()).into());
        }
        let unfinished = tempfile::Builder::new().prefix(".blkdat-").tempdir_in(directory);
        let unfinished = unfinished.map_err(Error::io(directory.display()))?;

        let chain = with_spent_outputs(chain)?;
        let write = |part, name: &str| -> Result<_> {
            let mut reader = self.read(part, &chain, |prepared| Ok(prepared.clone()))?;
            let schema = Arc::new(tool.rename(&reader.schema()));
            let renamed = reader
                .by_ref()
                .map(|batch| RecordBatch::try_new(schema.clone(), batch?.columns().into()));
            let renamed = RecordBatchIterator::new(renamed, schema.clone());
            let rows = write_file(unfinished.path().join(name), renamed, chain.options())?;
            Ok((rows, reader.totals().unknown_spent_outputs.unwrap_or(0)))
        };
        let (vertices, unknown_spent_outputs) = write(Part::Vertices, &names[0])?;
        let (edges, _) = write(Part::Edges, &names[1])?;

        for name in &names {
            let path = directory.join(name);
            fs::rename(unfinished.path().join(name), &path).map_err(Error::io(path.display()))?;
        }
        Ok(GraphSummary { vertices, edges, unknown_spent_outputs, coverage: chain.coverage() })
    }
}
