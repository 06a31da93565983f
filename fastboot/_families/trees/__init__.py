"""Boosted trees: their training by LightGBM, their fitted arrays and their ONNX nodes."""
