"""Files in and out: images, video, labels and results. Nothing here imports torch."""
