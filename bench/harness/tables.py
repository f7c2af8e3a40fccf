"""The same reviews in each format, as other programs write and read it."""

# mypy: disable-error-code="import-untyped, no-untyped-call"

import json
from collections.abc import Iterable, Iterator
from csv import reader, writer
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from pyarrow import csv, parquet

from .dataset import read_rows, write_reviews

FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx")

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


def write(path: Path, ids: range) -> None:
    """In the format of its extension."""
    source = path.with_suffix(".csv")
    write_reviews(source, ids)
    match path.suffix:
        case ".tsv":
            with path.open("w", encoding="utf-8", newline="") as file:
                writer(file, "excel-tab").writerows(read_rows(source))
        case ".jsonl":
            header, *rows = read_rows(source)
            path.write_text("".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows))
        case ".parquet":
            write_parquet(source, path)
        case ".xlsx":
            write_xlsx(source, path, len(ids))


def read(path: Path) -> Iterator[Iterable[object]]:
    """With the header."""
    if path.suffix == ".xlsx":
        yield from openpyxl.load_workbook(path, read_only=True).worksheets[0].values
    elif path.suffix in (".csv", ".tsv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from reader(file, "excel" if path.suffix == ".csv" else "excel-tab")
    else:
        is_parquet = path.suffix == ".parquet"
        records = (
            parquet.read_table(path).to_pylist() if is_parquet else [*map(json.loads, path.read_bytes().splitlines())]
        )
        yield records[0].keys()
        yield from (record.values() for record in records)
