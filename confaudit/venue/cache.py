"""Cache a function's results for the lifetime of a venue."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate
from weakref import WeakKeyDictionary


def cache_per_venue[Owner, **Parameters, Result](
    function: Callable[Concatenate[Owner, Parameters], Result],
) -> Callable[Concatenate[Owner, Parameters], Result]:
    """Cache `function(venue, ...)` by its arguments. Callers must not mutate the result.

    The cache holds `venue` weakly: `functools.cache` would keep every simulated venue in memory.
    """
    caches: WeakKeyDictionary[Owner, dict[Hashable, Result]] = WeakKeyDictionary()

    @wraps(function)
    def call_cached(venue: Owner, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        cache, key = caches.setdefault(venue, {}), (args, frozendict(kwargs))
        if key not in cache:
            cache[key] = function(venue, *args, **kwargs)
        return cache[key]

    return call_cached
