// A passage with its marks. What lies far from every mark is folded away, so that all marks are in view.
const FOLD_FROM = 200;
const BESIDE_A_MARK = 50;
const HITS_SHOWN = 5;

const hitsIn = (text, pattern) => pattern ? [...text.matchAll(pattern)].map((hit) => [hit.index, hit.index + hit[0].length]) : [];

// `marks` are {from, to, line}, where `line` is an answer, or missing for a hit of the search.
function drawText(text, start, end, marks) {
  const near = marks.filter(({ from, to }) => from < end && to > start);
  const inside = near.flatMap(({ from, to }) => [from, to]).filter((cut) => cut > start && cut < end);
  const cuts = [...new Set([start, ...inside, end])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, index) => {
    const over = near.filter((mark) => mark.from <= cuts[index] && to <= mark.to);
    const plain = text.slice(cuts[index], to);
    const piece = over.some(({ line }) => !line) ? element("mark", "", plain) : plain;
    const answers = over.filter(({ line }) => line);
    if (!answers.length) return piece;
    const node = element("span", [...new Set(answers.map(({ line }) => line.side))].join(" "), piece);
    const ending = new Set(answers.filter((mark) => mark.to === to && mark.line.name !== "gold").map(({ line }) => line.name));
    if (data.names_on_marks && ending.size) node.dataset.ends = [...ending].join(" ");
    return node;
  });
}

const highlighted = (text, pattern) => drawText(text, 0, text.length, hitsIn(text, pattern).map(([from, to]) => ({ from, to })));
const initial = (line) => (data.names_on_marks && line.name !== "gold" ? line.name : line.side[0].toUpperCase());

function drawPassage(question, number, pattern) {
  const [title, sentences] = data.passages[question.passages[number]];
  const text = sentences.join("");
  // Offsets count code points, and string indices do not.
  const points = /[\ud800-\udbff]/.test(text) && Array.from(text);
  const index = (offset) => (points ? points.slice(0, offset).join("").length : offset);
  const spans = question.lines.flatMap((line) => (line.spans ?? []).filter(([passage]) => passage === number)
    .map(([, from, to]) => ({ from: index(from), to: index(to), line })));
  const hits = hitsIn(text, pattern).map(([from, to]) => ({ from, to }));
  const marks = [...spans, ...hits];

  let end = 0;
  const pieces = sentences.map((sentence, position) => ({
    position,
    from: end,
    to: (end += sentence.length),
    citing: question.lines.filter((line) => line.facts?.some(([p, s]) => p === number && s === position)),
  }));
  const kept = [...spans, ...hits.slice(0, HITS_SHOWN), ...pieces.filter(({ citing }) => citing.length)];
  const isKept = (piece) => (kept.length ? kept : [{ from: 0, to: FOLD_FROM }])
    .some(({ from, to }) => piece.from < to + BESIDE_A_MARK && piece.to > from - BESIDE_A_MARK);
  const drawSentence = ({ position, from, to, citing }) => {
    const node = element("span", [...new Set(citing.map((line) => `${line.side}-fact`))].join(" "), ...drawText(text, from, to, marks));
    node.title = `sentence ${position}`;
    if (citing.length) node.dataset.cited = [...new Set(citing.map(initial))].join(" ");
    return node;
  };

  // CAIL2020's title only repeats the first sentence.
  const node = element("p", "passage", title.trim() && title !== sentences[0] ? element("b", "title", ...highlighted(title, pattern)) : "");
  node.lang = question.language;
  const runs = [];
  for (const piece of pieces) {
    if (runs.at(-1)?.kept !== isKept(piece)) runs.push({ kept: isKept(piece), pieces: [] });
    runs.at(-1).pieces.push(piece);
  }
  for (const run of runs) {
    const drawRun = () => run.pieces.reduce((all, piece) => (all.append(drawSentence(piece)), all), element("span", ""));
    if (run.kept || run.pieces.at(-1).to - run.pieces[0].from < FOLD_FROM) {
      node.append(drawRun());
      continue;
    }
    const fold = button(`… ${count(run.pieces.length)} more sentence${run.pieces.length > 1 ? "s" : ""} …`, "fold", () => {
      const opened = Object.assign(drawRun(), { tabIndex: -1 });
      fold.replaceWith(opened);
      opened.focus({ preventScroll: true });
    });
    node.append(fold);
  }
  return { node, marked: kept.length > 0 || node.querySelector("mark") !== null };
}
