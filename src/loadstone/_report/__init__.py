"""The run report: one self-contained HTML page."""

from loadstone._report.page import write_report

__all__ = ["write_report"]
