"""The exceptions. The native module raises them by name."""


class BlkdatError(Exception):
    """The base of every error that blkdat raises."""


class UsageError(BlkdatError, ValueError):
    """An option, a table or a column is unknown, or cannot take a value."""


class StorageError(BlkdatError, OSError):
    """The operating system or a remote store refused."""


class NotFoundError(StorageError, FileNotFoundError):
    """A path or URL does not exist."""


class DataError(BlkdatError):
    """The files are not what the job needs.

    Attributes:
        file: The path or URL at fault, if there is one.
        offset: Where the record at fault starts in it, if there is one.
        height: The height of the block that belongs there, if known.
    """

    file: str | None = None
    offset: int | None = None
    height: int | None = None


class DamagedError(DataError):
    """A block or an undo record that the chain needs is damaged or lost."""


class SourceChangedError(DataError):
    """The source no longer holds what it held when it was opened."""


class ReorganizationError(SourceChangedError):
    """A block that a stream has already given is no longer in the best chain."""


class MissingHeightsError(DataError):
    """The source lacks heights that were asked for, or that the job needs."""


class MissingUndoError(DataError):
    """Spark was asked for spent outputs that no undo file holds."""


class FollowError(BlkdatError):
    """A node or an exchange cannot be followed, or the saved position cannot be used."""


class InternalError(BlkdatError):
    """A bug in blkdat."""


class UnknownSpentOutputsWarning(UserWarning):
    """Some inputs spend outputs from outside the source, so their values and fees are null."""
