// The page is drawn from its address alone, so a reload, Back and a link that is sent all show the same.
"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const count = (number) => number.toLocaleString("en");
const state = () => new URLSearchParams(location.hash.slice(1));

// Strings become text nodes, so nothing in the data is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) node.append(child);
  return node;
}

function button(text, className, onclick) {
  return Object.assign(element("button", className, text), { type: "button", onclick });
}

// An empty value takes its key out of the address. `replace` makes no new step for Back.
function change(values, replace = false) {
  const next = state();
  for (const [key, value] of Object.entries(values)) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  if (`${next}` !== `${state()}`) history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
  draw();
}

const narrow = (values, replace) => change({ ...values, page: "", id: "" }, replace);

function moveTo(focused, scrolled = focused) {
  focused.focus({ preventScroll: true });
  scrolled.scrollIntoView();
}
