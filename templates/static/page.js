// Every page works as plain HTML. This adds charts, sorting, search and live progress.
import { drawCharts } from "./charts.js";
import { followDocument } from "./documents.js";
import { follow } from "./progress.js";
import { refresh } from "./refresh.js";
import { suggestLoosely } from "./searching.js";
import { enhance, fit } from "./tables.js";

document.querySelectorAll(".scroll:has(> table)").forEach(fit);
document.querySelectorAll("[data-table]").forEach(enhance);
document.querySelectorAll("[data-poll]").forEach(follow);
document.querySelectorAll("[data-document]").forEach(followDocument);
document.querySelectorAll("[data-refresh]").forEach(refresh);
document.querySelectorAll("[data-search]").forEach(suggestLoosely);
drawCharts([...document.querySelectorAll(".chart")]);
document.addEventListener("toggle", ({ target }) => drawCharts([...target.querySelectorAll(".chart")]), true);

// A choice made with the pointer is shown at once. With the keyboard, each arrow key is a change, so there is the button.
for (const picker of document.querySelectorAll("form.picker[action^='#']")) {
  let pointing = false;
  picker.addEventListener("pointerdown", () => (pointing = true));
  picker.addEventListener("keydown", () => (pointing = false));
  picker.addEventListener("change", () => pointing && picker.submit());
}

// The server lets a form act only once, but a second click would also throw away the answer to the first.
for (const form of document.querySelectorAll("form[method=post]")) {
  let sentAt = -Infinity;
  form.addEventListener("submit", (event) => (event.timeStamp - sentAt < 2000 ? event.preventDefault() : (sentAt = event.timeStamp)));
  addEventListener("pageshow", () => (sentAt = -Infinity));
}

// Typing in an answer's numbers chooses that answer.
for (const blanks of document.querySelectorAll(".blanks")) {
  blanks.addEventListener("input", () => (blanks.previousElementSibling.control.checked = true));
}

// Typing a cell's right value chooses to correct it.
for (const value of document.querySelectorAll("select[name$='-action'] + input")) {
  value.addEventListener("input", () => (value.previousElementSibling.value ||= "set"));
}

// Until the office has chosen a time zone, the browser's is offered.
for (const select of document.querySelectorAll("[data-own-zone]")) {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  if ([...select.options].some(({ value }) => value === timeZone)) select.value = timeZone;
}

// A refused form's page is shown at the form's address. With its own, it can be reloaded or bookmarked.
const { address } = document.querySelector("main").dataset;
if (address) history.replaceState(null, "", address);

// The notice that a change was saved goes to the part of the page that the browser shows, and is read out first.
for (const notice of document.querySelectorAll(".saved")) {
  document.getElementById(location.hash.slice(1))?.before(notice);
  addEventListener("load", () => notice.focus());
}

// The server refuses too large an upload without reading it, and so could not give back the rest of its form.
for (const input of document.querySelectorAll("[data-most-bytes]")) {
  const most = Number(input.dataset.mostBytes);
  input.addEventListener("change", () => {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(size > most ? `An upload may be at most ${most / 2 ** 20} MB. Choose fewer files, or smaller ones.` : "");
    input.reportValidity();
  });
}

// A slow form says that it is at work.
for (const button of document.querySelectorAll("[data-busy]")) {
  const label = button.textContent;
  button.form.addEventListener("submit", () => Object.assign(button, { disabled: true, textContent: button.dataset.busy }));
  addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: label }));
}
