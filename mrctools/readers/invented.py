"""A small invented task that any working reader can learn: loans, in CAIL2020's layout."""

import random
from typing import Any

from mrctools.formats.corpus import load
from mrctools.schema import Record

_SURNAMES = "赵钱孙李周吴郑王冯陈蒋沈"


def loans(count: int, seed: int = 0) -> list[Record]:
    """Questions of all four kinds, each on a case of its own. Different seeds give different cases."""
    dice = random.Random(seed)
    return load([_case(f"{seed}-{number}", number % 5, dice) for number in range(count)], format="cail2020")


def _case(id: str, kind: int, dice: random.Random) -> dict[str, Any]:
    asked, other = (f"{surname}某" for surname in dice.sample(_SURNAMES, 2))
    amounts = [f"{hundreds}00元" for hundreds in dice.sample(range(10, 100), 2)]
    loan, repayment = f"{asked}借款{amounts[0]}，", f"其后{'没有' if kind == 3 else '已经'}还款。"
    clauses = [loan, f"{other}缴费{amounts[1]}，", repayment, f"案号为{dice.randrange(10**6)}。"]
    dice.shuffle(clauses)
    question, answer, cited = [
        (f"{asked}借款多少元？", amounts[0], [loan]),
        (f"{amounts[0]}是谁的借款？", asked, [loan]),
        (f"{asked}是否还款？", "yes", [repayment]),
        (f"{asked}是否还款？", "no", [repayment]),
        (f"{asked}住在哪里？", "unknown", []),
    ][kind]
    return {
        "_id": id,
        "question": question,
        "answer": answer,
        "context": [["案情", clauses]],
        "supporting_facts": [["案情", clauses.index(clause)] for clause in cited],
    }
