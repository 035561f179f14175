"""Lets a policy talk to a real user. docs/glossary.md defines dialogue act, n-best list, belief and slot."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, SupportsFloat, TypeAlias

from acerlab import _core
from acerlab._policy import Policy
from acerlab._settings import PathLike, Setting, keywords_of, path_text, values_of

Hypothesis: TypeAlias = str | tuple[str, SupportsFloat] | Mapping[str, Any]

KEYWORDS = keywords_of(_core.chat_options())


@dataclass(frozen=True)
class Reply:
    """The system's reply to one user turn. The fields match the output of `acerlab chat --json`.

    Attributes:
        act: The reply as a dialogue act, such as `request(area)`.
        text: The reply as an English sentence.
        over: Whether the system said goodbye. The next step then starts a new dialogue.
        heard: The most likely act of the user's n-best list; None in a greeting.
        action: The policy's action; None in a greeting.
        belief: With `explain`, the system's probabilities for what the user wants.
        actions: With `explain`, the policy's five most likely actions.
        kind: What the act does, such as "request", "offer" or "answer".
        items: The act's slots, each with its value.
        row: The table row that the reply offers or answers about, as column names and values; or None.
        constraints: What the user is understood to want, in the form of `items`.
        matches: How many table rows satisfy `constraints`.
        misses: How many replies in a row, up to this one, were of the kind "reprompt".
        ignored: The n-best entries and the words that the system could not use.
    """

    act: str
    text: str
    over: bool
    heard: str | None = None
    action: str | None = None
    belief: list[dict[str, Any]] = field(default_factory=list)
    actions: list[dict[str, Any]] = field(default_factory=list)
    kind: str = ""
    items: list[dict[str, Any]] = field(default_factory=list)
    row: dict[str, str] | None = None
    constraints: list[dict[str, Any]] = field(default_factory=list)
    matches: int = 0
    ignored: list[str] = field(default_factory=list)
    misses: int = 0


class Conversation:
    """A dialogue between a policy and your user. The belief is tracked by the same rules as in training.

    Args:
        run: A run's folder, a `Policy` loaded from one, or "handcrafted". It can also be a table, which the bundled
            pretrained policy then talks about.
        seed: The seed whose policy is used; by default the run's first.
        domain: A different table. A shared network accepts any table; a flat one only a revision of the run's.
        explain: Whether replies show the belief and the likeliest actions.
        phrases: A TOML file of your synonyms and sentences.
        **table: How to read the table, such as `name_column` and `search_slots`.
    """

    def __init__(
        self,
        run: PathLike | Policy,
        *,
        seed: int | None = None,
        domain: PathLike | None = None,
        explain: bool = False,
        phrases: PathLike | None = None,
        **table: Setting,
    ) -> None:
        given = {"seed": seed, "domain": domain, "explain": explain, "phrases": phrases, **table}
        values = values_of("Conversation", given, KEYWORDS)
        if not isinstance(run, Policy):
            self._chat = _core.Chat(path_text("the run", run), values)
            return
        if seed not in (None, run.seed) or table.get("best") not in (None, run.best):
            raise ValueError("a Policy is one snapshot of one seed; for another, give its run")
        own = {name: value for name, value in run._task_defaults({"domain": domain}).items() if name in KEYWORDS}
        values = values_of("Conversation", own, KEYWORDS) | values
        self._chat = _core.Chat(run._saved, {name: values[name] for name in values.keys() - {"seed", "best"}})

    def step(self, nbest: str | Iterable[Hypothesis]) -> Reply:
        """Processes one user turn and returns the reply.

        Args:
            nbest: A dialogue act or plain text, or a list of alternatives. Each alternative is a (text, confidence)
                pair or a mapping as `acerlab chat --json` reads it. Confidences add up to at most 1.

        Raises:
            ValueError: No entry could be parsed; the message suggests a wording. The dialogue is left unchanged.
        """
        if isinstance(nbest, Mapping) or not isinstance(nbest, Iterable):
            raise TypeError(f"the n-best list cannot be {nbest!r}; give text, or a list of (text, confidence)")
        return self._answer([_entry(hypothesis) for hypothesis in ([nbest] if isinstance(nbest, str) else nbest)])

    def restart(self) -> Reply:
        """Discards the dialogue and returns the greeting."""
        return self._answer({"restart": True})

    def save(self) -> str:
        """Returns the dialogue so far as JSON."""
        return self._chat.save()

    def restore(self, saved: str | bytes) -> Reply:
        """Continues a dialogue that `save` returned, in this process or another, and returns its last reply again.

        Raises:
            ValueError: `saved` is not a saved conversation, or would replay differently on this table. Nothing changes.
        """
        return self._answer({"restore": json.loads(saved)})

    def _answer(self, request: object) -> Reply:
        return Reply(**json.loads(self._chat.answer(json.dumps(request, default=float, allow_nan=False))))


def _entry(hypothesis: object) -> dict[Any, Any]:
    match hypothesis:
        case str(text):
            return {"text": text}
        case (str(text), confidence):
            return {"text": text, "confidence": confidence}
        case Mapping():
            return dict(hypothesis)
    raise TypeError(f"an entry of the n-best list cannot be {hypothesis!r}; give (text, confidence)")
