"""Pictures and plots. Nothing here imports torch."""
