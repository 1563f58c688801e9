"""Published texts and downloads, against a hub on loopback."""

import hashlib
import os
import random
import shutil
from dataclasses import replace
from email.utils import formatdate
from pathlib import Path

import comfy.model_management
import filelock
import huggingface_hub
import pytest
import torch

from step1x_edit.engine.common import atomic
from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import CLIP_MODEL, EditOptions
from step1x_edit.engine.encoder.prompt import build_prompt
from step1x_edit.engine.hub import catalogue, texts
from step1x_edit.engine.hub.download import download
from step1x_edit.engine.hub.meter import DownloadMeter
from step1x_edit.engine.pipeline.encode import encode_edit
from step1x_edit.engine.releases import V1_1, V1_2
from step1x_edit.engine.scoring.metrics.embeddings import Clip, cache_in
from step1x_edit.nodes.download import Step1XDownload
from step1x_edit.nodes.editor import agreement
from step1x_edit.nodes.judges import Step1XLoadJudge
from step1x_edit.nodes.measure import metric_model
from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import model_folders
from support.hub import COMMIT, DROP, Watching, point_at, running_hub
from support.notices import heard, shown
from support.shared import needs_real_texts

MB = 2**20
SOURCE = b'raise SystemExit("never run")\nPREFIX = """Stand-in\n\nUser Prompt:"""\n'
TEXT = "Stand-in\n\nUser Prompt:"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


STAND_IN = texts.PublishedText(
    "stand-in", texts.SourceFile("a/b", "c0", "d/e.py", sha256(SOURCE)), "PREFIX", sha256(TEXT.encode())
)


@pytest.fixture
def hub(monkeypatch):
    with running_hub() as hub:
        point_at(hub, monkeypatch)
        hub.plain["/a/b/c0/d/e.py"] = SOURCE
        for release, bundle in catalogue.BUNDLES.items():
            monkeypatch.setitem(catalogue.BUNDLES, release, replace(bundle, published_texts=(STAND_IN,)))
            for item in bundle.items:
                if isinstance(item, catalogue.HubFile):
                    data = random.Random(item.path).randbytes(3 * MB + 5)
                    hub.repositories.setdefault(item.repository, {})[item.path] = data
        names = ["model_index.json", "transformer/a.safetensors", "text_encoder/b.safetensors", "vae/config.json"]
        names += ["README.md", "assets/big.mp4", "vae/../../../out.json", "vae/weights.bin"]
        hub.repositories["stepfun-ai/Step1X-Edit-v1p2"] = {name: name.encode() for name in names}
        yield hub


def fetch(models, release="v1.1", progress=lambda *args: None, watcher=None):
    bundle, watcher = catalogue.BUNDLES[release], watcher or Watching(progress)
    return download(bundle, lambda kind: model_folders(models, kind), texts.folder_in(models), watcher)


def visible(folder):
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("[!.]*") if file.is_file())


def test_a_text_is_fetched_once_and_never_run(hub, tmp_path):
    assert texts.load(STAND_IN, tmp_path) == TEXT
    hub.plain.clear()
    assert texts.load(STAND_IN, tmp_path) == TEXT


def test_the_mirror_is_tried_when_the_first_address_fails(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(texts.SourceFile, "download_urls", lambda _: [f"{hub.url}/no", f"{hub.url}/a/b/c0/d/e.py"])
    assert texts.load(STAND_IN, tmp_path) == TEXT


@pytest.mark.parametrize(("served", "reason"), [({}, "HTTP 404"), ({"/a/b/c0/d/e.py": SOURCE + b"#"}, "its SHA-256")])
def test_a_failed_fetch_gives_the_address_and_the_folder(hub, tmp_path, served, reason):
    hub.plain = served
    with pytest.raises(Step1XError, match=reason) as error:
        texts.load(STAND_IN, tmp_path)
    assert f"Save {STAND_IN.source.url} in the folder {tmp_path}" in str(error.value)
    assert visible(tmp_path) == []


def test_a_source_saved_by_a_browser_on_windows_is_accepted(tmp_path):
    (tmp_path / "e.py.txt").write_bytes(b"\xef\xbb\xbf" + SOURCE.replace(b"\n", b"\r\n"))
    assert texts.load(STAND_IN, tmp_path) == TEXT


@pytest.mark.parametrize("saved", [SOURCE.replace(b"Stand", b"Sit"), b"<html>", b"\0\xff"])
def test_a_saved_text_that_fails_its_hash_is_refused(tmp_path, saved):
    (tmp_path / "e.py").write_bytes(saved)
    with pytest.raises(Step1XError, match=r"SHA-256\. Delete the file"):
        texts.load(STAND_IN, tmp_path)


@needs_real_texts
def test_the_real_texts():
    folder = Path(os.environ["STEP1X_REAL_TEXTS"])
    for release, characters, dropped in ((V1_1, 1058, 217), (V1_2, 449, 90)):
        assert sha256((folder / release.preamble.source.name).read_bytes()) == release.preamble.source.sha256
        preamble = texts.load(release.preamble, folder)
        prompt = build_prompt(release, preamble, "x", (2, 2))
        assert (len(preamble), prompt.dropped, prompt.ids[dropped]) == (characters, dropped, 25)
    assert texts.load(texts.TEXT_TO_IMAGE_NEGATIVE, folder)


def test_command_downloads_a_release_once(hub, tmp_path, capsys):
    assert main(["download", "v1.1", "--precision", "bf16", "--models-dir", str(tmp_path)]) == 0
    assert visible(tmp_path) == [
        "diffusion_models/step1x-edit-v1p1-official.safetensors",
        "step1x_edit/texts/e.py",
        "text_encoders/qwen_2.5_vl_7b.safetensors",
        "vae/vae.safetensors",
    ]
    published = hub.repositories["stepfun-ai/Step1X-Edit"]["vae.safetensors"]
    assert (tmp_path / "vae" / "vae.safetensors").read_bytes() == published
    assert "v1.1 is ready" in capsys.readouterr().out
    assert fetch(tmp_path) == []
    assert [file.name for file in fetch(tmp_path, "v1.0")] == ["step1x-edit-i1258.safetensors"]


@pytest.mark.sweep
def test_clip_is_not_asked_for_again_once_a_command_has_it(hub, tmp_path, small_clip, step1x, monkeypatch):
    import folder_paths

    files = {file.name: file.read_bytes() for file in small_clip.iterdir()}
    hub.repositories |= dict.fromkeys(catalogue.METRIC_MODELS, files | {"pytorch_model.bin": b"the same, pickled"})
    assert "ready" in step1x("download", "--metrics", "--models-dir", tmp_path / "ours")
    assert not list(tmp_path.rglob("*.bin"))
    repository = cache_in(tmp_path / "theirs") / "models--openai--clip-vit-base-patch32"  # as transformers leaves it
    shutil.copytree(small_clip, repository / "snapshots" / COMMIT)
    atomic.write_bytes(repository / "refs" / "main", COMMIT.encode())
    requests = []
    hub.fault = requests.append
    for models in ("ours", "theirs"):
        monkeypatch.setattr(folder_paths, "models_dir", str(tmp_path / models))
        assert metric_model(Clip, CLIP_MODEL, "clip-vit-base-patch32").name == "clip-vit-base-patch32"
    assert requests == []


def test_a_leftover_beside_a_judges_file_does_not_send_its_loader_to_the_hub(hub, tmp_path, monkeypatch):
    import folder_paths

    monkeypatch.setattr(folder_paths, "models_dir", str(tmp_path))
    folder, requests = tmp_path / "judges" / "SmolVLM-256M-Instruct", []
    for name in ("config.json", "model.safetensors", "model.safetensors.0123456789ab.part"):
        atomic.write_bytes(folder / name, b"{}")
    hub.fault = requests.append
    assert Step1XLoadJudge.execute(judge_name=folder.name)[0].identity.name == folder.name and requests == []


def test_node_downloads_only_a_pipelines_own_files(hub, tmp_path, monkeypatch):
    import folder_paths

    monkeypatch.setattr(folder_paths, "models_dir", str(tmp_path))
    monkeypatch.setitem(folder_paths.folder_names_and_paths, "diffusers", ([str(tmp_path / "diffusers")], set()))
    before = Step1XDownload.fingerprint_inputs(release="v1.2")
    monkeypatch.setattr(agreement, "ask", lambda *_: "yes")  # tests/nodes/test_first_run.py has the real question
    assert Step1XDownload.execute("v1.2").result == ("Step1X-Edit-v1p2",) * 3
    assert visible(tmp_path / "diffusers") == [
        f"Step1X-Edit-v1p2/{name}"
        for name in ("model_index.json", "text_encoder/b.safetensors", "transformer/a.safetensors", "vae/config.json")
    ]
    assert not (tmp_path / "out.json").exists()
    assert (cached := Step1XDownload.fingerprint_inputs(release="v1.2")) == before
    (tmp_path / "diffusers" / "Step1X-Edit-v1p2" / "transformer" / "a.safetensors").unlink()
    assert Step1XDownload.fingerprint_inputs(release="v1.2") != cached


def test_offline_the_node_says_so_if_the_files_are_there_and_fails_if_not(hub, tmp_path, monkeypatch):
    import folder_paths

    monkeypatch.setattr(folder_paths, "models_dir", str(tmp_path))
    for kind in ("diffusion_models", "text_encoders", "vae"):
        monkeypatch.setitem(folder_paths.folder_names_and_paths, kind, ([str(tmp_path / kind)], set()))
    names = tuple(file.name for file in fetch(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    offline = Step1XDownload.execute("v1.1")
    assert offline.result == names and "were not compared" in shown(offline.ui, "note")[0]
    (tmp_path / "vae" / names[2]).unlink()
    with pytest.raises(Step1XError, match="Cannot ask"):
        Step1XDownload.execute("v1.1")
    assert hub.clock.now == 0


def test_node_takes_no_free_address(server):
    with pytest.raises(Step1XError, match="not in list"):
        server.run({"1": node("Step1XDownload", release="http://127.0.0.1/x")})


def test_a_cancelled_download_resumes_without_fetching_a_byte_twice(hub, tmp_path):
    def cancel(name, done, total):
        if done >= 2 * MB:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, progress=cancel)
    assert not list(tmp_path.rglob("*.safetensors"))
    hub.sent, seen = 0, []
    fetch(tmp_path, progress=lambda name, done, total: seen.append((done, total)))
    assert hub.sent == 3 * (3 * MB + 5) - 2 * MB
    seen = [each for each in seen if each[1]]  # the total is 0 until the hub has answered
    assert seen == sorted(seen) and seen[-1] == (3 * (3 * MB + 5),) * 2


@pytest.mark.parametrize("stalls_after", [10, MB], ids=["in the listing", "in a file"])
def test_cancel_does_not_wait_for_a_stalled_connection(hub, tmp_path, stalls_after):
    hub.stalls_after, seen = stalls_after, []

    def cancel(name, done, total):
        seen.append(done)
        if seen[-3:] == [done] * 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, progress=cancel)
    assert seen[-1] == (MB if stalls_after == MB else 0)
    hub.released.set()
    assert len(fetch(tmp_path)) == 3


def test_cancel_does_not_wait_for_a_stalled_prompt_on_first_use(hub, model_for, clip, tmp_path):
    source = V1_1.preamble.source
    hub.plain[f"/{source.repository}/{source.commit}/{source.path}"], hub.stalls_after = SOURCE, 10
    model = model_for("v1.1")
    comfy.model_management.interrupt_current_processing()
    try:
        with pytest.raises(comfy.model_management.InterruptProcessingException):
            encode_edit(model, clip, torch.zeros(1, 64, 64, 3), "a", EditOptions(size=64), tmp_path)
    finally:
        comfy.model_management.interrupt_current_processing(False)


def test_a_file_that_appears_during_the_download_is_not_replaced(hub, tmp_path):
    mine = tmp_path / "vae" / "vae.safetensors"
    with pytest.raises(Step1XError, match="left as it is"):
        fetch(tmp_path, progress=lambda name, *_: name == mine.name and mine.write_bytes(b"mine"))
    assert mine.read_bytes() == b"mine"


def test_dropped_connections_are_resumed_and_a_dead_one_is_given_up(hub, tmp_path):
    hub.cut_after = 0
    with pytest.raises(Step1XError, match="it will resume"):
        fetch(tmp_path)
    hub.cut_after = MB + 7
    assert len(fetch(tmp_path)) == 3


@pytest.mark.parametrize("place", ["/api/", "/resolve/", "/e.py"], ids=["listing", "weights", "text"])
@pytest.mark.parametrize("fault", [DROP, (503, {})], ids=["no network", "busy"])
def test_ten_minutes_without_the_hub_are_waited_out_and_shown(hub, tmp_path, place, fault):
    hub.fault = lambda request: fault if place in request.path and hub.clock.now < 600 else None
    assert len(fetch(tmp_path, watcher=(watcher := Watching()))) == 3 and len(visible(tmp_path)) == 4
    assert 600 <= hub.clock.now < 620 and watcher.waits[0].give_up_in == 600
    reason = "There is no connection to 127.0.0.1." if fault == DROP else "127.0.0.1 answered HTTP 503."
    assert {str(wait.reason) for wait in watcher.waits} == {reason}


def test_each_outage_has_its_own_ten_minutes_and_a_longer_one_ends_the_download(hub, tmp_path):
    ends = [0]

    def down_after_each_piece(request):
        if "/resolve/" in request.path:
            if hub.clock.now < ends[-1]:
                return DROP
            ends.append(hub.clock.now + (400 if len(ends) < 3 else 700))

    hub.fault, hub.cut_after = down_after_each_piece, MB
    with pytest.raises(Step1XError, match=r"Nothing arrived for 10 minutes.* no connection .* it will resume"):
        fetch(tmp_path)
    assert hub.sent == 3 * MB


@pytest.mark.parametrize("place", ["/api/", "/resolve/"])
@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "900"}, 900),
        ({"Retry-After": formatdate(120, usegmt=True)}, 120),
        ({"RateLimit": '"resolvers";r=0;t=280'}, 280),
        ({"RateLimit": '"api";r=7;t=280, "pages";t=40;r=0'}, 40),
        ({"Retry-After": "soon"}, 1),
    ],
)
def test_the_wait_that_the_hub_asks_for_is_kept(hub, tmp_path, place, headers, seconds):
    faults = [(429, headers)]
    hub.fault = lambda request: faults.pop() if faults and place in request.path else None
    assert len(fetch(tmp_path)) == 3 and hub.clock.now == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("fault", "words"), [((429, {"Retry-After": "86400"}), "1440 minutes"), ((401, {}), "HF_TOKEN"), ((404, {}), "404")]
)
def test_what_waiting_cannot_mend_is_said_at_once(hub, tmp_path, fault, words):
    hub.fault = lambda request: fault
    with pytest.raises(Step1XError, match=words):
        fetch(tmp_path)
    assert hub.clock.now == 0


def test_the_terminal_shows_a_wait_and_cancel_ends_it(hub, tmp_path, capsys):
    class Cancelling(DownloadMeter):
        def waiting(self, wait):
            super().waiting(wait)
            if hub.clock.now > 5:
                raise KeyboardInterrupt

    hub.fault = lambda request: (429, {"Retry-After": "300"}) if "/resolve/" in request.path else None
    with pytest.raises(KeyboardInterrupt), Cancelling() as meter:
        fetch(tmp_path, watcher=meter)
    shown = capsys.readouterr().err
    assert hub.clock.now < 6 and shown.count("answered HTTP 429") == 1 and "trying again in 296 s" in shown


def test_someone_who_is_offline_and_has_the_files_does_not_wait(hub, tmp_path):
    fetch(tmp_path)
    hub.fault = lambda request: DROP
    fetched, _, notes = heard(fetch, tmp_path)
    assert fetched == [] and hub.clock.now == 0 and "were not compared" in notes[0]


def test_every_download_uses_the_hub_librarys_session_and_only_the_hub_gets_the_token(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_mine")
    monkeypatch.setitem(huggingface_hub.get_session().headers, "X-Pass", "for the proxy")
    tokens = {}

    def as_a_proxy(request):
        tokens[request.path.endswith(".py")] = request.headers["Authorization"]
        return None if request.headers["X-Pass"] else (407, {})

    hub.fault = as_a_proxy
    assert len(fetch(tmp_path)) == 3 and tokens == {False: "Bearer hf_mine", True: None}


def test_weights_without_a_published_checksum_are_not_passed_off_as_verified(hub, tmp_path, monkeypatch):
    listing = hub.listing
    monkeypatch.setattr(
        hub,
        "listing",
        lambda name: listing(name) | {"siblings": [f | {"lfs": None} for f in listing(name)["siblings"]]},
    )
    _, warnings, _ = heard(fetch, tmp_path)
    assert len(warnings) == 3 and all("only its size is checked" in text for text in warnings)


def test_a_server_that_ignores_ranges_still_gives_a_whole_file(hub, tmp_path):
    hub.ignores_range, hub.cut_after = True, MB + 7
    with pytest.raises(Step1XError, match="stopped"):
        fetch(tmp_path)
    hub.cut_after = None
    assert len(fetch(tmp_path)) == 3


@pytest.mark.parametrize("lists_only_names", [False, True])
def test_a_corrupt_download_is_not_kept(hub, tmp_path, lists_only_names):
    hub.corrupts, hub.lists_only_names = True, lists_only_names
    with pytest.raises(Step1XError, match="checksum"):
        fetch(tmp_path)
    assert visible(tmp_path) == []


def test_too_little_space_is_refused_before_any_weights_are_fetched(hub, tmp_path):
    hub.listed_sizes["vae.safetensors"] = 10**16
    with pytest.raises(Step1XError, match=r"needs [\d.]+ GB in .* is free"):
        fetch(tmp_path)
    assert hub.sent == 0


def test_a_judge_that_transformers_is_too_old_for_is_refused_first(hub, tmp_path):
    bundle = replace(catalogue.JUDGES[catalogue.DEFAULT_JUDGE], least_transformers=(99, 1))
    with pytest.raises(Step1XError, match=r'-m pip install "transformers>=99\.1"'):
        download(bundle, lambda kind: [tmp_path / kind], tmp_path, Watching())


def test_another_file_of_the_same_name_is_left_alone(hub, tmp_path):
    (tmp_path / "vae").mkdir()
    (tmp_path / "vae" / "vae.safetensors").write_bytes(b"mine")
    with pytest.raises(Step1XError, match="left as it is"):
        fetch(tmp_path)
    assert (tmp_path / "vae" / "vae.safetensors").read_bytes() == b"mine"


def test_a_second_download_of_one_file_is_refused(hub, tmp_path):
    (tmp_path / "vae").mkdir()
    with filelock.FileLock(tmp_path / "vae" / ".vae.safetensors.lock"), pytest.raises(Step1XError, match="already"):
        fetch(tmp_path)


def test_nodes_outputs_can_be_wired_to_the_loaders(server):
    graph = {
        "download": node("Step1XDownload", release="v1.1"),
        "vae": node("Step1XLoadVAE", vae_name=["download", 2]),
        "output": node("PreviewAny", source=["vae", 0]),
    }
    with pytest.raises(Step1XError, match="HF_HUB_OFFLINE is set"):  # so ComfyUI accepted the graph, and ran it
        server.run(graph)
