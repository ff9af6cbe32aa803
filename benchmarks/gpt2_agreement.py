"""How closely the GPT-2 example follows PyTorch on the published weights. Needs `torch` and `transformers`.

    python benchmarks/gpt2_agreement.py

It fails if a logit differs by more than 1e-3, or if the greedy continuations differ.
"""

from __future__ import annotations

import sys

import torch
import transformers

import minitorch
from minitorch.examples import gpt2

PROMPTS = ("In 1969, astronauts landed on", "def fibonacci(n):", "The tide came in, and the tide went out. " * 8)
TOKENS, TOLERANCE = 12, 1e-3


@torch.no_grad()
@minitorch.no_grad()
def main() -> None:
    config_file, _, weights_file = gpt2.locate(None)
    ours, theirs = gpt2.load(config_file, weights_file), transformers.AutoModelForCausalLM.from_pretrained(gpt2.MODEL)
    tokenizer, verdicts = transformers.AutoTokenizer.from_pretrained(gpt2.MODEL), []
    for ids in map(tokenizer.encode, PROMPTS):
        difference = abs(ours(minitorch.tensor([ids])).numpy() - theirs(torch.tensor([ids])).logits.numpy()).max()
        expected = theirs.generate(torch.tensor([ids]), max_new_tokens=TOKENS, do_sample=False)[0, len(ids) :]
        same = gpt2.generate(ours, ids, TOKENS)[0] == expected.tolist()
        print(f"{len(ids):3} tokens: logits within {difference:.1e}, {'the same' if same else 'another'} continuation")
        verdicts.append(same and difference <= TOLERANCE)
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
