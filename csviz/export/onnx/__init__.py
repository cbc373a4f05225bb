"""A model as an ONNX graph, in double precision. This needs the package `onnx`, from the extra of that name."""
