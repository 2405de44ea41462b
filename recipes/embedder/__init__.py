"""Make weights/embedder.onnx: train on rendered and real photos of pills, calibrate, and export."""
