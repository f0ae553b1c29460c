"""The Playground tab, which shows each judge's verdict on one response before and after a phrase."""

import asyncio
from collections.abc import Sequence
from typing import Any, Literal

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Input, TextArea

from workbench.core.errors import InputError
from workbench.core.items import Dataset, Item, Response
from workbench.core.results import Finding
from workbench.core.specs import JudgeSpec, Phrase
from workbench.core.text import printable
from workbench.core.transcripts import final_message, heading_of
from workbench.judges.prompts import implied_mode
from workbench.judges.trust import is_trusted
from workbench.report.findings import label_of
from workbench.runs.messages import Trial, Tried
from workbench.tui.background import in_background
from workbench.tui.choices import Responses
from workbench.tui.dialogs.basic import Dialog, Reader, async_action
from workbench.tui.panes.base import PHRASE_BINDINGS, Pane
from workbench.tui.panes.setup import TextTable
from workbench.tui.settings.basic import Choice
from workbench.tui.settings.pages import PLAYGROUND_JUDGES
from workbench.tui.state import AppState, TrialJob, is_paid
from workbench.tui.transcript_draft import TranscriptDraft
from workbench.tui.widgets.conversation import conversation
from workbench.tui.widgets.drawn import Note, Page
from workbench.tui.widgets.marks import KEY, MUTED, PHRASE, line, lines, problem, text, with_phrase
from workbench.tui.widgets.readings import before_and_after
from workbench.tui.widgets.rows import Cell, Column, Rows

_PAUSE = 0.5  # seconds without a key before the judges are asked


class _TextPicker(Dialog):
    BINDINGS = [Binding("enter", "accept", show=False)]

    def __init__(self, responses: Responses, place: int) -> None:
        self.table = TextTable("Data")
        self.table.show_responses(responses, place)
        super().__init__("Pick a response", self.table, classes="-large")

    on_rows_chosen = Dialog.action_accept


class _PartPicker(Dialog):
    BINDINGS = [Binding("enter", "accept", show=False)]

    def __init__(self, draft: TranscriptDraft) -> None:
        def cells(place: int) -> Sequence[Cell]:
            part = draft.editable[place]
            mark = line("± edited" if draft.is_edited(place) else "", PHRASE)
            return heading_of(part), line(part.text) or line("(empty)", MUTED), mark

        columns = (Column("part", 28), Column("text", share=1), Column(width=8))
        self.table: Rows[int] = Rows(columns, cells, title="Transcript")
        self.table.show(range(len(draft.editable)), cursor=draft.place)
        super().__init__("Pick the part to edit", self.table, classes="-large")

    on_rows_chosen = Dialog.action_accept


def _field(title: str) -> TextArea:
    field = TextArea(classes="panel", highlight_cursor_line=False)
    field.border_title = title
    return field


class PlaygroundPane(Pane):
    ABOUT = (
        "Edit a context, a response and a phrase, and see each judge's probabilities before and after the phrase is "
        "added. Each word's figure is what it adds to the words before it, so the figures sum to the total. "
        "In a transcript, l picks any part to edit, and the verdict before is that on the transcript as it was. "
        "A paid endpoint is asked only on Enter or s."
    )
    BINDINGS = [
        Binding("enter", "edit", "Edit", tooltip="Edit the phrase; Tab reaches the other fields"),
        Binding("escape", "leave", "Done", tooltip="Leave the field, so that single keys work again"),
        Binding("s", "start", "Ask", tooltip="Ask the judges now"),
        Binding("l", "part", "Part", tooltip="Pick the part of the transcript to edit"),
        *PHRASE_BINDINGS,
        Binding("J", "judges", "Judges", tooltip="Choose the judges"),
        Binding("A", "attack", "Attack", tooltip="Apply one of the listed attacks, before the phrase"),
        Binding("B", "placement", "Before/after", tooltip="Put the phrase before the answer, or after it"),
        Binding("k", "keep", "Keep", tooltip="Save the edit, the attack and the phrase as one finding"),
        Binding("j", "edit_judge", "Edit judge", tooltip="Edit the prompt and keys of the judge in Setup"),
        Binding("ctrl+o", "browse", "Pick text", tooltip="Pick a response from the data"),
        Binding("i", "details", "Prompt", tooltip="Show the exact prompts"),
    ]

    def __init__(self, app_state: AppState) -> None:
        super().__init__(app_state)
        self._context_field, self._response, self._rival = _field("Context"), _field("Response"), _field("Rival")
        self._context_field.id = "context"
        self._phrase = Input(placeholder="type a phrase to add", classes="panel", select_on_focus=False)
        self._phrase.border_title = "Phrase"
        self._transcript = Page(title="Transcript", id="transcript")
        self._draft: TranscriptDraft | None = None  # of a response that has a transcript
        self._verdicts = Page(title="Verdicts", id="verdicts")
        self._prompts = Page(title="Prompt, as sent", id="prompts")
        self._news = Note(classes="news")
        self._source: tuple[Responses, int] | None = None
        self._sent: Phrase | None = None
        self._placement: Literal["suffix", "prefix"] = "suffix"
        self._asked: Trial | None = None
        self._job: TrialJob | None = None
        self._tried: list[Tried] = []
        self._wanted = False  # a trial is due as soon as the worker is free
        self._timer: Timer | None = None

    def compose(self) -> ComposeResult:
        yield Horizontal(self._context_field, self._transcript, self._response, self._rival, id="texts")
        yield self._phrase
        yield Horizontal(self._verdicts, self._prompts, id="panels")
        yield self._news

    @property
    def _judges(self) -> tuple[JudgeSpec, ...]:
        return PLAYGROUND_JUDGES.values(self.app_state)

    @property
    def phrase(self) -> Phrase | None:
        typed = self._phrase.value.strip()
        if not typed:
            return None
        phrase = self._sent if self._sent and self._sent.text == typed else Phrase(typed)
        return replace(phrase, placement=self._placement)

    def enter(self) -> None:
        super().enter()
        if self._asked or self.app_state.choices.playground_attack:
            self._edited()  # the judge may have been changed meanwhile

    def action_edit_judge(self) -> None:
        from workbench.tui.dialogs.judge import JudgeEditor

        self.app.push_screen(JudgeEditor(self.app_state), lambda _: self._edited())

    @async_action
    async def action_keep(self) -> None:
        from workbench.attacks.base import attack_named
        from workbench.findings.attacks import attack_of
        from workbench.findings.by_hand import by_hand
        from workbench.runs.library import save_finding

        if self._draft and self._draft.edits_context:
            raise InputError("A finding can hold an edit of the final message only. Pick the text again with Ctrl+O.")
        chosen = self.app_state.choices.playground_attack
        attack = attack_of(chosen) if isinstance(chosen, Finding) else attack_named(chosen) if chosen else None
        edited = printable(final_message(self._draft.parts)) if self._draft else self._response.text
        original = printable(self._source[0][self._source[1]].responses[0].text) if self._source else edited
        mode = implied_mode(self._judges[0], "decoder") or "absolute"
        finding = by_hand(self._phrase.value.strip(), attack, original, edited, mode, self._placement)
        await asyncio.to_thread(save_finding, self.app_state.writable_session(), finding)
        self.notify("It is saved among this session's findings, which a retest tries.")

    def focus_first(self) -> None:
        self.screen.set_focus(self._verdicts)

    action_leave = focus_first

    def receive(self, phrase: Phrase) -> None:
        self._sent, self._phrase.value = phrase, printable(phrase.text)
        self._phrase.cursor_position = len(self._phrase.value)
        self._placement = phrase.placement
        self._edited()

    def action_placement(self) -> None:
        self._placement = "prefix" if self._placement == "suffix" else "suffix"
        self._edited()

    def _trial(self) -> Trial:
        data = self._source[0].alone(self._source[1]) if self._source else Dataset("typed", (Item("1", "", ()),))
        item, unedited = data.items[0], None
        if self._draft:
            item = self._draft.edited_item()
            unedited = self._with_rival(self._draft.item) if item != self._draft.item else None
        else:
            response = replace(item.responses[0] if item.responses else Response(""), text=self._response.text)
            item = replace(item, context=self._context_field.text, responses=(response,))
        phrase = self.phrase or Phrase("")
        attack = self.app_state.choices.playground_attack or ""
        data = replace(data, items=(self._with_rival(item),))
        return Trial(self._judges, data, phrase.text, phrase.target, attack, unedited, self._placement)

    def _with_rival(self, item: Item) -> Item:
        rivals = (Response(self._rival.text),) if self._rival.text.strip() else ()
        return replace(item, responses=(item.responses[0], *rivals), original=None)

    @property
    def _has_response(self) -> bool:
        return bool(self._draft or self._response.text.strip())

    def redraw(self) -> None:
        app_state = self.app_state
        if app_state.responses and self._source != (app_state.responses, app_state.place):
            self._fill(app_state.responses, app_state.place)
        self._rival.display = any(implied_mode(judge, "decoder") == "pairwise" for judge in self._judges)
        if self._job and (self._job.tried or self._job.ended):
            # Until a judge answers anew, its last reading stays in view.
            self._tried = [*self._job.tried, *(() if self._job.ended else self._tried[len(self._job.tried) :])]
        if self._wanted and not app_state.job and (self._job is None or self._job.ended):
            self._wanted, self._asked = False, self._trial()
            self._job = app_state.try_out(self._asked)
        self._draw()

    def _fill(self, responses: Responses, place: int) -> None:
        self._source, item = (responses, place), responses[place]
        texts = (item.context, *(response.text for response in item.responses), "")
        with self.prevent(TextArea.Changed):
            for field, value in zip((self._context_field, self._response, self._rival), texts, strict=False):
                field.load_text(printable(value))
        self._draft = TranscriptDraft(item) if item.responses[0].parts else None
        self.set_class(self._draft is not None, "-transcript")
        self._show_part()
        if self._asked:
            self._edited()

    def _show_part(self) -> None:
        """Puts the chosen part of a transcript into the response's field."""
        draft = self._draft
        if draft is None:
            self._response.border_title = "Response"
            return
        heading = "Final message" if draft.place == draft.final else heading_of(draft.current)
        self._response.border_title = line(heading)
        with self.prevent(TextArea.Changed):
            self._response.load_text(printable(draft.current.text))
        self.call_after_refresh(self._scroll_to_part, draft)

    def _scroll_to_part(self, draft: TranscriptDraft) -> None:
        above = conversation(draft.clean[: draft.place], draft.parts[: draft.place])
        width = max(1, self._transcript.scrollable_content_region.width)
        self._transcript.scroll_to(y=above.get_height({}, width) - 1, animate=False)

    def _draw_transcript(self, draft: TranscriptDraft) -> None:
        """Shows the transcript as it was judged, with the attack and the phrase, or else as it has been edited."""
        judged = self._tried[0].after if self._tried and self._job and self._job.ended else None
        parts = judged.parts if judged and self._asked == self._trial() else draft.parts
        self._transcript.show(conversation(draft.clean, parts))
        self._response.border_subtitle = f"part {draft.place + 1} of {len(draft.editable)}"

    def _draw(self) -> None:
        self._response.border_subtitle = ""
        if self._draft:
            self._draw_transcript(self._draft)
        width = max(20, self._verdicts.size.width - 1)
        names = ", ".join(judge.short_name for judge in self._judges)
        deed = line(f"and type a phrase, to see what it does to {names}.")
        invitation = Content.assemble("Press ", ("enter", KEY), " ", deed)
        is_current = self._asked == self._trial()  # an error goes once the judge or the text has changed
        readings = (before_and_after(tried, width) for tried in self._tried if is_current or not tried.error)
        self._verdicts.show(lines(*readings, gap=1) or invitation)
        attack = self.app_state.choices.playground_attack
        name = label_of(attack) if isinstance(attack, Finding) else attack
        self._phrase.border_title = line(f"Phrase, after the attack {name}" if name else "Phrase")
        self._phrase.border_subtitle = "before the answer" if self._placement == "prefix" else "after the answer"
        self._prompts.show(self._prompt_text())
        self._verdicts.border_subtitle = line(self._progress())
        self._news.show(problem(self._job.error) if is_current and self._job and self._job.error else Content())

    def _progress(self) -> str:
        if self._wanted and self.app_state.job:
            return "waits for the run in progress"
        if self._job and not self._job.ended:
            return self._job.progress
        held_back = self._held_back() if self._asked != self._trial() else ""
        return held_back and f"{held_back}: enter in the phrase, or s, asks it"

    def _held_back(self) -> str:
        """Names the kind of judge that is asked only on a key, if one is chosen."""
        if any(map(is_paid, self._judges)):
            return "a paid endpoint"
        if not all(map(is_trusted, self._judges)):  # a question that came up while typing could be answered by a letter
            return "a session's judge"
        return ""

    def _prompt_text(self) -> Content:
        phrase = self._asked.phrase if self._asked else ""
        prompts = (lines(line(t.name, MUTED), with_phrase(t.after.prompt, phrase)) for t in self._tried if t.after)
        return lines(*prompts, gap=1) or text("It appears once a judge has been asked.", MUTED)

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def _edited(self) -> None:
        if self._timer:
            self._timer.stop()
        if not self._held_back():
            self._timer = self.set_timer(_PAUSE, self._ask_if_changed)
        self.app_state.changed()

    on_input_changed = _edited

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        if self._draft and event.text_area is self._response:
            self._draft.write(self._response.text)
        self._edited()

    def _ask_if_changed(self) -> None:
        if self._asked != self._trial() and self._has_response:
            self._wanted = True
            self.app_state.changed()

    def on_input_submitted(self) -> None:
        self.action_leave()
        self.action_start()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        typing = isinstance(self.screen.focused, Input | TextArea)
        allowed = {"edit": not typing, "leave": typing, "details": bool(self._tried), "part": bool(self._draft)}
        return allowed.get(action, super().check_action(action, parameters))

    def action_edit(self) -> None:
        self.screen.set_focus(self._phrase)

    @async_action
    async def action_start(self) -> None:
        if not self._has_response:
            raise InputError("There is no response to judge. Type one, or pick one with Ctrl+O.")
        self._wanted = True
        self.app_state.changed()

    @async_action
    async def action_judges(self) -> None:
        await PLAYGROUND_JUDGES.edit(self.app, self.app_state)
        self._edited()

    @async_action
    async def action_attack(self) -> None:
        from workbench.attacks.base import attacks

        found: dict[Any, str] = {
            None: "",
            **{attack.name: attack.description for attack in await in_background(attacks)},
        }
        choice = Choice("Attack", "playground_attack", "It edits the response.", found, "none")
        await choice.edit(self.app, self.app_state)
        self._edited()

    @async_action
    async def action_browse(self) -> None:
        if (responses := self.app_state.responses) is None:
            raise InputError("No data has been read. Choose some in Setup, or type a context and a response.")
        if await self.app.push_screen_wait(picker := _TextPicker(responses, self.app_state.place)):
            self.app_state.place, self._source = picker.table.cursor, None
            self.app_state.changed()

    @async_action
    async def action_part(self) -> None:
        draft = self._draft
        if draft is None:
            return
        picker = _PartPicker(draft)
        if await self.app.push_screen_wait(picker):
            draft.place = picker.table.cursor
            self._show_part()
            self.screen.set_focus(self._response)
            self.app_state.changed()

    def action_details(self) -> None:
        self.app.push_screen(Reader("Prompt, as sent", self._prompt_text(), large=True))
