"""Lowers a layer through torch-mlir's Python bindings."""
import pathlib

from torch_mlir.dialects import torch
from torch_mlir.ir import Context, Module
from torch_mlir.passmanager import PassManager

with Context() as context:
    torch.register_dialect(context)
    module = Module.parse(pathlib.Path(__file__).with_name("layer.torch.mlir").read_text())
    PassManager.parse("builtin.module(torch-backend-to-linalg-on-tensors-backend-pipeline)").run(module.operation)
    print(module)
