"""Invented questions in the layouts of MS MARCO and TriviaQA."""

import json

TOWNS = [
    f"{start}{end}"
    for start in ("Dun", "Kel", "Mor", "Tar")
    for end in ("by", "ford", "wick", "mouth", "ham")
]
ASKS = ("when did", "what year did", "did", "why did")
NO_ANSWER = "No Answer Present."


def marco_items():
    def item(number, town):
        texts = [f"The mill of {town} opened in {1900 + number}. It burned.", f"{town} has {number} piers."]
        kinds = [
            [str(1900 + number), f"In {1900 + number}."],
            [f"It opened in {1900 + number}"],
            ["Yes"],
            [NO_ANSWER],
        ]
        return {
            "query_id": number,
            "query": f"{ASKS[number % 4]} the mill of {town} open",
            "query_type": "NUMERIC",
            "passages": [
                {"is_selected": 1 - place, "url": f"http://example.org/{town}", "passage_text": text}
                for place, text in enumerate(texts)
            ],
            "answers": kinds[number % 4],
            "wellFormedAnswers": "[]" if number % 4 else [f"The mill opened in {1900 + number}."],
        }

    return [item(*pair) for pair in enumerate(TOWNS)]


def write_trivia(folder, domain):
    """As the official archive has it. Gives the data file's path."""

    def page(part, name, town, text):
        path = folder / "evidence" / part / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return {"Filename": name, "Title": town}

    items = [
        {
            "QuestionId": f"t_{n}",
            "Question": f"Which town has pier {n}?",
            "QuestionSource": "http://example.org/",
            "Answer": {
                "Value": town,
                "NormalizedValue": town.lower(),
                "Aliases": [f"The {town}-on-Sea", town, "Ier"],
                "NormalizedAliases": [f"{town.lower()} on sea", town.lower(), "ier"],
                "Type": "WikipediaEntity",
            },
            "EntityPages": [page("wikipedia", f"{town}.txt", town, f"{town} is a town.\nIt has pier {n}.")],
            "SearchResults": [page("web", f"{n}/{n}_1.txt", "Piers", f"Pier {n} is in {town}. It is long.")],
        }
        for n, town in enumerate(TOWNS)
    ]
    path = folder / "qa" / f"{domain.lower()}-dev.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"Data": items, "Domain": domain, "VerifiedEval": False, "Version": 1.0}))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]
