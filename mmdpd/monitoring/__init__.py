"""From Heads over time to tracks, zone counts, crossings and alerts. No network and no files."""
