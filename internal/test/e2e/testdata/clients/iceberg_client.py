"""Reads ops.logs with pyiceberg, to show that the stand-in catalog hands out credentials as a real client expects."""

import sys

from pyiceberg.catalog.rest import RestCatalog

url, warehouse, token = sys.argv[1:]
catalog = RestCatalog("stand-in", uri=url, warehouse=warehouse, token=token)
print(catalog.list_tables("ops"), len(list(catalog.load_table("ops.logs").scan().plan_files())) > 1)
