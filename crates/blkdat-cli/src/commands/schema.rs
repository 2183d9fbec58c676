use arrow_schema::FieldRef;
use blkdat::{Options, nearest_name};
use blkdat_analysis::AnalysisTable;
use blkdat_arrow::{Column, Dialect, Presence, Table, type_name};
use serde::Serialize;

use crate::{print, values};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[arg(value_name = "TABLE", value_parser = known_name)]
    #[arg(help = format!("Of {} (default: all of them)", names().collect::<Vec<_>>().join(", ")))]
    tables: Vec<&'static str>,
    /// Print one JSON object, with the name of each table as a key
    #[arg(long)]
    json: bool,
    /// Print Markdown tables
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Show the types of this network (default: bitcoin)
    #[arg(long, value_name = "NAME")]
    network: Option<String>,
    /// Show hashes as hex or binary (default: hex)
    #[arg(long, value_name = "FORM")]
    hashes: Option<String>,
}

struct DescribedTable {
    name: &'static str,
    description: &'static str,
    columns: Vec<DescribedColumn>,
}

#[derive(Serialize)]
struct DescribedColumn {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    nullable: bool,
    default: bool,
    /// When a column that is not a default one is there.
    #[serde(skip)]
    presence: Option<&'static str>,
    /// Not stated for the tables of analyses, which need them as a whole or not at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    needs_spent_outputs: Option<bool>,
    description: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<Self>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let options = values::options(&[("network", &args.network), ("hashes", &args.hashes)])?;
    let mut tables = describe_all(&options);
    tables.retain(|table| args.tables.is_empty() || args.tables.contains(&table.name));
    if args.json {
        let entry =
            |table: &DescribedTable| Ok((table.name.into(), serde_json::to_value(&table.columns)?));
        let all: serde_json::Map<_, _> = tables.iter().map(entry).collect::<anyhow::Result<_>>()?;
        return Ok(print::json(&all)?);
    }
    let render = if args.markdown { markdown } else { plain };
    Ok(print::text(tables.iter().map(render).collect::<Vec<_>>().join("\n"))?)
}

fn names() -> impl Iterator<Item = &'static str> {
    let analyses = AnalysisTable::ALL.iter().map(|table| table.name);
    Table::ALL.map(Table::name).into_iter().chain(analyses)
}

fn known_name(text: &str) -> Result<&'static str, String> {
    let wanted = text.trim().to_ascii_lowercase().replace('-', "_");
    names().find(|&name| name == wanted).ok_or_else(|| {
        let all = names().collect::<Vec<_>>().join(", ");
        format!("it lists {all}; the nearest is {}", nearest_name(text, names()))
    })
}

fn describe_all(options: &Options) -> Vec<DescribedTable> {
    let of_blocks = Table::ALL.map(|table| DescribedTable {
        name: table.name(),
        description: table.description(),
        columns: describe(table.columns(), Dialect::new(options, &[])),
    });
    let of_analyses = AnalysisTable::ALL.iter().map(|table| DescribedTable {
        name: table.name,
        description: table.description,
        columns: table.schema(options).fields().iter().map(describe_field).collect(),
    });
    of_blocks.into_iter().chain(of_analyses).collect()
}

fn describe(columns: &[Column], dialect: Dialect) -> Vec<DescribedColumn> {
    let one = |column: &Column| DescribedColumn {
        name: column.name().into(),
        type_name: column.type_name(dialect),
        nullable: column.is_nullable(),
        default: column.is_default(dialect),
        presence: match column.presence() {
            Presence::Default => None,
            Presence::WithAllBlocks => Some("with all_blocks"),
            Presence::WithSeveralNetworks => Some("with several magics"),
            _ => Some("on request"),
        },
        needs_spent_outputs: Some(column.needs_spent_outputs()),
        description: column.description().into(),
        fields: describe(column.fields(), dialect),
    };
    columns.iter().map(one).collect()
}

fn describe_field(field: &FieldRef) -> DescribedColumn {
    DescribedColumn {
        name: field.name().clone(),
        type_name: type_name(field.data_type()),
        nullable: field.is_nullable(),
        default: true,
        presence: None,
        needs_spent_outputs: None,
        description: field.metadata().get("description").cloned().unwrap_or_default(),
        fields: Vec::new(),
    }
}

impl DescribedColumn {
    fn is_spent(&self) -> bool {
        self.needs_spent_outputs == Some(true)
    }

    fn notes(&self) -> String {
        let (nullable, spent) =
            (self.nullable.then_some("nullable"), self.is_spent().then_some("spent"));
        [self.presence, nullable, spent].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// The name, type, notes and description of each column, and of each field of a struct.
fn lines(columns: &[DescribedColumn]) -> Vec<[String; 4]> {
    let mut all = Vec::new();
    for column @ DescribedColumn { name, type_name, description, .. } in columns {
        all.push([name.clone(), type_name.clone(), column.notes(), description.clone()]);
        if type_name == "struct" {
            let mut fields = lines(&column.fields);
            fields.iter_mut().for_each(|[field, ..]| *field = format!("{name}.{field}"));
            all.extend(fields);
        }
    }
    all
}

fn plain(table: &DescribedTable) -> String {
    let lines = lines(&table.columns);
    let [names, types] =
        [0, 1].map(|at| lines.iter().map(|line| line[at].len()).max().unwrap_or(0));
    let mut text = format!("{}: {}\n", table.name, table.description);
    for [name, type_name, notes, description] in lines {
        let notes = if notes.is_empty() { notes } else { format!(" [{notes}]") };
        text += &format!("  {name:names$}  {type_name:types$}  {description}{notes}\n");
    }
    if table.columns.iter().any(DescribedColumn::is_spent) {
        text +=
            "  [spent]: needs the outputs that inputs spend, and is null where they are unknown\n";
    }
    text
}

fn markdown(table: &DescribedTable) -> String {
    let mut text = format!("### `{}`\n\n{}.\n\n", table.name, table.description);
    text += "| Column | Type | Notes | Description |\n|---|---|---|---|\n";
    for [name, type_name, notes, description] in lines(&table.columns) {
        text += &format!("| `{name}` | `{type_name}` | {notes} | {description} |\n");
    }
    text
}
