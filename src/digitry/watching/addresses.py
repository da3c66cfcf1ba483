"""Addresses that may hold a password. No message repeats any part of one."""

import os
from dataclasses import dataclass
from urllib.parse import SplitResult, quote, unquote, urlsplit

from digitry.errors import DigitryError


@dataclass(frozen=True, repr=False)
class Address:
    parts: SplitResult
    """Without the user and the password."""
    user: str | None
    password: str | None

    @classmethod
    def of(cls, url: str, what: str, schemes: tuple[str, ...], variable: str) -> "Address":
        """The password is the address's own, or else that in the environment's `variable`."""
        try:
            parts = urlsplit(url.strip())
            whole = (
                parts.scheme in schemes and parts.hostname and parts.port != 0 and "@" not in parts.fragment
            )
        except ValueError:
            whole = False
        if not whole:
            raise DigitryError(
                f"{what}: give {schemes[0]}://[USER@]HOST[:PORT], or use {' or '.join(schemes[1:])}."
                f" Put a password that has / ? # or [ in the environment variable {variable}"
            )
        password = unquote(parts.password) if parts.password else os.environ.get(variable) or None
        user = None if parts.username is None else unquote(parts.username)
        if password and user is None:
            raise DigitryError(f"{what}: {variable} is set, so the address needs a user, as in USER@HOST")
        return cls(parts._replace(netloc=parts.netloc.rpartition("@")[2]), user, password)

    def with_password(self) -> str:
        if self.user is None:
            return self.parts.geturl()
        login = f"{quote(self.user, safe='')}:{quote(self.password or '', safe='')}"
        return self.parts._replace(netloc=f"{login}@{self.parts.netloc}").geturl()
