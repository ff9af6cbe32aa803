"""Calibration, thresholds, several labels and rare ones, on made-up texts whose true probabilities are known."""

import random

import pytest

import minitorch
from minitorch import ragged
from minitorch.examples import bigram
from minitorch.examples.bigram.calibration import calibrate
from minitorch.examples.bigram.dataset import to_withhold
from minitorch.examples.bigram.objectives import ManyLabels, OneLabel
from minitorch.examples.bigram.training import Trainer

WORDS = ["red", "green", "blue"]


def fit(texts, labels, valid=None, **settings):
    options = {name: settings.pop(name) for name in ("checkpoint", "resume", "device") if name in settings}
    training = bigram.Training(**{"epochs": 4, "batch_size": 100, "dimensions": 8} | settings)
    features = bigram.Features(1024, char_ngrams=False)
    return bigram.fit(texts, labels, valid=valid, features=features, training=training, progress=False, **options)


def noisy(count, seed):
    """Each text names its label, which is right nine times in ten."""
    stream = random.Random(seed)
    texts = stream.choices(WORDS, k=count)
    return texts, [text if stream.random() < 0.85 else stream.choice(WORDS) for text in texts]


@pytest.mark.parametrize("valid", [None, noisy(500, 1)], ids=["withheld", "valid"])
def test_probabilities_are_the_share_that_is_right(valid, device):
    classifier = fit(*noisy(3000, 0), valid, label_smoothing=0.5, device=device)  # uncalibrated, they would be 0.6
    assert classifier.probabilities(WORDS).max(dim=1).values.tolist() == pytest.approx([0.9] * 3, abs=0.04)
    assert classifier.predict(["red", "unheard of"], threshold=0.7) == ["red", None]


@pytest.mark.parametrize("factor", [0.3, 4])
def test_calibration_finds_the_factor(factor):
    minitorch.manual_seed(0)
    scores = 2 * minitorch.randn(4000, 5)
    classes = ragged.constant(minitorch.multinomial(scores.softmax(1), 1).tolist())
    found = calibrate(scores / factor, classes, OneLabel(classes, 5, False))
    assert found.scale.item() == pytest.approx(factor, rel=0.05) and not found.shifts.any()

    marks = minitorch.bernoulli((scores - 1).sigmoid())
    classes = ragged.constant([row.nonzero()[:, 0].tolist() for row in marks])
    found = calibrate(scores / factor, classes, ManyLabels(classes, 5, False))
    assert found.scale.item() == pytest.approx(factor, rel=0.05)
    assert found.shifts.tolist() == pytest.approx([-1] * 5, abs=0.15)
    assert len(set(found.thresholds)) == 1 and 0.3 <= found.thresholds[0] <= 0.45  # half of the best F1


def test_a_few_right_answers_make_it_neither_certain_nor_wrong():
    classifier = fit(*noisy(300, 0), (["red"], ["red"]))
    assert 0.8 < classifier.probabilities(["red"]).max() < 0.99
    assert fit(*noisy(300, 0), (WORDS * 50, ["blue", "red", "green"] * 50)).predict(WORDS) == WORDS


def test_withheld_examples_join_late_and_leave_every_label_behind(monkeypatch):
    pairs = [("a", (number % 2 and number,)) for number in range(400)]  # every odd one has a label of its own
    assert {pairs[place][1] for place in to_withhold(pairs, 0)} == {(0,)}
    assert to_withhold([("a", (0,))] * 99, 0) == []
    seen, step = [], Trainer.step
    monkeypatch.setattr(Trainer, "step", lambda self, ids, classes: seen.append(len(ids)) or step(self, ids, classes))
    fit(*noisy(200, 0), batch_size=500)
    assert seen == [180, 180, 200, 200]


def test_balanced_finds_the_rare_label():
    texts, labels = ["usual"] * 900 + ["odd"] * 100, ["common"] * 970 + ["rare"] * 30
    assert fit(texts, labels).predict(["usual", "odd"]) == ["common", "common"]
    assert fit(texts, labels, balanced=True).predict(["usual", "odd"]) == ["common", "rare"]


def tagged(count, least):
    stream = random.Random(0)
    tags = [stream.sample(WORDS, stream.randint(least, 3)) for _ in range(count)]
    return [" ".join(["some", *each]) for each in tags], tags


@pytest.mark.parametrize("balanced", [False, True])
def test_several_labels_or_none(balanced, device, tmp_path):
    fit(*tagged(600, 0), multi_label=True, balanced=balanced, epochs=8, device=device).save(tmp_path / "model")
    classifier = bigram.load(tmp_path / "model")
    assert list(map(sorted, classifier.predict(["some red blue", "some"]))) == [["blue", "red"], []]
    assert classifier.accuracy(*tagged(50, 0)) == 1 and classifier.explain("some green")[0][0] == "green"


def test_a_text_gets_a_label_if_all_examples_had_one_unless_a_threshold_is_given():
    classifier = fit(*tagged(300, 1), tagged(50, 1), multi_label=True)
    classifier.thresholds = [0.999] * 3
    assert (len(classifier.predict([""])[0]), classifier.predict([""], threshold=0.999)) == (1, [[]])
    assert 0.9 < classifier.history[-1]["valid_micro_f1"] <= 1


def test_a_resumed_run_keeps_the_calibration_from_before(tmp_path):
    options = {"multi_label": True, "checkpoint": tmp_path / "run"}
    whole, resumed = fit(*tagged(300, 1), **options), fit(*tagged(300, 1), **options, resume=True)
    assert whole.probabilities(WORDS).equal(resumed.probabilities(WORDS)) and whole.thresholds == resumed.thresholds


def test_sentence_vectors_are_what_the_last_layer_sees():
    classifier = fit(*noisy(300, 0))
    vectors = classifier.embed(["red", "", "green"])
    assert vectors.shape == (3, 8) and not vectors[1].any() and classifier.embed([]).shape == (0, 8)
    assert classifier.model.head(vectors).softmax(1).allclose(classifier.probabilities(["red", "", "green"]))
