"""The errors that users can put right. The command line prints these without a traceback."""


class DigitryError(ValueError):
    """Bad input. The message names the file or parameter, what is wrong with it, and what to do."""


class DivergenceError(DigitryError):
    """Training ran away to infinity or NaN."""
