"""`step1x bench run`, `score` and `report`."""

import argparse
import json
from pathlib import Path
from typing import Any

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.notices import note, warn
from ....engine.common.options import EditOptions
from ....engine.common.text_files import printable
from ...api import judges
from ...api.options import KNOWN, OF_SCORING, OF_THE_JUDGE, JudgeOptions
from ...api.plan import Plan
from ...api.unused import flag, no_effect
from ...benchmarks.benchmark import Benchmark, Tools
from ...benchmarks.editing import EditWorker, run_benchmark
from ...benchmarks.grading import export, score_results
from ...benchmarks.questions import CHECKS, Questioner
from ...benchmarks.registry import BENCHMARKS
from ...benchmarks.reporting import build_report
from ...benchmarks.reports.for_papers import as_latex, as_markdown
from ...benchmarks.results import results_in
from ...benchmarks.scores import SCORES
from ...runs.folder import JOURNAL, Run, writing_in
from ...runs.names import safe_name
from ...runs.pools import in_groups, in_turn
from ...runs.runner import Tally
from ...runs.workflow import load_workflow
from ..options import flags, metric_models, runs, selection
from ..options.arguments import path
from ..options.flags import given_in

_OWN_RUN = "on this pack's own run, which records whether it had masks"
_AS_PUBLISHED = EditOptions(restore="off", apostrophe_as_letter=False)
"""A benchmark's defaults give what the publisher's code gives."""
_FOR_OUR_MODEL = [name for name in KNOWN if name not in ("seed", "models_dir", "server")]


def add_parser(commands: Any) -> None:
    about = "run an editor on GEdit-Bench, HumanEdit, I2EBench or your own table, score it, and make a report"
    steps = commands.add_parser("bench", help=about).add_subparsers(required=True, metavar="STEP")

    parser = steps.add_parser("run", help="edit every row; run it again to resume")
    selection.add_benchmark(parser)
    parser.add_argument("-o", "--output", type=path, required=True, metavar="RUN", help="the run's folder")
    parser.add_argument("--name", help="the editor's name in results and tables; default: the folder's")
    parser.add_argument(
        "--workflow", type=path, metavar="FILE", help="run this API-format workflow instead of Step1X-Edit"
    )
    parser.add_argument("--masks", action="store_true", help="give the editor each row's mask")
    selection.add_options(parser)
    runs.add_pool_options(parser)
    flags.add_models(parser)
    flags.add_edit(parser, _AS_PUBLISHED)
    flags.add_choosing(parser)
    parser.set_defaults(run=_run, usual={name: parser.get_default(name) for name in _FOR_OUR_MODEL})

    parser = steps.add_parser("score", help="score a run, or results that another tool wrote; run it again to resume")
    parser.set_defaults(run=_score)
    selection.add_benchmark(parser)
    parser.add_argument(
        "folder",
        type=path,
        metavar="RUN",
        help="results in the benchmark's official layout, or one folder of results named by row id",
    )
    parser.add_argument("-o", "--output", type=path, metavar="DIR", help="where the scores go; default: RUN")
    parser.add_argument(
        "--name", help="the editor to score, or a name for a flat folder's; default: every editor in RUN"
    )
    parser.add_argument("--label", help="a name for this scoring, so that it can be kept next to other scorings")
    parser.add_argument(
        "--masks", action="store_true", help="the results are from another tool, and were made with masks"
    )
    selection.add_options(parser)
    runs.add_retry_option(parser)
    group = flags.add_judge(parser)
    group.add_argument(
        "--check",
        choices=CHECKS,
        default="judge",
        help="whether the judge or a fixed rule checks i2ebench's answers; default: judge",
    )
    metric_models.add_options(parser.add_argument_group("metric models"), "clip", "dino")

    parser = steps.add_parser("report", help="make tables and a web page for one or more scored runs")
    parser.set_defaults(run=_report)
    selection.add_benchmark(parser)
    parser.add_argument(
        "folders", type=path, nargs="+", metavar="RUN", help="results scored by this pack or by the official scripts"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=path,
        metavar="PAGE",
        help="the page to write; default: report.html in RUN, or BENCHMARK_report.html in the current folder",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON, and write a page only with -o")
    parser.add_argument(
        "--format",
        choices=("text", "markdown", "latex"),
        default="text",
        help="how to print the tables; the Markdown and the LaTeX are also saved beside the page; default: text",
    )
    parser.add_argument(
        "--human-ranks",
        type=path,
        metavar="FILE",
        help="for i2ebench: a table of people's ranks, with the columns dimension, editor and rank (1 is best)",
    )


def _run(args: argparse.Namespace) -> None:
    benchmark = BENCHMARKS[args.benchmark]
    rows, pool = selection.chosen(args, benchmark), runs.pool(args, in_turn if args.workflow else in_groups)
    if args.masks and not benchmark.has_masks:
        raise Step1XError(f"{benchmark.name} gives editors no masks. Leave out --masks.")
    given = [name for name, usual in args.usual.items() if getattr(args, name, None) != usual]
    if args.workflow and given:
        raise Step1XError(f"{flag(given[0])} is for our own model. Set it in the workflow instead.")
    plan = Plan.of(vars(args), args.masks)
    if args.workflow:
        workflow = load_workflow(args.workflow)
        if args.masks != workflow.takes_mask and (args.masks or workflow.mask):
            mismatch = "uses no mask. Leave out --masks" if args.masks else "loads a mask. Add --masks"
            raise Step1XError(f"{args.workflow} {mismatch}, or change the workflow.")
        editor, described = runs.workflow_editor(args, workflow), {"editor": {"workflow": workflow.settings}}
    else:
        no_effect(given, ["negative"] * (plan.options.cfg == 1), "at cfg 1")
        no_effect(given, ["fill_transparent"], "on a benchmark, whose images are flattened")
        editor, described = runs.our_editor(args, plan)
    name = args.name or Run(args.output).settings.get("name") or safe_name(args.output.resolve().name)
    worker = EditWorker(benchmark, editor, name, plan, args.masks)
    tally = run_benchmark(args.output, worker, described, args.data, rows, pool, args.skip_failed)
    runs.finish(tally, args.output / JOURNAL)


def _score(args: argparse.Namespace) -> None:
    benchmark, tools, tallies = BENCHMARKS[args.benchmark], Tools(), []
    chosen, found = selection.chosen(args, benchmark), results_in(benchmark, args.folder, args.name)
    output = args.output or found[0].root
    with writing_in(output):
        for results in found:
            dataset = results.dataset(args.data)
            rows = results.asked_for(dataset, chosen)
            results = results.matched(rows)
            _open_tools(args, benchmark, tools, {name for row in rows() for name in benchmark.needs(row)})
            no_effect(given_in(args, ["masks"]), ["masks"] * bool(results.run), _OWN_RUN)
            note(f"Scoring {results.editor}")
            run, tally = score_results(results, dataset, rows, tools, output, args.label, args.skip_failed, args.masks)
            for file in export(run, output, benchmark.official_files)[:1]:
                warn(f"Another tool's score files, such as {file}, were left as they are.")
            tallies.append(tally)
    _name_the_unused(args, tools)
    total = Tally(*(sum(getattr(tally, name) for tally in tallies) for name in ("kept", "done", "failed")))
    runs.finish(total, run.folder / JOURNAL if len(found) == 1 else output / SCORES)


def _name_the_unused(args: argparse.Namespace, tools: Tools) -> None:
    given = [*given_in(args), *given_in(args, ["clip", "dino"]), *["check"] * (args.check != "judge")]
    idle = [*OF_THE_JUDGE, *OF_SCORING] * (not (tools.scorer or tools.questioner))
    no_effect(given, idle, "here, because no judge scores these rows")
    idle = [name for name in ("clip", "dino") if not getattr(tools, name)] + ["check"] * (not tools.questioner)
    no_effect(given, idle, "on these rows")


def _open_tools(args: argparse.Namespace, benchmark: Benchmark, tools: Tools, needed: set[str]) -> None:
    judge = JudgeOptions.of(vars(args))
    named = {"scorer": judges.is_given(judge), "clip": args.clip, "dino": args.dino}
    # The reverse order opens the judge first. That is quick, so a wrong judge setting is reported before models load.
    for name in sorted(needed | set(filter(named.get, benchmark.may_use)), reverse=True):
        if getattr(tools, name):
            continue
        if name == "scorer":
            tools.scorer = judges.open_scorer(judge)
        elif name == "questioner":
            if args.passes > 1:
                raise Step1XError(f"{benchmark.name} asks each question once. Leave out --passes.")
            examiner = judges.open_examiner(judge)
            tools.questioner = Questioner.of(examiner, args.check, args.rubric, judges.texts_folder(judge))
        else:
            setattr(tools, name, metric_models.open_model(args, name))


def _report(args: argparse.Namespace) -> None:
    from ...benchmarks.report_page import write_report

    benchmark, first = BENCHMARKS[args.benchmark], args.folders[0]
    if args.json and args.format != "text":
        raise Step1XError("--json and --format both choose what is printed. Leave one of them out.")
    is_ours = len(args.folders) == 1 and (first / SCORES).is_dir()
    page = args.output or (first / "report.html" if is_ours else Path(f"{args.benchmark}_report.html"))
    page = page if page.suffix.lower() in (".html", ".htm") else page / "report.html"
    report = build_report(benchmark, args.folders, args.human_ranks)
    if args.output or not args.json:
        atomic.check_writable(page)
        write_report(report, benchmark, page)
    if args.json:
        print(json.dumps(report.as_json()))
    elif args.format == "text":
        print(printable(f"{report.as_text()}\n{page}"))
    else:
        print(printable(as_markdown(report) if args.format == "markdown" else as_latex(report)), end="")
