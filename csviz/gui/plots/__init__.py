"""The widgets that draw a `Figure` on screen.

A `Plot` is a `PlotArea` with a title, a legend and a note. The area paints its axes and a `LayerStack`. A `LivePlot` is
a `Plot` that follows the newest frame.
"""
