"""What code finds in the sandbox that a server would give it."""

from PIL import Image

from agents.sandbox.running import run

CODE = """
import logging, warnings
logging.basicConfig(level="INFO")
import docx, matplotlib.pyplot as plt, pandas as pd

# A missing glyph is a warning. A missing font, or listing the fonts afresh, is logged.
warnings.simplefilter("error", UserWarning)

pd.DataFrame({"地区": ["华东", "東京です", "서울"], "额": [3, -1, 4]}).to_excel("in.xlsx")
assert pd.ExcelFile("in.xlsx").engine == "calamine"
for engine in (None, "openpyxl"):
    table = pd.read_excel("in.xlsx", engine=engine)
docx.Document().save("report.docx")

table.plot.bar(x="地区", y="额")
plt.title("销售趋势", fontweight="bold")
plt.show()

plt.rcParams["font.family"] = "SimHei"
plt.title("已保存")
plt.savefig("saved.png")
plt.show()
print(plt.get_fignums())
"""


async def test_charts_have_cjk_glyphs_and_showing_one_saves_it_once(runtime, tmp_path):
    (tmp_path / "figure-1.png").write_text("Somebody's own")

    outcome = await run(runtime, "python", CODE, tmp_path, lambda _: None)

    assert outcome.output == "The figure was saved as figure-2.png.\n[]\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        *("figure-1.png", "figure-2.png", "in.xlsx", "report.docx", "saved.png")
    ]
    assert (tmp_path / "figure-1.png").read_text() == "Somebody's own"
    with Image.open(tmp_path / "figure-2.png") as image:
        assert image.format == "PNG"
