"""One append-only JSON Lines file an episode. docs/record.md describes each line."""

import json
import os
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spatialkit.core.episode import Call, Episode, Fact, Header, InnerCall, Journal, Json, Status
from spatialkit.core.errors import RecordError
from spatialkit.core.headers import upgrade
from spatialkit.core.messages import Conversation, Message, Reply, Usage
from spatialkit.records.folder import ImageStore, append, writing

FORMAT = 2
_FEWEST_SHARED = 200  # characters at the start of a message that are worth storing only once
_CHECK = b',"check":"%08x"}'
_CHECK_BYTES = len(_CHECK % 0)
_DONE = b'\n{"type":"end","status":"done"'
_NO_REPLY = vars(Reply(""))
_NONE = type(None)
_BESIDE_REPLY = ("raw_finish", "notes")  # fields of a reply that the line itself holds
# A name has one type wherever it stands in a line.
_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("episode", "suite", "agent", "agent_kind", "key", "kind", "role"), (str,)),
    **dict.fromkeys(("text", "finish", "reasoning", "status", "raw_finish", "serves", "model"), (str,)),
    **dict.fromkeys(("protocol", "seed", "repeat", "number", "sample"), (int,)),
    **dict.fromkeys(("seconds", "cost_usd", *vars(Usage())), (int, float)),
    **dict.fromkeys(
        ("options", "setup", "agent_settings", "versions", "data", "notes", "fingerprint", "settings"),
        (dict,),
    ),
    **dict.fromkeys(("privileged", "linear"), (bool,)),
    **{"left_to_level": (list,), "error": (str, _NONE), "adapted": (str, _NONE)},
}


def _typed(fields: Json) -> Json:
    for name, value in fields.items():
        if name in _TYPES and type(value) not in _TYPES[name]:
            raise TypeError(name)
    return fields


class _LaterRelease(RecordError):
    """A sound line that this release cannot read."""


def _known(fields: Json, shape: Any) -> Json:
    if unknown := fields.keys() - shape.__dataclass_fields__.keys():
        raise _LaterRelease(f"has the field {min(unknown)!r:.40}, which this release does not know")
    return fields


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be recorded")


encode = json.JSONEncoder(separators=(",", ":"), default=_plain).encode


class Record:
    """An episode as far as its file is sound. `damage` names the line at which that ends, if one does."""

    def __init__(self, path: Path, size: int = -1, header_only: bool = False) -> None:
        self.path = path
        self.images = ImageStore(path.parent.parent)
        self.episode: Episode | None = None
        self.damage: str | None = None
        self.is_later = False  # what `damage` names is sound, and was written by a later release
        self.format = FORMAT
        self.links: list[Conversation] = []
        self.sound_bytes = 0
        self.check = 0  # a CRC-32 that runs through the file, so a lost or moved line shows too
        try:
            with path.open("rb") as file:
                content = file.readline() if header_only else file.read(size)
        except FileNotFoundError:
            return
        except OSError as error:
            self.damage = f"{path}: cannot be read: {error.strerror}"
            return
        self._read(content)

    def unless_stale(self, header: Header) -> "Record":
        """This record, or an empty one in its place if it holds no reply and has another agent or scene."""
        old = self.episode
        if old is None or old.paid_calls or _beginning(old.header) == _beginning(as_recorded(header)):
            return self
        with writing(self.path):
            self.path.unlink()
        return Record(self.path)

    def _read(self, content: bytes) -> None:
        lines = content.split(b"\n")
        for number, raw in enumerate(lines, 1):
            line, is_last = raw.removeprefix(b"\xef\xbb\xbf").strip(), number == len(lines)
            size = len(raw) if is_last else len(raw) + 1  # with its line break
            if not line:
                self.sound_bytes += size
                continue
            check = zlib.crc32(line[:-_CHECK_BYTES], self.check)
            whole = line.endswith(_CHECK % check)
            if not whole and is_last:
                return  # torn by a crash
            try:
                if self.episode is None:
                    _require_known_format(json.loads(line))
                if not whole:
                    raise RecordError("damaged or edited, or the line before it is lost")
                self._add(_typed(json.loads(line)))
            except (RecordError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                problem = error if isinstance(error, RecordError) else "not a line of a record"
                self.damage = f"{self.path}, line {number}: {problem}"
                self.is_later = isinstance(error, _LaterRelease)
                return
            self.check = check
            self.sound_bytes += size

    def _add(self, line: Json) -> None:
        episode = self.episode
        if episode is None:
            hashes = _typed(line["header"]).get("fingerprint", {}).values()
            if "scene" not in line["header"]["setup"] or not all(isinstance(each, str) for each in hashes):
                raise ValueError
            self.format = line["format"]
            self.episode = Episode(upgrade(Header(**_known(line["header"], Header))))
        elif line["type"] == "end":
            episode.status, episode.error = line["status"], line["error"]
        elif line["type"] not in ("fact", "call"):
            raise _LaterRelease(f"has the type {line['type']!r:.20}, which this release does not know")
        else:
            episode.status, episode.error = "stopped", None
            if line["type"] == "fact":
                episode.facts[line["key"]] = Fact(line["data"], self.images.get(line["images"]))
            else:
                episode.add_call(line["key"], self._call(line, episode))

    def _call(self, line: Json, episode: Episode) -> Call:
        link = None if line["after"] is None else self.links[line["after"]]
        for stored in map(_typed, line["messages"]):
            if "reply" in stored:
                said = episode.calls[stored["reply"]].reply
                message = Message("assistant", said.text, native=said.native)
            else:
                images = self.images.get(stored.get("images", ()))
                message = Message(stored["role"], self._whole_text(stored), images, stored.get("native"))
            link = Conversation(message, link)
            self.links.append(link)
        if link is None:
            raise ValueError
        reply = _known(_typed(line["reply"]), Reply)
        if "usage" in reply:
            reply["usage"] = Usage(**_known(_typed(reply["usage"]), Usage))
        reply |= {name: line[name] for name in _BESIDE_REPLY if name in line}
        if "serves" in line:
            serves, sample, settings = line["serves"], line["sample"], line.get("settings", {})
            return InnerCall(line["kind"], link, Reply(**reply), None, serves, sample, settings)
        return Call(line["kind"], link, Reply(**reply), line.get("number"))

    def _whole_text(self, stored: Json) -> str:
        if "begins" not in stored:
            return str(stored["text"])
        number, shared = stored["begins"]
        if number < 0 or not 0 <= shared <= len(self.links[number].last.text):
            raise ValueError
        return str(self.links[number].last.text[:shared] + stored["text"])


def as_recorded(header: Header) -> Header:
    """The header as it would be read back, with lists in place of tuples and arrays."""
    return Header(**json.loads(encode(vars(header))))


def _beginning(header: Header) -> object:
    return header.agent_settings, header.fingerprint, header.setup["scene"]


def _require_known_format(line: Json) -> None:
    if line["format"] not in (1, FORMAT):
        kind = _LaterRelease if type(line["format"]) is int and line["format"] > FORMAT else RecordError
        raise kind(f"has format {line['format']!r:.20}, and this release reads formats 1 and 2")


def is_done(path: Path) -> bool:
    """Whether the file ends as a finished episode does, without reading the rest of it."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 100))
            tail = file.read()
    except OSError:
        return False
    return _DONE in tail and tail.rstrip().endswith(b'"}')


class RecordWriter(Journal):
    """Appends to a sound record, or begins one with `header`. The caller holds the episode's lock."""

    def __init__(self, record: Record, header: Header) -> None:
        self._path, self._images, self._check = record.path, record.images, record.check
        self._sound_bytes, self._ends_there = record.sound_bytes, False
        self._numbers = {link.digest: number for number, link in enumerate(record.links)}
        self._n_messages = len(record.links)
        self._durable = header.agent_kind != "scripted"  # a scripted reply can be had again for nothing
        episode = record.episode
        if episode is None:
            line = self._append({"type": "header", "format": FORMAT, "header": vars(header)})
            episode = Episode(Header(**json.loads(line)["header"]))
        super().__init__(episode)
        self._shares_text = record.format > 1
        texts = enumerate(link.last.text for link in record.links)
        self._longest_at, self._longest = max(texts, key=lambda each: len(each[1]), default=(0, ""))
        self._said = {call.reply.text: key for key, call in episode.calls.items()}

    def add_call(self, key: str, call: Call) -> None:
        new, after = [], None
        for link in call.conversation.links():
            if (after := self._numbers.get(link.digest)) is not None:
                break
            new.append(link)
        new.reverse()
        reply = {name: value for name, value in vars(call.reply).items() if value != _NO_REPLY[name]}
        reply["text"] = call.reply.text
        if call.reply.usage:
            reply["usage"] = vars(call.reply.usage)
        beside = {name: reply.pop(name) for name in _BESIDE_REPLY if name in reply}
        if isinstance(call, InnerCall):
            beside |= {"serves": call.serves, "sample": call.sample}
            if call.settings:
                beside["settings"] = call.settings
        messages = list(self._stored(new))
        in_turn = call.number in (None, len(self.episode.calls))
        self._append(
            {
                "type": "call",
                "key": key,
                **({} if in_turn else {"number": call.number}),
                "kind": call.kind,
                "after": after,
                "messages": messages,
                "reply": reply,
                **beside,
            },
            sync=self._durable,
        )
        for number, link in enumerate(new, self._n_messages):
            self._numbers[link.digest] = number
            if len(link.last.text) > len(self._longest):
                self._longest_at, self._longest = number, link.last.text
        self._n_messages += len(new)
        if not isinstance(call, InnerCall):
            self._said[call.reply.text] = key
        super().add_call(key, call)

    def _stored(self, links: list[Conversation]) -> Iterator[Json]:
        for message in (link.last for link in links):
            key = self._said.get(message.text)
            if key and message == Message(
                "assistant", message.text, (), self.episode.calls[key].reply.native
            ):
                yield {"reply": key}
                continue
            images = self._images.put(message.images, self._durable)
            extras = {"images": images, "native": message.native}
            text = self._stored_text(message.text)
            yield {"role": message.role, **text} | {k: v for k, v in extras.items() if v}

    def _stored_text(self, text: str) -> Json:
        """Leave out a beginning that the text shares with the longest message so far."""
        longest = self._longest
        sizes = range(1, min(len(text), len(longest)) + 1)
        is_worth_sharing = len(sizes) >= _FEWEST_SHARED and text.startswith(longest[:_FEWEST_SHARED])
        if not (self._shares_text and is_worth_sharing):
            return {"text": text}
        shared = bisect_left(sizes, True, key=lambda size: not text.startswith(longest[:size]))
        return {"begins": [self._longest_at, shared], "text": text[shared:]}

    def add_fact(self, key: str, fact: Fact) -> Fact:
        """Record a fact, and give it back as a resume would read it, so that both play alike."""
        digests = self._images.put(fact.images, self._durable)
        line = self._append({"type": "fact", "key": key, "data": fact.data, "images": digests})
        return super().add_fact(key, Fact(json.loads(line)["data"], self._images.get(digests)))

    def end(self, status: Status, error: str | None = None) -> None:
        self._append({"type": "end", "status": status, "error": error})
        super().end(status, error)

    def _append(self, data: Json, sync: bool = False) -> bytes:
        body = encode(data).encode()[:-1]
        check = zlib.crc32(body, self._check)
        line = body + _CHECK % check + b"\n"
        with writing(self._path):
            if not self._ends_there:
                self._cut_torn_line()
            self._ends_there = False  # a full disk may tear this one
            append(self._path, line, sync)
        self._sound_bytes, self._ends_there, self._check = self._sound_bytes + len(line), True, check
        return line

    def _cut_torn_line(self) -> None:
        with self._path.open("a+b") as file:
            file.truncate(self._sound_bytes)
            file.seek(max(0, self._sound_bytes - 1))
            if file.read(1) not in (b"", b"\n"):
                self._sound_bytes += file.write(b"\n")


def read_episode(path: Path, size: int = -1) -> Episode:
    """The episode in a file, with the status `error` if it is damaged. Raises if it has no header."""
    record = Record(path, size)
    if record.episode is None:
        raise RecordError(record.damage or f"{path}: holds no episode")
    if record.damage:
        record.episode.status, record.episode.error = "error", record.damage
    return record.episode


def read_header(path: Path) -> Header | None:
    episode = Record(path, header_only=True).episode
    return episode.header if episode else None


def holds_reply(path: Path) -> bool:
    """Whether the file has anything that was paid for, or may have had before it was damaged."""
    if is_done(path):
        return True
    record = Record(path)
    return bool(record.damage or (record.episode and record.episode.paid_calls))
