import pickle
import random
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import minitorch
from minitorch import ragged
from minitorch.examples import bigram
from minitorch.examples.bigram import Features, Training, demo, features
from minitorch.examples.bigram.dataset import Dataset
from minitorch.examples.bigram.features import bigrams_of, character_ngrams_of, words_of
from minitorch.examples.bigram.importance import importance_of
from minitorch.examples.bigram.model import BigramModel
from minitorch.examples.bigram.training import Trainer
from tests.oracle import assert_same

FIXTURES = Path(__file__).parents[1] / "fixtures"
SMALL = Features(buckets=4096)
UNSEEN = ["zzz qqq never seen", "", "will it rain", "비가 와요"]


@pytest.fixture(scope="module")
def queries():
    lines = Path(bigram.__file__).with_name("queries.tsv").read_text(encoding="utf-8").splitlines()[1::4]
    return tuple(map(list, zip(*(line.split("\t") for line in lines))))


def fit(texts, labels, **options):
    settings = {name: options.pop(name) for name in list(options) if name in Training.__dataclass_fields__}
    training = Training(**{"epochs": 4, "batch_size": 32} | settings)
    return bigram.fit(texts, labels, features=SMALL, training=training, progress=False, **options)


def same(first, second):
    return first.probabilities(UNSEEN).equal(second.probabilities(UNSEEN))


def test_the_stages():
    words = words_of(["Who is  Dan?", "", "Ｃafe\u0301 STRAßE", "雨ですか 비가", "हिन्दी"])
    assert words.to_list() == [
        ["who", "is", "dan", "?"], [], ["café", "strasse"], ["雨", "で", "す", "か", "비", "가"], ["हिन्दी"],
    ]  # fmt: skip
    assert bigrams_of(words).to_list()[:2] == [["#+who", "who+is", "is+dan", "dan+?", "?+#"], []]
    assert character_ngrams_of(words[0]).to_list()[0] == ["<wh", "who", "ho>", "<who", "who>"]


def test_what_editors_put_in_changes_no_word():
    edited = words_of(["“It’s” – a\xa0foot\xadball\u200b ❤\ufe0f", "\u200e\0\udcff"])
    assert edited.to_list() == words_of(['"It\'s" - a football ❤', ""]).to_list()


def test_an_empty_text_is_judged_by_the_bias_alone(queries):
    classifier = bigram.fit(*queries, features=Features(buckets=16), training=Training(epochs=1), progress=False)
    assert len(classifier.model.known) == 16  # so any token at all would meet a trained row
    assert_same(classifier.probabilities(["", " \n"]), classifier.model.head.bias.detach().softmax(0).expand(2, -1))
    assert classifier.explain("") == []


@pytest.mark.parametrize("char_ngrams", [False, True])
@pytest.mark.parametrize("importance", [None, minitorch.linspace(0.5, 2, 33)], ids=["mean", "weighted"])
def test_the_tuned_path_equals_the_steps_in_value_and_gradient(char_ngrams, importance, device):
    parts = [part.to(device) for part in Features(64, char_ngrams).parts(["Who is Dan Smith", "", "a a a b"])]
    model = BigramModel(64, minitorch.arange(0, 64, 2), 5, 3, importance).to(device)
    minitorch.nn.init.normal_(model.bag.weight)
    results = []
    for scores in (model(ragged.cat(parts, dim=1)), model.step_by_step(parts)):
        model.zero_grad()
        scores.square().sum().backward()
        results.append([scores, model.bag.weight.grad, model.head.weight.grad])
    assert results[0][1].is_sparse
    results[0][1] = results[0][1].to_dense()
    assert_same(*results)


def test_pooling_is_the_mean_or_the_weighted_sum_over_a_root():
    ids, known = ragged.constant([[0, 1, 2]]), minitorch.tensor([0, 1])  # the last id is unknown
    for importance, expected in ((None, (3 + 6) / 3), (minitorch.tensor([1.0, 2.0, 6.0]), (2 * 3 + 6 * 6) / 9**0.5)):
        model = BigramModel(3, known, 1, 2, importance)
        model.bag.weight.data[1:, 0] = minitorch.tensor([3.0, 6.0])
        assert model.pool(*model.sums(ids)).item() == pytest.approx(expected)


def test_importance_follows_the_divergence():
    ids = ragged.constant([[0, 1, 1], [0, 1], [0, 2], [0, 2], [3]])  # 0 tells nothing, and 3 is in a withheld example
    examples = Dataset(ids, ragged.constant([[0], [0], [1], [1], [1]]))
    found = importance_of(examples, [4], minitorch.arange(4), minitorch.tensor([2]), 4)
    telling = (9 / 5 + 0.03) ** (1 / 3)  # five of the nine tokens have all the divergence, in equal parts
    assert found.tolist() == pytest.approx([0.03 ** (1 / 3)] * 2 + [telling, 2 * telling, 0.03 ** (1 / 3)])


def test_it_learns_and_keeps_only_the_rows_of_its_tokens(queries, device):
    classifier = fit(*queries, epochs=10, device=device)
    assert classifier.accuracy(*queries) > 0.95
    assert not classifier.model.bag.weight[0].any()
    assert classifier.model.known.tolist() == sorted(set(SMALL.ids(queries[0]).flat_values.tolist()))


def test_the_seed_alone_decides_the_model(queries):
    pairs = list(zip(*queries))
    random.Random(0).shuffle(pairs)
    state = minitorch.get_rng_state()
    assert same(fit(*queries), fit(*zip(*pairs)))
    assert not same(fit(*queries), fit(*queries, seed=1))
    assert minitorch.get_rng_state().equal(state)


def test_composed_and_decomposed_accents_give_the_same_model(queries):
    texts = [f"{'éf'[number % 2]} {text}" for number, text in enumerate(queries[0])]
    assert same(fit(texts, queries[1]), fit([unicodedata.normalize("NFD", text) for text in texts], queries[1]))


def test_a_reloaded_model_gives_identical_probabilities(queries, tmp_path):
    classifier = fit(*queries)
    classifier.save(tmp_path / "model")
    assert same(classifier, bigram.load(tmp_path / "model"))


@pytest.mark.parametrize("name", ["bigram_version1.model", "bigram_version1.pickle"])
def test_a_model_of_format_version_1_keeps_its_probabilities(name, tmp_path):
    path = FIXTURES / name
    stored = pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else bigram.load(path)
    stored.save(tmp_path / "again")
    for classifier in (stored, bigram.load(tmp_path / "again")):
        assert classifier.predict(["Will it rain?", "play"]) == ["weather", "music"]
        chances = classifier.probabilities(["Will it rain?", "play"])[:, 1].tolist()
        assert chances == pytest.approx([0.88754, 0.158548], abs=1e-5)


def test_a_model_of_format_version_2_opens():
    classifier = bigram.load(FIXTURES / "bigram_version2.model")
    assert classifier.predict(["play rain", "hello"]) == [["weather", "music"], []]
    assert classifier.probabilities(["play rain"])[0].tolist() == pytest.approx([0.907126, 0.937515], abs=1e-5)


def test_a_version_1_training_with_default_epochs_finishes_as_it_would_have(queries, tmp_path):
    checkpoint = tmp_path / "run"
    checkpoint.write_bytes((FIXTURES / "bigram_version1.resume").read_bytes())
    texts = [("e\u0301 ", "é ", "F ")[number % 3] + text for number, text in enumerate(queries[0])]
    options = {"features": Features(64), "progress": False, "checkpoint": checkpoint, "resume": True}
    with pytest.raises(ValueError, match="other examples or settings"):
        bigram.fit(texts, queries[1], training=Training(dimensions=4, holdout=0.2, balanced=True), **options)
    classifier = bigram.fit(texts, queries[1], training=Training(dimensions=4, holdout=0.2), **options)
    assert len(classifier.history) == 20 and minitorch.load(checkpoint)["version"] == 1
    assert classifier.probabilities(["rain"])[0, :3].tolist() == pytest.approx([0.063986, 0.142379, 0.028352], rel=1e-3)


@pytest.mark.parametrize("holdout", [0, 0.2])
def test_a_resumed_run_equals_an_uninterrupted_one(queries, tmp_path, monkeypatch, holdout):
    whole, epochs, run_epoch = fit(*queries, holdout=holdout), [], Trainer.run_epoch

    def interrupted_once(trainer, epoch, after_step):
        epochs.append(epoch)
        loss = run_epoch(trainer, epoch, after_step)
        if epochs == [0, 1, 2]:
            raise KeyboardInterrupt
        return loss

    monkeypatch.setattr(Trainer, "run_epoch", interrupted_once)
    options = {"holdout": holdout, "checkpoint": tmp_path / "run"}
    with pytest.raises(KeyboardInterrupt):
        fit(*queries, **options)
    with pytest.raises(ValueError, match="other examples or settings"):
        fit(*queries, **options, resume=True, lr=0.3)
    resumed = fit(*queries, **options, resume=True)
    assert epochs == [0, 1, 2, 2, 3]
    assert same(whole, resumed)
    assert whole.history == resumed.history


def test_it_stops_early_and_keeps_the_best_epoch(queries):
    texts, labels = queries
    misleading = texts, labels[50:] + labels[:50]  # the more it learns, the worse it does on these
    classifier = fit(texts, labels, valid=misleading, epochs=30, patience=2)
    assert len(classifier.history) < 10
    assert classifier.accuracy(*misleading) == max(epoch["valid_accuracy"] for epoch in classifier.history)


def test_integer_labels_come_back_as_integers():
    classifier = fit(["good fun", "awful bore"] * 20, minitorch.tensor([1, 0] * 20).numpy())
    assert classifier.predict(["good", "awful"]) == [1, 0]


def test_settings_may_be_numpy_scalars():
    assert repr(Training(epochs=np.int64(3), lr=np.float32(0.5))) == repr(Training(epochs=3, lr=0.5))


def test_chunks_are_cut_by_length_and_change_no_result(queries, monkeypatch):
    classifier, texts = fit(*queries), queries[0][:12]
    whole = classifier.probabilities(texts)
    monkeypatch.setattr(features, "_CHUNK", 100)
    monkeypatch.setattr("minitorch.examples.bigram.classifier._MOST_SCORES", 5 * 64)
    chunks = features.chunks_of(["long " * 30, "x" * 101, "short"])
    assert [(list(map(len, pieces)), owners.tolist()) for pieces, owners in chunks] == [
        ([99], [0]), ([51, 100], [0, 1]), ([1, 5], [1, 2]),
    ]  # fmt: skip
    assert_same(classifier.probabilities(texts), whole)
    assert (classifier.predict([]), whole.requires_grad) == ([], False)


def test_a_long_text_is_pooled_from_its_pieces(queries, monkeypatch):
    classifier, text = fit(*queries), " ".join(queries[0][:100])
    whole, reason = classifier.embed([text, "rain"]), classifier.explain(text)[0][0]
    monkeypatch.setattr(features, "_CHUNK", 1000)
    pieces = classifier.embed([text, "rain"])
    assert 0 < (pieces - whole).norm() < 0.05 * whole[0].norm() and classifier.explain(text)[0][0] == reason
    assert_same(classifier.model(SMALL.ids([text, "rain"])).detach(), classifier.model.head(pieces).detach())


def test_the_explanation_leads_with_the_telling_word(queries):
    reasons = fit(*queries, epochs=10).explain("could you start my timer", 3)
    assert reasons[0][0] == "timer"
    assert [weight for _, weight in reasons] == sorted((weight for _, weight in reasons), reverse=True)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: fit(["a", "b"], ["x", "x"]), ValueError, "two different labels"),
        (lambda: fit([], []), ValueError, "0 texts"),
        (lambda: fit(["a", "b"], ["x"]), ValueError, "2 texts and 1 labels"),
        (lambda: fit(["a", None], ["x", "y"]), TypeError, "Text 1 is None"),
        (lambda: fit(["a", "b"], ["x", float("nan")]), TypeError, "float and str"),
        (lambda: fit(["a", "b"], ["x", "y"]).predict("a"), TypeError, "one string"),
        (lambda: fit(["a", "b"], ["x", "y"], valid=(["a"], ["z"])), ValueError, "None of the validation"),
        (lambda: fit(["a b", "b c"], ["x", "y"], lr=1e30), ValueError, "diverged"),
        (lambda: fit(["a b", "b c"] * 2, ["x", "y", "y", "x"], lr=1e4, batch_size=1), ValueError, "diverged"),
        (lambda: fit(["a", "b"], "xy"), TypeError, "labels, but got one string"),
        (lambda: fit(np.array([["a"], ["b"]]), ["x", "y"]), TypeError, "got a table"),
        (lambda: fit(["a", "b"], [1, 2]).accuracy([], []), ValueError, "0 texts"),
        (lambda: fit(["a", "b"], [1, 2]).accuracy(["a"], ["1"]), ValueError, "got '1', but know 1"),
        (lambda: fit(["a", "b"], [["x"], ["y"]]), TypeError, "multi_label=True"),
        (lambda: fit(["a", "b"], ["x", "y"], multi_label=True), TypeError, "list of labels, but one has 'x'"),
        (lambda: fit(["a", "b"], [[], []], multi_label=True), ValueError, "two different labels"),
        (lambda: fit(["a", "b"], ["x", "y"]).predict(["a"], threshold=50), ValueError, "from 0 to 1"),
        (lambda: Training(epochs=0), ValueError, "epochs must be a whole number of at least 1"),
        (lambda: Training(token_dropout=1), ValueError, "below 1"),
    ],
)
def test_mistakes_are_explained(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "newer minitorch"),
        ({"format": "other"}, "not a bigram model"),
        ({"labels": ["only"]}, "do not fit"),
        ({"thresholds": [0.5]}, "do not fit"),
        ({"features": {"buckets": 2**50}}, "do not fit"),
    ],
)
def test_a_wrong_model_file_is_refused(tmp_path, change, message):
    path = tmp_path / "model"
    fit(["a", "b"], ["x", "y"]).save(path)
    minitorch.save(minitorch.load(path) | change, path)
    with pytest.raises(ValueError, match=message):
        bigram.load(path)


def test_the_demo_shows_tensorflows_ids_and_learns(capsys):
    demo.run()
    shown = capsys.readouterr().out
    assert "[633, 768, 237, 309]" in shown
    assert float(shown.partition("Held-out accuracy")[2].partition(": ")[2].partition("%")[0]) > 65
