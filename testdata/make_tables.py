"""Writes the Delta tables in this folder with delta-rs: python testdata/make_tables.py

events  partitioned; its history has a checkpoint, a delete, an update and an added column
types   one row of each type that delta-rs writes, and one of NULLs
"""

import shutil
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

START = datetime(2025, 3, 1, 12, 0, 0, 123456, tzinfo=UTC)


def events(first: int, *lines: tuple[str | None, str]) -> pa.Table:
    ids = range(first, first + len(lines))
    return pa.table(
        {
            "id": ids,
            "event_time": [START + timedelta(seconds=i) for i in ids],
            "service": pa.array([service for service, _ in lines], pa.string()),
            "message": [message for _, message in lines],
        }
    )


def write_events(path: Path) -> None:
    rows = events(
        1, ("api", "Connection refused by db-1"), ("api", "health check"), ("a b/c+d%", "größe überschritten")
    )
    write_deltalake(path, rows, partition_by=["service"])
    write_deltalake(path, events(4, (None, "upstream gateway timeout"), ("null", "disk 91% full")), mode="append")
    DeltaTable(path).delete("message = 'health check'")
    DeltaTable(path).create_checkpoint()
    DeltaTable(path).update({"message": "'disk full'"}, predicate="id = 5")
    rows = events(6, ("api", "card declined")).append_column("status", pa.array([402], pa.int32()))
    write_deltalake(path, rows, mode="append", schema_mode="merge")


def write_types(path: Path) -> None:
    columns = {
        "boolean": (True, pa.bool_()),
        "byte": (-128, pa.int8()),
        "short": (32767, pa.int16()),
        "integer": (-7, pa.int32()),
        "long": (2**53 + 1, pa.int64()),
        "float": (0.1, pa.float32()),
        "double": (1e300, pa.float64()),
        "decimal": (Decimal("12345678901234567890.123"), pa.decimal128(25, 3)),
        "string": ("é" * 100, pa.string()),
        "binary": (b"\x00\xff", pa.binary()),
        "date": (date(1969, 12, 31), pa.date32()),
        "timestamp": (START, pa.timestamp("us", "UTC")),
        "timestamp_ntz": (START.replace(tzinfo=None), pa.timestamp("us")),
        "array": (["a", None], pa.list_(pa.string())),
        "struct": ({"user": "ann", "tries": 3}, pa.struct({"user": pa.string(), "tries": pa.int64()})),
        "map": ([("region", "eu")], pa.map_(pa.string(), pa.string())),
    }
    write_deltalake(path, pa.table({name: pa.array([value, None], kind) for name, (value, kind) in columns.items()}))


def main() -> None:
    for name, write in (("events", write_events), ("types", write_types)):
        path = Path(__file__).resolve().parent / name
        shutil.rmtree(path, ignore_errors=True)
        write(path)


if __name__ == "__main__":
    main()
