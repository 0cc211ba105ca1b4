"""The page of ftr view, in a browser."""

ROW = 18


class Page:
    def __init__(self, ftr, tab):
        self.ftr, self.tab = ftr, tab

    def __getattr__(self, name):
        return getattr(self.tab, name)

    def show(self, *options, **window):
        self.ftr("view", "--no-open", *options)
        self.open("ftr.html", **window)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def names(self):
        return self.texts(".function td:first-child")

    def point(self, share, row):
        """In the canvas, that share of the way along a row."""
        return self.box("#canvas")["width"] * share, (row + 0.5) * ROW

    def on_screen(self, share, row):
        box, (x, y) = self.box("#canvas"), self.point(share, row)
        return box["x"] + x, box["y"] + y

    def hover(self, share, row):
        self.mouse("mouseMoved", *self.on_screen(share, row))
        self.settle()
        return self.texts("#tip:not([hidden]) > :not(.faint)")

    def pixel(self, share, row):
        return self.pixels(*self.point(share, row), 1, 1)[0]

    def pixels(self, x, y, width, height):
        # From a copy: Chromium warns of a canvas that is read often.
        data = self.evaluate(f"""(() => {{
            const copy = new OffscreenCanvas({width}, {height}).getContext("2d");
            copy.drawImage(document.querySelector("canvas"), {-int(x)}, {-int(y)});
            return [...copy.getImageData(0, 0, {width}, {height}).data];
        }})()""")
        return [data[at:at + 4] for at in range(0, len(data), 4)]

    def is_highlighted(self, share, row):
        accent = self.evaluate("getComputedStyle(document.body).getPropertyValue('--accent')")
        return self.pixel(share, row) == [*bytes.fromhex(accent[1:]), 255]
