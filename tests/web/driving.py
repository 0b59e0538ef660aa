"""A small scenario, and using the page as a person does."""

from pathlib import Path

from playwright.sync_api import expect

from simulator import SocialNetwork

SMALL = {
    "steps": 3,
    "data": {"start": 0.7, "synthetic": {"users": 300, "links": 8, "communities": 4}},
    "reranker": {"name": "community_gini", "strength": 0.3},
}


def model_after(steps, **changes):
    model = SocialNetwork(SMALL, rng=1, **changes)
    for _ in range(steps):
        model.step()
    return model


class Tab:
    def __init__(self, page, address):
        self.page = page
        self.find = page.locator
        page.goto(address)
        self.reaches(0)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def choose(self, name):
        tab = self.page.get_by_role("tab", name=name, exact=True)
        tab.click()
        expect(tab).to_have_attribute("aria-selected", "true")

    def setting(self, key):
        return self.find(f"[name='{key}']")

    def type(self, box, text):
        box.fill(text)
        box.press("Enter")

    def search(self, subject, text):
        self.choose(subject)
        self.type(self.page.get_by_role("searchbox"), text)

    def reaches(self, step):
        expect(self.find("canvas")).to_have_attribute("data-step", str(step))

    def step_to(self, step):
        self.button("Step").click()
        self.reaches(step)

    def download(self, name):
        with self.page.expect_download() as download:
            self.button(name).click()
        return Path(download.value.path())

    def lines(self, measure):
        """How each line of a chart runs, by its title."""
        paths = self.find(f"[data-measure={measure}] [data-line]")
        return dict(
            paths.evaluate_all("all => all.map(p => [p.dataset.line, p.getAttribute('d')])")
        )

    def picture(self):
        return self.find("canvas").evaluate("""async canvas => {
            await document.fonts.ready;
            for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
            return canvas.toDataURL();
        }""")

    def amber_pixels(self):
        return self.find("canvas").evaluate("""canvas => {
            const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return data.filter((red, i) => i % 4 == 0 && red > 230 && data[i + 2] < 60).length;
        }""")


def watched(module):
    """Code that runs a module's `main`, and reports any name looked up or address connected to."""
    return f"""
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo") and "127.0.0.1" not in repr(arguments):
        print("Reached out:", arguments, file=sys.stderr)
        raise OSError
sys.addaudithook(watch)
from {module} import main
main()
"""
