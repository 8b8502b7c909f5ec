"""From run folders to a comparison: statistics, tables, figures and the report. Nothing here imports torch."""
