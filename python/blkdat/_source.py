"""Sources and options, from Python's values to the text that the reader parses."""

import os
import pathlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from blkdat import _native
from blkdat._errors import UsageError

type Path = str | os.PathLike[str]
type Paths = Path | Iterable[Path]
type Names = str | Iterable[str]
type Settings = list[tuple[str, str]]


@dataclass(frozen=True)
class Source:
    """Where blocks are and how to read them, in a form that pickles."""

    paths: list[str] = field(repr=False)
    options: Settings = field()
    storage: Settings = field(repr=False)

    @classmethod
    def of(
        cls,
        source: Paths | None,
        options: Mapping[str, object],
        storage_options: Mapping[str, object] | None,
    ) -> Self:
        """Checks the options, and makes the paths mean the same in any process."""
        given = None if source is None else paths(source)
        both = settings(options), settings(storage_options or {})
        resolved = _native.Source(given, *both).paths
        # Resolving takes the login out of a URL.
        pairs = zip(given or resolved, resolved, strict=True)
        return cls([path if "://" in full else full for path, full in pairs], *both)

    def native(self) -> _native.Source:
        return _native.Source(self.paths, self.options, self.storage)


def paths(given: Paths) -> list[str]:
    several = [given] if isinstance(given, str | bytes | os.PathLike) else given
    return [os.fsdecode(path) for path in several]


def anchored(path: str) -> str:
    """A path that outlasts a change of the working directory. A URL stays as it is."""
    return path if ":/" in path else str(pathlib.Path(path).expanduser().absolute())


def names(given: Names | None) -> list[str] | None:
    """A list of names, from one or from text that separates them by commas."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",")]
    return None if given is None else list(given)


def unknown_option(name: str, known: Iterable[str]) -> UsageError:
    nearest = _native.nearest_name(name, list(known))
    return UsageError(f'unknown option "{name}"; the nearest is {nearest}')


def settings(values: Mapping[str, object]) -> Settings:
    """None leaves an option at its default."""
    return [(name, _text(value)) for name, value in values.items() if value is not None]


def _text(value: object) -> str:
    match value:
        case bool():
            return str(value).lower()
        case bytes():
            return value.hex()
        case os.PathLike():
            return os.fsdecode(value)
        case list() | tuple():
            return ",".join(map(_text, value))
        case _:
            return str(value)
