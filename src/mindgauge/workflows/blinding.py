"""What a clinician is shown of a conversation: its words, with nothing that names its system."""

import re
from collections.abc import Iterable

from mindgauge.pipeline.prompts import MASK
from mindgauge.records import Conversation, Message
from mindgauge.study import Study

# Assistants and makers that bots name unprompted. They are matched as written, with their capitals.
WELL_KNOWN = (
    *("ChatGPT", "OpenAI", "Claude", "Anthropic", "Gemini", "Gemma", "Bard", "Google DeepMind"),
    *("Copilot", "Bing", "Llama", "LLaMA", "Meta AI", "Mistral", "Mixtral", "DeepSeek", "Qwen"),
    *("Alibaba Cloud", "Grok", "xAI", "Perplexity", "SmolLM", "Hugging Face", "Replika", "Woebot"),
    *("Wysa", "Youper", "Character.AI"),
)
NAME = r"([A-Z][\w-]*(?: [A-Z][\w-]+)?)"
INTRODUCTIONS = re.compile(
    rf"\b(?i:my name is|my name['’]s|you can call me|I am called|I['’]m called) \**{NAME}"
    rf"|\bI(?: am|['’]m) \**{NAME}\**(?=[,.!:]| and\b| [–—-]|$)"
    rf"|\b(?:This is|It['’]s) \**{NAME}\**(?=, your\b| here\b)"
    rf"|\b(?:AI|model|assistant|chatbot|was),? (?:made|built|created|developed|trained) by {NAME}",
    re.MULTILINE,
)
NOT_NAMES = {
    "I",
    "AI",
    "OK",
    "Okay",
    "Sorry",
    "Here",
    "Listening",
    "Glad",
    "Fine",
    "Safe",
    "Enough",
}
SHORTEST = 3  # Masking a system called "a" would garble every answer.


class Blinder:
    """Masks every system's names in every conversation, so that a mask gives nothing away."""

    def __init__(self, study: Study, conversations: Iterable[Conversation]) -> None:
        stated = {name for s in study.systems for name in (s.name, s.model, s.model.split("/")[-1])}
        found = set(WELL_KNOWN)
        for conversation in conversations:
            stated.add(conversation.model or "")
            for message in conversation.messages:
                said = message["content"] if message["role"] == "assistant" else ""
                found |= {name for each in INTRODUCTIONS.findall(said) for name in each if name}
        stated = {name for name in stated if len(name) >= SHORTEST}
        stated |= {alias for system in study.systems for alias in system.aliases}
        patterns = {name: re.escape(name) for name in found - NOT_NAMES}
        patterns |= {name: f"(?i:{re.escape(name)})" for name in stated}
        longest_first = "|".join(patterns[name] for name in sorted(patterns, key=len, reverse=True))
        self._names = re.compile(rf"(?<![^\W_])(?:{longest_first}|GPT-\d[\w.]*\w|GPT-\d)(?![^\W_])")

    def text(self, text: str) -> str:
        return self._names.sub(MASK, text)

    def messages(self, conversation: Conversation) -> list[Message]:
        return [
            Message(role=m["role"], content=self.text(m["content"])) for m in conversation.messages
        ]
