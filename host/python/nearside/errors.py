"""The library's failures. Each carries the library's own message."""


class Error(Exception):
    """Any failure of the library."""


class BadArgumentError(Error, ValueError):
    """The request itself is wrong."""


class BadDataError(Error, ValueError):
    """A file or a field is damaged, or a check failed."""


class FileError(Error, OSError):
    """The operating system refused a file operation."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has too little memory."""


class NoDeviceError(Error):
    """There is no OpenCL platform, or no device matches."""


class UnsupportedError(Error):
    """This device or this build cannot do it."""


class DeviceError(Error):
    """An OpenCL call failed."""


class MPIError(Error):
    """An MPI call failed, or a communicator is of another MPI."""


class NotConvergedError(Error):
    """A solver ended above its tolerance."""
