"""Judgments of 10,000 characters in lines, each a CJRC passage among others: extraction and reading.

python benchmarks/long_judgments.py DATA [--part dev] [--layout sentences] [--reader lexical]
"""

import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from msgspec.structs import replace

import mrctools
from mrctools.prepare.convert import kind_of
from mrctools.schema import Passage, Record

LENGTH = 10_000
# After which clauses a line ends, beside the last of each passage.
LAYOUTS = {"passages": (), "sentences": ("。",)}


def lengthened(
    records: Sequence[Record],
    lengths: Sequence[int] = (LENGTH,),
    layouts: Sequence[str | None] = ("passages",),
) -> Iterator[Record]:
    """Each passage at a random place among others of its domain. The layout None has no line breaks."""
    domains = defaultdict(dict)
    for record in records:
        domains[kind_of(record)[:2]][record.passages[0].text] = record
    for record in records:
        chance = random.Random(record.passages[0].text)
        length, layout = chance.choice(lengths), chance.choice(layouts)
        chosen, passages = [record], domains[kind_of(record)[:2]]
        for other in chance.sample(list(passages.values()), min(len(passages), 100)):
            if sum(len(each.passages[0].text) for each in chosen) < length and other.group != record.group:
                chosen.append(other)
        chance.shuffle(chosen)
        yield _among(record, chosen, layout)


def _among(record: Record, chosen: list[Record], layout: str | None) -> Record:
    sentences: list[str] = []
    for each in chosen:
        own = each.passages[0].sentences
        breaks = [
            bool(layout) and (s.endswith(LAYOUTS[layout]) or n == len(own) - 1) for n, s in enumerate(own)
        ]
        if each is record:
            first, start = len(sentences), sum(map(len, sentences))
            # The new offset of each character.
            places = []
            for sentence, ends_line in zip(own, breaks, strict=True):
                places += range(start, start + len(sentence))
                start += len(sentence) + ends_line
        sentences += [sentence + "\n" * ends_line for sentence, ends_line in zip(own, breaks, strict=True)]
    passage, answers = Passage("", sentences), []
    for answer in record.answers or ():
        spans = [
            replace(span, start=places[span.start], end=places[span.end - 1] + 1) for span in answer.spans
        ]
        text = "".join(passage.text[span.start : span.end] for span in spans) or answer.text
        answers.append(replace(answer, text=text, spans=spans, evidence=None))
    evidence = record.evidence and [
        replace(f, title="", sentence=f.sentence + first) for f in record.evidence
    ]
    return replace(record, passages=[passage], answers=answers, evidence=evidence)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--part", default="test")
@click.option("--layout", type=click.Choice(LAYOUTS), default="passages", help="What a line holds.")
@click.option("--reader", help="Also train this reader on the short passages, and score it on both.")
def main(data: Path, part: str, layout: str, reader: str | None) -> None:
    parts = {name: each.records for name, each in mrctools.split(data / "cjrc/dev.json").parts.items()}
    long = list(lengthened(parts[part], layouts=[layout]))
    for method in ("lead", "bleu4", "tfidf", "ranked"):
        result = mrctools.extract(long, method=method, jobs=1)
        kept = result.survival[result.chosen].shares["answers"]
        click.echo(f"{method} keeps {kept.percent:.1f}% of {kept.total} answers")
    if reader:
        with tempfile.TemporaryDirectory() as folder:
            mrctools.train(parts["train"], parts["dev"], folder, reader=reader)
            short_f1, long_f1 = (
                mrctools.score(mrctools.predict(folder, gold).predictions, gold).metrics["f1"]
                for gold in (parts[part], long)
            )
        click.echo(
            f"{reader}: F1 {short_f1:.1f} on the passages, {long_f1:.1f} ({long_f1 / short_f1:.0%}) here"
        )


if __name__ == "__main__":
    main()
