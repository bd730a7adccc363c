"""A suite's options: what can be declared of each one, and the levels that set its dials."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Literal, Self, TypeVar, cast

from pydantic import Field, field_validator, model_validator
from pydantic_core import to_jsonable_python

from spatialkit.core.episode import Json
from spatialkit.core.settings import Settings

Found = TypeVar("Found")
AnySettings = TypeVar("AnySettings", bound=Settings)

# "world" is what `sk.make` gives, "beliefs" are those of exploring, and "revision" is the phase after it.
Result = Literal["world", "score", "beliefs", "revision"]


def _cached(function: Callable[[type[Settings]], Found]) -> Callable[[type[Settings]], Found]:
    """`functools.cache`, whose own signature does not take a model's class for hashable."""
    return cache(function)


@dataclass(frozen=True)
class OptionInfo:
    """What is declared of one option, by the keywords of `option` or `dial`."""

    levels: Sequence[Any] = ()  # a dial's value at each level
    no_effect_on: Collection[Result] = ()
    only_if: Mapping[str, Collection[Any]] = field(default_factory=dict)  # it acts under these values alone
    sweep: Sequence[Any] = ()  # the values that are played unless the user gives the option
    sets: str | None = None  # the column with a scene's size that it sets, such as "n_rooms"
    may_be_path: bool = False  # as text, it names a file or folder of scenes
    plugins: tuple[str, Collection[str]] | None = (
        None  # the kind of part that it names, and the built-in ones
    )


def option(default: Any, **about: Any) -> Any:
    """Declare an option. It takes the keywords of pydantic's `Field`, and these:
    sweep: The values that are played unless the user gives the option.
    sets: The `n_...` column of a scene's size that it sets.
    no_effect_on: Which of "score", "beliefs", "revision" and "world" it cannot change.
    only_if: The values of other options under which it acts, such as `{"mode": ["passive"]}`.
    """
    info = OptionInfo(
        **{each.name: about.pop(each.name) for each in fields(OptionInfo) if each.name in about}
    )
    return Field(default, json_schema_extra=cast(Any, {"info": info}), **about)


def dial(*levels: Any, **about: Any) -> Any:
    """Declare an option by its value at each level from 0. The last value holds for any higher level."""
    return option(levels[0], levels=levels, **about)


@_cached
def option_infos(options_type: type[Settings]) -> dict[str, OptionInfo]:
    """What is declared of each option, by its name."""
    infos = {}
    for name, declared in options_type.model_fields.items():
        extra: Any = declared.json_schema_extra
        info = extra.get("info") if isinstance(extra, dict) else None
        infos[name] = info if isinstance(info, OptionInfo) else OptionInfo()
    return infos


def idle_options(options_type: type[Settings], *results: Result) -> list[str]:
    """The options that can change none of these kinds of result."""
    return [name for name, info in option_infos(options_type).items() if {*results} <= {*info.no_effect_on}]


def swept_options(options_type: type[Settings]) -> dict[str, Sequence[Any]]:
    """The options that are swept by default, each with its values."""
    return {name: info.sweep for name, info in option_infos(options_type).items() if info.sweep}


def size_options(options_type: type[Settings]) -> dict[str, str]:
    """Each column that holds a scene's size, with the option that sets it."""
    return {info.sets: name for name, info in option_infos(options_type).items() if info.sets}


@_cached
def dials_of(options_type: type[Settings]) -> dict[str, Sequence[Any]]:
    """The dials, each with its values at the levels."""
    return {name: info.levels for name, info in option_infos(options_type).items() if info.levels}


class LevelledSettings(Settings):
    """Options with a `level`, which sets each `dial` that the user leaves out or gives as None."""

    level: int = 0

    @classmethod
    def at_level(cls, options: Mapping[str, Any]) -> Json:
        """The value that each dial takes if it is not given. Override it if that depends on other options."""
        return {
            name: levels[min(options["level"], len(levels) - 1)] for name, levels in dials_of(cls).items()
        }

    @classmethod
    def _implied_by_id(cls, options: Mapping[str, Any]) -> Json:
        """Values of dials that an episode's id leaves out even if they are given, as JSON."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _none_is_not_given(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        return {
            name: value
            for name, value in data.items()
            if value is not None or str(name).strip().lower() not in dials_of(cls)
        }

    @field_validator("level")
    @classmethod
    def _known_level(cls, level: int) -> int:
        count = max(map(len, dials_of(cls).values()), default=1)
        if not 0 <= level < count:
            raise ValueError(f"needs a number from 0 to {count - 1}, not {level}")
        return level

    @model_validator(mode="after")
    def _follow_the_level(self) -> Self:
        values = self.at_level(vars(self))
        vars(self).update({name: values[name] for name in left_to_level(self)})
        return self


def left_to_level(options: Settings) -> list[str]:
    """The dials that the user did not give."""
    given = options.model_fields_set
    return [name for name in dials_of(type(options)) if name not in given]


def as_given(options: Settings) -> Json:
    """The options as JSON, with None for each dial that is left to the level."""
    return options.model_dump(mode="json") | dict.fromkeys(left_to_level(options))


def as_in_id(options_type: type[Settings], given: Json) -> Json:
    """Options as they were given, with None also for each dial that an episode's id leaves out."""
    if not issubclass(options_type, LevelledSettings):
        return given
    implied = options_type._implied_by_id(given)
    return given | {name: None for name, value in implied.items() if given[name] == value}


def changed_options(options: Settings) -> Json:
    """The options that an episode's id names: the dials that were given, and others not at their defaults."""
    dials, given = dials_of(type(options)), as_in_id(type(options), as_given(options))
    changed = options.model_dump(mode="json", exclude_defaults=True, exclude=set(dials))
    return changed | {name: given[name] for name in dials if given[name] is not None}


@_cached
def default_options(options_type: type[Settings]) -> Json:
    """The default options as JSON, with None for each dial."""
    return as_given(options_type())


def level_values(options_type: type[Settings], options: Json) -> Json:
    """The value that each dial takes under these options if it is not given, as JSON."""
    if not issubclass(options_type, LevelledSettings):
        return {}
    values: Json = to_jsonable_python(options_type.at_level(options))
    return values


def unchecked(settings_type: type[AnySettings], values: Mapping[str, Any]) -> AnySettings:
    """Settings from values that were checked before, such as a header's options. Other names are ignored."""
    own = {name: values[name] for name in values.keys() & option_infos(settings_type).keys()}
    own |= {name: tuple(value) for name, value in own.items() if isinstance(value, list)}
    return cast(AnySettings, settings_type.model_construct(**own))
