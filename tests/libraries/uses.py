"""Typical uses of libraries built on PyTorch, none of which downloads anything. Each returns a list of numbers.

`python -m tests.libraries.uses`, under the real PyTorch, records those in uses.json.
"""

import contextlib
import io
import json
import pickle
import random
import re
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

RECORDED = Path(__file__).with_suffix(".json")


def _blobs(n=96):
    x = torch.randn(n, 4)
    return x, (x[:, 0] + x[:, 1] * x[:, 2] > 0).long()


def _mlp():
    return nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, 2))


def _cnn():
    return nn.Sequential(
        nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(36, 3)
    )


def _loader(shuffle=True):
    return DataLoader(TensorDataset(*_blobs()), batch_size=16, shuffle=shuffle)


def use_einops():
    from einops import einsum, pack, rearrange, reduce, repeat
    from einops.layers.torch import EinMix, Rearrange, Reduce

    images = torch.randn(2, 3, 8, 8, requires_grad=True)
    patches = rearrange(images, "b c (h p) (w q) -> b (h w) (p q c)", p=4, q=4)
    tokens, _ = pack([repeat(torch.ones(48), "d -> b d", b=2), patches], "b * d")
    scores = einsum(tokens, tokens, "b i d, b j d -> b i j")
    head = torch.nn.Sequential(
        Rearrange("b c h w -> b (h w) c"),
        EinMix("b t c -> b t d", weight_shape="c d", bias_shape="d", c=3, d=5),
        Reduce("b t d -> b d", "max"),
    )
    loss = reduce(scores, "b i j ->", "mean") + head(images).sum()
    loss.backward()
    return [loss.item(), images.grad.abs().sum().item()]


def use_jaxtyping():
    from beartype import beartype
    from jaxtyping import Float, Int, TypeCheckError, jaxtyped

    @jaxtyped(typechecker=beartype)
    def pick(x: Float[torch.Tensor, "n d"], rows: Int[torch.Tensor, " k"]) -> Float[torch.Tensor, "k d"]:
        return x[rows]

    x, y = _blobs()
    refused = 0
    for wrong in [(x[0], y), (x, y.float())]:
        try:
            pick(*wrong)
        except TypeCheckError:
            refused += 1
    return [pick(x, y).sum().item(), float(refused)]


def use_torchdiffeq():
    from torchdiffeq import odeint, odeint_adjoint

    class Field(nn.Module):
        def __init__(self):
            super().__init__()
            self.net = nn.Sequential(nn.Linear(2, 8), nn.Tanh(), nn.Linear(8, 2))

        def forward(self, t, y):
            return self.net(y)

    field, numbers = Field(), []
    for solve, method in [(odeint, "dopri5"), (odeint, "rk4"), (odeint_adjoint, "dopri5")]:
        field.zero_grad()
        loss = (
            solve(field, torch.tensor([[2.0, 0.0]]), torch.linspace(0, 1, 5), method=method, rtol=1e-5, atol=1e-6)
            .abs()
            .mean()
        )
        loss.backward()
        numbers += [loss.item(), field.net[0].weight.grad.norm().item()]
    return numbers


def use_stable_baselines3():
    from stable_baselines3 import DQN, PPO, SAC
    from stable_baselines3.common.logger import Logger

    numbers = []
    for kind, task, options in [
        (PPO, "CartPole-v1", {"n_steps": 64, "batch_size": 32, "n_epochs": 2}),
        (DQN, "CartPole-v1", {"learning_starts": 64, "buffer_size": 500}),
        (SAC, "Pendulum-v1", {"learning_starts": 120, "buffer_size": 500, "batch_size": 16}),
    ]:
        agent = kind("MlpPolicy", task, seed=0, **options)
        agent.set_logger(Logger(None, []))
        agent.learn(128).save(file := io.BytesIO())
        numbers.append(sum(p.abs().sum().item() for p in kind.load(file).policy.parameters()))
    return numbers


def use_skorch():
    from sklearn.model_selection import cross_val_score
    from skorch import NeuralNetClassifier
    from skorch.callbacks import EarlyStopping, LRScheduler

    x, y = (t.numpy() for t in _blobs())
    callbacks = [EarlyStopping(), LRScheduler("StepLR", step_size=2)]
    net = NeuralNetClassifier(
        _mlp(), criterion=torch.nn.CrossEntropyLoss, max_epochs=4, lr=0.1, batch_size=16, callbacks=callbacks, verbose=0
    )
    scores = cross_val_score(net, x, y, cv=2, error_score="raise")
    net = pickle.loads(pickle.dumps(net.fit(x, y)))
    return [*map(float, net.history[:, "train_loss"]), float(net.predict_proba(x)[0, 0]), *map(float, scores)]


def use_torchviz():
    from torchviz import make_dot

    x, _ = _blobs()
    model = _mlp()
    source = make_dot(model(x).mean(), params=dict(model.named_parameters())).source
    return [float(source.count(word)) for word in ("weight", "bias", "AccumulateGrad", "ReluBackward")]


def use_torchsummary():
    from torchsummary import summary

    with contextlib.redirect_stdout(io.StringIO()) as text:
        summary(_cnn(), (1, 8, 8), device="cpu")
    return [float(n) for n in re.findall(r"params: (\d+)", text.getvalue())] + [float(text.getvalue().count("\n"))]


def use_torchinfo():
    from torchinfo import summary

    report = summary(_cnn(), input_size=(2, 1, 8, 8), verbose=0)
    numbers = [report.total_params, report.total_mult_adds, report.total_output_bytes]
    return [float(n) for n in [*numbers, len(str(report).splitlines())]]


def use_torchmetrics():
    import torchmetrics as tm

    task = {"task": "multiclass", "num_classes": 3}
    metrics = tm.MetricCollection([tm.Accuracy(**task), tm.F1Score(**task, average="macro"), tm.AUROC(**task)])
    confusion, error, r2 = tm.ConfusionMatrix(**task), tm.MeanSquaredError(), tm.R2Score()
    for _ in range(3):
        logits, labels = torch.randn(20, 3), torch.randint(3, (20,))
        metrics(logits.softmax(1), labels)
        confusion.update(logits, labels)
        error.update(logits[:, 0], labels.float())
        r2.update(logits[:, 0], labels.float())
    results = [*metrics.compute().values(), confusion.compute().trace(), error.compute(), r2.compute()]
    return [float(result) for result in results]


def use_safetensors():
    from safetensors import safe_open
    from safetensors.torch import load, load_file, load_model, save, save_file, save_model

    x, _ = _blobs()
    model, copy = _mlp(), _mlp()
    with tempfile.TemporaryDirectory() as folder:
        save_file(model.state_dict(), f"{folder}/a.safetensors")
        state = load_file(f"{folder}/a.safetensors")
        with safe_open(f"{folder}/a.safetensors", framework="pt") as file:
            corner = file.get_slice("0.weight")[:2, :2].sum().item()
        save_model(model, f"{folder}/b.safetensors")
        load_model(copy, f"{folder}/b.safetensors")
        return [state["0.weight"].sum().item(), corner, copy(x).sum().item(), load(save({"x": x}))["x"].sum().item()]


def use_opt_einsum():
    from opt_einsum import contract

    a, b, c = torch.randn(4, 5, requires_grad=True), torch.randn(5, 6, 3), torch.randn(6, 3)
    out = contract("ij,jkl,kl->i", a, b, c)
    out.sum().backward()
    return [*out.tolist(), a.grad.sum().item()]


def use_accelerate():
    from accelerate import Accelerator

    accelerator = Accelerator(gradient_accumulation_steps=2)
    loader, model = _loader(), _mlp()
    model, optimizer, loader = accelerator.prepare(model, torch.optim.AdamW(model.parameters(), lr=0.01), loader)
    losses = []
    for x, y in loader:
        with accelerator.accumulate(model):
            loss = torch.nn.functional.cross_entropy(model(x), y)
            accelerator.backward(loss)
            optimizer.step()
            optimizer.zero_grad()
        losses.append(loss.item())
    return losses


def use_captum():
    from captum.attr import DeepLift, IntegratedGradients, LayerConductance, Occlusion, Saliency

    x, _ = _blobs(4)
    model = _mlp().eval()
    x.requires_grad_()
    maps = [method(model).attribute(x, target=1) for method in (IntegratedGradients, Saliency, DeepLift)]
    maps.append(Occlusion(model).attribute(x, target=1, sliding_window_shapes=(2,)))
    maps.append(LayerConductance(model, model[0]).attribute(x, target=1))
    return [m.abs().sum().item() for m in maps]


def use_pytorch_lightning():
    import pytorch_lightning as pl

    class Classifier(pl.LightningModule):
        def __init__(self, lr=0.01):
            super().__init__()
            self.save_hyperparameters()
            self.net = _mlp()

        def training_step(self, batch, index):
            return torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1])

        def validation_step(self, batch, index):
            self.log("loss", self.training_step(batch, index))

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), lr=self.hparams.lr)

    pl.seed_everything(0, verbose=False)
    with tempfile.TemporaryDirectory() as folder:
        trainer = pl.Trainer(max_epochs=3, logger=False, enable_progress_bar=False, default_root_dir=folder)
        trainer.fit(Classifier(), _loader(), _loader(shuffle=False))
        model = Classifier.load_from_checkpoint(trainer.checkpoint_callback.best_model_path)
    return [trainer.callback_metrics["loss"].item(), model.net[0].weight.sum().item()]


def use_lightning_with_callbacks_and_resuming():
    import pytorch_lightning as pl
    import torchmetrics

    class Classifier(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.net, self.accuracy = _mlp(), torchmetrics.Accuracy("multiclass", num_classes=2)
            self.example_input_array, self.lr = torch.zeros(2, 4), 0.01

        def forward(self, x):
            return self.net(x)

        def training_step(self, batch, index):
            return nn.functional.cross_entropy(self(batch[0]), batch[1])

        def validation_step(self, batch, index):
            self.accuracy(self(batch[0]), batch[1])
            self.log("accuracy", self.accuracy)

        def configure_optimizers(self):
            optimizer = torch.optim.AdamW(self.parameters(), self.lr)
            return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.9)]

    callbacks = [
        pl.callbacks.EarlyStopping("accuracy", mode="max"),
        pl.callbacks.StochasticWeightAveraging(0.01, swa_epoch_start=2, annealing_epochs=2),
    ]
    with tempfile.TemporaryDirectory() as folder:
        options = {"default_root_dir": folder, "logger": False, "enable_progress_bar": False, "gradient_clip_val": 0.5}
        trainer, model, resumed = pl.Trainer(max_epochs=3, callbacks=callbacks, **options), Classifier(), Classifier()
        trainer.fit(model, _loader(), _loader(shuffle=False))
        trainer.save_checkpoint(f"{folder}/last.ckpt")
        pl.Trainer(max_epochs=4, **options).fit(resumed, _loader(), ckpt_path=f"{folder}/last.ckpt")
        search = pl.tuner.Tuner(pl.Trainer(**options)).lr_find(Classifier(), _loader(), num_training=20)
    flops = pl.utilities.model_summary.ModelSummary(model).total_flops
    return [trainer.callback_metrics["accuracy"].item(), resumed.net[0].weight.sum().item(), search.suggestion(), flops]


def use_timm():
    import timm
    import timm.optim
    from timm.loss import SoftTargetCrossEntropy

    numbers = []
    for name, options in [("test_vit", {"img_size": 32, "drop_path_rate": 0.2}), ("test_convnext", {})]:
        model = timm.create_model(name, num_classes=3, **options)
        optimizer = timm.optim.create_optimizer_v2(model, "lamb", lr=0.01, weight_decay=0.1)
        average, mixup = timm.utils.ModelEmaV3(model, 0.9), timm.data.Mixup(cutmix_alpha=1.0, num_classes=3)
        for _ in range(3):
            images, labels = mixup(torch.rand(4, 3, 32, 32), torch.randint(3, (4,)))
            loss = SoftTargetCrossEntropy()(model(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            average.update(model)
        with tempfile.TemporaryDirectory() as folder:
            torch.save(average.module.state_dict(), f"{folder}/model.pth")
            model = timm.create_model(name, num_classes=3, checkpoint_path=f"{folder}/model.pth", **options)
        numbers += [loss.item(), *model.eval()(images)[0].tolist()]
    return numbers


def use_transformers():
    import transformers as hf

    small = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    small |= {"vocab_size": 60, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    data, numbers = [{"input_ids": ids, "labels": ids} for ids in torch.randint(3, 60, (16, 7))], []
    for kind, more in [("gpt2", {}), ("mixtral", {"num_key_value_heads": 1, "num_local_experts": 3})]:
        model = hf.AutoModelForCausalLM.from_config(hf.AutoConfig.for_model(kind, **small, **more))
        with tempfile.TemporaryDirectory() as folder:
            settings = hf.TrainingArguments(folder, learning_rate=0.01, report_to=[], disable_tqdm=True)
            trainer = hf.Trainer(model, settings, train_dataset=data)
            numbers.append(trainer.train().training_loss)
            trainer.save_model()
            model = hf.AutoModelForCausalLM.from_pretrained(folder)
            numbers += model.generate(data[0]["input_ids"][None], max_new_tokens=4, do_sample=True)[0].tolist()
    return numbers


def use_empty_weights_and_fabric():
    from accelerate import init_empty_weights
    from lightning_fabric import Fabric

    with init_empty_weights():
        empty = _cnn()
    return [
        float(all(each.is_meta for each in empty.parameters())),
        Fabric().setup(nn.Linear(2, 2)).weight.sum().item(),
    ]


def use_ignite():
    from ignite.engine import create_supervised_evaluator, create_supervised_trainer
    from ignite.metrics import Accuracy, Loss

    model, criterion = _mlp(), nn.CrossEntropyLoss()
    create_supervised_trainer(model, torch.optim.SGD(model.parameters(), 0.1), criterion).run(_loader(), 2)
    evaluator = create_supervised_evaluator(model, {"accuracy": Accuracy(), "loss": Loss(criterion)})
    return list(evaluator.run(_loader()).metrics.values())


def use_gpytorch():
    import gpytorch

    class Process(gpytorch.models.ExactGP):
        def __init__(self, *data):
            super().__init__(*data)
            self.mean, self.kernel = gpytorch.means.ConstantMean(), gpytorch.kernels.RBFKernel()

        def forward(self, x):
            return gpytorch.distributions.MultivariateNormal(self.mean(x), self.kernel(x))

    x, likelihood = torch.linspace(0, 1, 20), gpytorch.likelihoods.GaussianLikelihood()
    model = Process(x, (6 * x).sin(), likelihood)
    optimizer, evidence = (
        torch.optim.Adam(model.parameters(), 0.1),
        gpytorch.ExactMarginalLogLikelihood(likelihood, model),
    )
    for _ in range(4):
        optimizer.zero_grad()
        (-evidence(model(x), model.train_targets)).backward()
        optimizer.step()
    prediction = likelihood(model.eval()(torch.rand(3)))
    return [*prediction.mean.tolist(), *prediction.variance.tolist()]


def use_torcheval():
    from torcheval.metrics import MulticlassAccuracy, MulticlassAUROC

    scores, labels = torch.rand(20, 3), torch.randint(3, (20,))
    return [
        each.update(scores, labels).compute().item() for each in (MulticlassAccuracy(), MulticlassAUROC(num_classes=3))
    ]


USES = {name.removeprefix("use_"): use for name, use in list(globals().items()) if name.startswith("use_")}


def run(name):
    for seed in (random.seed, np.random.seed, torch.manual_seed):
        seed(0)
    return USES[name]()


if __name__ == "__main__":
    assert torch.__name__ == "torch"
    RECORDED.write_text("{\n" + ",\n".join(f'"{name}": {json.dumps(run(name))}' for name in USES) + "\n}\n")
