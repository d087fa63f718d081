"""What went wrong at the provider, in words that are safe to show and to log."""

import re

from app.store.errors import Unavailable


class ProviderTrouble(Unavailable):
    """Its message never holds a code, a token or the secret."""


def error_code(given: object) -> str:
    """OAuth's short name for an error, such as `access_denied`. Any other text from outside is left out."""
    return given if isinstance(given, str) and re.fullmatch(r"[a-z_]{1,40}", given) else "no reason given"
