"""Exports models from Hugging Face with their weights, as bytecode in the torch dialect.

It needs the wheels torch, transformers and torch-mlir. NAME.in.npy is an input, and NAME.out.npy PyTorch's answer.

Usage: export_models.py FOLDER
"""
import pathlib
import sys

import numpy
import torch
import transformers
from torch_mlir import fx


class FirstOutput(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, given):
        return self.model(given)[0]


def export(path, model, given):
    for part in model.modules():  # The importer finds only the buffers that are saved.
        for name, buffer in list(part.named_buffers(recurse=False)):
            part.register_buffer(name, buffer, persistent=True)
    whole = FirstOutput(model).eval()
    with torch.no_grad():
        numpy.save(f"{path}.in.npy", given.numpy())
        numpy.save(f"{path}.out.npy", whole(given).numpy())
        module = fx.export_and_import(whole, given, output_type="torch")
    with open(f"{path}.mlirbc", "wb") as file:
        module.operation.write_bytecode(file)


def main(name):
    folder = pathlib.Path(name)
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(1)
    export(folder / "resnet-50", transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50"),
           torch.randn(1, 3, 224, 224))
    export(folder / "distilgpt2", transformers.AutoModelForCausalLM.from_pretrained(
        "distilbert/distilgpt2", use_cache=False, attn_implementation="eager"), torch.randint(0, 50000, (1, 16)))
    export(folder / "minilm", transformers.AutoModel.from_pretrained(
        "sentence-transformers/all-MiniLM-L6-v2", attn_implementation="eager"), torch.randint(0, 30000, (1, 16)))


if __name__ == "__main__":
    main(*sys.argv[1:])
