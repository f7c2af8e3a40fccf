"""Writes sample documents: `python fixtures.py FOLDER` makes FOLDER/manuals, FOLDER/broken and FOLDER/odd."""

# mypy: disable-error-code="import-untyped, no-untyped-call"

import sys
from datetime import date
from pathlib import Path

from docx import Document
from openpyxl import Workbook
from PIL import Image
from pptx import Presentation
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

FONT = "HYSMyeongJo-Medium"
SCAN = None


def pdf(path: Path, pages: list[str | None], password: str | None = None) -> None:
    canvas = Canvas(str(path), encrypt=password, invariant=True)
    for page in pages:
        if page is SCAN:
            canvas.drawImage(ImageReader(Image.new("L", (40, 60), 200)), 0, 0, 595, 842)
        else:
            canvas.setFont(FONT, 12)
            for number, line in enumerate(page.splitlines()):
                canvas.drawString(50, 780 - 16 * number, line)
        canvas.showPage()
    canvas.save()


def docx(path: Path) -> None:
    document = Document()
    document.add_heading("에어컨 설치 안내")
    document.add_paragraph("실외기는 벽에서 30cm 떨어뜨려 설치합니다.")
    document.add_page_break()
    document.add_paragraph("리모컨의 건전지는 AAA 두 개입니다.")
    cells = document.add_table(rows=1, cols=2).rows[0].cells
    cells[0].text, cells[1].text = "냉매", "R32"
    document.save(str(path))


def pptx(path: Path) -> None:
    deck = Presentation()
    for title, body in [("청소기 소개", "무게는 2.4kg입니다."), ("배터리", "충전에는 4시간이 걸립니다.")]:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
    deck.slides[1].notes_slide.notes_text_frame.text = "거치대는 따로 판매합니다."
    deck.save(str(path))


def xlsx(path: Path) -> None:
    book = Workbook()
    prices = book.active
    prices.title = "가격"
    for row in [["품목", "단가", "수량", "금액"], ["호스", 12000, 2, "=B2*C2"], ["뚜껑", 3500, 4, "=B3*C3"]]:
        prices.append(row)
    prices["A5"], prices["D5"] = "합계", "=SUM(D2:D3)"
    stock = book.create_sheet("재고")
    for row in [["품목", "입고일"], ["경첩", date(2026, 3, 14)]]:
        stock.append(row)
    book.save(path)


def main(folder: Path) -> None:
    pdfmetrics.registerFont(UnicodeCIDFont(FONT))
    manuals, broken, odd = folder / "manuals", folder / "broken", folder / "odd"
    for made in (manuals, broken, odd):
        made.mkdir(parents=True, exist_ok=True)

    washer: list[str | None] = [
        "세탁기 사용 설명서\n세탁기는 평평한 바닥에 설치하세요.",
        "배수 필터는 한 달에 한 번 청소하세요.\n물을 먼저 빼야 합니다.",
        "오류 코드 E21은 배수 호스가 막혔다는 뜻입니다.\nThe warranty lasts 24 months.",
    ]
    pdf(manuals / "세탁기.pdf", washer)
    pdf(
        manuals / "냉장고.pdf",
        ["냉장고 사용 설명서\n냉장실의 적정 온도는 3도입니다.", "탈취 필터는 여섯 달마다 교체하세요."],
    )
    docx(manuals / "에어컨.docx")
    pptx(manuals / "청소기.pptx")
    xlsx(manuals / "부품.xlsx")
    (manuals / "센터.csv").write_text("지역,전화\n서울,02-555-0100\n부산,051-555-0199\n", encoding="utf-8")
    (manuals / "반품.txt").write_text("반품 안내\n구매한 날부터 14일 안에 반품할 수 있습니다.\n", encoding="cp949")
    (manuals / "FAQ.md").write_text("# FAQ\n\nDelivery takes three days.\n", encoding="utf-8")

    whole = (manuals / "세탁기.pdf").read_bytes()
    (broken / "cut.pdf").write_bytes(whole[: len(whole) // 2])
    (broken / "cut.docx").write_bytes((manuals / "에어컨.docx").read_bytes()[:2000])
    (broken / "junk.xlsx").write_bytes(b"This is no workbook.")
    pdf(broken / "locked.pdf", ["비밀 문서"], password="secret")
    pdf(broken / "scanned.pdf", [SCAN, SCAN])
    pdf(broken / "mixed.pdf", ["제습기 물통은 매일 비우세요.", SCAN, ""])

    pdf(odd / "late-cut.pdf", [f"Chapter {number} " + "of a long book " * 4 for number in range(1, 41)])
    whole = (odd / "late-cut.pdf").read_bytes()
    (odd / "late-cut.pdf").write_bytes(whole[: len(whole) * 3 // 4])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
