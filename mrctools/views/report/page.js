"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const PAGE = 20;
const FILTERS = ["search", "slice", "kind", "predicted"];
let matching = [];
let page = 0;

// Strings become text nodes, so nothing in the data is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) node.append(child);
  return node;
}
const count = (number) => number.toLocaleString("en");

function fillTable(id, header, rows) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  $(id).append(row("th", header));
  for (const cells of rows) $(id).append(row("td", cells));
}

function figure([value, low, high]) {
  if (value === null) return "-";
  const bounds = low === undefined ? "" : ` [${low.toFixed(2)}, ${high.toFixed(2)}]`;
  return element("span", "", value.toFixed(2), element("small", "", bounds));
}

function plot([value, low = value, high = value]) {
  if (value === null) return "";
  const [range, dot] = [element("i", "range"), element("i", "dot")];
  Object.assign(range.style, { left: `${low}%`, width: `${high - low}%` });
  dot.style.left = `${value}%`;
  return element("div", "plot", range, dot);
}

function link(text, filters) {
  const button = element("button", "", text);
  button.onclick = () => {
    for (const id of FILTERS) $(id).value = filters[id] ?? "";
    filter();
    $("browser").scrollIntoView();
  };
  return button;
}

function drawSummary() {
  document.title = $("title").textContent = data.title;
  for (const warning of data.warnings) $("warnings").append(element("li", "", warning));
  for (const note of data.notes) $("notes").append(element("div", "", note));
  fillTable("metrics", ["metric", "questions", "score", "0 to 100"],
    data.metrics.map(([name, size, point]) => [name, count(size), figure(point), plot(point)]));
  $("slice-section").hidden = !data.slices.length;
  fillTable("slices", ["slice", "questions", ...data.headlines],
    data.slices.map(([slice, size, points]) =>
      [link(slice, { slice }), count(size), ...points.map((point) => element("div", "", figure(point), plot(point)))]));
  fillTable("kinds", ["kind", "questions"], Object.entries(data.kinds).map(([kind, name]) =>
    [link(name, { kind }), count(data.questions.filter((q) => q.errors.includes(kind)).length)]));

  const order = ["span", "free", "choice", "yes", "no", "unanswerable", "missing"];
  const [gold, predicted] = [0, 1].map((side) => order.filter((type) => data.questions.some((q) => q.types[side] === type)));
  fillTable("confusion", ["gold ↓  predicted →", ...predicted], gold.map((row) => [row, ...predicted.map((column) => {
    const size = data.questions.filter((q) => q.types[0] === row && q.types[1] === column).length;
    return size ? link(count(size), { slice: `answer_type=${row}`, predicted: column }) : "0";
  })]));

  const slices = new Set([...data.slices.map(([slice]) => slice), ...gold.map((type) => `answer_type=${type}`)]);
  for (const slice of slices) $("slice").add(new Option(slice, slice));
  for (const [kind, name] of Object.entries(data.kinds)) $("kind").add(new Option(name, kind));
  for (const type of predicted) $("predicted").add(new Option(type, type));
}

// Offsets count code points, as Array.from does and string indices do not.
function drawPassage(question, number) {
  const [title, sentences] = data.passages[question.passages[number]];
  const [spans, facts] = [question.spans, question.facts].map((sides) => sides.map((side) => side.filter(([p]) => p === number)));
  // CAIL2020's title only repeats the first sentence.
  const node = element("p", "passage", title && title !== sentences[0] ? element("b", "", title) : "");
  let start = 0;
  sentences.forEach((sentence, index) => {
    const characters = Array.from(sentence);
    const end = start + characters.length;
    const inside = spans.flat().flatMap(([, from, to]) => [from, to]).filter((cut) => cut > start && cut < end);
    const cuts = [...new Set([start, ...inside, end])].sort((a, b) => a - b);
    const cited = ["gold-fact", "predicted-fact"].filter((_, side) => facts[side].some(([, i]) => i === index));
    const line = element("span", cited.join(" "));
    line.title = `sentence ${index}`;
    cuts.slice(1).forEach((to, i) => {
      const marks = ["gold", "predicted"].filter((_, side) => spans[side].some(([, a, b]) => a <= cuts[i] && to <= b));
      const text = characters.slice(cuts[i] - start, to - start).join("");
      line.append(marks.length ? element("span", marks.join(" "), text) : text);
    });
    node.append(line);
    start = end;
  });
  return node;
}

function drawQuestion(question) {
  const spelled = (text) => (text === null ? "(missing)" : text || "(no answer)");
  const scores = Object.entries(question.scores).map(([metric, value]) => `${metric} ${value}`).join(" · ");
  const passages = question.passages.map((_, number) => drawPassage(question, number));
  const marked = passages.filter((node) => passages.length === 1 || node.querySelector("span[class]"));
  const others = passages.filter((node) => !marked.includes(node));
  return element("article", "",
    element("div", "head", element("span", "id", question.id),
      ...question.errors.map((kind) => element("span", "tag", data.kinds[kind])), element("small", "", scores)),
    element("h3", "", question.question),
    element("dl", "",
      element("dt", "", "gold"), element("dd", "", [...new Set(question.references)].map(spelled).join("  |  ")),
      element("dt", "", "predicted"), element("dd", "", spelled(question.answer))),
    ...marked,
    others.length ? element("details", "", element("summary", "", `Unmarked passages: ${others.length}`), ...others) : "");
}

function drawPage() {
  const pages = Math.max(1, Math.ceil(matching.length / PAGE));
  $("questions").replaceChildren(...matching.slice(page * PAGE, (page + 1) * PAGE).map(drawQuestion));
  $("count").textContent = `${count(matching.length)} of ${count(data.questions.length)} questions`;
  $("page").textContent = `Page ${page + 1} of ${count(pages)}`;
  $("previous").disabled = page === 0;
  $("next").disabled = page === pages - 1;
  // A long judgment scrolls inside its box, so bring its first mark into view.
  for (const passage of document.querySelectorAll("article > .passage")) {
    passage.scrollTop = (passage.querySelector(".gold, .predicted") ?? passage.querySelector("span[class]"))?.offsetTop - 60;
  }
}

let passageTexts;
function filter() {
  const [search, slice, kind, predicted] = FILTERS.map((id) => $(id).value);
  const needle = search.trim().toLowerCase();
  if (needle) passageTexts ??= data.passages.map(([title, sentences]) => `${title}\n${sentences.join("")}`.toLowerCase());
  const inPassage = needle ? passageTexts.map((text) => text.includes(needle)) : [];
  const isFound = (q) => q.passages.some((number) => inPassage[number])
    || [q.id, q.question, q.answer ?? "", ...q.references].some((text) => text.toLowerCase().includes(needle));
  const isKind = (q) => ({ any: q.errors.length, none: !q.errors.length })[kind] ?? q.errors.includes(kind);
  matching = data.questions.filter((q) => (!slice || q.slices.includes(slice)) && (!kind || isKind(q))
    && (!predicted || q.types[1] === predicted) && (!needle || isFound(q)));
  page = 0;
  drawPage();
}

for (const [id, step] of [["previous", -1], ["next", 1]]) {
  $(id).onclick = () => {
    page += step;
    drawPage();
    $("browser").scrollIntoView();
  };
}
$("filters").oninput = filter;
$("filters").onreset = () => setTimeout(filter);
$("filters").onsubmit = (event) => event.preventDefault();
drawSummary();
filter();
