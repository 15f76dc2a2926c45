"""Failures that a user can act on."""


class NmtError(Exception):
    """A failure whose message is one line that names the cause and, where there is one, the fix."""


class ModelError(NmtError):
    """A model folder or checkpoint is missing, damaged or unsupported."""


class DeviceError(NmtError):
    """The requested device cannot be used."""


class InputError(NmtError):
    """A file, text or language that the user gave cannot be used."""
