"""Where the text goes, and the key that goes with it."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from mrctools.errors import InputError
from mrctools.readers.llm.settings import LlmSettings

KEY_VARIABLE = "OPENAI_API_KEY"
_EXAMPLE = "such as http://localhost:8000/v1"
# A shorter key is a stand-in such as EMPTY or 1234, which an answer may hold by chance.
_SHORTEST_REAL_KEY = 16


class Endpoint:
    """No message repeats an address that was refused, since it may hold a secret."""

    def __init__(self, settings: LlmSettings) -> None:
        if not settings.base_url:
            raise InputError(
                "The reader llm has no default server, because your text is sent to it. "
                f"Add --set base_url=URL, {_EXAMPLE}."
            )
        self.url = settings.base_url.rstrip("/").removesuffix("/chat/completions")
        self.key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", self.key):
            raise InputError(f"{KEY_VARIABLE} holds a space or a character that no key has. Set it again.")
        if re.search(r"[@?#]", self.url) or (len(self.key) >= _SHORTEST_REAL_KEY and self.key in self.url):
            raise InputError(
                f"base_url cannot hold a user, a password, a key or a query. Put the key in {KEY_VARIABLE}."
            )
        scheme, host = _scheme_and_host(self.url)
        self.is_loopback = _is_loopback(host)
        # A proxy is never the way to this machine.
        self.uses_proxy = settings.use_proxy and not self.is_loopback
        if self.key and scheme == "http" and not self.is_loopback and not settings.key_over_http:
            raise InputError(
                f"{self.url} is not encrypted, and would be sent the key in {KEY_VARIABLE}. Use https, "
                "or unset the key. If it is this server's key and you trust the network, "
                "add --set key_over_http=true."
            )
        notes = ["on this machine" if self.is_loopback else "not on this machine"]
        notes += ["not encrypted"] * (scheme == "http" and not self.is_loopback)
        notes += ["through your proxy"] * self.uses_proxy
        self.description = f"{self.url} ({', '.join(notes)})"

    def without_key(self, text: str, is_error: bool) -> str:
        """What the server said, fit to print and to store. Some repeat the key, whole or partly starred."""
        if len(self.key) >= _SHORTEST_REAL_KEY:
            # JSON may write a slash with a backslash before it.
            text = re.sub(re.escape(self.key).replace("/", r"\\?/"), "[key]", text)
        if self.key and is_error:
            text = re.sub(rf"(?<![\w-])(?:{re.escape(self.key)}(?!\w)|[\w-]*+\*{{3,}}[\w-]*)", "[key]", text)
        return text


def _scheme_and_host(url: str) -> tuple[str, str]:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = url.isprintable() and not re.search(r"[\s\\]", url)
        if is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.scheme, parts.hostname
    raise InputError(f"base_url is not the address of a server. Write it in full, {_EXAMPLE}.")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        # Servers print 0.0.0.0 as their address, and people copy it.
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"
