"""Saves the workbook that the first argument names, with openpyxl, at the path in the second."""

# mypy: disable-error-code="import-untyped"

import re
import sys
import zipfile
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from io import BytesIO

from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904

STAFF = [["이름", "note"], ["민수", "first"], ["Bo", "second"]]
VALUES = [
    (123456.78, "#,##0"),
    (0.1 + 0.7, "General"),
    (1234567890123456, "General"),
    (1.23456789012345e19, "General"),
    (0.00000012, "General"),
    (-1500, '"₩"#,##0;[Red]\\-"₩"#,##0'),
    (1500, 'G/표준"원"'),
    (123, "00000"),
    (1012345678, "000\\-0000\\-0000"),
    (1012345678, "000-0000-0000"),
    (1012345678, "0##-####-####"),
    (501013456789, "000000\\-0000000"),
    (21234567, "[<=9999999]###\\-####;\\(0##\\)\\ ###\\-####"),
    (1012345678, '"0"#'),
    (1012345678, "\\0#"),
    (1.5, "000"),
    (0, "###-####"),
    (1234567, "# ##0"),
    (0.125, "0.0%"),
    (0.285, "0%"),
    (0.004, "0%"),
    (-0.07, "0.00%;[Red]0.00%"),
    (" 00123 ", "General"),
    (True, "General"),
    ("#N/A", "General"),
    (date(2024, 1, 31), "mm-dd-yy"),
    (45322, 'yyyy"년" m"월" d"일"'),
    (45322, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy"),
    (datetime(2024, 1, 31, 9, 30, 15), "yyyy-mm-dd h:mm"),
    (45322.99999999999, "yyyy-mm-dd h:mm"),
    (date(1900, 2, 28), "yyyy-mm-dd"),
    (date(1850, 7, 4), "yyyy-mm-dd"),
    (time(18, 5), "[$-412]AM/PM\\ h:mm"),
    (1.25, "h:mm"),
    (timedelta(hours=36, seconds=1.5), "[h]:mm:ss"),
]


def book(*rows: Sequence[object]) -> Workbook:
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def patched(workbook: Workbook, part: str, change: Callable[[bytes], bytes]) -> None:
    """Saves what openpyxl has no call for."""
    saved = BytesIO()
    workbook.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))


def values() -> None:
    workbook = book(["value"], *([value] for value, _ in VALUES))
    for row, (_, number_format) in enumerate(VALUES, 2):
        workbook.active.cell(row, 1).number_format = number_format
    workbook.save(path)


def built_in_dates() -> None:
    ids = [*range(27, 37), *range(50, 59)]
    workbook = book(["day"], *([45322] for _ in ids))
    for row, number in enumerate(ids, 2):
        workbook.active.cell(row, 1).number_format = "0"
        workbook.active.cell(row, 1)._style.numFmtId = number
    workbook.save(path)


def from_1904() -> None:
    workbook = book(["day"], [date(2024, 1, 31)])
    workbook.epoch = CALENDAR_MAC_1904
    workbook.save(path)


def layouts() -> None:
    workbook = book(["old"], ["data"])
    workbook.active.sheet_state = "hidden"
    sheets: dict[str, Sequence[Sequence[object]]] = {
        "plain": STAFF,
        "merged title": [["3월 직원 명단"], *STAFF],
        "titles": [["Staff"], ["March", None], [], *STAFF],
        "gaps": [[], STAFF[0], [], STAFF[1], [" ", None], STAFF[2], [None, None, " "]],
        "inset": [[], *([None, *row] for row in STAFF)],
        "padded": STAFF,
        "two headers": [["Who", None, "Score"], ["id", "name", "points"], [1, "a", 5], [2, "b", 6]],
        "centred title": [[None, "Scores"], ["id", "name", "points"], [1, "a", 5], [2, "b", 6]],
        "unnamed": [["a", "b"], [1, 2], [3, 4, 5]],
        "blank": [],
    }
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook["merged title"].merge_cells("A1:D1")
    workbook["padded"]["XFD900"].number_format = "0.00"
    workbook.active = 1
    workbook.save(path)


def uncalculated() -> None:
    book(["=TODAY()"], ["a", "b"], [1, 2], [3, *[None] * 26, "=A4*2"]).save(path)


def calculated() -> None:
    def share(xml: bytes) -> bytes:
        start, end = xml.index(b"<sheetData>"), xml.index(b"</sheetData>")
        rows = (
            b'<row r="1"><c r="A1" t="inlineStr"><is><t>n</t></is></c>'
            b'<c r="B1" t="inlineStr"><is><t>twice</t></is></c></row>'
            b'<row r="2"><c r="A2"><v>1</v></c><c r="B2"><f t="shared" ref="B2:B3" si="0">A2*2</f><v>2</v></c></row>'
            b'<row r="3"><c r="A3"><v>4</v></c><c r="B3"><f t="shared" si="0"/><v>8</v></c></row>'
            b'<row r="4"><c r="A4"><v>0</v></c><c r="B4" t="str"><f>""</f><v></v></c></row>'
        )
        return xml[:start] + b"<sheetData>" + rows + xml[end:]

    patched(book(["n"]), "xl/worksheets/sheet1.xml", share)


def zero_result(*, asks_for_calculation: bool) -> None:
    workbook = book(["n", "less"], [1, "=A2-1"])
    workbook.calculation.fullCalcOnLoad = asks_for_calculation
    patched(workbook, "xl/worksheets/sheet1.xml", lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", xml))


def placeholder() -> None:
    """As XlsxWriter saves a formula."""
    zero_result(asks_for_calculation=True)


def true_zero() -> None:
    zero_result(asks_for_calculation=False)


def bloated() -> None:
    patched(book(*STAFF), "xl/styles.xml", lambda xml: xml + b" " * (32 << 20))


def staff() -> None:
    book(*STAFF).save(path)


_, case, path = sys.argv
globals()[case]()
