import re

import minitorch
from minitorch import ragged
from minitorch.examples import attention_pooling


def test_it_learns_and_attends_unevenly(device, capsys):
    attention_pooling.main(["--device", device])
    accuracy, *sentences = (
        [int(number) for number in re.findall(r"(\d+)%", line)] for line in capsys.readouterr().out.splitlines()
    )
    assert accuracy[0] >= 60  # guessing gives under 10
    assert all(abs(sum(weights) - 100) <= len(weights) / 2 for weights in sentences)
    assert any(max(weights) > 2 * min(weights) for weights in sentences)


def test_a_sentence_scores_the_same_in_any_batch_and_may_be_empty():
    model = attention_pooling.AttentionPooling(3)
    scores = model(ragged.constant([[1, 2, 3], [], [4, 5]]))
    assert minitorch.allclose(scores[2], model(ragged.constant([[4, 5]]))[0])
    assert minitorch.equal(scores[1], model.head.bias)
