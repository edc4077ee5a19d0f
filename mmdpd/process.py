"""Settings of the whole process. The command line makes them, and `import mmdpd` doesn't."""

import ctypes
import gc
import os
import platform
import warnings
from functools import cache

from PIL import Image

MAX_PIXELS = 300_000_000  # Of an image or a frame.
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@cache
def tune_process() -> None:
    """Make this process run networks faster, and read large photos. Call it before torch loads."""
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own refuses the largest phone photos.
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Such an image is refused.
    _keep_freed_memory()
    _collect_less()
    _spin_less()


def _keep_freed_memory() -> None:
    """Have glibc reuse large blocks, which it would else map and zero afresh for every layer."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)


def _collect_less() -> None:
    """Spare the garbage collector most walks through torch's modules as they are imported."""
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 200)


def _spin_less() -> None:
    """Idle threads that spin for long make two processes on the same cores three times slower."""
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")
