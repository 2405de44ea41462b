"""Models as files: built from YAML, saved as checkpoints, exported to ONNX, and run from either."""
