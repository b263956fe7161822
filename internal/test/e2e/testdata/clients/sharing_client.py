"""Reads a share with Delta Sharing's own client, to show that the stand-in server speaks its protocol."""

import sys

import delta_sharing

profile = sys.argv[1]
for table in delta_sharing.SharingClient(profile).list_all_tables():
    url = f"{profile}#{table.share}.{table.schema}.{table.name}"
    rows = delta_sharing.load_as_pandas(url)
    print(table.schema, table.name, delta_sharing.get_table_version(url), rows.n.sum(), sorted(set(rows.day)))
