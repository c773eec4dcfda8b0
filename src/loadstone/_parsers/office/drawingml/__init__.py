"""DrawingML (ECMA-376, 20 and 21), in which all Office files store shapes' text, charts and diagrams."""

from loadstone._parsers.office.drawingml.charts import chart
from loadstone._parsers.office.drawingml.graphics import graphic, pictures
from loadstone._parsers.office.drawingml.text import text_body

__all__ = ["chart", "graphic", "pictures", "text_body"]
