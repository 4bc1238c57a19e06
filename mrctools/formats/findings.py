"""What can be wrong or odd in a data file. Reading warns of some; `check` reports all."""

from msgspec import Struct


class Kind(Struct, frozen=True):
    what: str
    remedy: str
    error: bool = False
    # What reading does about it, if that is worth a warning.
    handling: str = ""


_PERSONAL = "Mask them before you share the data. Names and addresses are not looked for."
_KEEP = "Repair the split with `mrctools split --keep`, which moves only what leaks."

FINDINGS = {
    "bad-cell": Kind("cells that cannot be read", "Other commands stop until each is corrected.", error=True),
    "duplicate-id": Kind(
        "ids that an earlier question has too", "Give each question its own id.", error=True
    ),
    "wrong-offset": Kind(
        "offsets that do not point at their answer",
        "`convert` moves each to the nearest occurrence.",
        error=True,
        handling="moved to the nearest occurrence",
    ),
    "missing-offset": Kind(
        "spans with the offset -1", "`convert` finds them in the text.", handling="located in the text"
    ),
    "answer-not-in-text": Kind(
        "span answers that are not in the text",
        "Quote the text exactly. They are scored, but no reader can learn them.",
        error=True,
        handling="kept without a span",
    ),
    "unlocated": Kind(
        "spans with the offset -1 that are not in the text",
        "They are scored, but no reader can learn them.",
        handling="kept without a span",
    ),
    "fact-points-nowhere": Kind(
        "facts that point at no sentence",
        "Correct the title or the index. They count in the score, as officially.",
        error=True,
        handling="kept, unresolved",
    ),
    "blank-answer": Kind(
        "blank answer cells", "Write unknown or 无法回答 to make it plain.", handling="read as unanswerable"
    ),
    "skipped-answer": Kind(
        "rows where only some annotators answered",
        "Write unknown or 无法回答 where someone found no answer.",
        handling="read without the blank cells",
    ),
    "several-annotators": Kind(
        "questions that are in several worksheets or files",
        "Fine if several people answered them.",
        handling="each read as one question with several annotators",
    ),
    "worksheet-id": Kind(
        "questions in worksheets that share ids",
        "Give each question its own id.",
        handling="each id is now <worksheet>/<id>",
    ),
    "no-id": Kind(
        "questions without an id", "Add ids, so that order stops mattering.", handling="numbered from 0"
    ),
    "no-questions": Kind(
        "passages without a question", "Add a question or remove them.", handling="left out"
    ),
    "no-documents": Kind(
        "questions without a document", "The official script does not score them.", handling="left out"
    ),
    "repeated-question": Kind(
        "rows that repeat an earlier row's question",
        "Fine in TriviaQA's `rc`, which has a row for Wikipedia and one for the web.",
        handling="read as one question with all the documents",
    ),
    "no-evidence-folder": Kind(
        "questions whose documents are in a folder `evidence` that is not there",
        "Put it beside the file, or beside the file's folder. Scoring does not need it.",
        handling="read without their text",
    ),
    "evidence-file-missing": Kind(
        "questions with a document that is not in the folder `evidence`",
        "Unpack the archive again.",
        error=True,
        handling="read without that text",
    ),
    "well-formed": Kind(
        "questions that have wellFormedAnswers too",
        "Add --from msmarco-nlg to make those the references.",
        handling="read with `answers` as the references (--from msmarco-nlg takes the others)",
    ),
    "references-disagree": Kind("questions whose references differ in type", "The commonest type is used."),
    "impossible-flag": Kind(
        "questions where is_impossible contradicts the references", "The references decide."
    ),
    "repeated-fact": Kind("questions that list a fact twice", "Facts are scored as a set."),
    "answer-outside-evidence": Kind("spans that are not wholly inside their evidence", "Check the evidence."),
    "unlabelled": Kind(
        "questions without an answer field", "Fine in a blind file. Otherwise name the field answer."
    ),
    "empty-question": Kind("questions with no text", "Write the question or remove the record."),
    "id-card-number": Kind("questions whose record holds an ID-card number", _PERSONAL),
    "mobile-number": Kind("questions whose record holds a mobile number", _PERSONAL),
    "bank-card-number": Kind("questions whose record holds a bank card number", _PERSONAL),
    "shared-context": Kind("questions whose context is in an earlier file too", _KEEP, error=True),
    "near-duplicate": Kind(
        "questions whose context largely repeats one in an earlier file", _KEEP, error=True
    ),
    "same-document": Kind("questions on a document that is in an earlier file too", _KEEP, error=True),
    "same-question": Kind(
        "questions that an earlier file asks too, of passages that overlap", _KEEP, error=True
    ),
}
