"""The `tables` scenario: reading the same reviews from each format, and storing them."""

# mypy: disable-error-code="import-untyped, no-untyped-call"

import json
from collections.abc import Iterable
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from pyarrow import csv, parquet

from .contenders import Setup, embedded
from .dataset import check_answers, read_rows, write_reviews
from .measure import Measurement, measure
from .stage import Stage

ROWS = (100_000, 1_000_000)
REPEATS = 3

SCHEMAS = "http://schemas.openxmlformats.org"
SPREADSHEET = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
LINKS = f"{SCHEMAS}/officeDocument/2006/relationships"
# Each part's path, its type of content, and its type of link.
BOOK = ("xl/workbook.xml", "sheet.main", "officeDocument")
SHEET = ("xl/worksheets/sheet1.xml", "worksheet", "worksheet")
STRINGS = ("xl/sharedStrings.xml", "sharedStrings", "sharedStrings")


def write_parquet(source: Path, path: Path) -> None:
    parquet.write_table(csv.read_csv(source, parse_options=csv.ParseOptions(newlines_in_values=True)), path)


def write_xlsx(source: Path, path: Path, rows: int) -> None:
    """With every text among the shared strings, as Excel saves it. openpyxl would write them inline."""
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:

        def part(name: str, root: str, attributes: str, content: Iterable[str]) -> None:
            with book.open(name, "w") as file:
                file.write(f"<{root} {attributes}>".encode())
                file.writelines(piece.encode() for piece in content)
                file.write(f"</{root}>".encode())

        def links(name: str, *parts: tuple[str, str, str]) -> None:
            each = (f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="/{to}"/>' for to, _, kind in parts)
            part(name, "Relationships", f'xmlns="{SCHEMAS}/package/2006/relationships"', each)

        def row(number: int) -> str:
            first = f'<c r="A{number + 1}"' + (f"><v>{number}</v></c>" if number else ' t="s"><v>0</v></c>')
            return f'<row r="{number + 1}">{first}<c r="B{number + 1}" t="s"><v>{number + 1}</v></c></row>'

        office = "application/vnd.openxmlformats-officedocument.spreadsheetml"
        types = (
            f'<Override PartName="/{to}" ContentType="{office}.{kind}+xml"/>' for to, kind, _ in (BOOK, SHEET, STRINGS)
        )
        part("[Content_Types].xml", "Types", f'xmlns="{SCHEMAS}/package/2006/content-types"', types)
        links("_rels/.rels", BOOK)
        links("xl/_rels/workbook.xml.rels", SHEET, STRINGS)
        sheets = '<sheets><sheet name="reviews" sheetId="1" r:id="worksheet"/></sheets>'
        part(BOOK[0], "workbook", f'{SPREADSHEET} xmlns:r="{LINKS}"', [sheets])
        part(SHEET[0], "worksheet", SPREADSHEET, ["<sheetData>", *map(row, range(rows + 1)), "</sheetData>"])
        texts = ["id", *(review for _, review in read_rows(source))]
        part(STRINGS[0], "sst", SPREADSHEET, (f"<si><t>{escape(text)}</t></si>" for text in texts))


def write_all(folder: Path, rows: int) -> dict[str, Path]:
    """By format."""
    files = {name: folder / f"reviews.{name.lower()}" for name in ("CSV", "Parquet", "XLSX")}
    write_reviews(files["CSV"], range(1, rows + 1))
    write_parquet(files["CSV"], files["Parquet"])
    write_xlsx(files["CSV"], files["XLSX"], rows)
    return files


def check_cells(stage: Stage, rowcall: Path, stand_in: Path, file: Path, source: Path) -> None:
    """Runs the prompt on `file`, which must give the rows of the CSV file `source` and their answers."""
    client = embedded(stage, Setup(rowcall, 0, stage.start_stand_in(stand_in, 0), in_flight=100))
    measure(stage, client(file, stage.folder / "output.csv"))
    check_answers(source, stage.folder / "output.csv")


def time_upload(stage: Stage, rowcall: Path, file: Path, rows: int) -> Measurement:
    measurement = measure(stage, [rowcall, "dataset", "upload", file, "--json", "--data-dir", stage.folder / "data"])
    if json.loads(stage.log("client").read_text().splitlines()[-1])["rows"] != rows:
        raise stage.failure(f"{file.name} was not read as {rows:,} rows")
    return measurement
