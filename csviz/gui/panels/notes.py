"""The notes on an outcome. The important ones are shown as cards, and the rest are in a collapsed section."""

import html
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

from PySide6.QtWidgets import QFrame, QWidget

from csviz.common.text import counted
from csviz.evaluation.note import Note, Offer
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import Fold, button, column, label, restyle, row

_MAX_CARDS = 3


class NoteCard(QFrame):
    """Shows one note, with at most one button."""

    def __init__(self) -> None:
        super().__init__()
        self._on_click: Callable[[], object] | None = None
        self.text = label(role="small", wrap=True)
        self.button = button("", "", self._click)
        self.button.setAccessibleName("Answer the note")
        layout = column(self.text, row(self.button, None), spacing=4)
        layout.setContentsMargins(8, 5, 8, 6)
        self.setLayout(layout)
        self.hide()

    def show_note(self, note: Note | None, button_text: str = "", on_click: Callable[[], object] | None = None) -> None:
        """Show a note, with a button if there is an `on_click`. With None, hide the card."""
        self._on_click = on_click
        if note:
            self.text.setText(note.text)
            self.button.setText(button_text.replace("&", "&&"))
            self.button.setAccessibleName(button_text or "Answer the note")
            self.button.setVisible(on_click is not None)
            restyle(self, "role", "alert" if note.is_warning else "notice")
        self.setVisible(note is not None)

    def _click(self) -> None:
        """Do what the present note's button offers."""
        if self._on_click:
            self._on_click()


class NoteList(QWidget):
    """Shows the cards. It also builds `other_notes`, the collapsed section, which its owner places lower down."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._notes: Sequence[Note] = ()
        self._offer_handlers: dict[str, Callable[[], object]] = {}  # by the title of an offer
        self.cards = [NoteCard() for _ in range(_MAX_CARDS)]
        self._other_notes_label = label(role="muted", wrap=True, rich=True)
        self.other_notes = Fold("Notes", lambda: self._other_notes_label)
        self.setLayout(column(*self.cards, spacing=4))
        self._refresh()

    def show_notes(self, notes: Sequence[Note]) -> None:
        """Show a result's notes, in place of the last result's."""
        if notes != self._notes:
            self._notes = notes
            self._refresh()

    def set_offer_handler(self, title: str, handler: Callable[[], object]) -> None:
        """Have offers with this title call `handler` in place of their edit, as when they need a dialog."""
        self._offer_handlers[title] = handler

    def text(self) -> str:
        """Return the text of every note, one a line."""
        return "\n".join(note.text for note in self._notes)

    def _refresh(self) -> None:
        """Put the first few important notes on the cards, warnings first, and the rest in the collapsed section."""
        notes = sorted(self._notes, key=lambda note: not note.is_warning)
        important = [note for note in notes if note.is_warning or note.matters or note.offer]
        on_cards = important[:_MAX_CARDS]
        for card, note in zip_longest(self.cards, on_cards):
            if note and note.offer:
                card.show_note(note, note.offer.title, partial(self._accept_offer, note.offer))
            else:
                card.show_note(note)
        self.setVisible(bool(on_cards))

        others = [note for note in notes if note not in on_cards]
        paragraphs = [f"<p style='margin:0 0 5px'>{html.escape(note.text)}</p>" for note in others]
        self._other_notes_label.setText("".join(paragraphs))
        self.other_notes.header.setText(counted(len(others), "more note" if on_cards else "note"))
        self.other_notes.setVisible(bool(others))

    def _accept_offer(self, offer: Offer) -> None:
        """Make the edit that a note offers, or call the handler that replaces it."""
        if offer.title in self._offer_handlers:
            self._offer_handlers[offer.title]()
        else:
            undo_title = offer.title[0].lower() + offer.title[1:]
            self._session.edit(undo_title, offer.edit)
