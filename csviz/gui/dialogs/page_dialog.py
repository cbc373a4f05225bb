"""The questions that come before an interactive page is written."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from csviz.figures.elements import cell_phrase
from csviz.figures.maps.points import shows_individual_rows
from csviz.figures.print.panels import costliest_mistake
from csviz.figures.scene import Scene
from csviz.gui.widgets.controls import check_box, column, form, label
from csviz.gui.widgets.inputs import Choice


class PageDialog(QDialog):
    """Asks what the page's slider moves, and whether the page may show the user's own rows."""

    def __init__(self, scene: Scene, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Page to take home")
        costs = scene.result.experiment.costs
        action, actual = scene.cell or costliest_mistake(scene.result)
        options = {"": cell_phrase(scene, (action, actual))} | {name: name for name in costs.assumption_names}
        self.subject = Choice("What the slider moves", options, letters=24)
        self.with_rows = check_box("Draw my rows on the maps", "Whoever gets the page can then see those rows")
        self.with_rows.setHidden(not shows_individual_rows(scene))
        self.has_questions = len(options) > 1 or shows_individual_rows(scene)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self.deleteLater)

        introduction = label(
            "One file that opens in any browser, with a slider and the maps that follow it.", wrap=True
        )
        layout = column(introduction, form({"Slider": self.subject}), self.with_rows, self.buttons, spacing=10)
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
