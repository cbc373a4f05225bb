"""The notes on an outcome: those that matter in plain sight, each with its button, and the rest folded away."""

import html
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QFrame, QWidget

from csviz.common.text import counted
from csviz.evaluation.note import Note, Offer
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import Fold, button, column, label, restyle, row

_MOST_IN_SIGHT = 3


class NoteCard(QFrame):
    """One note, with at most one button."""

    def __init__(self) -> None:
        super().__init__()
        self._act: Callable[[], object] | None = None
        self.text = label(role="small", wrap=True)
        self.button = button("", "", lambda: self._act and self._act())
        self.button.setAccessibleName("Answer the note")
        layout = column(self.text, row(self.button, None), spacing=4)
        layout.setContentsMargins(8, 5, 8, 6)
        self.setLayout(layout)
        self.hide()

    def show_note(self, note: Note | None, title: str = "", act: Callable[[], object] | None = None) -> None:
        self._act = act
        if note:
            self.text.setText(note.text)
            self.button.setText(title.replace("&", "&&"))
            self.button.setAccessibleName(title or "Answer the note")
            self.button.setVisible(act is not None)
            restyle(self, "role", "alert" if note.is_warning else "notice")
        self.setVisible(note is not None)


class NoteList(QWidget):
    """This widget holds the notes that matter. The panel places `folded` lower down."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._notes: Sequence[Note] = ()
        self._posted: dict[str, Note] = {}
        self._acts: dict[str, Callable[[], object]] = {}  # by the title of an offer
        self.cards = [NoteCard() for _ in range(_MOST_IN_SIGHT)]
        self._rest = label(role="muted", wrap=True, rich=True)
        self.folded = Fold("Notes", lambda: self._rest)
        self.setLayout(column(*self.cards, spacing=4))
        self._show()

    def show_notes(self, notes: Sequence[Note]) -> None:
        """Those of a result."""
        if notes != self._notes:
            self._notes = notes
            self._show()

    def post(self, owner: str, note: Note | None) -> None:
        """A note of the window's own. It stays until its `owner` posts another, or None."""
        if note != self._posted.pop(owner, None) or note:
            self._posted |= {owner: note} if note else {}
            self._show()

    def answer(self, title: str, act: Callable[[], object]) -> None:
        """Offers with this title call `act` in place of their edit, as when they need a dialog."""
        self._acts[title] = act

    def text(self) -> str:
        return "\n".join(note.text for note in (*self._notes, *self._posted.values()))

    def _show(self) -> None:
        notes = sorted((*self._notes, *self._posted.values()), key=lambda note: not note.is_warning)
        in_sight = [note for note in notes if note.is_warning or note.matters or note.offer][:_MOST_IN_SIGHT]
        for card, note in zip(self.cards, [*in_sight, *[None] * _MOST_IN_SIGHT], strict=False):
            if note and note.offer:
                card.show_note(note, note.offer.title, partial(self._take, note.offer))
            else:
                card.show_note(note)
        self.setVisible(bool(in_sight))
        rest = [note.text for note in notes if note not in in_sight]
        self._rest.setText("".join(f"<p style='margin:0 0 5px'>{html.escape(text)}</p>" for text in rest))
        self.folded.header.setText(counted(len(rest), "more note" if in_sight else "note"))
        self.folded.setVisible(bool(rest))

    def _take(self, offer: Offer) -> None:
        if offer.title in self._acts:
            self._acts[offer.title]()
        else:
            self._session.edit(offer.title[0].lower() + offer.title[1:], offer.edit)
