"""Tells a command which files Step1X Load Release would take, by their names in the loaders' lists."""

import asyncio

from aiohttp import web

from ..engine.common.errors import Step1XError
from ..engine.hub.catalogue import BUNDLES
from ..engine.releases import BUILT_IN, RELEASES
from ..model_loaders.listing import checkpoints, resolve
from ..model_loaders.parts import MODEL, PARTS
from ..model_loaders.release.finding import find_release, release_of
from .release import shelves_for


async def describe(request: web.Request) -> web.Response:
    """Answers for each release. With `model`, it answers only for the release of that file."""
    try:
        found = await asyncio.to_thread(_found, request.query.get("precision", "auto"), request.query.get("model"))
    except (Step1XError, OSError) as error:
        return web.Response(status=422, text=str(error))
    return web.json_response(found)


def _found(precision: str, model: str | None) -> dict[str, dict[str, object]]:
    releases = [release_of(resolve(MODEL, model))] if model else [RELEASES[name] for name in BUNDLES]
    names = {part: {path.resolve(): name for name, path in checkpoints(kind).items()} for part, kind in PARTS.items()}
    answer: dict[str, dict[str, object]] = {}
    for release in releases:
        if release.name in BUILT_IN:
            answer[release.name] = {"names": dict.fromkeys(PARTS, release.name), "passed_over": []}
            continue
        found, passed_over = find_release(release, shelves_for(precision))
        own = {part: name for part, each in found.items() if (name := names[part].get(each.path.resolve()))}
        answer[release.name] = {"names": own, "passed_over": [*map(str, passed_over)]}
    return answer
