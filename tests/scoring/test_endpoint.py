"""An OpenAI-compatible judge and its settings, against a server on loopback."""

import gc
import json
import math
import shutil
import ssl
import subprocess
import sys
import threading
import time
from email.utils import formatdate

import pytest
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.version import VERSION
from step1x_edit.engine.scoring.judges import cache
from step1x_edit.engine.scoring.judges.chat_api import asked_wait
from step1x_edit.engine.scoring.judges.examiner import Examiner
from step1x_edit.engine.scoring.judges.judge import PROTOCOLS, NoAnswerError, Question, Sampling, never_cancel
from step1x_edit.engine.scoring.judges.registry import find_judge, open_judge
from step1x_edit.engine.scoring.judges.settings import EndpointSettings, endpoint_from, named_judges
from step1x_edit.engine.scoring.judges.workers import side_by_side
from support.judges import KEY, Raw, completion, running_endpoint
from support.notices import heard
from support.photos import photo

QUESTION = Question(("hello",), Sampling(10))


def judge_at(endpoint, **more):
    given = {"url": endpoint.url, "model": "looker", "key": KEY} | {name: str(value) for name, value in more.items()}
    return open_judge(endpoint_from("loopback", given, "here"))


def error_of(call, *arguments):
    with pytest.raises(Step1XError) as caught:
        call(*arguments)
    assert KEY not in repr(caught.value) and caught.value.__cause__ is None
    return caught.value


def soon(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def test_requests_and_stand_in_replies_fit_openais_own_types(endpoint):
    top = [
        {"token": token, "logprob": math.log(chance)} for token, chance in (("Yes", 0.6), (" yes", 0.1), ("No", 0.1))
    ]
    reply = completion("Yes", logprobs={"content": [top[0] | {"top_logprobs": top}]})
    ChatCompletion.model_validate(reply)
    endpoint.answer_with(reply)
    judge = judge_at(endpoint)
    assert judge.ask(Question(("hi", photo()), Sampling(9, 0.7, 0.9), "be brief", "JPEG")) == "Yes"
    assert Examiner(judge).yes_probability(photo(), "Is it?") == pytest.approx(7 / 8)
    adapter = TypeAdapter(CompletionCreateParamsNonStreaming)
    for call in endpoint.calls:
        checked = adapter.validate_python(call.body)
        assert checked.keys() == call.body.keys()
        assert [list(message["content"]) for message in checked["messages"]][-1] == call.parts
        assert (call.path, call.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")


def test_an_endpoint_without_probabilities_says_so(endpoint):
    endpoint.answer_with("Yes")
    assert "no token probabilities" in str(error_of(Examiner(judge_at(endpoint)).yes_probability, photo(), "Is it?"))


def test_geminis_wait_is_read_from_the_body(endpoint):
    def busy(delay):
        details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
        return Raw(429, [{"error": {"code": 429, "message": "Quota exceeded.", "details": details}}])

    endpoint.answer_with(busy("0.7s"), "ok")
    assert judge_at(endpoint).ask(QUESTION) == "ok" and endpoint.calls[1].time - endpoint.calls[0].time >= 0.7
    endpoint.answer_with(busy("7200s"))
    assert "'Quota exceeded.'. It asks for a wait of 120 minutes" in str(error_of(judge_at(endpoint).ask, QUESTION))


@pytest.mark.parametrize(
    ("status", "message", "setting"),
    [
        (400, "Unsupported value: 'temperature' does not support 0 with this model.", "temperature"),
        (400, "Unsupported parameter: 'logprobs' is not supported with this model.", "logprobs"),
        (403, "You are not allowed to request logprobs from this model", "logprobs"),
    ],
)
def test_a_reasoning_models_refusal_is_not_blamed_on_the_url_or_the_key(endpoint, status, message, setting):
    endpoint.answer_with(Raw(status, {"error": {"message": message}}))
    said = str(error_of(Examiner(judge_at(endpoint)).yes_probability, photo(), "Is it?"))
    assert f"does not take the setting {setting}" in said and "such as gpt-4.1" in said and "url" not in said


def test_a_seed_that_gemini_refuses_is_left_out_and_that_is_said_once(endpoint):
    def gemini(call):
        lines = [
            f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.'
            for name in ("seed", "top_k")
            if name in call.body
        ]
        return Raw(400, [{"error": {"code": 400, "message": "\n".join(lines)}}]) if lines else "ok"

    endpoint.answer, judge = gemini, judge_at(endpoint)
    asked = [Question(("hello",), Sampling(10, 0.7))]
    first, second = (heard(side_by_side, judge.ask, asked, 2, never_cancel) for _ in range(2))
    assert first[0] == second[0] == ["ok"]
    assert ["seed" in call.body for call in endpoint.calls] == [True, False, False]
    assert "takes no seed" in first[2][0] and second[2] == []
    said = str(error_of(judge_at(endpoint).ask, Question(("hello",), Sampling(10, 0.7, top_k=20))))
    assert "does not take the setting top_k" in said and "url" not in said


def test_a_model_that_only_thinks_is_named_and_its_thinking_can_be_turned_off(endpoint):
    endpoint.answer = lambda call: (
        "ok" if call.body.get("reasoning_effort") == "none" else completion("", reasoning="Well,")
    )
    thinking, direct = judge_at(endpoint), judge_at(endpoint, thinking="false")
    said = str(error_of(thinking.ask, QUESTION))
    assert "qwen3-vl:8b-instruct" in said and "`thinking: false`" in said
    assert direct.ask(QUESTION) == "ok" and direct.identity != thinking.identity


def test_retries_wait_as_long_as_asked(endpoint):
    endpoint.answer_with(Raw(429, headers={"Retry-After": 0.6}), None, Raw(503, headers={"retry-after-ms": 10}), "ok")
    assert judge_at(endpoint).ask(QUESTION) == "ok"
    assert (
        len(endpoint.calls) == 4 and endpoint.calls[1].time - endpoint.calls[0].time >= 0.6
    )  # the backoff is 0.5 at most


def test_retry_after_forms():
    assert asked_wait({"retry-after": formatdate(time.time() + 100, usegmt=True)}) == pytest.approx(100, abs=30)
    assert [asked_wait({"retry-after": text}) for text in ("2.5", "-1", "soon", "nan", "")] == [
        2.5,
        0,
        None,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("answer", "calls", "message"),
    [
        (Raw(500, f"Bearer {KEY}", {"Retry-After": 0}), 3, "HTTP 500.*hidden.*in 3 tries"),
        (Raw(429, "", {"Retry-After": 3600}), 1, "wait of 60 minutes"),
        (Raw(429, {"error": {"code": "insufficient_quota", "message": "Pay."}}), 1, "Add credit"),
        (Raw(401, {"error": {"message": f"Incorrect key: {KEY[:8]}***"}}), 1, r"refused the key \(HTTP 401\). Check"),
        (Raw(404, {"error": {"message": "no model looker"}}), 1, "no model looker.*Check its url"),
        (Raw(200, "<html>"), 1, "other than a chat completion"),
        (Raw(200, {"choices": []}), 1, "other than a chat completion"),
        (Raw(200, "x" * 5_000_000), 1, "over 4 MB"),
    ],
)
def test_faults_of_the_judge(endpoint, answer, calls, message):
    endpoint.answer_with(answer)
    with pytest.raises(Step1XError, match=message):
        raise (error := error_of(judge_at(endpoint, retries=2).ask, QUESTION))
    assert not isinstance(error, NoAnswerError) and len(endpoint.calls) == calls


@pytest.mark.parametrize(
    "answer",
    [
        Raw(400, {"error": {"code": "content_filter", "message": "filtered"}}),
        completion(None, refusal="I will not."),
        completion(None, "content_filter"),
        completion("", "length"),
        {"choices": [{"finish_reason": "content_filter: OTHER"}]},
    ],
)
def test_faults_of_one_question(endpoint, answer):
    endpoint.answer_with(answer)
    assert isinstance(error_of(judge_at(endpoint).ask, QUESTION), NoAnswerError)


def test_a_redirect_is_not_followed(endpoint):
    with running_endpoint() as other:
        endpoint.answer_with(Raw(307, headers={"Location": f"{other.url}/chat/completions"}))
        assert "redirects" in str(error_of(judge_at(endpoint).ask, QUESTION))
        assert other.calls == []


def test_a_reasoning_model_gets_its_own_name_for_the_limit(endpoint):
    message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    endpoint.answer = lambda call: Raw(400, {"error": {"message": message}}) if "max_tokens" in call.body else KEY
    judge = judge_at(endpoint, max_tokens=9000)
    assert [judge.ask(QUESTION), judge.ask(QUESTION)] == ["[hidden]"] * 2
    assert [call.body.get("max_completion_tokens") for call in endpoint.calls] == [None, 9000, 9000]


def test_a_key_in_the_address_is_hidden_too(endpoint):
    endpoint.answer_with(Raw(404, f"unknown {KEY}"))
    assert "hidden" in str(error_of(judge_at(endpoint, url=f"{endpoint.url}?v=1&key={KEY}", key="other").ask, QUESTION))


def test_timeout(endpoint):
    endpoint.answer = endpoint.hang
    assert "no answer in 0.2 seconds, in 2 tries" in str(
        error_of(judge_at(endpoint, timeout=0.2, retries=1).ask, QUESTION)
    )


def test_blanks_from_the_server_do_not_put_off_the_timeout(endpoint):
    endpoint.answer_with(Raw(200, " " * 100, pause=0.1))
    start, said = time.monotonic(), str(error_of(judge_at(endpoint, timeout=0.5, retries=0).ask, QUESTION))
    assert "no answer in 0.5 seconds" in said and time.monotonic() - start < 8


def test_a_proxy_is_used_but_not_for_this_computer(endpoint, monkeypatch):
    with running_endpoint() as proxy:
        proxy.answer_with("through the proxy")
        endpoint.answer_with("direct")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"127.0.0.1:{proxy.server_port}")
        assert judge_at(endpoint).ask(QUESTION) == "direct"
        monkeypatch.setattr("step1x_edit.engine.scoring.judges.endpoint._LOOPBACK", ())
        assert judge_at(endpoint).ask(QUESTION) == "through the proxy"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_the_systems_certificates_are_trusted_and_no_others(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=judge -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    with running_endpoint(tls) as endpoint:
        endpoint.answer_with("ok")
        assert "SSLError" in str(error_of(judge_at(endpoint, retries=0).ask, QUESTION)) and endpoint.calls == []
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert judge_at(endpoint).ask(QUESTION) == "ok"


def test_a_cached_reply_names_the_version_and_serves_any_other(endpoint, tmp_path, monkeypatch):
    endpoint.answer_with("first", "second")
    examiner = Examiner(judge_at(endpoint), cache.ReplyCache(tmp_path))
    examiner.ask(QUESTION, str)
    assert [json.loads(file.read_bytes())["pack_version"] for file in tmp_path.rglob("*.json")] == [VERSION]
    monkeypatch.setattr(cache, "VERSION", "9.9.9")
    assert examiner.ask(QUESTION, str) == "first"


def test_concurrency_is_bounded_however_many_ask(endpoint):
    endpoint.answer = lambda call: time.sleep(0.1) or "ok"
    judge = judge_at(endpoint, concurrency=3)
    assert side_by_side(judge.ask, [QUESTION] * 12, 12, never_cancel) == ["ok"] * 12
    assert 2 <= endpoint.busiest <= 3
    assert len({call.client_port for call in endpoint.calls}) <= 3


def test_calls_reuse_one_connection_and_carry_no_cookies(endpoint):
    endpoint.answer_with(Raw(200, completion("ok"), {"Set-Cookie": "a=b"}))
    judge = judge_at(endpoint, url=endpoint.url.replace("127.0.0.1", "localhost"), retries=0)
    assert [judge.ask(QUESTION) for _ in range(3)] + side_by_side(judge.ask, [QUESTION], 1, never_cancel) == ["ok"] * 4
    assert len({call.client_port for call in endpoint.calls}) == 1
    assert not any("Cookie" in call.headers for call in endpoint.calls)


def test_a_connection_that_the_server_closed_is_replaced(endpoint):
    endpoint.answer_with("ok")
    judge = judge_at(endpoint, retries=1)
    judge.ask(QUESTION)
    endpoint.drop_connections()
    assert judge.ask(QUESTION) == "ok" and len({call.client_port for call in endpoint.calls}) == 2


def test_a_collected_judge_leaves_no_connection_or_thread(endpoint):
    endpoint.answer_with("ok")
    before = set(threading.enumerate())
    judge = judge_at(endpoint)
    judge.ask(QUESTION)
    assert endpoint.connections
    del judge
    gc.collect()
    assert soon(lambda: not endpoint.connections and set(threading.enumerate()) <= before)


_KEEPS_A_JUDGE = """
import sys
from step1x_edit.engine.scoring.judges import endpoint, judge, settings
kept = endpoint.Endpoint(settings.endpoint_from("a", {"url": sys.argv[1], "model": "m"}, "here"))
print(kept.ask(judge.Question(("hello",), judge.Sampling(10))))
"""


def test_an_open_judge_lets_the_process_exit_quietly(endpoint):
    endpoint.answer_with("ok")
    run = subprocess.run(
        [sys.executable, "-c", _KEEPS_A_JUDGE, endpoint.url], capture_output=True, text=True, timeout=60
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "ok\n", "")


def test_a_judge_still_works_after_a_cancel(endpoint):
    def cancel_once_asked():
        if endpoint.calls:
            raise KeyboardInterrupt

    endpoint.answer = endpoint.hang
    judge, start = judge_at(endpoint, concurrency=1), time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        judge.ask(QUESTION, cancel_once_asked)
    endpoint.answer_with("ok")
    assert judge.ask(QUESTION) == "ok" and time.monotonic() - start < 10


@pytest.mark.parametrize("waits_for", ["a reply", "a retry"])
def test_cancel_stops_every_call(endpoint, waits_for):
    endpoint.answer = endpoint.hang if waits_for == "a reply" else lambda call: Raw(429, "", {"Retry-After": 200})

    def cancel_once_asked():
        if endpoint.calls:
            raise KeyboardInterrupt

    judge = judge_at(endpoint, concurrency=2)
    with pytest.raises(KeyboardInterrupt):
        side_by_side(judge.ask, [QUESTION] * 9, 4, cancel_once_asked)
    assert len(endpoint.calls) <= 4 and (waits_for == "a retry" or endpoint.busy)


SETTINGS = """version: 1
judges:
  4.10:  # a comment
    url: http://localhost:11434
    model: 4.10
    Key-Env: SOME_KEY
    timeout: 30
  本地:
    path: models/a b
    protocol: editscore
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gbk", "\r\n")]
)
def test_settings_as_editors_save_them(tmp_path, encoding, newline):
    (tmp_path / "judges.yaml").write_text(SETTINGS, encoding=encoding, newline=newline)
    hosted, local = named_judges(tmp_path).values()
    assert (hosted.name, hosted.model, hosted.timeout) == ("4.10", "4.10", 30)
    assert hosted.url == "http://localhost:11434/v1/chat/completions"
    assert (local.name, local.path, local.protocol) == ("本地", tmp_path / "models" / "a b", "editscore")
    assert "SOME_KEY, which is not set" in str(error_of(open_judge, hosted))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (f"key: '{KEY}", "not valid YAML at line"),
        (f"\tkey: {KEY}", "not valid YAML"),
        (f"{KEY}: x", "not known"),
        (f"key_env: {KEY}", "that its key_env names"),
        (f"key: {KEY} x", "a space"),
        (f"key: {KEY}\n    key: x", "Line 6 .* repeats"),
        (f"timeout: {KEY}", "wrong timeout"),
        ("timeout: nan", "wrong timeout"),
        ("retries: 1.5", "wrong retries"),
        (f"thinking: {KEY}", "true or false"),
        ("input_price: 2", "only one of input_price and output_price"),
        ("name: other", "not known"),
        (f"key: [{KEY}]", "several values"),
        (f"key: {KEY}\n    key_env: A", "both key and key_env"),
        (f"key: x\n{KEY}: x", "only `version` and `judges`"),
        (f"key: x\n  b: {KEY}", "as `NAME:`"),
        (f"key: x\n  b:\n    model: m\n    ulr: {KEY}", "not known.*url, model"),
        (f"key: x\n  b:\n    model: m\n    url: http://localhost:{KEY}", "not an address"),
        (f"key: x\n  b:\n    path: p\n    key: {KEY}", "not known.*path, adapter, protocol"),
        ("key: x\n  b:\n    path: p\n    protocol: gpt", "Choose from qwen"),
        ("concurrency: 100000", "from 1 to 256"),
        ("protocol: other", ", ".join(PROTOCOLS)),
        (f"key: x\n  b:\n    model: m\n    url: http://me:{KEY}@localhost/v1", "password in its url"),
        (f"key: x\n  b:\n    model: m\n    url: {KEY}", "not an address"),
        ("key: x\n  b:\n    model: m", "both a url and a model"),
        ("key: x\nversion: 2", "Update the pack"),
    ],
)
def test_bad_settings_are_explained_without_quoting_them(tmp_path, lines, message):
    (tmp_path / "judges.yaml").write_text(f"judges:\n  a:\n    url: http://localhost/v1\n    model: m\n    {lines}\n")
    with pytest.raises(Step1XError, match=message):
        raise (error := error_of(lambda: open_judge(find_judge("a", tmp_path, []))))
    assert error.__context__ is None


@pytest.mark.parametrize("text", ["", "# none yet", "version: 1\njudges:"])
def test_settings_may_name_no_judge(tmp_path, text):
    (tmp_path / "judges.yaml").write_text(text)
    assert named_judges(tmp_path) == {}


def test_settings_keep_their_defaults_and_the_spelling_of_the_url():
    settings = endpoint_from("a", {"url": " http://LocalHost:80/v1/ ", "model": "m", "retries": "0"}, "here")
    assert settings == EndpointSettings("a", "http://LocalHost:80/v1/chat/completions", "m", retries=0)


def test_bad_variables_are_explained_without_quoting_them(tmp_path, monkeypatch):
    for name, value in {"URL": "http://localhost", "MODEL": "m", "KEY": KEY, "PROTOCOL": KEY}.items():
        monkeypatch.setenv(f"STEP1X_JUDGE_{name}", value)
    error = error_of(named_judges, tmp_path)
    assert "STEP1X_JUDGE_URL" in str(error) and "Choose from gpt" in str(error) and error.__context__ is None


def test_a_judge_from_the_environment_and_no_other(tmp_path, monkeypatch, endpoint):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert named_judges(tmp_path) == {}
    for name, value in {"URL": endpoint.url, "MODEL": "looker", "KEY": KEY}.items():
        monkeypatch.setenv(f"STEP1X_JUDGE_{name}", value)
    settings = find_judge("environment", tmp_path, [])
    endpoint.answer_with("ok")
    assert open_judge(settings).ask(QUESTION) == "ok"
    assert KEY not in repr(settings) + repr(open_judge(settings)) + repr(open_judge(settings).identity)
