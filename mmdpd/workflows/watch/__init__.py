"""Following a camera's people through a video or a stream, and keeping the record."""
