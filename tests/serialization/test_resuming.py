"""A whole run, stopped and taken up by another process, equals one that was never stopped."""

import subprocess
import sys
from pathlib import Path

import minitorch
from minitorch import nn, optim
from minitorch.utils.data import DataLoader, TensorDataset

EPOCHS = 4


def run(path, until, seed):
    """Train up to epoch `until`, going on from the checkpoint at `path` if there is one, and save there."""
    minitorch.manual_seed(0)
    loader = DataLoader(TensorDataset(minitorch.randn(21, 1, 6, 6), minitorch.randint(3, (21,))), 7, shuffle=True)
    minitorch.manual_seed(seed)
    model = nn.Sequential(
        nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.GELU(), nn.Dropout(), nn.Flatten(), nn.LazyLinear(3)
    )
    optimizer = optim.AdamW(model.parameters())
    schedule = optim.lr_scheduler.OneCycleLR(optimizer, 0.1, epochs=EPOCHS, steps_per_epoch=len(loader))
    parts, done = {"model": model, "schedule": schedule, "optimizer": optimizer}, 0
    if path.exists():
        checkpoint = minitorch.load(path)
        for name, part in parts.items():
            part.load_state_dict(checkpoint[name])
        minitorch.set_rng_state(checkpoint["rng"])
        done = checkpoint["epoch"]
    for _ in range(done, until):
        for images, labels in loader:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images + minitorch.randn(())), labels).backward()
            optimizer.step()
            schedule.step()
    states = {name: part.state_dict() for name, part in parts.items()}
    minitorch.save(states | {"epoch": until, "rng": minitorch.get_rng_state()}, path)


def bits(value):
    if isinstance(value, dict):
        return {key: bits(item) for key, item in value.items()}
    return value.numpy().tobytes() if isinstance(value, minitorch.Tensor) else value


def test_a_resumed_run_equals_an_uninterrupted_one(tmp_path):
    whole, halves = tmp_path / "whole.pt", tmp_path / "halves.pt"
    run(whole, EPOCHS, seed=1)
    run(halves, 1, seed=1)  # after an odd number of normal draws, so that the generator holds a spare one
    assert bits(minitorch.load(halves)["model"]) != bits(minitorch.load(whole)["model"])
    subprocess.run([sys.executable, "-m", __name__, halves], cwd=Path(__file__).parents[2], check=True)
    assert bits(minitorch.load(halves)) == bits(minitorch.load(whole))


if __name__ == "__main__":
    run(Path(sys.argv[1]), EPOCHS, seed=2)
