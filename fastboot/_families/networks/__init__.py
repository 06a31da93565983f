"""Networks: their training, their fitted arrays and their ONNX nodes."""
