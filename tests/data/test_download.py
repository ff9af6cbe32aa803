"""Downloads, from a server on this machine."""

import hashlib
import http.server
import io
import json
import threading

import pytest

import minitorch
from minitorch import hub
from minitorch._download import DownloadError, cache_folder, download
from minitorch.examples.bigram import cli, datasets
from minitorch.vision import models

SPLIT = [["will it rain", "weather"], ["play a song", "music"]] * 10
BODY = json.dumps({"train": SPLIT, "val": SPLIT[:4], "test": SPLIT[:6], "oos_test": [["what", "oos"]]}).encode()
SHA256 = hashlib.sha256(BODY).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/missing":
            self.send_error(404)
        elif self.path == "/silent":
            self.server.finished.wait(30)
        elif self.path in self.server.files:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.server.files[self.path])
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write({"/good": BODY, "/short": BODY[:10], "/wrong": BODY.upper()}[self.path])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests, server.finished = f"http://127.0.0.1:{server.server_port}", [], threading.Event()
        server.files = {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.mark.parametrize("digest", [SHA256, hashlib.md5(BODY).hexdigest().upper()])
def test_mirrors_are_tried_in_turn_and_the_file_is_kept(server, tmp_path, capsys, digest):
    urls, path = [server.url + name for name in ("/missing", "/wrong", "/good", "/short")], tmp_path / "new" / "data"
    assert download(urls, path, digest).read_bytes() == BODY
    assert "100%" in capsys.readouterr().err
    assert download(urls, path, digest) == path
    assert server.requests == ["/missing", "/wrong", "/good"]


def test_a_damaged_copy_is_replaced(server, tmp_path, capsys):
    (tmp_path / "data").write_bytes(BODY[:-1])
    assert download([server.url + "/good"], tmp_path / "data", SHA256, progress=False).read_bytes() == BODY
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("/missing", "Not Found"),
        ("/wrong", "its sha256 is"),
        ("/short", "closed after 10 of"),
        ("/silent", "timed out"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(server, tmp_path, name, cause):
    with pytest.raises(DownloadError, match=f"{name}: .*{cause}"):
        download([server.url + name], tmp_path / "data", SHA256, timeout=0.1 if name == "/silent" else 30)
    assert list(tmp_path.iterdir()) == []


def test_a_digest_is_required(tmp_path):
    with pytest.raises(ValueError, match="SHA-256 or an MD5"):
        download([], tmp_path / "data", "abc")


def test_the_dataset_flag(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MINITORCH_HOME", str(tmp_path))
    monkeypatch.setattr(datasets, "_URL", server.url + "/good")
    train = ["train", "--dataset", "clinc150", "--out", str(tmp_path / "model"), "--buckets", "512"]
    with pytest.raises(SystemExit, match="1"):  # these are not the pinned bytes
        cli.main(train)
    assert "error: Could not download data_full.json" in capsys.readouterr().err
    monkeypatch.setattr(datasets, "_SHA256", SHA256)
    cli.main(train)
    cli.main(["test", str(tmp_path / "model"), "--dataset", "clinc150"])
    assert capsys.readouterr().out.endswith("examples 6\nmacro-f1 1.0000\naccuracy 1.0000\n")
    assert (cache_folder() / "clinc150" / "data_full.json").read_bytes() == BODY
    assert len(server.requests) == 2


@pytest.fixture
def published(server, tmp_path, monkeypatch):
    """Puts a state dict on the server, under a name that ends in the start of its hash, and gives the URL."""
    monkeypatch.setenv("MINITORCH_HOME", str(tmp_path))
    monkeypatch.delenv("TORCH_HOME", raising=False)

    def publish(state, digits=None):
        minitorch.save(state, file := io.BytesIO())
        path = f"/model-{digits or hashlib.sha256(file.getvalue()).hexdigest()[:8]}.pth"
        server.files[path] = file.getvalue()
        return server.url + path

    return publish


def test_weights_are_downloaded_once_with_a_progress_bar(published, server, monkeypatch, capsys):
    state, weights = models.squeezenet1_1().state_dict(), models.SqueezeNet1_1_Weights.DEFAULT
    monkeypatch.setattr(weights.value, "url", published(state))
    minitorch.testing.assert_close(models.squeezenet1_1(weights=weights).state_dict(), state)
    assert "model-" in capsys.readouterr().err
    with pytest.warns(UserWarning, match="weights='IMAGENET1K_V1'"):
        minitorch.testing.assert_close(models.squeezenet1_1(pretrained=True).state_dict(), state)
    assert len(server.requests) == 1


def test_weights_with_another_hash_are_refused_and_not_kept(published, monkeypatch, tmp_path):
    monkeypatch.setattr(models.SqueezeNet1_1_Weights.DEFAULT.value, "url", published({}, "0123abcd"))
    with pytest.raises(DownloadError, match="not 0123abcd"):
        models.squeezenet1_1(weights="DEFAULT", progress=False)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_the_names_of_the_classes_are_downloaded_when_asked_for(published, server, monkeypatch):
    server.files["/names"] = b"tench\ngoldfish"
    source = server.url + "/names", hashlib.sha256(server.files["/names"]).hexdigest()
    monkeypatch.setattr(models._weights, "_CATEGORIES", source)
    assert models._weights.imagenet("any", 1, 1, 1).meta["categories"] == ["tench", "goldfish"]


def test_the_hub_checks_a_hash_only_if_asked(published, tmp_path):
    url = published({"w": minitorch.ones(1)}, "0123abcd")
    assert hub.load_state_dict_from_url(url, progress=False)["w"] == 1
    with pytest.raises(DownloadError, match="not 0123abcd"):
        hub.download_url_to_file(url, tmp_path / "copy", "0123abcd", progress=False)
    hub.download_url_to_file(url, tmp_path / "copy", progress=False)
    assert (tmp_path / "copy").read_bytes() == (tmp_path / "hub/checkpoints/model-0123abcd.pth").read_bytes()
