// Every page works as plain HTML. This adds charts, sorting, search and live progress.
import { drawCharts } from "./charts.js";
import { follow } from "./progress.js";
import { enhance } from "./tables.js";

document.querySelectorAll("[data-table]").forEach(enhance);
document.querySelectorAll("[data-poll]").forEach(follow);
drawCharts([...document.querySelectorAll(".chart")]);
document.addEventListener("toggle", ({ target }) => drawCharts([...target.querySelectorAll(".chart")]), true);

// A choice made with the pointer is shown at once. With the keyboard, each arrow key is a change, so there is the button.
for (const picker of document.querySelectorAll("form.picker[action^='#']")) {
  let pointing = false;
  picker.addEventListener("pointerdown", () => (pointing = true));
  picker.addEventListener("keydown", () => (pointing = false));
  picker.addEventListener("change", () => pointing && picker.submit());
}

// A form that is sent twice would be told that the exam has changed, by its own first sending.
for (const form of document.querySelectorAll("form[action$='/check']")) {
  let sent = false;
  form.addEventListener("submit", (event) => (sent ? event.preventDefault() : (sent = true)));
  addEventListener("pageshow", () => (sent = false));
}

// Typing in an answer's numbers chooses that answer.
for (const blanks of document.querySelectorAll(".blanks")) {
  blanks.addEventListener("input", () => (blanks.previousElementSibling.control.checked = true));
}

// A second click during a slow upload would make a second exam.
for (const button of document.querySelectorAll("[data-busy]")) {
  const label = button.textContent;
  button.form.addEventListener("submit", () => Object.assign(button, { disabled: true, textContent: button.dataset.busy }));
  addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: label }));
}
