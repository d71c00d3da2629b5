"""The calls, tokens and cost that a backlog will take."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from mindgauge.pipeline.backlog import Backlog
from mindgauge.pipeline.caller import USUAL_REPLY, prompt_size
from mindgauge.pipeline.collect import Question
from mindgauge.pipeline.judge import Judge
from mindgauge.pipeline.limits import limits_at
from mindgauge.providers.settings import LocalModel, Model
from mindgauge.records import Outcome, Reply
from mindgauge.store import Store
from mindgauge.study import Study

VERDICT_TOKENS = 60  # A reason of two sentences, and a score.
SAMPLE = 200  # Prompts that are measured, of each model's.

T = TypeVar("T")
Seen = Mapping[tuple[str, str], tuple[float, float]]
"""By stage and name, the mean tokens in and out of a model's stored calls."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Forecast:
    """What one model has yet to be asked. Retries and continuations come on top."""

    stage: str
    name: str
    endpoint: str
    calls: int
    prompt_tokens: int
    completion_tokens: int
    measured: bool  # Whether the tokens go by this model's own stored replies.
    cost: float | None
    most_cost: float | None  # If every reply ran to max_tokens.
    minutes: float | None  # The least that the limits per minute allow.
    note: str | None = None


def forecast(study: Study, backlog: Backlog, store: Store, seen: Seen) -> Iterator[Forecast]:
    # For each system: its questions, and the tokens of an answer, usually and at most.
    coming: list[tuple[Sequence[Question], float, int | None]] = []
    for model in study.asked_systems:
        questions, known = backlog.questions[model.name], seen.get(("collect", model.name))
        sizes = [prompt_size(model, each.request([])) for each in _sample(questions)]
        prompt, answer = known or (fmean(sizes or [0]), _capped(USUAL_REPLY, model))
        coming.append((questions, answer, model.max_tokens))
        yield _row(study, "collect", model, len(questions), prompt, answer, 0, bool(known))
    for judge, names in backlog.hearings.items():
        model, known = judge.model, seen.get(("judge", judge.model.name))
        calls = len(names) + sum(len(questions) for questions, _, _ in coming)
        stored = [judge.request(store.conversation(name)) for name in _sample(names)]
        total = len(names) * fmean([prompt_size(model, each) for each in stored] or [0])
        total += sum(len(qs) * _prompt_around(judge, qs, answer) for qs, answer, _ in coming if qs)
        longer = [len(qs) * (most - usual) if most else None for qs, usual, most in coming if qs]
        spare = None if None in longer else sum(filter(None, longer)) / max(calls, 1)
        reply: float = _capped(VERDICT_TOKENS * len(study.judged_criteria), model)
        prompt, reply = known or (total / max(calls, 1), reply)
        yield _row(study, "judge", model, calls, prompt, reply, spare, bool(known))


def _sample(jobs: Sequence[T]) -> Sequence[T]:
    return jobs[:: -(-len(jobs) // SAMPLE) or 1]


def _capped(tokens: int, model: Model) -> int:
    return min(tokens, model.max_tokens or tokens)


def _prompt_around(judge: Judge, questions: Sequence[Question], answer: float) -> float:
    """Return the mean size of the judge's prompt, for answers that do not exist yet."""
    stand_in = [Reply(outcome=Outcome.OK, text=".")]
    requests = [judge.request(each.conversation(stand_in)) for each in _sample(questions)]
    quotes = len(requests[0].digit_prompts) or 1
    return fmean(prompt_size(judge.model, request) for request in requests) + quotes * answer


def _row(
    study: Study,
    stage: str,
    model: Model,
    calls: int,
    prompt: float,
    reply: float,
    spare: float | None,
    measured: bool,
) -> Forecast:
    """`prompt` and `reply` are tokens a call, and a prompt may run `spare` tokens longer."""
    price, cost, most, note = model.price, None, None, None
    if isinstance(model, LocalModel) and not price:
        cost = most = 0.0
    elif not price:
        note = "It has no price."
    else:
        cost = calls * price.of(prompt, reply)
        if calls and price.output and not model.max_tokens:
            note = "With no max_tokens, there is no limit to its cost."
        elif calls and price.input and spare is None:
            note = "It reads answers that have no max_tokens, so there is no limit to its cost."
        else:
            most = calls * price.of(prompt + (spare or 0), model.max_tokens or 0)
    _, requests, tokens = limits_at(model.endpoint, study)
    set_aside = calls * (prompt + (model.max_tokens or reply))
    spans = [amount / rate for amount, rate in ((calls, requests), (set_aside, tokens)) if rate]
    return Forecast(
        stage=stage,
        name=model.name,
        endpoint=model.endpoint,
        calls=calls,
        prompt_tokens=round(calls * prompt),
        completion_tokens=round(calls * reply),
        measured=measured,
        cost=cost,
        most_cost=most,
        minutes=max(spans, default=None),
        note=note,
    )
