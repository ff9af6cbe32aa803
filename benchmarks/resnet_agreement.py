"""How close our ResNets' logits are to timm's under PyTorch, with timm's published weights.

Needs torch, torchvision, timm and safetensors, and downloads 150 MB. Exits with status 1 if a gap is over 1e-3.
"""

import sys

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download

import minitorch
from minitorch.serialization.safetensors import load_file
from minitorch.vision import models


def gap(name):
    images = np.random.default_rng(0).standard_normal((4, 3, 224, 224), np.float32)
    ours, theirs = models.get_model(name).eval(), timm.create_model(f"{name}.a1_in1k", pretrained=True).eval()
    ours.load_state_dict(load_file(hf_hub_download(f"timm/{name}.a1_in1k", "model.safetensors")), strict=True)
    with minitorch.no_grad(), torch.no_grad():
        return abs(ours(minitorch.tensor(images)).numpy() - theirs(torch.tensor(images)).numpy()).max()


if __name__ == "__main__":
    gaps = {name: gap(name) for name in ("resnet18", "resnet50")}
    print(*(f"{name}: {largest:.1e}" for name, largest in gaps.items()), sep="\n")
    sys.exit(int(max(gaps.values()) > 1e-3))
