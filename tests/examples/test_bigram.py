import random
from pathlib import Path

import numpy as np
import pytest

import minitorch
from minitorch import ragged
from minitorch.examples import bigram
from minitorch.examples.bigram import Features, Training, demo, features
from minitorch.examples.bigram.features import bigrams_of, character_ngrams_of, words_of
from minitorch.examples.bigram.model import BigramModel
from minitorch.examples.bigram.training import Trainer
from tests.oracle import assert_same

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
def test_the_tuned_path_equals_the_steps_in_value_and_gradient(char_ngrams, device):
    parts = [part.to(device) for part in Features(64, char_ngrams).parts(["Who is Dan Smith", "", "a a a b"])]
    model = BigramModel(64, minitorch.arange(0, 64, 2), 5, 3).to(device)
    minitorch.nn.init.normal_(model.bag.weight)
    results = []
    for scores in (model(ragged.cat(parts, dim=1)), model.step_by_step(parts)):
        model.zero_grad()
        scores.square().sum().backward()
        results.append([scores, model.bag.weight.grad, model.head.weight.grad])
    assert results[0][1].is_sparse
    results[0][1] = results[0][1].to_dense()
    assert_same(*results)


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


def test_a_reloaded_model_gives_identical_probabilities(queries, tmp_path):
    classifier = fit(*queries)
    classifier.save(tmp_path / "model")
    assert same(classifier, bigram.load(tmp_path / "model"))


def test_a_model_of_format_version_1_opens():
    classifier = bigram.load(Path(__file__).parents[1] / "fixtures" / "bigram_version1.model")
    assert classifier.labels == ["music", "weather"]
    assert classifier.probabilities(["Will it rain?", "play"])[:, 1].tolist() == pytest.approx(
        [0.88754, 0.158548], abs=1e-5
    )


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
    monkeypatch.setattr(features, "_CHUNK", 50)
    assert list(map(len, features.chunks_of(["long " * 20, *["short"] * 12]))) == [1, 9, 3]
    assert_same(classifier.probabilities(texts), whole)
    assert (classifier.predict([]), whole.requires_grad) == ([], False)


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
