"""Scoring, best of N and reflection, in a real server and from the command line."""

import json
import threading

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.hub.catalogue import JUDGES
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.engine.imaging.tensors import to_tensor
from step1x_edit.engine.scoring.judges.registry import find_judge, open_judge
from step1x_edit.engine.scoring.reflection import critic
from step1x_edit.model_loaders.judges import EncoderJudge
from step1x_edit.nodes.editing import choose
from step1x_edit.nodes.editing.reflect import Step1XReflect
from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.graphs import Choosing, needed_for, node
from step1x_edit.workbench.client.install import home_folder
from support.graphs import latent_of, mini_graph, pictures_of
from support.judges import KEY, Raw, brightness, likes_bright, rating
from support.photos import photo

SOURCE = photo("coffee", (160, 120))


def lit(factor):
    return ImageEnhance.Brightness(SOURCE).enhance(factor)


def judged(server, kind, results, **inputs):
    graph = {"judge": node("Step1XLoadJudge", judge_name="loopback")}
    for name, picture in {"source": SOURCE, **dict(enumerate(results))}.items():
        graph[str(name)] = node("LoadImage", image=server.upload(to_png(picture)))
    batch = ["0", 0]
    for index in range(1, len(results)):
        graph[f"batch {index}"] = node("ImageBatch", image1=batch, image2=[str(index), 0])
        batch = [f"batch {index}", 0]
    given = {"judge": ["judge", 0], "source": ["source", 0], "instruction": "make it brighter", "rubric": "builtin"}
    graph["it"] = node(kind, **given, **{"edited" if kind == "Step1XScore" else "candidates": batch}, **inputs)
    return graph


def showing(graph, output):
    return graph | {"shown": node("PreviewAny", source=["it", output])}


def report_of(result):
    return result.gathered("step1x_reports")[-1]


def badges_in(result):
    return [entry["title"] for card in result.gathered("step1x_cards") for entry in card["entries"] if entry["best"]]


def test_a_failure_is_counted_apart_blocks_its_number_and_is_asked_again(server, endpoint):
    endpoint.answer = lambda call: "Too dark to say." if brightness(call.pictures[-1]) < 0.3 else rating(4, 9)
    graph = judged(server, "Step1XScore", [lit(1.5), lit(0.5), SOURCE])
    result = server.run(graph)
    report = report_of(result)
    assert (report["overall"], report["failed"]) == (4, 1)
    assert [picture["overall"] for picture in report["pictures"]] == [4, None, 4]
    assert report["pictures"][1]["failures"][0]["reply"] == "Too dark to say."
    unchanged, failed = result.warnings
    assert unchanged.startswith("Image 3: Nothing changed") and failed.startswith("Image 2: No score")
    with pytest.raises(Step1XError, match=r"gave no score.*Too dark"):
        server.run(showing(graph, 2))
    endpoint.calls.clear()
    endpoint.answer_with(rating(1, 1))
    assert server.run(showing(graph, 2)).outputs["shown"]["text"] == ["4.0", "1.0", "4.0"]
    assert len(endpoint.calls) == 2


def test_an_unchanged_or_broken_result_never_wins(server, endpoint):
    noise = Image.fromarray(np.random.default_rng(0).integers(128, 256, (120, 160, 3), dtype=np.uint8))
    results = [Image.new("RGB", SOURCE.size, "white"), lit(0.4), SOURCE, noise, lit(0.7)]  # the faulty are brightest
    graph = judged(server, "Step1XBestOf", results)
    graph |= {name: node("PreviewImage", images=["it", slot]) for slot, name in enumerate(["best", "ranked"])}
    result = server.run(graph)
    ranked = [(each["index"], each["fault"]) for each in report_of(result)["ranked"]]
    assert ranked == [(4, None), (1, None), (0, "blank"), (2, "unchanged"), (3, "noise")]
    assert pictures_of(server, result, "best") == [results[4]] and len(endpoint.calls) == 4
    assert pictures_of(server, result, "ranked") == [results[index] for index, _ in ranked]
    with pytest.raises(Step1XError, match=r"None of the 2 tries.*blank.*Nothing changed"):
        server.run(judged(server, "Step1XBestOf", results[:3:2]))


def test_a_scored_try_beats_an_unscored_one_and_no_score_is_said(server, endpoint):
    endpoint.answer = lambda call: rating(0, 0) if brightness(call.pictures[-1]) < 0.2 else "?"
    assert report_of(server.run(judged(server, "Step1XBestOf", [lit(1.4), lit(0.3)])))["best"] == 1
    result = server.run(judged(server, "Step1XBestOf", [SOURCE, lit(1.4)]))
    assert "could not score any try" in result.warnings[0]
    assert (report_of(result)["best"], report_of(result)["kept"]) == (None, 1) and not badges_in(result)


def test_tries_are_the_single_seeds_from_one_encoding(server):
    graph = mini_graph(server, SOURCE, seed=2**64 - 1)
    graph["sampler"]["inputs"]["tries"] = 3
    tries = latent_of(server, graph)
    assert not tries[0].equal(tries[1])
    for index, seed in enumerate([2**64 - 1, 0, 1]):
        assert latent_of(server, mini_graph(server, SOURCE, seed=seed)).equal(tries[index : index + 1])


def test_restore_node_warns_when_nothing_changed(server):
    graph = judged(server, "Step1XScore", [SOURCE])
    graph["it"] = node("Step1XRestore", source=["source", 0], edited=["0", 0])
    result = server.run(needed_for(graph | {"shown": node("PreviewImage", images=["it", 0])}, "shown"))
    assert result.warnings[0].startswith("Nothing changed")


def test_no_key_or_address_reaches_a_picture_the_history_or_the_log(server, endpoint):
    graph = judged(server, "Step1XBestOf", [lit(1.3)]) | {
        "saved": node("SaveImage", images=["it", 0], filename_prefix="k")
    }
    saved = server.fetch(server.run(graph).outputs["saved"]["images"][0])
    endpoint.answer = lambda call: Raw(500, json.dumps(call.headers))
    with pytest.raises(Step1XError, match="HTTP 500") as caught:
        server.run(judged(server, "Step1XScore", [lit(1.2)]))
    seen = [server.request("GET", route).content for route in ("/history", "/object_info", "/internal/logs")]
    seen += [saved, server.log.read_bytes(), str(caught.value).encode()]
    seen += [file.read_bytes() for file in (home_folder() / "replies").rglob("*.json")]
    assert b"loopback" in saved and not [data for data in seen if KEY.encode() in data or endpoint.url.encode() in data]
    assert endpoint.calls[0].headers["Authorization"] == f"Bearer {KEY}"


def test_the_settings_folder_is_one_that_comfyui_does_not_serve(server, monkeypatch):
    monkeypatch.delenv("STEP1X_HOME")
    folder = home_folder(server.log.parent / "user")
    folder.mkdir()
    (folder / "judges.yaml").write_text(KEY)
    for user in ("default", folder.name):
        for route in ("judges.yaml", f"..%2F{folder.name}%2Fjudges.yaml"):
            assert KEY not in server.request("GET", f"/userdata/{route}", headers={"comfy-user": user}).text


@pytest.mark.parametrize("linked", [False, True])
def test_a_workflow_can_only_name_a_judge(server, endpoint, tmp_path, linked):
    (tmp_path / "config.json").write_text("{}")
    for name in (endpoint.url, str(tmp_path), "../diffusers/pipeline-v1p2/vae"):
        graph = judged(server, "Step1XScore", [lit(1.1)]) | {"name": node("PrimitiveString", value=name)}
        graph["judge"]["inputs"] = {"judge_name": ["name", 0] if linked else name, "url": endpoint.url}
        with pytest.raises(Step1XError, match=r"There is no judge|type mismatch"):
            server.run(graph)
    assert endpoint.calls == []


def test_broken_settings_leave_the_nodes_and_name_the_fault(server, endpoint):
    (home_folder() / "judges.yaml").write_text("judges: [")
    assert server.choices("Step1XLoadJudge", "judge_name") == list(JUDGES)
    with pytest.raises(Step1XError, match="not valid YAML"):
        server.run(judged(server, "Step1XScore", [lit(1.1)]))


def test_cancel_while_the_judge_is_silent(server, endpoint):
    def cancel_and_hang(call):
        threading.Thread(target=server.request, args=("POST", "/interrupt")).start()
        return endpoint.hang()

    endpoint.answer = cancel_and_hang
    graph = judged(server, "Step1XScore", [lit(1.25)])
    with pytest.raises(Step1XError, match="cancelled"):
        server.run(graph)
    assert endpoint.busy
    endpoint.answer = likes_bright
    assert report_of(server.run(graph))["pq"] == 8


def test_measure_node(server, small_clip, dinov2, models):
    (models / "metrics").mkdir(exist_ok=True)
    for name, folder in (("small-clip", small_clip), ("dinov2", dinov2)):
        (models / "metrics" / name).unlink(missing_ok=True)
        (models / "metrics" / name).symlink_to(folder)
    graph = judged(server, "Step1XScore", [SOURCE, lit(0.5)])
    graph["it"] = node("Step1XMeasure", source=["source", 0], edited=["batch 1", 0])
    same, dark = report_of(server.run(needed_for(graph, "it")))["pictures"]
    assert same == {
        "l1": 0,
        "l2": 0,
        "psnr": None,
        "ssim": pytest.approx(1),
        "drift": 0,
        "cast": pytest.approx(0, abs=1e-6),
        "changed": 0,
    }
    assert dark["l1"] == pytest.approx(np.asarray(SOURCE).mean() / 510, abs=0.002)
    with pytest.raises(Step1XError, match=r"clip_i was not measured.*Needs a CLIP"):
        server.run(needed_for(showing(graph, 8), "shown"))
    graph["mask"] = node("SolidMask", value=1.0, width=8, height=8)
    graph["it"]["inputs"] |= {"target": ["1", 0], "mask": ["mask", 0], "caption": "a cup"}
    graph["it"]["inputs"] |= {"clip_model": "small-clip", "dino_model": "dinov2"}
    dark = report_of(server.run(needed_for(graph, "it")))["pictures"][1]
    assert len(dark) == 12 and [dark[name] for name in ("clip_i", "dino", "region_accuracy")] == pytest.approx([1] * 3)


@pytest.mark.parametrize(("size", "warnings"), [((128, 96), 0), ((120, 160), 1)])
def test_measuring_warns_of_another_shape_but_not_of_another_size(server, size, warnings):
    graph = judged(server, "Step1XScore", [SOURCE.resize(size)])
    graph["it"] = node("Step1XMeasure", source=["source", 0], edited=["0", 0])
    result = server.run(needed_for(graph, "it"))
    assert report_of(result)["pictures"][0]["psnr"] > 25
    assert ["the source is 160 x 120" in each for each in result.warnings] == [True] * warnings


def test_ask_node_with_smolvlm(server, endpoint, smolvlm):
    (home_folder() / "judges.yaml").write_text(json.dumps({"judges": {"smol": {"path": str(smolvlm)}}}))
    graph = {
        "judge": node("Step1XLoadJudge", judge_name="smol"),
        "image": node("LoadImage", image=server.upload(to_png(photo("chelsea")))),
        "it": node("Step1XAsk", judge=["judge", 0], image=["image", 0], question="Is there a cat?"),
    }
    assert server.run(showing(graph, 1)).outputs["shown"]["text"] == ["True"]


def reflected(server, endpoint, verdicts, rounds=4, instruction="like noon", **answers):
    answers["decide"] = lambda: verdicts.pop(0) if len(verdicts) > 1 else verdicts[0]
    endpoint.answer = lambda call: answers[call.kind]() if call.kind in answers else likes_bright(call)
    how = Choosing("loopback", think=True, rounds=rounds, rubric="builtin")
    graph = mini_graph(server, SOURCE, instruction, choosing=how, seed=len(endpoint.url) + endpoint.server_port)
    result = server.run(graph | {"all": node("PreviewImage", images=["edit", 1])})
    return result, report_of(result), pictures_of(server, result, "all")


def test_reflection_refines_the_result_retries_from_the_source_and_keeps_the_best(server, endpoint):
    verdicts = [
        "<#Think> More. <#Reflection> brighten the picture",
        "<#Think> No. <#Failed>",
        "<#Think> Ok. <#Success>",
    ]
    result, trace, pictures = reflected(server, endpoint, verdicts)
    steps = [(each["starts_from"], each["instruction"], each["action"]) for each in trace["rounds"]]
    assert steps == [
        (None, "make it brighter", "refine"),
        (0, "brighten the picture", "retry"),
        (None, "make it brighter", "accept"),
    ]
    assert brightness(pictures[1]) > brightness(pictures[0]) + 0.05 > brightness(SOURCE) + 0.1
    assert (trace["best"], pictures_of(server, result)) == (1, [pictures[1]])
    assert [call.kind for call in endpoint.calls if "like noon" in call.text] == ["think"]
    assert all(call.pictures[0].size == SOURCE.size for call in endpoint.calls)
    assert len({each["seed"] for each in trace["rounds"]}) == 3 and result.warnings == []


def test_reflection_is_bounded_when_replies_make_no_sense(server, endpoint):
    result, trace, _ = reflected(server, endpoint, ["Hm."], 2, "像中午", sc=lambda: rating(5, 5))
    assert [each["action"] for each in trace["rounds"]] == ["none"] * 2
    assert trace["best"] == 1  # the later of equals
    assert sum(call.kind == "decide" for call in endpoint.calls) == 6 and "in Chinese" in endpoint.calls[0].text
    assert "no usable answer to decide" in result.warnings[0]


def test_reflection_without_a_verdict_calls_no_round_best_and_asks_again_next_time(server, endpoint):
    graph = mini_graph(
        server, SOURCE, choosing=Choosing("loopback", rounds=1, rubric="builtin"), seed=endpoint.server_port
    )
    endpoint.answer_with("Hm.")
    assert not badges_in(server.run(graph))
    endpoint.answer = likes_bright
    mended = server.run(graph)
    assert len(badges_in(mended)) == 1 and report_of(mended)["rounds"][0]["action"] == "accept"


def test_reflection_keeps_its_pictures_when_the_judge_goes_down(server, endpoint):
    result, trace, pictures = reflected(server, endpoint, ["<#Think> No. <#Failed>", Raw(503)])
    assert len(pictures) == len(trace["rounds"]) == 2
    assert "Stopped in round 2" in result.warnings[0]
    assert [each["action"] for each in trace["rounds"]] == ["retry", "stopped"]
    assert result.gathered("step1x_cards")[0]["entries"][-1]["title"] == "Round 2, from the source: Stopped"


def test_reflection_with_the_encoder_alone(endpoint, model_for, clip, vae, monkeypatch):
    monkeypatch.setattr(critic, "_MAX_TOKENS", 3)  # random weights never stop
    given = {
        "model": model_for("v1.2"),
        "clip": clip,
        "vae": vae,
        "image": to_tensor(SOURCE)[None],
        "instruction": "like noon",
    }
    best, _, trace, *_ = Step1XReflect.execute(
        True, 1, rubric="builtin", **given, size=64, steps=1, cfg=1.0, preamble="Edit:"
    ).args
    trace = json.loads(trace)
    assert best.shape == (1, 120, 160, 3) and trace["judge"]["model"] == "qwen.safetensors"
    assert trace["rounds"][0]["instruction"] == trace["rewritten"] != "like noon"
    assert trace["rounds"][0]["score"]["overall"] is None and endpoint.calls == []


@pytest.mark.sweep
def test_command_thinks_and_keeps_the_best_on_its_own_server(endpoint, tmp_path, capsys, monkeypatch):
    SOURCE.save(tmp_path / "in.png")
    monkeypatch.setenv("MY_KEY", "another-key")
    command = ["edit", str(tmp_path / "in.png"), "like noon", "-o", str(tmp_path / "out.png"), "--model", "mini"]
    command += ["--size", "128", "--steps", "2", "--think", "--best-of", "2", "--rubric", "builtin"]
    assert main([*command, "--judge-url", endpoint.url, "--judge-model", "m", "--judge-key-env", "MY_KEY"]) == 0
    said = capsys.readouterr().err
    assert "rewritten: make it brighter" in said and "(kept), overall" in said
    assert brightness(Image.open(tmp_path / "out.png")) > brightness(SOURCE) + 0.05
    assert {call.headers["Authorization"] for call in endpoint.calls} == {"Bearer another-key"}


def test_an_editscore_judge_of_any_name_leaves_the_thinking_to_the_encoder(endpoint, model_for, clip, vae, monkeypatch):
    (home_folder() / "judges.yaml").write_text(endpoint.settings(protocol="editscore"))
    judge, thinkers = open_judge(find_judge("loopback", home_folder(), [])), []
    reworded = "make it brighter", {"step1x_cards": [], "step1x_reports": []}
    monkeypatch.setattr(choose, "rewording", lambda thinker, *_: thinkers.append(thinker) or reworded)
    endpoint.answer_with(rating(20, 20))
    given = {"model": model_for("v1.2"), "clip": clip, "vae": vae, "image": to_tensor(SOURCE)[None], "size": 64}
    choose.Step1XChoose.execute(True, 2, judge, "builtin", **given, instruction="like noon", steps=1, preamble="Edit:")
    assert [type(each) for each in thinkers] == [EncoderJudge]
    assert all("like noon" in call.text for call in endpoint.calls if call.kind == "sc") and endpoint.calls


def test_command_reflects_on_a_folder(server, endpoint, tmp_path):
    for name in ("a", "b"):
        SOURCE.save(tmp_path / f"{name}.png")
    command = ["edit", str(tmp_path), "make it brighter", "-o", str(tmp_path / "out"), "--server", server.url]
    assert (
        main(
            [
                *command,
                "--model",
                "mini",
                "--size",
                "128",
                "--reflect",
                "2",
                "--judge",
                "loopback",
                "--rubric",
                "builtin",
            ]
        )
        == 0
    )
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == [".step1x", ".step1x.lock", "a.png", "b.png"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--judge", "loopback"], "only with --best-of"),
        (["--reflect", "2", "--save-latent", "x"], "--save-latent cannot"),
        (["--best-of", "2", "--server", "127.0.0.1:1"], "a name that the server knows"),
    ],
)
def test_command_refuses_options_that_would_do_nothing(endpoint, capsys, more, message):
    assert main(["edit", "in.png", "add a hat", "-o", "out.png", *more]) == 1
    assert message in capsys.readouterr().err
