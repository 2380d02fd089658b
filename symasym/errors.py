"""The errors that users see. Each message names the cause and, where there is one, the mend."""


class SymasymError(ValueError):
    """The base of every error that symasym raises on purpose."""


class UsageError(SymasymError):
    """An option or argument is wrong. The command line exits with status 2."""


class ModelError(SymasymError):
    """The method cannot take this model."""


class DataError(SymasymError):
    """The method cannot take these data."""
