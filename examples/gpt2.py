"""Continue a text with GPT-2, written here with `nn` and filled with published weights. Needs the `gpt2` extra.

Without --data, it downloads distilbert/distilgpt2 (350 MB, Apache 2.0) from the Hugging Face Hub, once.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from tqdm import trange

import minitorch
from minitorch import Tensor, nn
from minitorch.backend.extras import require
from minitorch.serialization.safetensors import load_file

from ._command import Parser, drawing, plain_errors

MODEL = "distilbert/distilgpt2"
FILES = ("config.json", "tokenizer.json", "model.safetensors")

# The short names of the layers below are those under which the weights were published.


class Attention(nn.Module):
    """Each position gathers from itself and the earlier ones, in several heads at once."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.c_attn = nn.Linear(width, 3 * width)
        self.c_proj = nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.c_attn(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        gathered = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        mixed: Tensor = self.c_proj(gathered.transpose(1, 2).flatten(2))
        return mixed


class Block(nn.Module):
    """Attention between the positions, then a perceptron at each. Both add to what is already there."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.ln_1 = nn.LayerNorm(width)
        self.attn = Attention(width, heads)
        self.ln_2 = nn.LayerNorm(width)
        self.mlp = nn.Sequential()
        self.mlp.add_module("c_fc", nn.Linear(width, 4 * width))
        self.mlp.add_module("gelu", nn.GELU(approximate="tanh"))
        self.mlp.add_module("c_proj", nn.Linear(4 * width, width))

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attn(self.ln_1(x))
        output: Tensor = x + self.mlp(self.ln_2(x))
        return output


class GPT2(nn.Module):
    """From token ids of shape (batch, length), scores for the token after each."""

    def __init__(self, vocabulary: int, context: int, width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.context = context
        self.wte = nn.Embedding(vocabulary, width)
        self.wpe = nn.Embedding(context, width)
        self.h = nn.Sequential(*(Block(width, heads) for _ in range(layers)))
        self.ln_f = nn.LayerNorm(width)

    def forward(self, ids: Tensor) -> Tensor:
        x = self.wte(ids) + self.wpe.weight[: ids.shape[1]]
        return nn.functional.linear(self.ln_f(self.h(x)), self.wte.weight)  # one table reads tokens and scores them


def locate(folder: Path | None) -> list[Path]:
    """The paths of `FILES`."""
    if folder is None:
        hub = require("huggingface_hub", "gpt2", "Downloading GPT-2")
        return [Path(hub.hf_hub_download(MODEL, name)) for name in FILES]
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise ValueError(f"{folder} lacks {', '.join(missing)}. Name a folder with a GPT-2's files.")
    return [folder / name for name in FILES]


def load(config_file: Path, weights_file: Path) -> GPT2:
    config = json.loads(config_file.read_text(encoding="utf-8"))
    usual = {"activation_function": "gelu_new", "layer_norm_epsilon": 1e-5, "tie_word_embeddings": True}
    usual |= {"scale_attn_weights": True, "scale_attn_by_inverse_layer_idx": False}
    if config.get("model_type") != "gpt2" or any(config.get(name, usual[name]) != usual[name] for name in usual):
        raise ValueError(f"{config_file} is not that of a plain GPT-2, which has {usual}.")
    model = GPT2(*(config[name] for name in ("vocab_size", "n_positions", "n_embd", "n_head", "n_layer")))
    weights = {
        name.removeprefix("transformer."): tensor.t() if ".c_" in name else tensor  # stored as (inputs, outputs)
        for name, tensor in load_file(weights_file).items()
        if not name.endswith((".attn.bias", ".attn.masked_bias", "lm_head.weight"))  # masks, and the table again
    }
    model.load_state_dict(weights)
    return model.eval()


@minitorch.no_grad()
def generate(model: GPT2, ids: list[int], count: int, temperature: float = 0) -> tuple[list[int], list[float]]:
    """`count` more tokens, and the probability of each. At temperature 0, each is the likeliest."""
    ids, chances = list(ids), []
    for _ in trange(count, unit="token"):
        scores = model(minitorch.tensor([ids[-model.context :]], device=model.wte.weight.device))[0, -1]
        token = minitorch.multinomial((scores / temperature).softmax(dim=0), 1) if temperature else scores.argmax()
        ids.append(int(token))
        chances.append(scores.softmax(dim=0)[ids[-1]].item())
    return ids[-count:], chances


def plot(tokens: list[str], chances: list[float], path: Path) -> None:
    with drawing(path, 8, 3.6) as figure:
        axes = figure.subplots()
        axes.bar(range(len(tokens)), chances)
        axes.set_xticks(range(len(tokens)), [ascii(token)[1:-1] for token in tokens], rotation=90, parse_math=False)
        axes.set(title="How sure the model was of each token", ylabel="probability", ylim=(0, 1))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(__doc__, data=f"a folder with {', '.join(FILES)}", plot="each new token's probability")
    parser.add_argument("prompt", nargs="?", default="In 1969, astronauts landed on")
    parser.add_count("--tokens", 12, "tokens to add")
    parser.add_argument("--temperature", type=float, default=0, help="above 0, draw the tokens at random (default: 0)")
    options = parser.start(arguments)
    if not options.prompt or not options.temperature >= 0:
        parser.error("the prompt must not be empty, nor the temperature below 0")
    with plain_errors():
        tokenizers = require("tokenizers", "gpt2", "GPT-2")
        config_file, tokenizer_file, weights_file = locate(options.data)
        tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer_file))
        if hasattr(tokenizer, "compile"):  # a step that the library has from its version 1 on
            tokenizer = tokenizer.compile()
        model = load(config_file, weights_file).to(options.device)

    ids, chances = generate(model, tokenizer.encode(options.prompt).ids, options.tokens, options.temperature)
    print(options.prompt + tokenizer.decode(ids))
    if options.plot:
        plot([tokenizer.decode([token]) for token in ids], chances, options.plot)


if __name__ == "__main__":
    main()
