"""Runs pgcli's own queries for completions, and its backslash commands, on the URL that is its argument."""

import sys
from urllib.parse import urlsplit

from pgcli.completion_refresher import CompletionRefresher
from pgcli.pgcompleter import PGCompleter
from pgcli.pgexecute import PGExecute
from pgspecial.main import PGSpecial
from prompt_toolkit.document import Document

address = urlsplit(sys.argv[1])
executor = PGExecute("pgsearch", "pgsearch", None, address.hostname, address.port)
special = PGSpecial()
completer = PGCompleter(smart_completion=True, pgspecial=special)
for refresh in CompletionRefresher.refreshers.values():
    refresh(completer, executor)
for text in ["SELECT * FROM lo", "SELECT * FROM logs WHERE mess", "SELECT twi", "SELECT * FROM app."]:
    print(text, "->", next(iter(completer.get_completions(Document(text), None))).text)

commands = "d dt dv di dn df du dx l dT dD db dm ds dE dp ddp dF".split()
for command in [f"\\{name}{more}" for name in commands for more in ["", "+"]] + [
    "\\d logs",
    "\\d+ logs",
    "\\d+ z_errors",
    "\\d log_idx",
    "\\sf twice",
]:
    for _title, rows, _header, status, _sql, succeeded, _is_special in executor.run(command, special, str, True):
        list(rows or [])
        if not succeeded:
            print(command, "failed:", status)
