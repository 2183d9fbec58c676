//! Holds answers to `openapi.json`.

use std::sync::LazyLock;

use serde_json::Value;

pub static DESCRIPTION: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(blkdat_dashboard::OPENAPI).unwrap());

pub fn resolve(schema: &Value) -> &Value {
    schema["$ref"].as_str().map_or(schema, |to| DESCRIPTION.pointer(&to[1..]).unwrap())
}

/// The operation that a URL's path belongs to.
pub fn operation(url: &str) -> &'static Value {
    let parts: Vec<_> = url.split('?').next().unwrap().split('/').collect();
    let fits = |template: &str| {
        let is_same = |(a, b): (&str, &&str)| a == *b || a.starts_with('{');
        template.split('/').count() == parts.len() && template.split('/').zip(&parts).all(is_same)
    };
    let mut paths = DESCRIPTION["paths"].as_object().unwrap().iter();
    &paths.find(|(template, _)| fits(template)).expect(url).1["get"]
}

/// Knows the keywords that the description uses.
pub fn check(schema: &Value, value: &Value) -> Result<(), String> {
    let (schema, misfit) = (resolve(schema), || format!("{value} does not fit {schema}"));
    if let Some(choices) = schema["oneOf"].as_array() {
        return choices.iter().find_map(|choice| check(choice, value).ok()).ok_or_else(misfit);
    }
    let is_of = |kind: &Value| match kind.as_str().unwrap() {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        _ => value.is_object(),
    };
    let kinds = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), |all| all);
    let is_listed = schema["enum"].as_array().is_none_or(|all| all.contains(value));
    if !kinds.iter().any(is_of) || !is_listed {
        return Err(misfit());
    }
    for (at, item) in value.as_array().into_iter().flatten().enumerate() {
        check(schema["prefixItems"].get(at).unwrap_or(&schema["items"]), item)?;
    }
    let Some(properties) = schema["properties"].as_object() else { return Ok(()) };
    if value.as_object().unwrap().len() != properties.len() {
        return Err(misfit());
    }
    properties
        .iter()
        .try_for_each(|(name, schema)| check(schema, value.get(name).ok_or_else(misfit)?))
}

#[test]
fn a_missing_an_extra_or_a_mistyped_field_is_noticed() {
    let tip = &DESCRIPTION["components"]["schemas"]["Tip"];
    let fits = |text: &str| check(tip, &serde_json::from_str(text).unwrap()).is_ok();
    assert!(fits(r#"{"height": 1, "block_hash": "", "time": ""}"#));
    assert!(!fits(r#"{"height": 1, "block_hash": ""}"#));
    assert!(!fits(r#"{"height": 1, "block_hash": "", "time": "", "more": 1}"#));
    assert!(!fits(r#"{"height": null, "block_hash": "", "time": ""}"#));
}
