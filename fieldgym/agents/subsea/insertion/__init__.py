"""The hand-written policies of PlugInsert-v1, whose gains are found by search."""
