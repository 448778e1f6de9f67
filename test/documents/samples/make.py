"""Writes the sample files beside it. It needs the sandbox's Python libraries, and LibreOffice's `soffice`."""

import datetime
import glob
import os
import re
import shutil
import subprocess
import tempfile
import zipfile

import docx
import openpyxl
import pptx
import xlsxwriter
from matplotlib.figure import Figure
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Inches
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

os.chdir(os.path.dirname(os.path.abspath(__file__)))
ROWS = [("Region", "Total"), ("North", 1200.5), ("South", 1350.25)]
DAY = datetime.date(2026, 3, 31)


def images():
    picture = Image.linear_gradient("L").resize((40, 30))
    for extension in ("png", "jpg", "gif", "webp"):
        picture.save(f"pillow.{extension}")
    for name, heights in (("bars", [3, 5]), ("empty", [])):
        figure = Figure(figsize=(2, 1.5), dpi=60)
        figure.subplots().bar(range(len(heights)), heights)
        figure.savefig(f"matplotlib-{name}.png", metadata={"Software": None})


def with_openpyxl():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Totals"
    for row in [*ROWS, ("All", "=SUM(B2:B3)")]:
        sheet.append(row)
    for row in (2, 3, 4):
        sheet.cell(row, 2).number_format = "#,##0.00"
        sheet.cell(row, 3, f"=B{row}*2")
    sheet["A2"].comment = Comment("Checked by finance", "skillkit")
    sheet.oddHeader.center.text = "Sales && costs"
    chart = BarChart()
    chart.title = "Sales by region"
    chart.add_data(Reference(sheet, 2, 1, 2, 3), titles_from_data=True)
    sheet.add_chart(chart, "E2")
    other = book.create_sheet("Q1's notes")
    other.append([DAY, datetime.datetime(2026, 3, 31, 9, 30), datetime.time(9, 30), True, 0.125, "007", 0.1 + 0.2, "緑茶"])
    other["E1"].number_format = "0.0%"
    other["XFD1048576"] = "far corner"
    book.create_sheet("Hidden").append(["out of sight"])
    book["Hidden"].sheet_state = "hidden"
    book.save("openpyxl.xlsx")

    book = openpyxl.Workbook()
    book.active.append(["=1/0", "=SUM(#REF!)", "=Gone!A1", '="(Gone!A1"', "=SUM(1,2"])
    book.save("openpyxl-broken.xlsx")
    for name, settings in (("1904", {"epoch": CALENDAR_MAC_1904}), ("iso", {"iso_dates": True})):
        book = openpyxl.Workbook()
        for key, value in settings.items():
            setattr(book, key, value)
        book.active.append([DAY, datetime.datetime(2026, 3, 31, 9, 30)])
        book.save(f"openpyxl-{name}.xlsx")
    openpyxl.Workbook().save("openpyxl-blank.xlsx")

    charts = {"none": None, "blank": "Z1:Z9", "text": "A1:A2", "zeros": "B1:B2", "formulas": "C1:C2"}
    for name, cells in charts.items():
        book = openpyxl.Workbook()
        for row in (["North", 0, "=1+1"], ["South", 0, "=2+2"]):
            book.active.append(row)
        chart = BarChart()
        if cells:
            chart.add_data(Reference(range_string=f"Sheet!{cells}"))
        book.active.add_chart(chart, "E2")
        book.save(f"openpyxl-chart-{name}.xlsx")


def with_xlsxwriter(name, options):
    with xlsxwriter.Workbook(name, options) as book:
        sheet = book.add_worksheet("Totals")
        money = book.add_format({"num_format": "#,##0.00"})
        for index, row in enumerate(ROWS):
            sheet.write_row(index, 0, row, money)
        sheet.write_formula("B4", "=SUM(B2:B3)", money)
        sheet.write_formula("B5", "=SUM(B2:B3)", money, 2550.75)
        sheet.write_number("B6", 0)
        sheet.write_datetime("B7", DAY, book.add_format({"num_format": 14}))
        sheet.write_rich_string("A8", "Split ", book.add_format({"bold": True}), "across", " runs")
        if not options:
            sheet.write_array_formula("C9:C10", "{=B2:B3*2}")
            sheet.insert_textbox("E2", "In a text box")
            chart = book.add_chart({"type": "pie"})
            chart.add_series({"name": "=Totals!$B$1", "categories": "=Totals!$A$2:$A$3", "values": "=Totals!$B$2:$B$3"})
            book.add_chartsheet("Pie").set_chart(chart)


def with_python_docx():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Internal use"
    document.sections[0].footer.paragraphs[0].text = "Page footer"
    document.add_heading("Quarterly report", 1)
    paragraph = document.add_paragraph("The total is ")
    paragraph.add_run("2,550").bold = True
    run = paragraph.add_run(".75 & rising.")
    document.add_comment(run, "Confirm this figure")
    table = document.add_table(0, 2)
    for row in ROWS:
        for cell, value in zip(table.add_row().cells, row):
            cell.text = str(value)
    table.cell(2, 0).add_table(1, 1).cell(0, 0).text = "Nested cell"
    document.add_picture("pillow.png")
    document.save("python-docx.docx")
    docx.Document().save("python-docx-blank.docx")


def with_python_pptx():
    deck = pptx.Presentation()
    last, first = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = "Quarterly report"
    first.notes_slide.notes_text_frame.text = "Mention the rain"
    table = first.shapes.add_table(3, 2, Inches(1), Inches(2), Inches(4), Inches(2)).table
    for y, row in enumerate(ROWS):
        for x, value in enumerate(row):
            table.cell(y, x).text = str(value)
    last.shapes.title.text = "Outlook"
    last.shapes.add_group_shape().shapes.add_textbox(0, 0, Inches(3), Inches(1)).text_frame.text = "In a group"
    data = CategoryChartData()
    data.categories = ["April", "May"]
    data.add_series("Forecast", [7, 9])
    last.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, Inches(1), Inches(2), Inches(4), Inches(3), data)
    stamp = last.shapes.add_textbox(0, Inches(6), Inches(2), Inches(1))
    stamp.text_frame.text = "On the layout"
    last.slide_layout.shapes._spTree.append(stamp._element)
    order = deck.slides._sldIdLst
    order.append(order[0])
    deck.save("python-pptx.pptx")

    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    deck.save("python-pptx-blank.pptx")
    slide.shapes.add_shape(MSO_SHAPE.OVAL, 0, 0, Inches(1), Inches(1))
    deck.save("python-pptx-shape.pptx")


def with_reportlab():
    style = getSampleStyleSheet()["Normal"]
    story = [Paragraph("Quarterly report", style), Table(ROWS), PageBreak()]
    story.append(Paragraph("Sales rose in both regions, and the total for the quarter came to 2,550.75.", style))
    SimpleDocTemplate("reportlab.pdf", pagesize=(300, 300)).build(story)

    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    page = Canvas("reportlab-form.pdf")
    page.setFont("HeiseiMin-W3", 12)
    page.drawString(72, 720, "四半期の売上")
    page.drawString(72, 700, "は増えた")
    page.acroForm.textfield(name="region", value="Typed in a field", x=72, y=600)
    page.save()

    for name, options in (("scan", {}), ("blank", {}), ("locked", {"encrypt": "secret"})):
        page = Canvas(f"reportlab-{name}.pdf", **options)
        if name == "scan":
            page.drawString(72, 720, "Cover")
            page.showPage()
        if name != "blank":
            page.drawImage(ImageReader("pillow.png"), 72, 600)
        page.showPage()
        page.save()


def with_libreoffice():
    def convert(source, target):
        with tempfile.TemporaryDirectory() as folder:
            extension = target.rsplit(".", 1)[1]
            command = ["soffice", f"-env:UserInstallation=file://{folder}/profile", "--headless"]
            subprocess.run([*command, "--convert-to", extension, "--outdir", folder, source], check=True)
            shutil.move(f"{folder}/{source.rsplit('.', 1)[0]}.{extension}", target)

    convert("openpyxl.xlsx", "libreoffice.xlsx")
    convert("openpyxl-broken.xlsx", "libreoffice-broken.xlsx")
    convert("python-docx.docx", "libreoffice.docx")
    convert("python-docx.docx", "libreoffice.pdf")
    convert("python-pptx.pptx", "libreoffice.pptx")
    convert("notes.fodt", "libreoffice-notes.docx")


def without_names():
    """The libraries' templates carry the names of the people who made them."""
    for name in glob.glob("*.docx") + glob.glob("*.pptx"):
        with zipfile.ZipFile(name) as archive:
            parts = {part: archive.read(part) for part in archive.namelist()}
        parts["docProps/core.xml"] = re.sub(rb"(<(?:dc:creator|cp:lastModifiedBy)>)[^<]*", rb"\1", parts["docProps/core.xml"])
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for part, content in parts.items():
                archive.writestr(part, content)


images()
with_openpyxl()
with_xlsxwriter("xlsxwriter.xlsx", {})
with_xlsxwriter("xlsxwriter-inline.xlsx", {"constant_memory": True})
with_python_docx()
with_python_pptx()
with_reportlab()
with_libreoffice()
without_names()
