// Finding questions, and drawing a page of them.
const PAGE = 20;
let searchable;

// A Chinese keyboard types （2014） where a judgment may have (2014), so the width of a character is ignored.
const TO_FULL_WIDTH = 0xfee0;
const folded = (text) => text.replace(/[\uff01-\uff5e]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - TO_FULL_WIDTH)).toLowerCase();
const inEitherWidth = (word) => word.replace(/[!-~]/g, (narrow) =>
  `[\\x${narrow.charCodeAt(0).toString(16)}${String.fromCharCode(narrow.charCodeAt(0) + TO_FULL_WIDTH)}]`);

function prepareSearch() {
  searchable ??= {
    passages: data.passages.map(([title, sentences]) => folded(`${title}\n${sentences.join("")}`)),
    questions: data.questions.map((q) => [q.id, q.question, q.lines.map((line) => `${line.text ?? ""}\n${line.raw ?? ""}`).join("\n")]
      .map(folded)),
  };
}

// 0 is the best rank: the id itself. Then come words in the id, the question, an answer and a passage.
function ranked(positions, words) {
  prepareSearch();
  const inPassage = words.map((word) => searchable.passages.map((text) => text.includes(word)));
  const ranks = [[], [], [], [], []];
  for (const position of positions) {
    const fields = searchable.questions[position];
    const rank = fields[0] === words.join(" ") ? 0 : Math.max(...words.map((word, index) =>
      fields.findIndex((text) => text.includes(word)) + 1
      || (data.questions[position].passages.some((number) => inPassage[index][number]) ? 4 : 5)));
    ranks[rank]?.push(position);
  }
  return ranks.flat();
}

function matching(asked, words) {
  let positions = [...data.questions.keys()];
  if (asked.has("id")) return positions.filter((position) => data.questions[position].id === asked.get("id"));
  for (const { key, options } of data.filters.filter((filter) => asked.has(filter.key))) {
    const members = new Set(options.find((option) => option.value === asked.get(key))?.questions);
    positions = positions.filter((position) => members.has(position));
  }
  return words.length ? ranked(positions, words) : positions;
}

function drawLine(line, pattern, language) {
  const aside = (label, text) => element("div", "note", `${label}: `, ...highlighted(text, pattern));
  const answer = element("span", line.text ? "answer" : "answer note", ...(line.text ? highlighted(line.text, pattern) : [line.absent]));
  answer.lang = language;
  return [element("dt", "", line.name), element("dd", "",
    element("div", "head", answer, ...(line.tags ?? []).map((tag) => element("span", "tag", tag)),
      line.scores ? element("small", "scores", line.scores) : ""),
    line.raw ? aside("Before cleaning", line.raw) : "",
    ...(line.notes ?? []).map((note) => element("div", "note", note)))];
}

function drawQuestion(question, pattern) {
  const passages = question.passages.map((_, number) => drawPassage(question, number, pattern));
  const shown = passages.filter(({ marked }) => marked || passages.length === 1).map(({ node }) => node);
  const others = passages.map(({ node }) => node).filter((node) => !shown.includes(node));
  const link = element("a", "id", ...highlighted(question.id, pattern));
  Object.assign(link, { href: `#${new URLSearchParams({ id: question.id })}`, title: "A link to this question" });
  const heading = Object.assign(element("h3", "", ...highlighted(question.question, pattern)), { lang: question.language });
  return Object.assign(element("article", "",
    element("div", "head", link, heading, question.tag ? element("span", `tag ${question.tag}`, question.tag) : ""),
    element("dl", "", ...question.lines.flatMap((line) => drawLine(line, pattern, question.language))),
    ...shown,
    others.length ? element("details", "", element("summary", "", `Passages without a mark: ${others.length}`), ...others) : "",
  ), { tabIndex: -1 });
}

function drawQuestions() {
  const asked = state();
  const search = asked.get("search") ?? "";
  if ($("search").value !== search) $("search").value = search;
  for (const menu of $("menus").querySelectorAll("select")) {
    menu.value = asked.get(menu.name) ?? "";
    menu.classList.toggle("chosen", asked.has(menu.name));
  }
  const words = folded(search).split(/\s+/).filter(Boolean);
  const escaped = [...words].sort((a, b) => b.length - a.length).map(inEitherWidth);
  const pattern = words.length ? new RegExp(escaped.join("|"), "gi") : null;
  const found = matching(asked, words);
  const pages = Math.max(1, Math.ceil(found.length / PAGE));
  const page = Math.min(Math.max(parseInt(asked.get("page")) || 1, 1), pages);
  $("questions").replaceChildren(...found.slice((page - 1) * PAGE, page * PAGE).map((at) => drawQuestion(data.questions[at], pattern)));
  if (!found.length) $("questions").append(element("p", "note", "No question meets all of these filters."));
  $("count").textContent = `${count(found.length)} of ${count(data.questions.length)} questions`;
  $("clear").textContent = asked.has("id") ? "Show all questions" : "Clear filters";
  $("page").textContent = `Page ${count(page)} of ${count(pages)}`;
  for (const [id, to] of [["previous", page - 1], ["next", page + 1]]) {
    $(id).disabled = to < 1 || to > pages;
    $(id).onclick = () => {
      change({ page: to > 1 ? to : "" });
      moveTo($("questions").firstChild, $("browser"));
    };
  }
}

function drawControls() {
  $("browser").hidden = $("skip").hidden = false;
  $("skip").onclick = () => moveTo($("heading"), $("browser"));
  for (const { key, label, options } of data.filters) {
    const menu = element("select", "", new Option("all", ""),
      ...options.map((option) => new Option(`${option.label} (${count(option.questions.length)})`, option.value)));
    Object.assign(menu, { name: key, onchange: () => narrow({ [key]: menu.value }) });
    $("menus").append(element("label", "", element("small", "", label), menu));
  }
  for (const [text, className, cited] of data.legend) {
    const sample = element("span", className, text);
    if (cited) sample.dataset.cited = cited;
    $("legend").append(sample);
  }
  $("search").onfocus = prepareSearch;
  // One search is one step for Back, however many keys it took.
  $("search").oninput = () => narrow({ search: $("search").value }, state().has("search") && $("search").value !== "");
  $("clear").onclick = () => narrow(Object.fromEntries(["search", ...data.filters.map(({ key }) => key)].map((key) => [key, ""])));
  $("filters").onsubmit = (event) => event.preventDefault();
}
