"""The platforms that confaudit reads and writes through files, by name."""

from confaudit.errors import ConfauditError, format_truncated_list
lazy from confaudit.platforms import cmt, easychair, matcher
lazy from confaudit.platforms.files.platform import Platform
lazy from confaudit.platforms.hotcrp import downloads

# The lambdas defer the imports, so that the command line can list the names without loading pandas.
PLATFORMS = frozendict(
    hotcrp=lambda: downloads.PLATFORM,
    cmt=lambda: cmt.PLATFORM,
    easychair=lambda: easychair.PLATFORM,
    matcher=lambda: matcher.PLATFORM,
)


def get_platform(name: str) -> Platform:
    if name.casefold() not in PLATFORMS:
        raise ConfauditError(f"Unknown platform {name!r}. Choose one of {format_truncated_list(PLATFORMS)}.")
    return PLATFORMS[name.casefold()]()
