"""Operates on Delta tables with delta-rs, for Go tests: one JSON request and one answer a line."""

import json
import sys
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from deltalake.exceptions import DeltaError

Row = dict[str, Any]


def as_table(path: str, rows: list[Row]) -> pa.Table:
    exists = DeltaTable.is_deltatable(path)
    return pa.Table.from_pylist(rows, pa.schema(DeltaTable(path).schema().to_arrow()) if exists else None)


def append(path: str, rows: list[Row]) -> None:
    write_deltalake(path, as_table(path, rows), mode="append")


def overwrite(path: str, rows: list[Row]) -> None:
    write_deltalake(path, pa.Table.from_pylist(rows), mode="overwrite", schema_mode="overwrite")


def delete(path: str, predicate: str) -> None:
    DeltaTable(path).delete(predicate)


def update(path: str, column: str, expression: str, predicate: str) -> None:
    DeltaTable(path).update({column: expression}, predicate=predicate)


def merge(path: str, key: str, rows: list[Row]) -> None:
    merger = DeltaTable(path).merge(as_table(path, rows), f"t.{key} = s.{key}", source_alias="s", target_alias="t")
    merger.when_matched_update_all().when_not_matched_insert_all().execute()


def optimize(path: str) -> None:
    DeltaTable(path).optimize.compact()


def vacuum(path: str) -> None:
    DeltaTable(path).vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False)


def restore(path: str, version: int) -> None:
    DeltaTable(path).restore(version)


def checkpoint(path: str) -> None:
    DeltaTable(path).create_checkpoint()


def export(path: str, query: str, target: str) -> None:
    """Writes a query's choice of the table's rows and columns to a Parquet file."""
    table = DeltaTable(path)
    result = pa.table(QueryBuilder().register("t", table).execute(query).read_all())
    # The result has string views, which pyarrow cannot write.
    declared = pa.schema(table.schema().to_arrow())
    plain = pa.schema(declared.field(name) for name in result.column_names)
    pq.write_table(pa.Table.from_pylist(result.to_pylist(), plain), target)


def main() -> None:
    operations = (append, overwrite, delete, update, merge, optimize, vacuum, restore, checkpoint, export)
    by_name = {operation.__name__: operation for operation in operations}
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            by_name[name](*arguments)
            failure = ""
        except DeltaError as error:
            failure = repr(error)
        print(json.dumps(failure), flush=True)


if __name__ == "__main__":
    main()
