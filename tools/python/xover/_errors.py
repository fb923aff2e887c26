"""An exception for each of xover's statuses."""


class Error(Exception):
    """The base of xover's exceptions."""


class ArgumentError(Error, ValueError):
    """An argument's value, shape or layout is wrong."""


class DescriptionError(Error):
    """A kernel's description or a module is wrong."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""


class UnavailableError(Error):
    """The forced device or schedule is absent, or cannot run this call."""


class DeviceError(Error):
    """A driver or a device's compiler failed."""


class PartialError(Error):
    """A device failed, and outputs may be partly written."""


class DatabaseError(Error):
    """The database cannot be read or written."""


class StaleError(Error):
    """Results are missing or out of date."""


class CancelledError(Error):
    """Calibration was stopped; what was finished is kept."""


class BuildError(Error):
    """A file of kernels could not be compiled."""


_BY_STATUS = {
    1: ArgumentError,
    2: DescriptionError,
    3: OutOfMemoryError,
    4: UnavailableError,
    5: DeviceError,
    6: PartialError,
    7: DatabaseError,
    8: StaleError,
    9: CancelledError,
}


def class_of(status: int) -> type[Error]:
    return _BY_STATUS.get(status, Error)
