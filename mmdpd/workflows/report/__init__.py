"""One page on what `mmdpd watch` counted, for someone who runs the place."""
