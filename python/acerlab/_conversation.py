"""acerlab.Conversation."""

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
    """What the system says. The fields are those of `acerlab chat --json`.

    Attributes:
        act: As a dialogue act, such as `request(area)`.
        text: As an English sentence.
        over: Whether it said bye. The next step then opens a new dialogue.
        heard: The likeliest act of the n-best list; None in a greeting.
        action: The policy's action; None in a greeting.
        belief: With `explain`, the shares of the belief.
        actions: With `explain`, the five likeliest actions.
        kind: What the act does, such as "request", "offer" or "answer".
        items: The act's slots, each with its value.
        row: The cells of the row that it offers or answers about, as the table spells them; or None.
        constraints: What the user is understood to want, in the form of `items`.
        matches: How many rows meet those.
        ignored: The entries of the n-best list, and the words, that were passed over.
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


class Conversation:
    """A policy in dialogue with your user. It tracks the belief by the rules of training.

    Args:
        run: A table, for the policy that ships to talk about; a run's folder, or a policy loaded from one; or
            "handcrafted".
        seed: Whose policy; by default the run's first.
        domain: Another table: any for a shared network, and else an edition of the run's.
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
        own = {name: value for name, value in run._task_beside({"domain": domain}).items() if name in KEYWORDS}
        values = values_of("Conversation", own, KEYWORDS) | values
        self._chat = _core.Chat(run._saved, {name: values[name] for name in values.keys() - {"seed", "best"}})

    def step(self, nbest: str | Iterable[Hypothesis]) -> Reply:
        """Hears one turn of the user, and answers it.

        Args:
            nbest: A dialogue act or plain words; or a list of those, each in a pair with its confidence, or in a
                mapping as `acerlab chat --json` reads it. Confidences add up to at most 1.

        Raises:
            ValueError: No entry of the list can be read, and the message says how to put it. The dialogue goes on
                as if it had not been given.
        """
        if isinstance(nbest, Mapping) or not isinstance(nbest, Iterable):
            raise TypeError(f"the n-best list cannot be {nbest!r}; give text, or a list of (text, confidence)")
        return self._answer([_entry(hypothesis) for hypothesis in ([nbest] if isinstance(nbest, str) else nbest)])

    def restart(self) -> Reply:
        """Forgets the dialogue, and gives the greeting."""
        return self._answer({"restart": True})

    def save(self) -> str:
        """The dialogue so far, as JSON."""
        return self._chat.save()

    def restore(self, saved: str | bytes) -> Reply:
        """Goes on from what `save` gave, in this process or another, and gives the last reply again.

        Raises:
            ValueError: It is no saved conversation, or would go otherwise on this table. Nothing changes.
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
