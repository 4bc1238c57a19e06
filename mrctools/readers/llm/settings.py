"""The settings of `llm`."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from mrctools.errors import InputError
from mrctools.readers.settings import refuse_secrets

_Count = Annotated[int, Meta(ge=0)]
_Size = Annotated[int, Meta(ge=1)]
_RESERVED_FIELDS = ("model", "messages", "stream", "n", "temperature", "max_tokens")


class LlmSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    # There is no default server, and none is taken from the environment.
    base_url: str | None = None
    model: str | None = None

    template: str | None = None
    shots: _Count = 0
    shots_from: str | None = None
    shots_seed: int = 0
    max_passages: _Size | None = None

    json_schema: Literal["auto", "always", "never"] = "auto"
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = 0.0
    max_tokens: _Size | None = None
    extra_body: dict[str, Any] = {}

    concurrency: Annotated[int, Meta(ge=1, le=512)] = 8
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 300.0
    # The waits add up to about a minute, which is the period of most rate limits.
    retries: _Count = 10
    use_proxy: bool = False
    key_over_http: bool = False

    def check(self) -> None:
        """What both a run and a batch file need."""
        if not self.model:
            raise InputError("The reader llm needs a model. Add --set model=NAME, as the server names it.")
        if self.shots and not self.shots_from:
            raise InputError("The examples need a file to come from. Name a labelled one as shots_from.")
        if self.shots_from and not self.shots:
            raise InputError(
                f"{self.shots_from}: no examples would be taken from it. Set shots to 1 or more."
            )
        if reserved := [name for name in _RESERVED_FIELDS if name in self.extra_body]:
            raise InputError(f"extra_body cannot hold {reserved[0]}, which the reader decides. Take it out.")
        try:
            refuse_secrets(self.extra_body)
        except InputError:
            raise InputError("extra_body seems to hold a secret. Put the key in OPENAI_API_KEY.") from None
