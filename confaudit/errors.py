"""Exceptions for invalid input or setup, and functions that collect and format their messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class ConfauditError(Exception):
    """An error in the input or the setup. The message gives its location and the next step."""


class ValidationError(ConfauditError):
    """Several errors that are reported together, one message per line."""

    def __init__(self, messages: Iterable[str]) -> None:
        self.messages = tuple(messages)
        super().__init__(self.messages)

    def __str__(self) -> str:
        return "\n".join(self.messages)


@contextmanager
def collect_errors(messages: list[str]) -> Iterator[None]:
    """Suppress a `ConfauditError` raised in the block, and append its messages to `messages`."""
    try:
        yield
    except ConfauditError as error:
        messages += error.messages if isinstance(error, ValidationError) else [str(error)]


def raise_errors(messages: Iterable[str]) -> None:
    """Raise a `ValidationError` with the distinct `messages`, if there are any."""
    if distinct_messages := dict.fromkeys(messages):
        raise ValidationError(distinct_messages)


def format_truncated_list(items: Iterable[object], max_items: int = 8) -> str:
    """Join the first `max_items` items with commas, and append the count of the remaining ones."""
    texts = [str(item) for item in items]
    suffix = f" and {len(texts) - max_items:,} more" if len(texts) > max_items else ""
    return ", ".join(texts[:max_items]) + suffix
