"""Exceptions as answers. Findings are merged by the first line, so that names the cause alone."""

import re
import traceback

from stridewise.targets.messages import Answer

_MAX_HEADLINE = 300
_MAX_DETAILS = 3500

_INCIDENTAL = (
    (re.compile(r"(?<![\w.)\]])(?:/[\w.+@-]+)+/([\w.+-]+)"), r"\1"),  # A path's folders.
    (re.compile(r"\b0x[0-9a-fA-F]{6,}\b"), "0x..."),
    (re.compile(r"\s+"), " "),
)


class UnsupportedError(Exception):
    """The target does not claim to run this program. That is no finding."""


def headline(text: str) -> str:
    """The first line of `text`, without what differs from one run or machine to the next."""
    line = text.strip().partition("\n")[0]
    for pattern, replacement in _INCIDENTAL:
        line = pattern.sub(replacement, line)
    return line.strip()[:_MAX_HEADLINE]


def answer_for(error: BaseException, cause: str | None = None) -> Answer:
    """`cause` replaces the exception's own first line."""
    if isinstance(error, UnsupportedError):
        return Answer(outcome="unsupported", message=headline(cause or str(error)))
    first = headline(cause or f"{type(error).__name__}: {str(error).strip()}")
    text = "".join(traceback.format_exception_only(error))[: _MAX_DETAILS // 2]
    frames = traceback.format_tb(error.__traceback__)[-6:]
    details = f"Traceback (innermost calls):\n{''.join(frames)}{text}"[-_MAX_DETAILS:].rstrip()
    return Answer(outcome="error", message=f"{first}\n{details}")
