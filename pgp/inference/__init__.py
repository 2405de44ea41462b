"""`detect.py` and the Python API. With an `.onnx` file, nothing here imports torch."""
