"""The `documents` case's PDFs and questions. Each question has one page that answers it, and no two are alike."""

# mypy: disable-error-code="import-untyped"

import random
import re
from pathlib import Path

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from .dataset import write_rows

PAGES = 10
LINES = 40
KOREAN_FONT = "HYSMyeongJo-Medium"

KOREAN_PARTS = ["필터", "호스", "모터", "센서", "밸브", "배터리", "스위치", "덮개", "손잡이", "히터", "펌프", "벨트"]
KOREAN_LINES = [
    "{part}는 {number}일마다 미지근한 물로 씻은 뒤 그늘에서 말립니다.",
    "{part}에서 소리가 나면 전원을 끄고 {number}분 뒤에 다시 켜세요.",
    "{part}의 보증 기간은 구입한 날부터 {number}개월입니다.",
    "{part}를 분리하기 전에 나사 {number}개를 왼쪽으로 돌려 푸세요.",
    "실내 온도가 {number}도를 넘으면 {part}가 저절로 멈출 수 있습니다.",
]
ENGLISH_PARTS = ["filter", "hose", "motor", "sensor", "valve", "battery", "switch", "cover", "handle", "heater", "pump"]
ENGLISH_LINES = [
    "Rinse the {part} in lukewarm water every {number} days, and dry it in the shade.",
    "If the {part} rattles, switch off and wait {number} minutes before starting again.",
    "The warranty on the {part} runs for {number} months from the day of purchase.",
    "Loosen all {number} screws before you lift the {part} out of its housing.",
    "Above {number} degrees the {part} may stop by itself until it has cooled.",
]


def beside(source: Path) -> Path:
    return source.with_name("manuals")


def place(number: int) -> tuple[int, int]:
    """The document and the page, each from 1, that answer a question."""
    document, page = divmod(number - 1, PAGES)
    return document + 1, page + 1


def is_korean(document: int) -> bool:
    return document % 2 == 1


def name_of(document: int) -> str:
    return f"{'설명서' if is_korean(document) else 'manual'}-{document}.pdf"


def code_of(number: int) -> str:
    return f"QX{100_000 + number}"


def fact_and_question(number: int) -> tuple[str, str]:
    """The question has other particles and endings than the page, and a part that stands on most pages."""
    if is_korean(place(number)[0]):
        part = KOREAN_PARTS[number % len(KOREAN_PARTS)]
        return f"{code_of(number)}형 {part}는 해마다 교체합니다.", f"{code_of(number)} {part}를 교체하려면"
    part = ENGLISH_PARTS[number % len(ENGLISH_PARTS)]
    return f"The {code_of(number)} {part} is replaced once a year.", f"replacing the {part} {code_of(number)}"


def write_manual(folder: Path, document: int) -> None:
    choose, canvas = random.Random(document), Canvas(str(folder / name_of(document)), invariant=True)
    font, parts, lines = (
        (KOREAN_FONT, KOREAN_PARTS, KOREAN_LINES)
        if is_korean(document)
        else ("Helvetica", ENGLISH_PARTS, ENGLISH_LINES)
    )
    for page in range(1, PAGES + 1):
        said = [
            choose.choice(lines).format(part=choose.choice(parts), number=choose.randrange(2, 60)) for _ in range(LINES)
        ]
        said[choose.randrange(LINES)] = fact_and_question((document - 1) * PAGES + page)[0]
        text = canvas.beginText(50, 780)
        text.setFont(font, 12, leading=18)
        text.textLines(said)
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()


def write_questions(source: Path, ids: range) -> None:
    """Also writes the manuals: a page for each question."""
    pdfmetrics.registerFont(UnicodeCIDFont(KOREAN_FONT))
    beside(source).mkdir()
    for document in range(1, place(ids[-1])[0] + 1):
        write_manual(beside(source), document)
    # The columns are those of the warm-up row.
    write_rows(source, [("id", "review"), *((number, fact_and_question(number)[1]) for number in ids)])


def is_found(row: list[str], result: list[str]) -> bool:
    """The best match is the right page of the right file, and its snippet has the code."""
    *asked, answer, status = result
    number = int(row[0])
    document, page = place(number)
    best = rf'^1\. dataset "manuals", key "{re.escape(name_of(document))}"\n +page {page}: .*{code_of(number)}'
    return asked == row and status == "ok" and re.search(best, answer, re.MULTILINE) is not None
