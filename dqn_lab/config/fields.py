"""The kinds of value that settings take, read as people type them."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if isinstance(value, str):  # pydantic would read 0-4 as -4, and refuse a quoted 1e5
        try:
            return float(value)
        except ValueError:
            raise ValueError("should be a number") from None
    return value


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


AnyCase = BeforeValidator(_lower_case)
OneOrMany = BeforeValidator(_listed)

Real = Annotated[FiniteFloat, BeforeValidator(_number)]
Positive = Annotated[Real, Field(gt=0)]
Share = Annotated[Real, Field(ge=0, le=1)]

Integer = Annotated[int, BeforeValidator(_number)]
Steps = Annotated[Integer, Field(ge=0, le=10**12)]
PositiveSteps = Annotated[Integer, Field(ge=1, le=10**12)]
Size = Annotated[Integer, Field(ge=1, le=65_536)]
Seed = Annotated[Integer, Field(ge=0, lt=2**32)]

Text = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


def named_part(*names: str) -> AfterValidator:
    """One of these names, in any letter case, or a user's own part as `module:Name`."""

    def check(value: str) -> str:
        if re.fullmatch(r"[\w.]+:\w+", value):
            return value
        if _lower_case(value) not in names:
            raise ValueError(f"should be one of {', '.join(names)}, or your own as module:Name")
        return str(_lower_case(value))

    return AfterValidator(check)
