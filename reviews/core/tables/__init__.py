"""Any file as a table of rows: CSV, TSV, JSON, JSON Lines and Excel workbooks."""
