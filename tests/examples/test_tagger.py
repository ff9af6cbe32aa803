import re

import minitorch
from minitorch import ragged
from minitorch.examples import tagger


def test_it_learns_what_each_city_is_for(device, capsys):
    tagger.main(["--device", device, "--epochs", "5"])
    summary, *samples = capsys.readouterr().out.splitlines()
    assert int(re.search(r"(\d+)%", summary)[1]) >= 60
    assert all("/" in sample for sample in samples)


def test_a_request_scores_the_same_in_any_batch():
    model, rows = tagger.Tagger().eval(), [["to", "oslo"], [], ["from", "lima", "to", "oslo"]]
    minitorch.testing.assert_close(model(ragged.constant(rows))[:1], model(ragged.constant(rows[:1])))
