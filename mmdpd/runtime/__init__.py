"""Running a trained model: `Locator`, model files, and the torch and ONNX back ends."""
