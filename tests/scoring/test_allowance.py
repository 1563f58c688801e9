"""A run asks before it makes more than 50 calls to an API judge."""

import uuid

import pytest

from step1x_edit import Editor
from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import home_folder
from support.judges import scoring_graph
from support.photos import photo


def answered(server, graph, *answers):
    """Returns the run's result, and each question's calls made, calls needed and limit."""
    questions = {}

    def answer(kind, data):
        if kind == "step1x.question" and data["token"] not in questions:
            questions[data["token"]] = data["made"], data["needed"], data["limit"]
            reply = {"token": data["token"], "answer": answers[len(questions) - 1]}
            server.request("POST", "/step1x_edit/answer", params=reply)

    return server.run(graph, answer), list(questions.values())


def test_fifty_calls_are_made_unasked_and_cached_replies_do_not_count(server, endpoint):
    graph = scoring_graph(server, 16, 9)
    assert answered(server, graph)[1] == [] and len(endpoint.calls) == 50
    graph["score 1"]["inputs"]["passes"] = 16
    graph = scoring_graph(server, 1, 1, 16) | graph
    assert answered(server, graph)[1] == [] and len(endpoint.calls) == 50 + 14 + 32


def test_the_calls_of_all_nodes_count_and_an_agreement_ends_at_its_limit(server, endpoint):
    _, questions = answered(server, scoring_graph(server, 16, 16, 16, 16), "yes", "all")
    assert questions == [(32, 64, 100), (96, 128, 200)] and len(endpoint.calls) == 128


def test_a_refusal_skips_the_rest_of_a_list_and_the_next_run_goes_on(server, endpoint):
    graph = scoring_graph(server, 16)
    picture = server.upload(to_png(photo("coffee", (64, 48))))
    graph["image"] = node("LoadImage", image=picture)
    graph["list"] = node("Step1XPairInstructions", images=["image", 0], instructions=f"{uuid.uuid4()}\nb\nc")
    graph["score 0"]["inputs"] |= {"edited": ["list", 0], "instruction": ["list", 1]}
    result, questions = answered(server, graph, "no")
    assert questions == [(48, 64, 100)] and len(endpoint.calls) == 48  # the image's quality is asked about only once
    assert "were not allowed" in result.notes[-1] and len(result.gathered("step1x_cards")) == 2
    result, questions = answered(server, graph)
    assert questions == [] and len(endpoint.calls) == 64 and len(result.gathered("step1x_cards")) == 3


def test_calls_that_cannot_be_foreseen_are_stopped_too(server, endpoint):
    (home_folder() / "judges.yaml").write_text(endpoint.settings(ask_after=5))
    endpoint.answer_with("No idea.")  # so each of the four questions is tried three times, in several threads
    assert answered(server, scoring_graph(server, 2), "no")[1] == [(5, 6, 100)] and len(endpoint.calls) <= 5


def test_a_workflow_cannot_agree_but_the_users_own_settings_can(server, endpoint):
    graph = scoring_graph(server, 16, 16)
    for each in graph.values():
        each["inputs"] |= {"ask_after": 9999, "allows_calls": True}
    with pytest.raises(Step1XError, match=r"at least 64 calls .* ask_after"):
        server.run(graph)
    assert len(endpoint.calls) == 32
    (home_folder() / "judges.yaml").write_text(endpoint.settings(ask_after=96))
    assert answered(server, scoring_graph(server, 16, 16, 15))[1] == []


def test_python_and_the_commands_agree_to_the_calls_that_their_options_ask_for(server, endpoint):
    with Editor("mini", server=server.url, judge="loopback", rubric="builtin", size=64, steps=2) as editor:
        assert len(editor.edit(photo("coffee", (96, 64)), "add fog", best_of=3, passes=16).cards) == 3
    assert len(endpoint.calls) > 50
