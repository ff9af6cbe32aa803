"""Downloads, from a server on this machine."""

import hashlib
import http.server
import json
import threading

import pytest

from minitorch._download import DownloadError, cache_folder, download
from minitorch.examples.bigram import cli, datasets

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
