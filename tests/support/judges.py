"""An OpenAI-compatible endpoint on loopback, and small real models."""

import base64
import io
import json
import socket
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from step1x_edit.engine.imaging.files import to_png
from step1x_edit.workbench.client.graphs import node
from support.photos import photo

KEY = "sk-test-0123456789abcdef"


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)
    pause: float = 0  # seconds after each byte


@dataclass
class Call:
    body: dict
    headers: dict
    path: str
    time: float
    client_port: int

    @property
    def parts(self):
        return self.body["messages"][-1]["content"]

    @property
    def text(self):
        return "".join(part.get("text", "") for part in self.parts)

    @property
    def pictures(self):
        urls = [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]
        return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]

    @property
    def kind(self):
        """Which of the builtin prompts this is."""
        signs = {"The wish:": "think", "Imagine this": "describe", "Hoped for:": "compare", "<#Think>": "decide"}
        return next(
            (kind for sign, kind in signs.items() if sign in self.text), ["text", "pq", "sc"][len(self.pictures)]
        )


def completion(content, finish_reason="stop", logprobs=None, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    choice |= {"finish_reason": finish_reason, "logprobs": logprobs}
    return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def rating(first, second, reason="because"):
    return json.dumps({"score": [first, second], "reasoning": reason})


def brightness(picture):
    return np.asarray(picture.convert("L")).mean() / 255


def likes_bright(call):
    """The brighter the result, the better it has followed the instruction."""
    return {
        "think": "make it brighter",
        "describe": "A bright picture.",
        "compare": '{"meets_instruction": "yes", "raw_score": 9, "reason": "fine"}',
        "decide": "<#Think> Looks right. <#Success>",
        "pq": rating(9, 8, "clean"),
    }.get(call.kind) or rating(round(10 * brightness(call.pictures[-1]), 2), 10, "bright")


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = likes_bright
        self.calls, self.busy, self.busiest = [], 0, 0
        self.connections = set()
        self.lock, self.closing = threading.Lock(), threading.Event()

    def answer_with(self, *answers):
        """In turn, and the last one from then on."""
        waiting = list(answers)
        self.answer = lambda call: waiting.pop(0) if len(waiting) > 1 else waiting[0]

    def hang(self, call=None):
        self.closing.wait(60)
        return ""

    def drop_connections(self):
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def settings(self, **more):
        judge = {"url": self.url, "model": "looker", "key": KEY, "retries": 0} | more
        return json.dumps({"judges": {"loopback": judge}})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # keeps connections open, as real servers do
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        try:
            with suppress(ConnectionError):
                super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(body, dict(self.headers), self.path, time.monotonic(), self.client_address[1])
        with server.lock:
            server.calls.append(call)
            server.busy += 1
            server.busiest = max(server.busiest, server.busy)
        try:
            answer = server.answer(call)
        finally:
            with server.lock:
                server.busy -= 1
        if answer is None:
            self.close_connection = True
            return
        if not isinstance(answer, Raw):
            answer = Raw(200, completion(answer) if isinstance(answer, str) else answer)
        data = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        for name, value in (answer.headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in (bytes([byte]) for byte in data) if answer.pause else [data]:
            self.wfile.write(piece)
            server.closing.wait(answer.pause)

    def log_message(self, *args):
        pass


@contextmanager
def running_endpoint(tls=None):
    with Endpoint() as endpoint:
        if tls:
            endpoint.socket = tls.wrap_socket(endpoint.socket, server_side=True)
            endpoint.url = endpoint.url.replace("http:", "https:")
        threading.Thread(target=endpoint.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield endpoint
        finally:
            endpoint.closing.set()
            endpoint.shutdown()
            endpoint.drop_connections()


def scoring_graph(server, *passes):
    """A Step1X Score node for each number of passes. A pass is two calls, and none has been made before."""
    graph = {"judge": node("Step1XLoadJudge", judge_name="loopback")}
    graph["source"] = node("LoadImage", image=server.upload(to_png(photo("coffee", (64, 48)))))
    for number, count in enumerate(passes):
        name = uuid.uuid4()
        graph[str(name)] = node("EmptyImage", width=64, height=48, batch_size=1, color=name.int % 2**24)
        given = {"judge": ["judge", 0], "source": ["source", 0], "edited": [str(name), 0], "instruction": str(name)}
        graph[f"score {number}"] = node("Step1XScore", **given, rubric="builtin", passes=count)
    return graph


def from_hub(repository):
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, ignore_patterns=["onnx/*", "*.bin"]))
    except OSError as error:
        pytest.skip(f"{repository} cannot be downloaded: {type(error).__name__}")


def small_clip(folder):
    """CLIP's architecture and ComfyUI's copy of its tokenizer, with random weights."""
    import comfy.sd1_clip
    import transformers

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    with torch.inference_mode(False), torch.random.fork_rng():
        torch.manual_seed(0)
        config = transformers.CLIPConfig(text_config=sizes, vision_config=sizes, projection_dim=16)
        model = transformers.CLIPModel(config)
        # As drawn, a patch drowns its position, and the norm that follows then keeps little but the sign of its colour.
        model.vision_model.embeddings.patch_embedding.weight.data /= 100
        model.save_pretrained(folder)
    tokenizer = Path(comfy.sd1_clip.__file__).parent / "sd1_tokenizer"
    transformers.CLIPTokenizer.from_pretrained(tokenizer).save_pretrained(folder)
    return folder
