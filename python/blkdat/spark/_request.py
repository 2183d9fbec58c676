"""What a Spark read asks for."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self
from urllib.parse import urlsplit

from pyspark.sql.datasource import DataSource

from blkdat import _native
from blkdat._analyses import ACCOUNT_TABLES
from blkdat._errors import UsageError
from blkdat._source import Source, names, unknown_option

_STORAGE_PREFIX = "storage."
# As in the URL of a proxy, which need not have a scheme.
_LOGIN = re.compile(":(//)?[^/]*@")
_OWN_OPTIONS = [
    "table",
    "columns",
    "push_filters",
    "confirmations",
    "max_blocks_per_trigger",
    "enrich",  # hadoopcryptoledger's way to ask for txids, which the tables have anyway.
]


class ConfiguredSource(DataSource):
    """A format that is registered together with the settings of remote stores."""

    format_name: ClassVar[str]
    # Part of the class, so that it is pickled for the workers and is in no plan.
    storage_options: ClassVar[Mapping[str, object]] = {}

    @classmethod
    def name(cls) -> str:
        return cls.format_name


@dataclass(frozen=True)
class Request:
    """The options of a read. It pickles, and holds nothing that is open."""

    source: Source
    table: str
    columns: list[str] | None
    push_filters: bool
    confirmations: int
    max_blocks_per_trigger: int | None

    @classmethod
    def parse(cls, options: Mapping[str, str], storage_options: Mapping[str, object]) -> Self:
        """Spark has put the names into lower case, so `pushFilters` is matched too."""
        paths, options, storage = sort_options(options, storage_options)
        own, reading = {}, {}
        known = {name.replace("_", ""): name for name in _OWN_OPTIONS}
        for name, value in options.items():
            if ours := known.get(name.lower().replace("_", "").replace("-", "")):
                own[ours] = value
            elif _native.is_option(name):
                reading[name] = value
            else:
                raise unknown_option(name, [*dict(_native.option_help()), *_OWN_OPTIONS])

        if own.get("table") in ACCOUNT_TABLES:
            raise UsageError(
                f"no split can give {own['table']} alone: use blkdat.spark.balances, or write the "
                "table on one machine"
            )
        confirmations = _number(own, "confirmations", least=0)
        return cls(
            source=Source.of(paths, reading, storage),
            table=own.get("table", "blocks"),
            columns=names(own.get("columns")),
            push_filters=_switch(own, "push_filters"),
            confirmations=6 if confirmations is None else confirmations,
            max_blocks_per_trigger=_number(own, "max_blocks_per_trigger", least=1),
        )

    def open(self) -> _native.Chain:
        return self.source.native().open(False, None)


def sort_options(
    options: Mapping[str, str], storage_options: Mapping[str, object]
) -> tuple[list[str], dict[str, str], dict[str, object]]:
    """The paths of a read, its other options, and the settings of its store."""
    paths: list[str] = []
    others, storage = {}, dict(storage_options)
    for name, value in options.items():
        if name.lower() in ("path", "paths"):
            paths += json.loads(value) if name.lower() == "paths" else [value]
        elif name.startswith(_STORAGE_PREFIX):
            storage[_public_setting(name.removeprefix(_STORAGE_PREFIX), value)] = value
        else:
            others[name] = value
    if not paths:
        raise UsageError("no source is named: pass its path or URL to load()")
    return [public_path(path) for path in paths], others, storage


def _public_setting(name: str, value: str) -> str:
    if _native.is_secret(name) or _LOGIN.search(value):
        raise UsageError(
            f"{name} is a credential, and Spark shows a read's options in plans and logs; "
            "pass it in blkdat.spark.register(spark, storage_options=...) or in the environment"
        )
    return name


def public_path(path: str) -> str:
    if path.lower().startswith(("http://", "https://")):
        url = urlsplit(path)
        if "@" in url.netloc or url.query:
            raise UsageError(
                "the URL has a login or a query, and Spark shows paths in plans and logs; pass "
                "http_authorization or http_query in blkdat.spark.register(storage_options=...)"
            )
    return path


def _number(options: Mapping[str, str], name: str, least: int) -> int | None:
    text = options.get(name)
    if text is not None and not (text.strip().isdecimal() and int(text) >= least):
        raise UsageError(f"invalid {name} {text!r}: it is a whole number, {least} or more")
    return None if text is None else int(text)


def _switch(options: Mapping[str, str], name: str) -> bool:
    text = options.get(name, "false").strip().lower()
    if text not in ("true", "false"):
        raise UsageError(f"invalid {name} {text!r}: it is true or false")
    return text == "true"
