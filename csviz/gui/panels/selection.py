"""The card in the outcome panel that gives the cost of the rows that are selected with the lasso."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from csviz.explain.selection import describe_selection
from csviz.gui.widgets.controls import button, column, label, row
from csviz.gui.work.renderer import Renderer


class SelectionCard(QFrame):
    """Says what the selected rows cost in the newest frame, and is hidden while none are selected."""

    rows_wanted = Signal()

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self.text = label(wrap=True)
        self.list_button = button("List them", "Open the Rows tab on the selected rows", self.rows_wanted.emit)
        self.clear_button = button("Clear", "Select no rows (Esc)", lambda: self._session.select(None))
        layout = column(self.text, row(self.list_button, self.clear_button, None))
        layout.setContentsMargins(8, 6, 8, 6)
        self.setLayout(layout)
        self.setProperty("role", "card")
        self.hide()
        self._session.selection_changed.connect(self._refresh)
        renderer.frame_ready.connect(self._refresh)

    def _refresh(self) -> None:
        """Describe the selection, or hide."""
        selection = self._session.selection
        frame = self._renderer.frame
        self.setVisible(selection is not None and frame is not None)
        if selection is not None and frame is not None:
            scene = frame.scene
            self.text.setText(describe_selection(scene.result, scene.viewpoint.rows, scene.outcome, selection.rows))
