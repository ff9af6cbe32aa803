"""The classifier in scikit-learn's hands."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from minitorch.examples.bigram import BigramClassifier

TEXTS = [
    f"{text} {when}" for text in ("play a song", "will it rain", "wake me") for when in ("now", "soon", "later") * 3
]
LABELS = np.repeat(["music", "weather", "alarm"], 9)


def small(**parameters):
    return BigramClassifier(buckets=512, dimensions=8, epochs=6, **parameters)


@pytest.mark.parametrize("y", [LABELS, LABELS.astype(object), np.repeat([7, -1, 3], 9), np.repeat([2.0, 0.0, 1.0], 9)])
def test_labels_come_back_as_they_were_given(y):
    estimator = pickle.loads(pickle.dumps(small().fit(TEXTS, y)))
    assert estimator.predict(TEXTS).tolist() == y.tolist() and estimator.predict(TEXTS).dtype == y.dtype
    assert estimator.classes_[estimator.predict_proba(TEXTS).argmax(1)].tolist() == y.tolist()
    assert estimator.score(np.array(TEXTS)[:, None], y) == 1 and estimator.embed(TEXTS).shape == (27, 8)


def test_a_matrix_of_labels_keeps_its_columns():
    y = np.array([["song" in text, False, "now" in text] for text in TEXTS], int)
    estimator = small().set_params(epochs=30).fit(TEXTS, y)
    assert estimator.predict(TEXTS).tolist() == y.tolist() and not estimator.predict_proba(TEXTS)[:, 1].any()


def test_pipelines_cross_validation_and_search():
    pytest.importorskip("sklearn")
    from sklearn import base, linear_model, model_selection, pipeline, preprocessing

    assert base.is_classifier(small()) and repr(base.clone(small(seed=2))) == repr(small(seed=2))
    losses = model_selection.cross_val_score(small(), TEXTS, LABELS, cv=3, scoring="neg_log_loss", error_score="raise")
    assert min(losses) > -0.5
    steps = pipeline.make_pipeline(preprocessing.FunctionTransformer(np.char.upper), small())
    search = model_selection.GridSearchCV(steps, {"bigramclassifier__lr": [0, 0.3]}, cv=3).fit(TEXTS, LABELS)
    assert (search.best_params_, search.best_score_) == ({"bigramclassifier__lr": 0.3}, 1)
    stacked = pipeline.make_pipeline(small(), linear_model.LogisticRegression()).fit(TEXTS, LABELS)
    assert stacked.predict(["rain"]).tolist() == ["weather"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: small().predict(TEXTS), "not fitted"),
        (lambda: small().set_params(epoch=3), "Invalid parameter 'epoch'"),
        (lambda: small().fit(["a", "b"], ["x", np.nan]), "label missing"),
        (lambda: small().fit(TEXTS, np.linspace(0, 1, 27)), "fractions"),
        (lambda: small().fit(["a", "b"], [["x"], ["x", "y"]]), "MultiLabelBinarizer"),
        (lambda: small().fit(TEXTS, LABELS).score(TEXTS, LABELS[:2]), "shape"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


def test_it_needs_no_scikit_learn():
    program = "from minitorch.examples import bigram; bigram.BigramClassifier().fit(['a', 'b'], [0, 1]).predict(['a'])"
    subprocess.run([sys.executable, "-c", f"import sys; sys.modules['sklearn'] = None; {program}"], check=True)
