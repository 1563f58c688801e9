"""Refuses a photo that this machine's RAM cannot hold, before it is decoded."""

from ..common.errors import Step1XError
from ..common.notices import Notice
from .sizing import Size, check_size

_BYTES_PER_PIXEL, _BYTES_PER_DEEP_PIXEL = 30, 50
_ALWAYS_FITS = 2**30


def check_room(size: Size, is_deep: bool) -> None:
    """What this process holds counts as free, because ComfyUI drops its models and caches when RAM runs short."""
    check_size(size)
    if (needed := size[0] * size[1] * (_BYTES_PER_DEEP_PIXEL if is_deep else _BYTES_PER_PIXEL)) <= _ALWAYS_FITS:
        return
    import psutil

    room = psutil.virtual_memory().available + psutil.swap_memory().free + psutil.Process().memory_info().rss
    if needed > room:
        megapixels = size[0] * size[1] / 1e6
        raise Step1XError(Notice("photos.no_room", megapixels=megapixels, needed=needed / 2**30, room=room / 2**30))
