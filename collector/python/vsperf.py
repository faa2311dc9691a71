"""vsperf's control API, as VSPerf.h has it: turn collection on and off, set marks, give names.

Outside a session every function does nothing, and says so in its result. This file stands alone,
so a program can ship a copy of it.
"""

from __future__ import annotations

import enum
import functools
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import ctypes

__all__ = [
    "CURRENT_ID",
    "Level",
    "MarkResult",
    "NameResult",
    "ProfileResult",
    "comment_mark_at_profile",
    "comment_mark_profile",
    "mark_profile",
    "name_profile",
    "resume_profile",
    "start_profile",
    "stop_profile",
    "suspend_profile",
]

# The caller. Any other id is the kernel's, as from os.getpid or threading.get_native_id.
CURRENT_ID = 2**32 - 1

_LIBRARY = "libvsperf.so.0"
_LIBDIR = "@libdir@"


class Level(enum.IntEnum):
    GLOBAL = 1
    PROCESS = 2
    THREAD = 3


class ProfileResult(enum.IntEnum):
    OK = 0
    ERROR_NOT_YET_IMPLEMENTED = 1
    ERROR_MODE_NEVER = 2
    ERROR_LEVEL_NOEXIST = 3
    ERROR_ID_NOEXIST = 4


class MarkResult(enum.IntEnum):
    OK = 0
    ERROR_MODE_NEVER = 1
    ERROR_MODE_OFF = 2
    ERROR_MARKER_RESERVED = 3
    TEXTTOOLONG = 4
    ERROR_NO_SUPPORT = 5
    ERROR_OUTOFMEMORY = 6


class NameResult(enum.IntEnum):
    OK = 0
    ERROR_TEXTTRUNCATED = 1
    ERROR_REDEFINITION = 2
    ERROR_LEVEL_NOEXIST = 3
    ERROR_ID_NOEXIST = 4
    ERROR_INVALID_NAME = 5
    ERROR_OUTOFMEMORY = 6
    ERROR_NO_SUPPORT = 7


@functools.cache
def _runtime() -> ctypes.CDLL | None:
    """The copy that vsperf has preloaded, or else the installed one, for a standing session."""
    try:
        import ctypes
    except ImportError:
        return None
    for path in (_LIBRARY, os.path.join(_LIBDIR, _LIBRARY)):
        try:
            runtime = ctypes.CDLL(path)
        except OSError:
            continue
        text, number = ctypes.c_wchar_p, ctypes.c_long
        runtime.MarkProfile.argtypes = [number]
        runtime.CommentMarkProfileW.argtypes = [number, text]
        runtime.CommentMarkAtProfileW.argtypes = [ctypes.c_int64, number, text]
        return runtime
    return None


def _call(name: str, without_runtime: int, *arguments: int | str) -> int:
    runtime = _runtime()
    if runtime is None:
        return without_runtime
    # A NUL would end the text.
    words = [a.replace("\0", "\ufffd") if isinstance(a, str) else a for a in arguments]
    return int(getattr(runtime, name)(*words))


def _control(name: str, level: Level, id: int) -> ProfileResult:
    return ProfileResult(_call(name, ProfileResult.ERROR_MODE_NEVER, level, id))


def _mark(name: str, *arguments: int | str) -> MarkResult:
    return MarkResult(_call(name, MarkResult.ERROR_MODE_NEVER, *arguments))


def start_profile(level: Level = Level.GLOBAL, id: int = CURRENT_ID) -> ProfileResult:
    """Turn collection on at a level."""
    return _control("StartProfile", level, id)


def stop_profile(level: Level = Level.GLOBAL, id: int = CURRENT_ID) -> ProfileResult:
    """Turn collection off at a level."""
    return _control("StopProfile", level, id)


def suspend_profile(level: Level = Level.GLOBAL, id: int = CURRENT_ID) -> ProfileResult:
    """Turn collection off until a matching resume_profile. These nest."""
    return _control("SuspendProfile", level, id)


def resume_profile(level: Level = Level.GLOBAL, id: int = CURRENT_ID) -> ProfileResult:
    """Undo one suspend_profile."""
    return _control("ResumeProfile", level, id)


def mark_profile(marker: int) -> MarkResult:
    """Set a mark, by which reports can slice the run. marker is above 0."""
    return _mark("MarkProfile", marker)


def comment_mark_profile(marker: int, text: str) -> MarkResult:
    """Set a mark with a text of up to 255 characters."""
    return _mark("CommentMarkProfileW", marker, text)


def comment_mark_at_profile(timestamp: int, marker: int, text: str) -> MarkResult:
    """The same, with a time stamp of the program's own."""
    return _mark("CommentMarkAtProfileW", timestamp, marker, text)


def name_profile(name: str, level: Level = Level.THREAD, id: int = CURRENT_ID) -> NameResult:
    """Name a thread, a process or the run, once. Reports merge those that share a name."""
    return NameResult(_call("NameProfileW", NameResult.ERROR_NO_SUPPORT, name, level, id))
