from cases import EXAMPLES

from mrctools.sheets import csv_bytes


def test_printed_csv_leaves_carriage_returns_to_the_stream_and_a_file_has_them(cli):
    """On Windows, standard output turns each \\n into \\r\\n."""
    printed = cli(
        "score", EXAMPLES / "pred_a.json", EXAMPLES / "cail2020.json", "--format", "csv"
    ).stdout_bytes
    assert b"\n" in printed
    assert b"\r\r" not in printed.replace(b"\n", b"\r\n")
    assert csv_bytes([["a"], ["b"]]) == b"a\r\nb\r\n"
