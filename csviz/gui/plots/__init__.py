"""The widgets that draw a `Figure` on screen, with pyqtgraph.

A `Plot` is a `PlotArea` with a title, a legend and a note. The area is a `pyqtgraph.PlotWidget`. It shows a chart with
pyqtgraph's own items, and a map or a table as one item that paints a `LayerStack`. A `LivePlot` is a `Plot` that
follows the newest frame, and a `MapPlot` is a live plot of the data's plane.
"""

import PySide6.QtCore  # noqa: F401  # pyqtgraph uses whichever binding of Qt has been imported before it
