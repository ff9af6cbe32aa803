"""Teach a small transformer to predict the next character of a text, and let it write some more."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tqdm import trange

import minitorch
from minitorch import Tensor, nn, optim

from ._command import Parser, drawing, plain_errors

QUERIES = Path(__file__).parent / "bigram" / "queries.tsv"
CONTEXT = 32  # how many characters the model can look back on


class CharTransformer(nn.Module):
    """At each position, scores for the character that comes next."""

    def __init__(self, alphabet: int, width: int = 64, heads: int = 4, layers: int = 2) -> None:
        super().__init__()
        self.characters = nn.Embedding(alphabet, width)
        self.positions = nn.Embedding(CONTEXT, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, heads, 4 * width, dropout=0, batch_first=True, norm_first=True)
            for _ in range(layers)
        )
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, alphabet))

    def forward(self, ids: Tensor) -> Tensor:
        length = ids.shape[1]
        future = nn.Transformer.generate_square_subsequent_mask(length, device=ids.device)
        x = self.characters(ids) + self.positions.weight[:length]
        for layer in self.layers:
            x = layer(x, src_mask=future, is_causal=True)
        scores: Tensor = self.head(x)
        return scores


def read_text(path: Path | None) -> str:
    if path is None:
        queries = [line.partition("\t")[0] for line in QUERIES.read_text(encoding="utf-8").splitlines()[1:]]
        return "\n".join(queries[index] for index in minitorch.randperm(len(queries)).tolist())
    text = path.read_text(encoding="utf-8", errors="replace")
    if len(text) < 20 * CONTEXT:
        raise ValueError(f"{path} has {len(text)} characters, but training needs at least {20 * CONTEXT}.")
    return text


def loss_on(model: nn.Module, ids: Tensor, count: int) -> Tensor:
    """The mean loss on `count` random stretches of the text. The targets are the inputs, one place on."""
    places = minitorch.randint(len(ids) - CONTEXT, (count, 1)) + minitorch.arange(CONTEXT + 1)
    stretches = ids[places.to(ids.device)]
    return nn.functional.cross_entropy(model(stretches[:, :-1]).flatten(0, 1), stretches[:, 1:].flatten())


def train(model: nn.Module, ids: Tensor, steps: int) -> list[float]:
    optimizer = optim.AdamW(model.parameters())
    schedule = optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.01, total_steps=steps)

    @minitorch.capture
    def step() -> Tensor:
        loss = loss_on(model, ids, 32)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        return loss

    losses = []
    for _ in (bar := trange(steps, unit="step")):
        losses.append(step().item())
        bar.set_postfix(loss=f"{losses[-1]:.3f}", refresh=False)
    return losses


def write(model: nn.Module, ids: Tensor, length: int, temperature: float = 0.7) -> Tensor:
    """`length` characters to follow `ids`, each drawn from what the model expects after those before it."""
    for _ in range(length):
        scores = model(ids[None, -CONTEXT:])[0, -1]
        ids = minitorch.cat([ids, minitorch.multinomial((scores / temperature).softmax(dim=0), 1)])
    return ids[-length:]


def plot(losses: list[float], held_out: float, path: Path) -> None:
    with drawing(path, 6.5, 3.6) as figure:
        axes = figure.subplots()
        axes.plot(losses, linewidth=1, label="training")
        axes.plot(len(losses), held_out, "o", label="held out")
        axes.set(title="Predicting the next character", xlabel="step", ylabel="loss, in nats a character")
        axes.legend()


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(__doc__, data="a UTF-8 text (default: the bundled, model-written queries)", plot="the loss")
    parser.add_count("--steps", 600, "steps of training")
    parser.add_count("--length", 300, "characters to write")
    options = parser.start(arguments)
    with plain_errors():
        text = read_text(options.data)

    alphabet = sorted(set(text))
    number_of = {character: number for number, character in enumerate(alphabet)}
    ids = minitorch.tensor([number_of[character] for character in text], device=options.device)
    cut = len(ids) * 9 // 10
    model = CharTransformer(len(alphabet)).to(options.device)
    losses = train(model, ids[:cut], options.steps)

    with minitorch.no_grad():
        held_out = loss_on(model.eval(), ids[cut:], 256).item()
        written = write(model, ids[-CONTEXT:], options.length)
    print("".join(alphabet[number] for number in written.tolist()))
    print(f"\nLoss on the last tenth of the text, held out: {held_out:.3f} nats a character")
    if options.plot:
        plot(losses, held_out, options.plot)


if __name__ == "__main__":
    main()
