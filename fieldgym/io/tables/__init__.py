"""Delimited text tables, read as people, loggers and spreadsheets save them.

`layout` finds the header and the rows, `cells` reads numbers, `table` gives columns by name, and
`clock` and `timeline` turn a column of times into rising seconds.
"""

from fieldgym.io.tables.table import Table as Table
from fieldgym.io.tables.table import read_table as read_table
from fieldgym.io.tables.table import words as words
