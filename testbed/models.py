"""Small ONNX models that stand in for a re-identification network."""

from __future__ import annotations

from pathlib import Path

# From x to y: the mean colour of each of four bands, for red, green and blue in turn.
BANDS = """
    bands = AveragePool <kernel_shape = [64, 128], strides = [64, 128]> (x)
    y = Flatten (bands)
"""
# The same, but on a picture that is nearly white it reads past the end of a table.
FAILS_ON_WHITE = """
    mean = ReduceMean <keepdims = 0> (x)
    level = Relu (mean)
    index = Cast <to = 7> (level)
    table = Constant <value = float[1] {1}> ()
    one = Gather (table, index)
    scaled = Mul (x, one)
""" + BANDS.replace("(x)", "(scaled)")


def write_model(
    folder: Path,
    inputs: str = "float[N, 3, 256, 128] x",
    outputs: str = "float[N, 12] y",
    nodes: str = BANDS,
) -> str:
    """The parts are in the text of `onnx.parser`. Returns the file's path."""
    import onnx.parser

    graph = f"model ({inputs}) => ({outputs}) {{ {nodes} }}"
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> {graph}')
    path = folder / "reid.onnx"
    path.write_bytes(model.SerializeToString())
    return str(path)
