document.title = $("title").textContent = data.title;
$("subtitle").textContent = data.subtitle;
for (const warning of data.warnings) $("warnings").append(element("li", "", warning));
for (const note of data.notes) $("notes").append(element("div", "", note));
const sorters = data.tables.map(drawTable);

function draw() {
  for (const sort of sorters) sort();
  if (data.questions.length) drawQuestions();
}

if (data.questions.length) drawControls();
draw();
addEventListener("popstate", () => {
  const hadFocus = $("questions").contains(document.activeElement);
  draw();
  if (state().has("id")) moveTo($("questions").firstChild, $("browser"));
  else if (hadFocus) $("heading").focus({ preventScroll: true });
});
// A link that someone sent opens at its questions. After a reload, the browser restores the position.
const isNewVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (isNewVisit && [...state().keys()].some((key) => !key.startsWith("sort."))) moveTo($("heading"), $("browser"));
