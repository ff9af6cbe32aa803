"""Record the present names and stored files as a release: python -m tests.released.record NAME"""

import inspect
import json
import pickle
import signal
import subprocess
import sys
import time

import minitorch

from . import BIGRAM, HERE, TRAIN, assorted_values, new_training, parameters, predictions, resolve, three_losses


def public_names():
    """Each name in the reference, and each public member of its classes, with its parameters."""
    pages = sorted((HERE.parents[1] / "docs" / "reference").glob("minitorch*.md"))
    names, seen = {}, set()
    for module in [*(page.stem for page in pages if page.stem != "minitorch.Tensor"), "minitorch.examples.bigram"]:
        for path in (f"{module}.{name}" for name in resolve(module).__all__):
            names[path] = parameters(thing := resolve(path))
            for base in thing.__mro__ if inspect.isclass(thing) else ():
                if base not in seen and base.__module__.startswith(("minitorch", "torch")):
                    seen.add(base)
                    members = [member for member in vars(base) if member[0] != "_" and hasattr(thing, member)]
                    names |= {f"{path}.{member}": parameters(getattr(thing, member)) for member in members}
    return names


def store_training(folder):
    """Save a run in each way that users can, and return the losses with which it goes on."""
    training = new_training()
    three_losses(*training)
    states = [part.state_dict() for part in training]
    minitorch.save([states, minitorch.get_rng_state(), assorted_values()], folder / "state.pt")
    minitorch.save(training, folder / "whole.pt")
    others = minitorch.ones(2).max(0), minitorch.distributions.Normal(0.0, 2.0)
    (folder / "plain.pickle").write_bytes(pickle.dumps([training, assorted_values(), *others]))
    return three_losses(*training)


def store_classifier(folder):
    """Save an interrupted run and a finished one, and return the latter's predictions."""
    with subprocess.Popen([*BIGRAM, *TRAIN], cwd=folder, stderr=subprocess.DEVNULL) as training:
        while training.poll() is None and not (folder / "model.resume").exists():
            time.sleep(0.01)
        training.send_signal(signal.SIGINT)
    (folder / "model.resume").rename(folder / "unfinished")
    subprocess.run([*BIGRAM, *TRAIN], cwd=folder, check=True, capture_output=True)
    return predictions(folder / "model")


if __name__ == "__main__":
    folder = HERE / sys.argv[1]
    folder.mkdir()
    answers = {"losses": store_training(folder), "predictions": store_classifier(folder)}
    (folder / "answers.json").write_text(json.dumps(answers, indent=1))
    (folder / "names.json").write_text(json.dumps(public_names(), indent=0))
