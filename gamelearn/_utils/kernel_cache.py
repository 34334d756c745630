"""A cache of compiled code that cannot hand out the wrong code.

numba's own notices changes to a kernel's file alone. It also numbers the files of all CPUs and
signatures in one index, which a failed write leaves pointing at another's code. Here all that the
code depends on is in the name of its files.
"""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

from gamelearn._utils.numba_guard import numba_guard

_OWN_IMPORT = re.compile(rb"^from (gamelearn[\w.]*) import", re.MULTILINE)
_logger = logging.getLogger("gamelearn.compiling")


def give_cache(compiled: Any, function: Callable[..., Any], sources: str) -> None:
    """Cache what numba makes of a function. ``sources`` is its module's :func:`source_digest`."""
    cache: _KernelCache | _NoCache
    try:
        cache = _KernelCache(function, sources)
    except (RuntimeError, OSError):  # there is no writable folder, or no source file
        cache = _NoCache()
    _replace(compiled, "_cache", cache)


def _replace(owner: object, name: str, value: object) -> None:
    """Set an attribute of numba's. Under another name, ours would be ignored without a word."""
    getattr(owner, name)
    setattr(owner, name, value)


class _NoCache(NullCache):
    """Stands in where no folder is writable."""

    def load_overload(self, *arguments: Any, **options: Any) -> None:
        _logger.info(
            "Compiling. To keep the result for later runs, set NUMBA_CACHE_DIR to a folder that "
            "you can write to."
        )


class _KernelCache(FunctionCache):
    """numba's cache of one function, in which a damaged file or a failed write costs only time."""

    def __init__(self, function: Callable[..., Any], sources: str) -> None:
        super().__init__(function)
        _replace(self, "_cache_file", _FilesByKey(self.cache_path, function, sources))

    def load_overload(self, *arguments: Any, **options: Any) -> Any:
        try:
            compiled = super().load_overload(*arguments, **options)
        except Exception:  # a damaged pickle can raise anything
            compiled = None
        if compiled is None:
            _logger.info("Compiling, which takes some seconds. Later runs reuse the result.")
        return compiled

    def save_overload(self, *arguments: Any, **options: Any) -> None:
        with numba_guard(), suppress(OSError):
            super().save_overload(*arguments, **options)


class _FilesByKey:
    """An index and a data file for each key. numba's key holds the signature and the CPU."""

    def __init__(self, folder: str, function: Callable[..., Any], sources: str) -> None:
        self._folder = folder
        self._function = function
        self._sources = sources

    def load(self, key: Any) -> Any:
        return self._files(key).load(key)

    def save(self, key: Any, data: Any) -> None:
        files = self._files(key)
        files.flush()  # the index may be damaged
        files.save(key, data)

    def flush(self) -> None:
        """Do nothing, since no entry is ever out of date."""

    def _files(self, key: Any) -> Any:
        constants = {
            name: value
            for name, value in self._function.__globals__.items()
            if isinstance(value, int | float | np.number) and not name.startswith("__")
        }
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        options = numba.config.BOUNDSCHECK, numba.config.OPT
        everything = repr((key, self._sources, constants, versions, options))
        digest = hashlib.sha256(everything.encode()).hexdigest()
        module = self._function.__module__.rpartition(".")[2]
        name = f"{module}.{self._function.__name__}-{digest[:24]}"
        return IndexDataCacheFile(self._folder, name, digest)


def source_digest(module: str) -> str:
    """Hash a module's source, and that of all modules of ours that it draws on.

    Call it while the module is imported. Later, its files may differ from the code that runs.
    """
    sources: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources and name in sys.modules:
            sources[name] = Path(str(sys.modules[name].__file__)).read_bytes()
            waiting += [found.decode() for found in _OWN_IMPORT.findall(sources[name])]
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()
