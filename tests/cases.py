"""Invented questions in each source format."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"


def example(name):
    return json.loads((EXAMPLES / name).read_text("utf-8"))


def listed(id, answer, facts=(("T", 0),), sentences=None, question="谁借款？", **fields):
    """A CAIL2020 item, or with an English question a HotpotQA one."""
    usual = [f"This is case {id}, ", f"{answer}."] if question.isascii() else [f"案件{id}，", f"{answer}。"]
    context = [["T", sentences or usual]]
    item = {"_id": id, "question": question, "context": context, "answer": answer}
    return item | {"supporting_facts": [list(fact) for fact in facts]} | fields


def asked(id, *references, question="谁借款？"):
    """A CJRC question. A reference is a text and its offset."""
    return {
        "id": id,
        "question": question,
        "answers": [{"text": t, "answer_start": s} for t, s in references],
    }


def cjrc(*judgments, domain="civil"):
    """A judgment is a context and its questions."""
    return {
        "version": "1.0",
        "data": [
            {
                "caseid": str(n),
                "domain": domain,
                "paragraphs": [{"casename": "", "context": context, "qas": qas}],
            }
            for n, (context, *qas) in enumerate(judgments)
        ],
    }


def graded(rights, group_size=1):
    """Gold, and a function that makes predictions with the given answers right."""
    gold = [listed(i, "张三", sentences=[f"第{i // group_size}案，", "张三与李四。"]) for i in range(rights)]

    def predictions(right):
        return {str(i): "张三" if i in right else "李四" for i in range(rights)}

    return gold, predictions
