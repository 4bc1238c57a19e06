"""What we say to the model, in each language."""

from msgspec import Struct

from mrctools.text.language import CHINESE, ENGLISH, JAPANESE


class Wording(Struct, frozen=True, kw_only=True):
    template: str
    task: str
    # How to answer: with a span, with yes or no, in a few sentences, or with a candidate.
    span: str
    # Follows `span` where an answer may have several parts.
    parts: str
    yes_no: str
    free: str
    choice: str
    reply: str
    # The heading of the list of candidates.
    candidates: str


WORDINGS = {
    ENGLISH: Wording(
        template="{instructions}\n\nText:\n{context}\n\nQuestion: {question}\n{candidates}",
        task="Answer the question from the text alone. Each sentence has its number in square brackets.",
        span="Copy the shortest part of the text that answers it, exactly as it is written. "
        'If it is a yes-or-no question, answer "yes" or "no". If the text has no answer, answer "".',
        parts="If the answer has several parts, give them all, in the order of the text.",
        yes_no='It is a yes-or-no question. Answer "yes" or "no".',
        free="Answer in a sentence or a few, in the words of the text where you can.",
        choice="Copy one of the candidates, exactly as it is written.",
        reply="As evidence, give the numbers of all the sentences that are needed to reach the answer, "
        'and of no others. Reply with JSON only: {"answer": "...", "evidence": [numbers]}',
        candidates="Candidates:",
    ),
    CHINESE: Wording(
        template="{instructions}\n\n文本：\n{context}\n\n问题：{question}\n{candidates}",
        task="请仅根据文本回答问题。每个句子前的方括号里是它的编号。",
        span="请从文本中原样摘出能回答问题的最短片段。"
        '如果是是非题，回答 "yes" 或 "no"。如果文本中没有答案，回答 ""。',
        parts="如果答案由多个片段组成，请按原文顺序全部写出。",
        yes_no='这是是非题，请回答 "yes" 或 "no"。',
        free="请用一句或几句话回答，尽量使用文本中的原话。",
        choice="请从候选答案中选出一个，原样写出。",
        reply="请把得出答案所必需的全部句子的编号列为证据，不要列出其他句子。"
        '只输出 JSON：{"answer": "...", "evidence": [编号]}',
        candidates="候选答案：",
    ),
    JAPANESE: Wording(
        template="{instructions}\n\n本文：\n{context}\n\n質問：{question}\n{candidates}",
        task="本文だけに基づいて質問に答えてください。各文の前の角括弧はその文の番号です。",
        span="答えとなる最も短い部分を、本文からそのまま抜き出してください。"
        'はい・いいえで答える質問には "yes" か "no"、本文に答えがない場合は "" と答えてください。',
        parts="答えが複数ある場合は、本文の順にすべて挙げてください。",
        yes_no='はい・いいえで答える質問です。"yes" か "no" と答えてください。',
        free="できるだけ本文の言葉を使い、一文から数文で答えてください。",
        choice="候補から一つを選び、そのまま書き写してください。",
        reply="根拠として、答えを導くのに必要な文の番号をすべて挙げ、それ以外は挙げないでください。"
        'JSON だけを出力してください：{"answer": "...", "evidence": [番号]}',
        candidates="候補：",
    ),
}
