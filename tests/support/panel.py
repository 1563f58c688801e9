"""Works Step1X Retouch's panel as a user does."""

from playwright.sync_api import expect

LAPTOP = {"width": 1366, "height": 768}


class Panel:
    def __init__(self, editor):
        self.editor, self.page = editor, editor.page
        self.root = self.page.locator(".step1x-retouch")
        self.rows = self.root.locator(".step1x-edit")
        self.root.locator(".step1x-after img").wait_for()

    def press(self, label):
        self.root.get_by_role("button", name=label, exact=True).click()

    def answered(self, action):
        return self.page.expect_response(lambda answer: f'"do":"{action}"' in (answer.request.post_data or ""))

    def brush(self, *points):
        """The points are shares of the photo's width and height."""
        box, mouse = self.root.locator(".step1x-overlay").bounding_box(), self.page.mouse
        for index, (x, y) in enumerate(points):
            mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
            if index == 0:
                mouse.down()
        mouse.up()

    def run(self, start):
        self.page.evaluate(
            """() => { window.ended = new Promise((resolve) => {
                for (const kind of ["execution_success", "execution_error"])
                    app.api.addEventListener(kind, ({ detail }) => resolve(detail.exception_message ?? "done"));
                setTimeout(() => resolve("no answer: " + JSON.stringify(app.lastNodeErrors)), 60000);
            }); }"""
        )
        start()
        assert self.page.evaluate("() => window.ended") == "done"
        expect(self.root.get_by_role("button", name="Keep")).to_be_visible()

    def edit(self, instruction, *points):
        self.press("Brush area")
        self.brush(*points)
        (text := self.root.get_by_label("Instruction")).fill(instruction)
        self.run(lambda: text.press("Enter"))

    def keep(self):
        self.press("Keep")
        expect(self.root.get_by_label("Instruction")).to_have_value("")
