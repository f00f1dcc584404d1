"""What reading a large file costs: `python -m benchmarks.reading [SCALE]`, where 1 is full size."""

import asyncio
import io
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from reportlab.pdfgen.canvas import Canvas
from xlsxwriter import Workbook

from agents.documents.bounds import ATTACHMENTS, run_reader
from agents.documents.readers import read_file
from agents.documents.reading import Reading

SENTENCE = "Zoë pays the rent of 900 on the first of each month, and the water in arrears."
TICK_SECONDS = 0.001


def csv(rows: int) -> bytes:
    return "".join(f"{row},Zoë,Leeds,12.50\n" for row in range(rows)).encode()


def html(rows: int) -> bytes:
    cells = "".join(f"<tr><td>{row}<td>{SENTENCE}<td>" for row in range(rows))
    return f"<table>{cells}</table>".encode()


def pdf(pages: int) -> bytes:
    canvas = Canvas(io.BytesIO())
    for _ in range(pages):
        for line in range(45):
            canvas.drawString(50, 780 - 16 * line, SENTENCE)
        canvas.showPage()
    return bytes(canvas.getpdfdata())


def xlsx(rows: int) -> bytes:
    with Workbook(output := io.BytesIO(), {"constant_memory": True}) as book:
        sheet, money = book.add_worksheet(), book.add_format({"num_format": "#,##0.00"})
        for row in range(rows):
            sheet.write_row(row, 0, [f"Order {row}", "Leeds"])
            sheet.write_row(row, 2, [row**n % 999_983 / 100 for n in range(2, 10)], money)
    return output.getvalue()


FILES = {"csv": (csv, 900_000), "html": (html, 50_000), "pdf": (pdf, 1000), "xlsx": (xlsx, 280_000)}


def read_and_weigh(data: bytes, name: str) -> tuple[Reading, int]:
    return read_file(data, name), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


async def measure(kind: str, data: bytes) -> str:
    # The child must import the reader by its module's name, which `__main__` is not.
    from benchmarks.reading import read_and_weigh

    reader, started, held = partial(read_and_weigh, name=f"a.{kind}"), time.monotonic(), 0.0
    task = asyncio.create_task(run_reader(reader, data, ATTACHMENTS))
    while not task.done():
        before = time.monotonic()
        await asyncio.sleep(TICK_SECONDS)
        held = max(held, time.monotonic() - before - TICK_SECONDS)
    seconds, (reading, peak) = time.monotonic() - started, task.result()
    sizes = f"{len(data) / 1e6:.1f} | {len(reading.text):,}"
    return f"| {kind} | {sizes} | {seconds:.1f} | {peak} | {held * 1000:.0f} |"


def main(scale: str = "1") -> None:
    print("| File | MB | Characters | Seconds | Child's peak (MiB) | Event loop held (ms) |")
    for kind, (make, count) in FILES.items():
        # Made elsewhere, since a child inherits its parent's peak.
        with ProcessPoolExecutor(1) as pool:
            data = pool.submit(make, int(count * float(scale))).result()
        print(asyncio.run(measure(kind, data)))


if __name__ == "__main__":
    main(*sys.argv[1:])
