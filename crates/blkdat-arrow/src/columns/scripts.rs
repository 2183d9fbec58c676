//! The columns of a locking script: an output's own, or the one that an input spends.

use super::{Column, fill::per_script};
use crate::builders::{Binaries, Texts};

pub(super) fn columns() -> [Column; 5] {
    [
        per_script("script_pubkey", "The locking script", |out: &mut Binaries, _, script| {
            out.push(script);
        }),
        per_script(
            "script_type",
            "The locking script's type, as Bitcoin Core names it",
            |out: &mut Texts, source, script| out.push(source.script(script).kind().name()),
        ),
        per_script(
            "address",
            "The locking script's address; null if it has none, as with pubkey and multisig",
            |out: &mut Texts, source, script| out.push_address(source.script(script).address()),
        )
        .nullable(),
        per_script(
            "script_asm",
            "The locking script as Bitcoin Core's text",
            |out: &mut Texts, source, script| {
                out.push_ascii(|asm| source.script(script).write_asm(asm));
            },
        )
        .on_request(),
        per_script(
            "pubkey_address",
            "The legacy address of the key in a pubkey script; null for other types",
            |out: &mut Texts, source, script| {
                out.push_address(source.script(script).pubkey_address());
            },
        )
        .nullable()
        .on_request(),
    ]
}

pub(super) fn name_columns() -> [Column; 3] {
    [
        per_script(
            "name_operation",
            "On Namecoin: name_new, name_firstupdate or name_update; null for other outputs",
            |out: &mut Texts, source, script| {
                out.push_option(source.script(script).name_operation().map(|op| op.operation()));
            },
        ),
        per_script(
            "name",
            "The name, which can be any bytes; null for name_new",
            |out: &mut Binaries, source, script| {
                out.push_option(source.script(script).name_operation().and_then(|op| op.name()));
            },
        ),
        per_script(
            "name_value",
            "The name's value, which can be any bytes; null for name_new",
            |out: &mut Binaries, source, script| {
                out.push_option(source.script(script).name_operation().and_then(|op| op.value()));
            },
        ),
    ]
    .map(|column| column.nullable().on_request())
}
