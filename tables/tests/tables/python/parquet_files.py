"""Saves the Parquet file that the first argument names, with pyarrow, at the path in the second."""

# mypy: disable-error-code="import-untyped"

import sys
from datetime import date, datetime, time, timezone
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

MOMENT = datetime(2024, 1, 31, 9, 30, 0, 123456)
PERSON = pa.struct([("이름", pa.string()), ("days", pa.list_(pa.date32()))])


def types() -> None:
    columns: dict[str, tuple[list[object], pa.DataType]] = {
        "text": (["00123", "가\n"], pa.string()),
        "bool": ([True, False], pa.bool_()),
        "int8": ([-128, 127], pa.int8()),
        "int32": ([-5, 7], pa.int32()),
        "int64": ([9007199254740993, -1], pa.int64()),
        "uint32": ([2**32 - 1, 0], pa.uint32()),
        "uint64": ([2**64 - 1, 0], pa.uint64()),
        "float32": ([0.1, float("-inf")], pa.float32()),
        "float64": ([123456.78, 3.0], pa.float64()),
        "decimal": ([Decimal("1.50"), Decimal("-0.05")], pa.decimal128(10, 2)),
        "wide": ([Decimal("9" * 50), Decimal(-1)], pa.decimal256(50, 0)),
        "date": ([date(2024, 1, 31), date(9999, 12, 31)], pa.date32()),
        "time": ([time(9, 30), time(23, 59, 59, 5000)], pa.time32("ms")),
        "local": ([1706693400123456789, -1], pa.timestamp("ns")),
        "utc": ([MOMENT.replace(tzinfo=timezone.utc), 0], pa.timestamp("us", "UTC")),
        "bytes": ([b"\x00\xff", b""], pa.binary()),
        "uuid": ([UUID(int=1).bytes, UUID(int=2**127).bytes], pa.uuid()),
        "lists": ([[[1, None], [], None], []], pa.list_(pa.list_(pa.int32()))),
        "people": ([[{"이름": 'a"b', "days": [date(2024, 1, 31)]}, None], [{}]], pa.list_(PERSON)),
        "map": ([[(1, "x"), (2, None)], []], pa.map_(pa.int16(), pa.string())),
        "nothing": ([None, None], pa.float64()),
    }
    table = pa.table({name: pa.array([*cells, None], kind) for name, (cells, kind) in columns.items()})
    pq.write_table(table.add_column(0, "id", pa.array([1, 2, 3])), path)


def spark() -> None:
    schema = pa.schema([("at", pa.timestamp("us")), pa.field("price", pa.decimal128(9, 2), nullable=False)])
    table = pa.table([[MOMENT, datetime(9999, 12, 31)], [Decimal("-1.50"), Decimal(0)]], schema=schema)
    pq.write_table(table, path, flavor="spark", use_deprecated_int96_timestamps=True, store_decimal_as_integer=True)


def codecs() -> None:
    numbers = range(5000)
    frame = pd.DataFrame({"n": numbers, "list": [list(range(n % 4)) for n in numbers]})
    frame["kind"] = pd.Categorical(["even", "odd"] * 2500)
    for codec in ["none", "snappy", "gzip", "zstd", "lz4", "brotli"]:
        version = "2.0" if codec == "zstd" else "1.0"
        options = {"row_group_size": 2100, "data_page_size": 512, "data_page_version": version}
        frame.to_parquet(f"{path}.{codec}.parquet", compression=codec, **options)
    frame.head(20).to_parquet(path, compression="none")


def gaps() -> None:
    pd.DataFrame({"a": ["x", None, "", "y" * 100], "b": [1.5, None, None, None]}).to_parquet(path)


_, case, path = sys.argv
globals()[case]()
