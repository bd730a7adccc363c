"""What tokens cost. Every price comes from the user; none is built in."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import NonNegativeFloat, model_validator

from spatialkit.core.errors import InputError
from spatialkit.core.files import read_yaml
from spatialkit.core.messages import Usage
from spatialkit.core.settings import Settings

PRICES_VARIABLE = "SPATIALKIT_PRICES"
BATCH_SHARE = 0.5  # of the live price, at OpenAI and at Anthropic
_USUAL_PLACES = (Path("prices.yaml"), Path("data", "prices.yaml"))


class Price(Settings):
    """US dollars for a million tokens. A bare 0 stands for a model that costs nothing."""

    input: NonNegativeFloat
    cache_read: NonNegativeFloat
    cache_write: NonNegativeFloat
    output: NonNegativeFloat

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, data: Any) -> Any:
        if re.fullmatch(r"0(\.0*)?", str(data)):
            return dict.fromkeys(cls.model_fields, 0)
        if isinstance(data, Mapping) and {str(name).strip().lower() for name in data} == {"input", "output"}:
            raise ValueError(
                "needs cache_read and cache_write too. Where the provider lists none, repeat the input price"
            )
        return data

    @model_validator(mode="after")
    def _for_a_million(self) -> Self:
        # Some price lists go by the token, and with their figures no cap on cost would ever be reached.
        if 0 < max(self.input, self.output) < 0.001:
            raise ValueError("these look like prices for one token. Give them for a million tokens")
        return self

    def cost(self, usage: Usage | None) -> float | None:
        if usage is None:
            return None if any((self.input, self.cache_read, self.cache_write, self.output)) else 0.0
        return (
            usage.input_tokens * self.input
            + usage.cache_read_tokens * self.cache_read
            + usage.cache_write_tokens * self.cache_write
            + usage.reply_tokens * self.output
        ) / 1e6


def prices_path() -> Path | None:
    """The file that `SPATIALKIT_PRICES` names, else the first that exists under the current folder."""
    if named := os.environ.get(PRICES_VARIABLE):
        return Path(named).expanduser()
    return next((path for path in _USUAL_PLACES if path.is_file()), None)


def read_prices(path: Path) -> dict[str, Price]:
    """Prices by agent name in lower case."""
    data = read_yaml(path)
    if data is None:
        return {}
    if not isinstance(data, dict):
        raise InputError(f"{path}: needs a model's name, such as openai/MODEL, above each set of prices")
    prices: dict[str, Price] = {}
    for given, price in data.items():
        name = str(given).strip().lower()
        if "/" not in name:
            raise InputError(f"{path}: {given!r} is not a model's name, which looks like openai/MODEL")
        if name in prices:
            raise InputError(f"{path}: {given!r} is given twice")
        prices[name] = Price.parse(price, f"{path}: {given}")
    return prices


def listed_price(name: str) -> Price | None:
    path = prices_path()
    return read_prices(path).get(name.lower()) if path else None
