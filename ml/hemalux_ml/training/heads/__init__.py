"""From features to scores, in NumPy and as ONNX."""
