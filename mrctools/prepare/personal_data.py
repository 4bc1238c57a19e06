"""ID-card numbers, mobile numbers and bank cards in a text. Names and addresses are not looked for."""

import re
from collections.abc import Iterator

# Digits in one piece, or in the groups that people write them in. No part of a longer number or an amount.
_NUMBER = re.compile(
    r"(?=\d)(?<!\d)(?<!\d[.．])"
    r"(?:\d{17}[\dXxＸｘ]|\d{11,19}|\d{6}[ -]\d{8}[ -]\d{3}[\dXxＸｘ]"
    r"|(?P<sixteen>\d{4}(?:[ \-\u3000]\d{4}){3})(?:[ \-\u3000]?\d{1,3})?|(?:86)?\d{3}[ -]\d{4}[ -]\d{4})"
    r"(?![\dA-Za-z元]|[.．]\d)"
)
# Makes 0 of every byte that such a number can hold. Few texts then have eleven in a row, and the pattern
# is spared the others: with it alone, `check` takes three times as long.
_NUMBER_BYTES = "0123456789０１２３４５６７８９ -\u3000".encode()
_TO_ZEROS = bytes.maketrans(_NUMBER_BYTES, b"0" * len(_NUMBER_BYTES))
_ID_CARD = re.compile(r"[1-8]\d{5}(?:18|19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dX]")
_MOBILE = re.compile(r"(?:(?:00)?86)?1[3-9]\d{9}")
_BANK_CARD = re.compile(r"[3-69]\d{15,18}")


def _has_id_check_digit(digits: str) -> bool:
    """ISO 7064 MOD 11-2, as in GB 11643."""
    return sum((10 if d == "X" else int(d)) * 2**place for place, d in enumerate(reversed(digits))) % 11 == 1


def _has_luhn_check_digit(digits: str) -> bool:
    values = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in values) % 10 == 0


def _code(found: re.Match[str]) -> str | None:
    digits = "".join(str(int(c)) if c.isdecimal() else "X" for c in found[0] if c.isalnum())
    if _ID_CARD.fullmatch(digits) and _has_id_check_digit(digits):
        return "id-card-number"
    if _MOBILE.fullmatch(digits):
        return "mobile-number"
    # A short group after sixteen digits may be the rest of the card, or another number.
    cards = [digits, digits[:16]] if found["sixteen"] else [digits]
    if any(_BANK_CARD.fullmatch(card) and _has_luhn_check_digit(card) for card in cards):
        return "bank-card-number"
    return None


def personal_numbers(text: str) -> Iterator[str]:
    """The code in `check` of each one."""
    if b"0" * 11 in text.encode(errors="ignore").translate(_TO_ZEROS):
        yield from filter(None, map(_code, _NUMBER.finditer(text)))


def masked(text: str) -> str:
    return _NUMBER.sub(lambda found: "***" if _code(found) else found[0], text)
