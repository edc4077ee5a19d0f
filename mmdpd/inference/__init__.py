"""Using a trained model: model files, photos and video, and a user's labelled folder."""
