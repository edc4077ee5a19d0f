"""The addresses of streams and devices, and how to show one without its password."""

import re
import sys

# With one slash too, which is what is left of a URL that was taken for a path.
_URL = re.compile(r"\b(?:rtsps?|rtmps?|https?|srt|ftp):[/\\]\S*(?:.*@\S*)?(?<!:)", re.IGNORECASE)
_CHANNEL = re.compile(r"[?&_](?:camera|channel|stream|subtype)=\d{1,2}(?=[&_.]|$)", re.IGNORECASE)


def is_url(source: str) -> bool:
    return re.match(r"[A-Za-z][\w+.-]+://", source) is not None


def device_of(source: str) -> tuple[str, str] | None:
    """FFmpeg's format and name for a camera device, or None if the source names none."""
    if source.startswith("/dev/"):
        return "v4l2", source
    if source.startswith("video="):
        return "dshow", source
    if source.isdecimal():
        is_mac = sys.platform == "darwin"
        return ("avfoundation", source) if is_mac else ("v4l2", f"/dev/video{source}")
    return None


def without_secrets(url: str) -> str:
    """A URL's scheme, host, path and channel number.

    Cameras take passwords before the host, in the query, and as `password=` within the path.
    """
    scheme, rest = re.split(r"(?<=:)(?=[/\\])", url, maxsplit=1)
    login, _, place = rest.lstrip("/\\").rpartition("@")
    if "=" in login and re.search(r"[/?\\]", login):  # This @ may be within a later password.
        return f"{scheme}//..."
    return f"{scheme}//{re.split(r'[?#;&=]', place)[0]}{''.join(_CHANNEL.findall(place))}"


def hide_secrets(message: str) -> str:
    """The message, with each URL that could hold a password cut down as above."""
    return _URL.sub(
        lambda url: without_secrets(url[0]) if re.search("[@=]", url[0]) else url[0], message
    )
