"""The errors that users can put right. The command line prints these without a traceback."""


class DigitryError(ValueError):
    """Bad input. The message names the file or parameter, what is wrong with it, and what to do."""


class DivergenceError(DigitryError):
    """Training ran away to infinity or NaN."""


def missing_extra(need: str, extra: str, package: str) -> DigitryError:
    """The error for an optional library that is not installed. `need` says what wants it.

    Neither command names digitry itself: on PyPI that name is not ours.
    """
    return DigitryError(
        f'{need} needs an extra: pip install "{package}", or in a clone pip install ".[{extra}]"'
    )
