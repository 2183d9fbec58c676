use blkdat::Options;
use blkdat_arrow::{Column, Dialect, Presence, Table};
use serde::Serialize;

use crate::print;

#[derive(clap::Args)]
pub struct Args {
    /// blocks, transactions, inputs, outputs or raw_blocks (default: all of them)
    table: Option<Table>,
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

#[derive(Serialize)]
struct Described {
    name: &'static str,
    #[serde(rename = "type")]
    type_name: String,
    nullable: bool,
    default: bool,
    needs_spent_outputs: bool,
    description: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<Described>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut options = Options::new();
    for (name, value) in [("network", &args.network), ("hashes", &args.hashes)] {
        value.iter().try_for_each(|value| options.set(name, value))?;
    }
    let dialect = Dialect::new(&options, &[]);
    let tables = args.table.as_ref().map_or(&Table::ALL[..], std::slice::from_ref);
    if args.json {
        let entry = |table: &Table| {
            Ok((table.to_string(), serde_json::to_value(describe(table.columns(), dialect))?))
        };
        let all: serde_json::Map<_, _> = tables.iter().map(entry).collect::<anyhow::Result<_>>()?;
        return Ok(print::json(&all)?);
    }
    let render = if args.markdown { markdown } else { plain };
    let sections: Vec<_> = tables.iter().map(|&table| render(table, dialect)).collect();
    Ok(print::text(sections.join("\n"))?)
}

fn describe(columns: &[Column], dialect: Dialect) -> Vec<Described> {
    let one = |column: &Column| Described {
        name: column.name(),
        type_name: column.type_name(dialect),
        nullable: column.is_nullable(),
        default: column.is_default(dialect),
        needs_spent_outputs: column.needs_spent_outputs(),
        description: column.description(),
        fields: describe(column.fields(), dialect),
    };
    columns.iter().map(one).collect()
}

/// The name, type, notes and description of each column, and of each field of a struct.
fn lines(columns: &[Column], dialect: Dialect) -> Vec<[String; 4]> {
    let mut all = Vec::new();
    for column in columns {
        let (name, type_name) = (column.name(), column.type_name(dialect));
        let mut fields = Vec::new();
        if type_name == "struct" {
            fields = lines(column.fields(), dialect);
            fields.iter_mut().for_each(|[field, ..]| *field = format!("{name}.{field}"));
        }
        all.push([name.into(), type_name, notes(column), column.description().into()]);
        all.extend(fields);
    }
    all
}

fn notes(column: &Column) -> String {
    let presence = match column.presence() {
        Presence::Default => None,
        Presence::WithAllBlocks => Some("with all_blocks"),
        Presence::WithSeveralNetworks => Some("with several magics"),
        _ => Some("on request"),
    };
    let nullable = column.is_nullable().then_some("nullable");
    let spent = column.needs_spent_outputs().then_some("spent");
    [presence, nullable, spent].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn plain(table: Table, dialect: Dialect) -> String {
    let lines = lines(table.columns(), dialect);
    let [names, types] =
        [0, 1].map(|at| lines.iter().map(|line| line[at].len()).max().unwrap_or(0));
    let mut text = format!("{table}: {}\n", table.description());
    for [name, type_name, notes, description] in lines {
        let notes = if notes.is_empty() { notes } else { format!(" [{notes}]") };
        text += &format!("  {name:names$}  {type_name:types$}  {description}{notes}\n");
    }
    if table.columns().iter().any(Column::needs_spent_outputs) {
        text +=
            "  [spent]: needs the outputs that inputs spend, and is null where they are unknown\n";
    }
    text
}

fn markdown(table: Table, dialect: Dialect) -> String {
    let mut text = format!("### `{table}`\n\n{}.\n\n", table.description());
    text += "| Column | Type | Notes | Description |\n|---|---|---|---|\n";
    for [name, type_name, notes, description] in lines(table.columns(), dialect) {
        text += &format!("| `{name}` | `{type_name}` | {notes} | {description} |\n");
    }
    text
}
