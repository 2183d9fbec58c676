//! `index.html`: the map, its code and its figures in one file.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    Amounts, Findings,
    account::Axis,
    code::Code,
    groups::{Group, Member},
    mentions::Mention,
};
use crate::Result;

/// For each country or language and each measure. With the next three, it bounds the page's size.
const MOST_ADDRESSES: usize = 10;
/// For each of those addresses.
const MOST_PAGES: usize = 3;
const MOST_FLOWS: usize = 2000;
/// In characters.
const LONGEST_URL: usize = 300;

/// What the page calls the group without a code.
const UNKNOWN: &str = "unknown";

macro_rules! web {
    ($name:literal) => {
        include_str!(concat!("../../web/", $name))
    };
}

/// Each after those that it imports. They become one script, so their top-level names must differ.
const MODULES: [&str; 12] = [
    web!("vendor/geo.js"),
    web!("data.js"),
    web!("dom.js"),
    web!("words.js"),
    web!("state.js"),
    web!("camera.js"),
    web!("shades.js"),
    web!("map.js"),
    web!("pie.js"),
    web!("addresses.js"),
    web!("panel.js"),
    web!("main.js"),
];

/// `figures` is what `report.json` holds.
pub(super) fn render(findings: &Findings, mut figures: Value) -> Result<String> {
    for axis in Axis::ALL {
        for (at, group) in findings.groups(axis).iter().enumerate() {
            let row = &mut figures[axis.plural()][at];
            row["code"] = name(&group.code).into();
            row["addresses"] = largest_addresses(findings, axis, group)?;
        }
    }
    let flows = findings.flows.iter().take(MOST_FLOWS);
    figures["flows"] = flows
        .map(|flow| json!({ "from": name(&flow.from), "to": name(&flow.to), "value": flow.value }))
        .collect();
    figures["flow_count"] = findings.flows.len().into();
    figures["caps"] = json!({ "addresses": MOST_ADDRESSES, "pages": MOST_PAGES });
    // Without a `<`, no text can end the element or open a comment in it.
    let figures = figures.to_string().replace('<', "\\u003c");

    // Browsers hash a text after making its line ends line feeds, which `lines` does too.
    let style = web!("style.css").lines().collect::<Vec<_>>().join("\n");
    let script = MODULES.iter().flat_map(|module| module.lines());
    let script = script.filter(|line| !line.starts_with("import ")).collect::<Vec<_>>().join("\n");
    let [style_hash, script_hash] =
        [&style, &script].map(|text| STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
         script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; img-src data:; \
         base-uri 'none'; form-action 'none'\">"
    );
    let data = format!(
        "<script type=\"application/json\" id=\"atlas\">{figures}</script>\n\
         <script type=\"application/json\" id=\"world\">{}</script>\n\
         <script type=\"module\">{script}</script>\n<!--\n{}-->",
        web!("vendor/world.json"),
        web!("vendor/LICENSES.txt"),
    );
    Ok(web!("page.html")
        .replacen("<!-- policy -->", &policy, 1)
        .replacen("<!-- style -->", &format!("<style>{style}</style>"), 1)
        .replacen("<!-- data -->", &data, 1))
}

fn name(code: &Option<Code>) -> &str {
    code.as_ref().map_or(UNKNOWN, Code::as_str)
}

fn largest_addresses(findings: &Findings, axis: Axis, group: &Group) -> Result<Value> {
    let largest = (0..Amounts::NAMES.len()).flat_map(|by| group.largest(by, MOST_ADDRESSES));
    let largest: BTreeMap<_, _> = largest.map(|member| (member.account, member)).collect();
    let describe = |member: &Member| {
        let (account, mentions) = (&findings.accounts[member.account], &findings.mentions);
        let own = mentions.kept[account.mentions.clone()].iter();
        let own = own.filter(|mention| axis.of(mentions.page_of(mention)) == group.code);
        let mut row = json!(member.amounts);
        row["address"] = account.address.as_str().into();
        row["shared_with"] = (account.parts(axis).count() - 1).into();
        row["page_count"] = own.clone().count().into();
        let pages = own.take(MOST_PAGES).map(|mention| evidence(findings, mention));
        row["pages"] = pages.collect::<Result<_>>()?;
        Ok(row)
    };
    largest.into_values().map(describe).collect()
}

fn evidence(Findings { mentions, .. }: &Findings, mention: &Mention) -> Result<Value> {
    let (whole_url, context) = (mentions.url_of(mention), mentions.quotes.read(mention.quote)?);
    let url: String = whole_url.chars().take(LONGEST_URL).collect();
    Ok(json!({
        "is_cut": url.len() < whole_url.len(),
        "url": url,
        "method": mention.method.map(|method| method.name()),
        "country_source": mentions.page_of(mention).placement.and_then(|placement| placement.source),
        "context": (!context.is_empty()).then_some(context),
    }))
}
