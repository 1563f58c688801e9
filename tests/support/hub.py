"""A model hub and a file host on loopback, which can be told to misbehave."""

import hashlib
import json
import re
import tempfile
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import huggingface_hub

from step1x_edit.engine.hub import outages
from step1x_edit.engine.hub.catalogue import BUNDLES, QWEN_FP8
from step1x_edit.engine.hub.texts import MIRROR_VARIABLE
from step1x_edit.model_loaders.quantization.write_file import quantize_file

COMMIT = "c" * 40
DROP = "drop"


class Clock:
    """Stands in for the module `time`, so that a wait of ten minutes takes none."""

    now = 0.0

    def monotonic(self):
        return self.now

    time = monotonic

    def sleep(self, seconds):
        self.now += seconds


class Watching:
    """Keeps what a download shows."""

    def __init__(self, progress=lambda *_: None):
        self.progress, self.waits = progress, []
        self.waiting = self.waits.append


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}  # name -> path -> bytes
        self.plain = {}  # URL path -> bytes
        self.listed_sizes = {}
        self.lists_only_names = False
        self.cut_after = None
        self.ignores_range = False
        self.corrupts = False
        self.sent = 0
        self.fault = lambda request: None  # returns DROP, or a status and headers, to answer with instead
        self.stalls_after = None  # a connection that has sent this many bytes waits for `released`
        self.clock = Clock()
        self.released = threading.Event()
        self.sha256 = cache(lambda data: hashlib.sha256(data).hexdigest())

    def listing(self, repository):
        files = []
        for path, data in self.repositories[repository].items():
            size = self.listed_sizes.get(path, len(data))
            lfs = {"sha256": self.sha256(data), "size": size, "pointerSize": 134}
            files.append({"rfilename": path, "size": size} | ({"lfs": lfs} if path.endswith("safetensors") else {}))
        if self.lists_only_names:
            files = [{"rfilename": file["rfilename"]} for file in files]
        return {"id": repository, "sha": COMMIT, "siblings": files}

    def publish_releases(self, models):
        """Serves the small weights of the `models` fixture under the published names."""
        self.repositories["stepfun-ai/Step1X-Edit"] = {
            "step1x-edit-i1258.safetensors": (models / "diffusion_models/v1p0.safetensors").read_bytes(),
            "step1x-edit-v1p1-official.safetensors": (models / "diffusion_models/v1p1.safetensors").read_bytes(),
            "vae.safetensors": (models / "vae/ae.safetensors").read_bytes(),
        }
        with tempfile.TemporaryDirectory() as folder:
            quantize_file(encoder := models / "text_encoders/qwen.safetensors", fp8 := Path(folder, "a.safetensors"))
            self.repositories[QWEN_FP8.repository] = {
                BUNDLES["v1.1"].encoder.path: encoder.read_bytes(),
                QWEN_FP8.path: fp8.read_bytes(),
            }
        pipeline = models / "diffusers/pipeline-v1p2"
        files = (file for file in sorted(pipeline.rglob("*")) if file.is_file())
        self.repositories["stepfun-ai/Step1X-Edit-v1p2"] = {
            f.relative_to(pipeline).as_posix(): f.read_bytes() for f in files
        }


def point_at(hub, monkeypatch):
    monkeypatch.setenv(MIRROR_VARIABLE, hub.url)
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", hub.url)
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    assert huggingface_hub.hf_hub_url("a/b", "c").startswith(hub.url)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(outages, "time", hub.clock)


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        repository, path = self.path[1:].split(f"/resolve/{COMMIT}/")
        data = self.server.repositories[repository][path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()

    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        if path == "/api/agent-harnesses":  # huggingface_hub asks once in a process, and would use up a test's fault
            self._send(404, b"")
        elif (fault := hub.fault(self)) == DROP:
            self.close_connection = True
        elif fault:
            self._send(fault[0], b"", headers=fault[1])
        elif path.removeprefix("/api/models/") in hub.repositories:
            self._send(200, json.dumps(hub.listing(path.removeprefix("/api/models/"))).encode())
        elif file := re.fullmatch(f"/(.+)/resolve/{COMMIT}/(.+)", path):
            data = hub.repositories[file[1]][file[2]]
            start = 0 if hub.ignores_range else int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            data = (data[::-1] if hub.corrupts else data)[start:]
            hub.sent += len(data[: hub.cut_after])
            self._send(200 if hub.ignores_range else 206, data, hub.cut_after)
        else:
            self._send(200 if path in hub.plain else 404, hub.plain.get(path, b""))

    def _send(self, status, data, cut_after=None, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        try:
            stall = self.server.stalls_after
            if stall is not None and len(data) > stall:
                self.wfile.write(data[:stall])
                self.server.released.wait(120)
                data = data[stall:]
            self.wfile.write(data[:cut_after])
        except ConnectionError:
            self.close_connection = True  # the client cancelled

    def log_message(self, *args):
        pass


@contextmanager
def running_hub():
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        yield hub
        hub.released.set()
        hub.shutdown()
