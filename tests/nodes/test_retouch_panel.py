"""Step1X Retouch's panel in a browser, on a laptop's screen."""

import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect

from support.browser import Editor, chromium, open_small, screenshot
from support.panel import LAPTOP, Panel
from support.photo_files import deep, save_tiff
from support.photos import photo

pytestmark = pytest.mark.sweep


@pytest.mark.parametrize("renderer", ["canvas", "vue"])
def test_a_photo_is_retouched_with_the_pointer_and_the_keys_and_survives_a_reload(server, renderer, tmp_path):
    pixels = deep(photo("coffee", (1500, 1000 + len(renderer))))
    with chromium() as browser:
        editor = Editor(browser, server, renderer == "vue")
        (page := editor.page).set_viewport_size(LAPTOP)
        open_small(editor, "retouch")
        editor.open_photo(save_tiff(tmp_path / f"{renderer}.tif", pixels))
        panel = Panel(editor)
        panel.edit("invert the colours", (0.3, 0.4), (0.4, 0.5))
        panel.run(lambda: panel.press("Try again"))
        expect(panel.root.get_by_text("2 / 2")).to_be_visible()
        panel.press("Previous try")
        expect(panel.root.get_by_text("1 / 2")).to_be_visible()
        screenshot(page, f"retouch_try_{renderer}")
        panel.keep()
        panel.edit("make it night", (0.38, 0.5), (0.5, 0.55))
        panel.keep()
        panel.root.get_by_label("Show: invert the colours").press("Space")
        expect(panel.root.get_by_role("button", name="Run again")).to_be_visible()
        screenshot(page, f"retouch_outdated_{renderer}")
        panel.press("Undo")
        panel.root.get_by_label("Strength: invert the colours").press("ArrowLeft")
        expect(panel.root.get_by_text("95%")).to_be_visible()
        panel.press("Changes")
        panel.root.get_by_role("switch").first.press("Enter")
        expect(panel.root.get_by_role("switch").first).not_to_be_checked()
        screenshot(page, f"retouch_changes_{renderer}")
        panel.press("Paint back")
        panel.press("Select: invert the colours")
        with panel.answered("paint"):
            panel.brush((0.3, 0.4), (0.31, 0.41))
        panel.press("Compare")
        panel.press("100%")
        expect(page.locator("dialog .step1x-detail img")).to_have_count(2)
        screenshot(page, f"retouch_zoomed_{renderer}")
        page.keyboard.press("Escape")
        editor.reopen()
        expect(Panel(editor).rows).to_have_count(2)
        editor.set("Step1XSavePhoto", format="tiff")
        editor.run()
        assert editor.complaints() == []
    (saved,) = (server.log.parent / "output").rglob(f"{renderer}*.tif*")
    changed = (tifffile.imread(saved) != pixels).any(axis=-1)
    assert changed[490, 585] and not changed[405, 457] and not np.any(changed[:, 720:])
