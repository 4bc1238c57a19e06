"""A small invented task that any working reader can learn: loans, in CAIL2020's layout."""

import random
from typing import Any

from mrctools.formats.corpus import load
from mrctools.schema import Record

_SURNAMES = "赵钱孙李周吴郑王冯陈蒋沈"


def loans(count: int, seed: int = 0) -> list[Record]:
    """Questions of all four kinds, each on a case of its own. Different seeds give different cases."""
    rng = random.Random(seed)
    return load([_case(f"{seed}-{number}", number % 5, rng) for number in range(count)], format="cail2020")


def _case(id: str, kind: int, rng: random.Random) -> dict[str, Any]:
    asked, amount = f"{rng.choice(_SURNAMES)}某", f"{rng.randrange(10, 100)}00元"
    loan, repayment = f"{asked}借款{amount}，", f"其后{'没有' if kind == 3 else '已经'}还款。"
    clauses = [loan, "双方到庭，", repayment, f"案号为{''.join(rng.choices('甲乙丙丁戊己庚辛', k=6))}。"]
    rng.shuffle(clauses)
    question, answer, cited = [
        (f"{asked}借款多少元？", amount, [loan]),
        (f"{amount}是谁的借款？", asked, [loan]),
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
