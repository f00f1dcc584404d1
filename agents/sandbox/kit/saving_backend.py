"""A matplotlib backend that draws with Agg. With no screen, showing a figure saves it."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

FOLDER = Path("/workspace")


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        """Code often saves a figure and then shows it, which must not leave it twice."""
        if isinstance(self.canvas, FigureCanvas) and self.canvas.is_saved:
            return
        for number in count(1):
            path = FOLDER / f"figure-{number}.png"
            with suppress(FileExistsError), path.open("xb") as file:
                self.canvas.figure.savefig(file, format="png")
                print(f"The figure was saved as {path.name}.")
                return

    @classmethod
    def pyplot_show(cls, *, block: bool | None = None) -> None:
        """Closes the figures as a person would, so that the next plot starts afresh."""
        from matplotlib import pyplot  # It imports this module.

        for number in pyplot.get_fignums():
            pyplot.figure(number).show()
        pyplot.close("all")


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
    is_saved = False

    def print_figure(self, filename: object, *args: object, **options: object) -> None:
        super().print_figure(filename, *args, **options)  # type: ignore[arg-type]
        if isinstance(filename, str | Path) and Path(filename).resolve().is_relative_to(FOLDER):
            self.is_saved = True
