"""Has a command that works through many large arrays use the same memory again and again.

By default, glibc gives each large array back to the system, which must find and clear pages for the next one. In
`step1x restore`, that takes up to a third of the time.
"""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX, _PR_SET_THP_DISABLE = -1, -3, -8, 41


def reuse_freed_memory() -> None:
    """This holds for the whole process, so it is not for code that runs in ComfyUI or in a user's program."""
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_TRIM_THRESHOLD, 2**29)
    libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
    libc.mallopt(_M_ARENA_MAX, 1)  # so that one thread can use what another has freed
    # NumPy asks for huge pages, which a virtual machine often has to fetch from its host first.
    libc.prctl(_PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))
