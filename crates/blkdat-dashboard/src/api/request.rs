//! A request's parameters, and the forms of its answer. Which parameters an operation takes, and
//! which columns its rows have, is read from the description.

use std::{borrow::Cow, collections::HashMap, str::FromStr, sync::LazyLock};

use serde::Serialize;
use serde_json::Value;

use super::{Amounts, Answer, Failure, csv, json};
use crate::OPENAPI;

const MOST_ROWS: u64 = 1_000;
const MOST_CSV_ROWS: u64 = 10_000;

static DESCRIPTION: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(OPENAPI).expect("the description is JSON"));

/// The query parameters of each operation.
static PARAMETERS: LazyLock<HashMap<&str, Vec<&Value>>> = LazyLock::new(|| {
    let resolved = |parameter: &'static Value| {
        let target = parameter["$ref"].as_str().and_then(|to| DESCRIPTION.pointer(&to[1..]));
        target.unwrap_or(parameter)
    };
    let operation = |path: &'static Value| {
        let all = path["get"]["parameters"].as_array()?.iter().map(resolved);
        let in_query = all.filter(|parameter| parameter["in"] == "query");
        Some((path["get"]["operationId"].as_str()?, in_query.collect()))
    };
    DESCRIPTION["paths"]
        .as_object()
        .into_iter()
        .flat_map(|paths| paths.values())
        .filter_map(operation)
        .collect()
});

pub struct Request<'a> {
    operation: &'static str,
    given: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    pub amounts: Amounts,
    pub is_csv: bool,
}

impl<'a> Request<'a> {
    pub fn new(operation: &'static str, query: &'a str) -> Answer<Self> {
        let given = Vec::new();
        let mut request = Self { operation, given, amounts: Amounts::Numbers, is_csv: false };
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            if request.described(&name).is_none() {
                let known = PARAMETERS[operation].iter().filter_map(|known| known["name"].as_str());
                let known = known.collect::<Vec<_>>().join(", ");
                return Err(Failure::bad(format_args!(
                    "unknown parameter {name:?}; known here: {known}"
                )));
            }
            if request.text(&name).is_some() {
                return Err(Failure::bad(format_args!("{name} is given twice")));
            }
            request.given.push((name, value));
        }
        request.is_csv = request.choice("format", &["json", "csv"])? == Some(1);
        if request.choice("amounts", &["number", "string"])? == Some(1) {
            request.amounts = Amounts::Strings;
        }
        Ok(request)
    }

    fn described(&self, name: &str) -> Option<&'static Value> {
        PARAMETERS[self.operation].iter().copied().find(|known| known["name"] == name)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.given.iter().find(|(given, _)| given == name).map(|(_, value)| &**value)
    }

    /// The position of the value among those allowed.
    pub fn choice(&self, name: &str, allowed: &[&str]) -> Answer<Option<usize>> {
        let refuse = || Failure::bad(format_args!("{name} must be one of {}", allowed.join(", ")));
        let find = |value| allowed.iter().position(|known| *known == value).ok_or_else(refuse);
        self.text(name).map(find).transpose()
    }

    /// For unsigned types.
    pub fn number<T: FromStr>(&self, name: &str) -> Answer<Option<T>> {
        let refuse = |_| {
            let bits = 8 * size_of::<T>();
            Failure::bad(format_args!("{name} must be a whole number from 0 to 2^{bits} - 1"))
        };
        self.text(name).map(|value| value.parse().map_err(refuse)).transpose()
    }

    pub fn offset(&self) -> Answer<usize> {
        Ok(self.number::<u32>("offset")?.unwrap_or(0) as usize)
    }

    pub fn limit(&self) -> Answer<usize> {
        let usual = self.described("limit").and_then(|limit| limit["schema"]["default"].as_u64());
        let (default, most) = match self.is_csv {
            true => (MOST_CSV_ROWS, MOST_CSV_ROWS),
            false => (usual.unwrap_or(MOST_ROWS), MOST_ROWS),
        };
        match self.number("limit").map(|limit| limit.unwrap_or(default)) {
            Ok(limit) if (1..=most).contains(&limit) => Ok(limit as usize),
            _ => Err(Failure::bad(format_args!("limit must be a whole number from 1 to {most}"))),
        }
    }

    pub fn json(&self, value: &impl Serialize) -> Answer {
        Ok(json(self.amounts.json(value)))
    }

    /// All of the answer as JSON, or its `rows` as CSV. `schema` is the name of the rows'.
    pub fn list(&self, schema: &str, answer: &impl Serialize) -> Answer {
        if !self.is_csv {
            return self.json(answer);
        }
        let columns = DESCRIPTION["components"]["schemas"][schema]["required"].as_array();
        let columns: Vec<_> = columns.into_iter().flatten().filter_map(Value::as_str).collect();
        let tree = Amounts::tree(answer);
        let rows = tree["rows"].as_array().into_iter().flatten();
        self.csv(
            &columns,
            rows.map(|row| columns.iter().map(|column| &row[column]).collect::<Vec<_>>()),
        )
    }

    /// Each row serialises as a sequence.
    pub fn csv(&self, columns: &[&str], rows: impl IntoIterator<Item = impl Serialize>) -> Answer {
        Ok(csv::download(self.operation, columns, rows))
    }
}
