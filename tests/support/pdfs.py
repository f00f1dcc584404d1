import io

from reportlab.pdfgen.canvas import Canvas


def make_pdf(text="", password=None):
    canvas = Canvas(io.BytesIO(), encrypt=password)
    canvas.drawString(50, 750, text)
    return canvas.getpdfdata()
