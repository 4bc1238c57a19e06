import csv
import datetime
import io
import json
import os

import pandas as pd
import pytest
from cases import EXAMPLES, asked, cjrc, listed
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

import mrctools
from mrctools import InputError
from mrctools.text.sentences import clauses, sentences_by_line

LOAN = "张三向李四借款5000元，后无力偿还。"
PORT = "货轮停靠白沙港，1921年建成。"
JUDGMENT = "民事判决书\n张三借款5000元。\n\n审判长 王某\n二〇三二年四月八日\n书记员 赵某\n"
HEADER = ["id", "context", "question", "answer"]


@pytest.fixture
def table(tmp_path):
    def write(*rows, name="cases.csv", encoding="utf-8"):
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.getvalue().encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        book = Workbook()
        for title, rows in sheets.items():
            page = book.create_sheet(title)
            for row in rows:
                page.append(row)
        book.save(tmp_path / "cases.xlsx")
        return tmp_path / "cases.xlsx"

    return write


def read(data, **options):
    return mrctools.convert(data, **options).records


def references(data):
    return [[answer.text for answer in record.answers] for record in read(data)]


@pytest.mark.parametrize("cell", [["白沙港", "白沙"], '["白沙港", "白沙"]', "['白沙港', '白沙']"])
def test_a_list_of_answers_gives_references(cell):
    assert references([{"id": "1", "context": PORT, "question": "哪里？", "answer": cell}]) == [
        ["白沙港", "白沙"]
    ]


@pytest.mark.parametrize(
    "cells",
    [
        {"answer_text": "1921"},
        {"text": "1921", "answer_start": 8},
        {"answers": "{'text': ['1921'], 'answer_start': [8]}"},
        {"answers": '[{"text": "1921", "answer_start": 8}]'},
        {"answers.text": "['1921']", "answers.answer_start": "[8]"},
    ],
)
def test_the_columns_of_squad_exports_are_read(table, cells):
    (record,) = mrctools.load(table([*HEADER[:3], *cells], [1, PORT, "何时？", *cells.values()]))
    assert (record.answer.text, record.answer.spans[0].start, record.slices) == ("1921", 8, [])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"人工答案": "1921"}, "no answer column, but has 人工答案"),
        ({"answer_start": "8"}, "no answer column, but has answer_start"),
        ({"answer": "['白沙港' ... '白沙']"}, "row 2: .* a list in a form"),
        ({"answers": "{'text': tensor(['1921'])}"}, "row 2: .* a list in a form"),
        ({"context": "[['白沙港', ['货轮停靠。']]]"}, "row 2: the context .* is a list"),
        ({"answer": "#N/A"}, "spreadsheet error"),
        ({"answer": "a", "答案": "b"}, "columns answer and 答案"),
        ({"答案": "a", "答案1": "b"}, "Number every annotator"),
        *(
            ({"context": LOAN, "answer": word}, "row 2: .* ambiguous. Write 是")
            for word in ("无", "有", "没有")
        ),
    ],
)
def test_what_is_open_is_refused_by_name(table, cells, message):
    row = {"context": PORT, "question": "何时？"} | cells
    with pytest.raises(InputError, match=message):
        read(table(row, row.values()))


def test_ditto_and_an_ambiguous_word_with_its_offset(table):
    path = table(
        ["编号", "全文", "问题", "答案", "答案位置", "法院"],
        [1, LOAN, "谁？", "张三", "", "云溪"],
        [2, "同上", "有力偿还吗？", "无", LOAN.index("无"), "同上"],
    )
    first, second = mrctools.load(path)
    assert (second.passages, second.slices, second.answer.type) == (first.passages, first.slices, "span")
    with pytest.raises(InputError, match="row 2: context is 同上, and there is no row above"):
        read(table(HEADER, [1, "同上", "谁？", "是"]))


def test_an_own_answer_type_is_a_slice_even_in_a_blind_table(table):
    (record,) = read(table([*HEADER[:3], "answer_type"], [1, LOAN, "谁？", "人名"]))
    assert (record.answers, record.slices) == (None, [mrctools.Slice("answer_type", "人名")])


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_a_csv_needs_no_option_for_its_encoding(table, encoding):
    rows = list(csv.reader(io.StringIO((EXAMPLES / "cases.csv").read_text("utf-8-sig"))))
    for some in (rows, rows[:2], [HEADER, [1, "张三借款。", "谁？", "张三"]]):
        assert read(table(*some, encoding=encoding)) == read(table(*some))


def test_gbk_with_hidden_names_is_read_and_latin_1_is_not_taken_for_it(table):
    context = "被告人黄×1、周×1、聂×、钟×于××××年××月××日在××路××号"
    assert read(table(HEADER, [1, context, "谁？", "聂×"], encoding="gbk"))[0].passages[0].text == context
    with pytest.raises(InputError, match="--encoding"):
        read(table(HEADER, [1, "Renée sued Müller.", "Who?", "Renée"], encoding="cp1252"))


def test_an_english_question_about_a_chinese_passage_is_scored_by_characters(table):
    path = table(HEADER, [1, "被告欠人民币五千元。", "loan_amount", "人民币五千元"])
    assert mrctools.score({"1": "五千元"}, path).metrics["f1"] == pytest.approx(200 / 3)


def test_a_date_column_is_a_slice(tmp_path):
    frame = pd.DataFrame(
        {"context": [LOAN] * 2, "question": ["谁？", "多少？"], "answer": ["张三", "5000元"]}
    )
    frame["judged"] = pd.to_datetime(["2032-04-08", None])
    frame["filed"] = datetime.date(2031, 1, 2)
    frame.to_parquet(tmp_path / "cases.parquet")
    for data in (frame, tmp_path / "cases.parquet"):
        assert [[s.value for s in r.slices] for r in read(data)] == [
            ["2032-04-08", "2031-01-02"],
            ["2031-01-02"],
        ]


TEXT = st.lists(
    st.sampled_from([*"张三无，。\n\r\t =-'\"|\ufffe\x01", "同上", "_x0041_", "x005F_", '["a"]']), max_size=6
).map("".join)


@given(TEXT, TEXT, TEXT, st.sampled_from(["csv", "xlsx", "jsonl"]))
def test_what_convert_writes_is_read_back(tmp_path_factory, before, answer, question, suffix):
    answer, path = answer.strip() or "无", tmp_path_factory.mktemp("back") / f"out.{suffix}"
    context = f"查明{before}{answer}某"
    gold = cjrc((context, asked("1", (answer, 2 + len(before)), ("某", -1), question=question), asked("2")))
    gold["data"][0]["paragraphs"][0]["qas"] += [asked(n, ("没有", -1), question=f"有{n}吗？") for n in "34"]
    mrctools.convert(gold, path, to="table")
    for old, new in zip(read(gold), read(path), strict=True):
        assert (new.passages[0].text, new.question.strip("“”").strip()) == (context, old.question.strip())
        assert [a.spans for a in new.answers if a.spans] == [a.spans for a in old.answers if a.spans]
        assert new.answer.type == old.answer.type


def test_slices_named_like_roles_and_empty_contexts_are_written_readably(tmp_path):
    rows = [{"id": "1", "context": LOAN, "question": "谁？", "标准答案": "张三", "答案": "李四"}]
    for data in (rows, [listed("1", "张三", [], context=[])]):
        mrctools.convert(data, tmp_path / "out.csv")
        assert references(tmp_path / "out.csv") == [["张三"]]


def test_cail2020_survives_csv(data, tmp_path):
    mrctools.convert(data / "cail2020/train.json", tmp_path / "out.csv")
    before, after = (mrctools.load_gold(p) for p in (data / "cail2020/train.json", tmp_path / "out.csv"))
    assert before.ids == after.ids


def test_a_line_break_ends_a_sentence_and_a_blank_title_says_so():
    rows = [{"id": "1", "context": JUDGMENT, "question": "谁审判？", "answer": "王某"}]
    (record,) = read(rows)
    assert record.passages[0].sentences[1:3] == ["张三借款5000元。\n\n", "审判长 王某\n"]
    assert record.evidence == [mrctools.Fact("\n", 2, 0)]
    assert read(rows, format="table-v1")[0].evidence == [mrctools.Fact("", 1, 0)]
    (same,) = read([rows[0] | {"context": "张三借款。\n王某审判。\n"}])
    assert same.evidence == [mrctools.Fact("", 1, 0)]


@given(st.text("甲，。 \n\r\u2028\u3000", max_size=14))
def test_sentences_by_line_join_back_and_none_holds_a_break(text):
    sentences = sentences_by_line(text, chinese=True)
    assert "".join(sentences) == text
    assert all(len(sentence.strip().splitlines()) <= 1 for sentence in sentences)
    assert sentences == clauses(text) or len(text.splitlines()) > 1 or text[-1] in "\n\r\u2028"


def test_a_context_file_is_read_from_the_tables_folder(cli, table, tmp_path):
    path = table(["id", "context_file", *HEADER[2:]], [1, "texts\\a.txt", "谁？", "王某"], name="team/a.csv")
    (tmp_path / "team/texts").mkdir()
    (tmp_path / "team/texts/a.txt").write_bytes(JUDGMENT.replace("\n", "\r\n").encode("gbk"))
    assert read(path) == read(table(HEADER, [1, JUDGMENT, "谁？", "王某"]))
    assert "is also an input" in cli("convert", path, "-o", "team/texts/a.txt", code=2).stderr


def test_a_context_file_that_is_missing_or_elsewhere_is_refused(cli, table, tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team-b.txt").write_text(LOAN, "utf-8")
    names = {"a.txt": "is not in", "../team-b.txt": "is outside", str(tmp_path / "team-b.txt"): "is outside"}
    if os.name == "posix":
        (tmp_path / "team/link.txt").symlink_to(tmp_path / "team-b.txt")
        names["link.txt"] = "is outside"
    for name, cause in names.items():
        path = table(["context_file", "question"], [name, "谁？"], name="team/a.csv")
        assert f"{cause} the table's folder" in cli("convert", path, "-o", "out.jsonl", code=2).stderr


ASKED = [[1, LOAN, "谁借款？"], [2, LOAN, "还了吗？"]]
ANSWERS = {"王": ["张三", "否"], "李": ["李四", "无法回答"]}


def test_annotators_in_every_shape_give_the_same_references(table, workbook):
    own = {name: [[*q, a] for q, a in zip(ASKED, answers, strict=True)] for name, answers in ANSWERS.items()}
    columns = [[*q, *answers] for q, *answers in zip(ASKED, *ANSWERS.values(), strict=True)]
    shapes = [
        table([*HEADER[:3], "答案1", "答案2"], *columns, name="columns.csv"),
        table([*HEADER, "answer_2"], *columns, name="second.csv"),
        table([*HEADER, "标注人"], *([*row, name] for name in own for row in own[name]), name="rows.csv"),
        [table(HEADER, *own["王"], name="王.csv"), table(HEADER, *own["李"][::-1], name="李.csv")],
        workbook(**{name: [HEADER, *rows] for name, rows in own.items()}),
    ]
    first = read(shapes[0])
    assert references(shapes[0]) == [["张三", "李四"], ["no", "unknown"]]
    for shape in shapes:
        assert [(r.id, r.rules, r.answers, r.slices) for r in read(shape)] == [
            (r.id, "cail2020", r.answers, []) for r in first
        ]
        assert mrctools.score({"1": "李四", "2": "no"}, shape).metrics["em"] == 100


def test_a_blank_beside_an_answer_is_no_reference_and_a_settled_answer_wins(table):
    path = table(
        [*HEADER[:3], "答案1", "答案2", "审定答案"],
        [1, LOAN, "谁？", "", "张三", ""],
        [2, LOAN, "利率？", "", "", ""],
        [3, LOAN, "多少？", "5000", "李四", "5000元"],
    )
    assert references(path) == [["张三"], ["unknown"], ["5000元"]]
    assert "only some annotators" in " ".join(mrctools.convert(path).warnings)


def test_annotators_who_disagree_on_what_an_id_names_are_told(table):
    first = table(HEADER, [*ASKED[0], "张三"], [*ASKED[1], "否"], name="a.csv")
    second = table(HEADER, [*ASKED[0], "张三"], [2, LOAN, "多少？", "5000元"], name="b.csv")
    with pytest.raises(InputError, match=r"b.csv: row 3: the id '2' has another .* row 3 of .*a.csv"):
        read([first, second])


def test_worksheets_with_different_questions_are_pooled(workbook):
    path = workbook(
        民事=[HEADER, [1, LOAN, "谁？", "张三"]],
        说明=[["请勿修改"]],
        海事=[["编号", "文书", "问题", "答案"], [1, PORT, "哪里？", "白沙港"]],
    )
    assert [(r.id, r.slices[0].value, r.answer.text) for r in read(path)] == [
        ("民事/1", "民事", "张三"),
        ("海事/1", "海事", "白沙港"),
    ]


def test_check_reports_every_bad_cell(cli, table):
    path = table(
        [*HEADER, "answer_start", "evidence"],
        [1, "", "谁？", "张三", "", ""],
        [2, LOAN, "", "张三", "三", ""],
        [3, LOAN, "还了吗？", "没有", "", ""],
        ["", LOAN, "谁？", "张三", "", "电话13800000000"],
        [5, LOAN, "向谁？", "王五", "", ""],
    )
    assert "row 2: the context is blank" in (message := cli("stats", path, code=2).stderr)
    assert "5 more bad cells" in message
    findings = json.loads(cli("check", path, "--json", code=1).stdout)["findings"]
    cells = {finding["code"]: [cell[:5] for cell in finding["cells"]] for finding in findings}
    assert cells["bad-cell"] == ["row 2", "row 3", "row 3", "row 4", "row 5", "row 5"]
    assert cells["answer-not-in-text"] == ["row 6"]
    printed = cli("check", path, code=1).stdout
    assert "row 4: the answer '没有' is ambiguous" in printed
    assert "138" not in printed.replace(str(path), "")


def test_a_file_that_is_named_twice_is_not_two_annotators(table, tmp_path):
    path = table(HEADER, [*ASKED[0], "张三"])
    assert references([path, os.path.join(tmp_path, ".", path.name)]) == [["张三"]]


def test_a_person_in_two_files_counts_once_and_must_not_differ(table):
    def answered(file, *answers):
        return table([*HEADER, "标注人"], *([*ASKED[0], *each] for each in answers), name=file)

    both = answered("both.csv", ("张三", "王"), ("李四", "李"))
    assert references([both, answered("same.csv", ("张三", "王"))]) == [["张三", "李四"]]
    with pytest.raises(InputError, match=r"other.csv: row 2: 王 gives .* row 2 of .*both.csv"):
        read([both, answered("other.csv", ("李四", "王"))])


def test_files_of_one_name_are_told_apart_by_their_folders(table):
    paths = [table(HEADER, [*ASKED[0], own[0]], name=f"{name}/q.csv") for name, own in ANSWERS.items()]
    (row,) = mrctools.human(paths).disagreements()
    assert (row["answer_of_王/q.csv"], row["answer_of_李/q.csv"]) == ("张三", "李四")


def test_a_settled_row_that_finds_no_question_is_refused(table):
    header = [*HEADER[:3], "answer_of_王", "settled_answer"]
    answered = table(HEADER, [*ASKED[0], "李四"])
    edited = table(header, [1, LOAN[:-3], "谁借款？", "李四", "张三"], name="edited.csv")
    intact = table(header, [*ASKED[0], "李四", "张三"], name="intact.csv")
    for inputs in ([answered, edited], [read(answered), intact], intact):
        with pytest.raises(InputError, match="row 2: settles a question that no table has"):
            read(inputs)
    assert not mrctools.check(intact).findings


@pytest.mark.parametrize("order", [1, -1])
def test_a_judgment_longer_than_a_cell_is_settled_in_excel(table, tmp_path, order):
    whole = (LOAN + "\n") * 2000 + "审判长王某"
    (tmp_path / "long.txt").write_text(whole, "utf-8")
    answered = table(["context_file", "question", "答案1", "答案2"], ["long.txt", "谁审？", "王某", "张三"])
    book = load_workbook(io.BytesIO(mrctools.human(answered).disagreement_sheet("settle.xlsx")))
    book.active["E2"] = "审判长王某"
    book.save(tmp_path / "settle.xlsx")
    (record,) = read([answered, tmp_path / "settle.xlsx"][::order])
    (answer,) = record.answers
    assert (record.passages[0].text, answer.spans[0].end) == (whole, len(whole))


@pytest.mark.parametrize("cell", ["['白沙港' '白沙']", "{'text': array(['白沙港', '白沙'], dtype=object)}"])
def test_a_list_that_numpy_printed_gives_its_references(cell):
    [record] = mrctools.load([{"id": 1, "context": "货到白沙港。", "question": "哪里？", "answer": cell}])
    assert [answer.text for answer in record.answers] == ["白沙港", "白沙"]


def test_a_named_index_is_a_column_even_where_pandas_stores_it_as_a_range(tmp_path):
    import pandas

    frame = pandas.DataFrame([{"context": "货到白沙港。", "question": "哪里？", "answer": "白沙港"}] * 2)
    frame.index = pandas.RangeIndex(5, 9, 2, name="id")
    frame.to_parquet(tmp_path / "gold.parquet")
    for data in (frame, tmp_path / "gold.parquet"):
        assert [record.id for record in mrctools.load(data)] == ["5", "7"]
