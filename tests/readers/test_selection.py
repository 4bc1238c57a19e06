from msgspec.structs import replace

import mrctools
from mrctools.readers.selection import evidence_to_learn, select_passages
from mrctools.readers.synthetic import loans


def test_derived_evidence_is_learned_only_where_none_is_annotated():
    annotated = loans(1)[0]
    derived = replace(annotated, evidence_source="offset")
    assert evidence_to_learn([derived, replace(derived, evidence=None)]) == [True, False]
    assert evidence_to_learn([derived, annotated]) == [False, True]


def test_selected_passages_stay_whole_and_in_place():
    context = [[f"Town {n}", [f"Town {n} has a mill. "] * 300] for n in range(9)]
    context.insert(4, ["Orla Venn", ["It rained. "] * 300 + ["Orla Venn was born in Dunmere."]])
    [record] = mrctools.load([{"_id": "1", "question": "Where was Orla Venn born?", "context": context}])
    [selected] = select_passages([record], 3)
    kept = [number for number, passage in enumerate(selected.passages) if passage.text]
    assert len(kept) == 3
    assert 4 in kept
    assert all(selected.passages[number] == record.passages[number] for number in kept)
