// Keys and small comforts. Every screen works without this file.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const rows = all("[data-row]");
let current = null;

function select(row) {
  current?.classList.remove("current");
  current = row;
  current?.classList.add("current");
}

function step(by) {
  const at = current ? rows.indexOf(current) + by : 0;
  rows[Math.max(0, Math.min(rows.length - 1, at))]?.focus();
}

// A key presses the control that names it: the current row's, or else the page's own.
function press(key) {
  const named = `[data-key="${CSS.escape(key)}"]`;
  const control = current?.querySelector(named) ?? all(named).find((c) => !c.closest("[data-row]"));
  if (!control) return false;
  if (control.matches("[data-needs-choice]:disabled")) current?.querySelector("[name=id]").click();
  if (control.matches("[type=search], textarea")) control.focus();
  else control.click();
  return true;
}

document.addEventListener("focusin", ({ target }) => {
  if (target.closest("[data-row]")) select(target.closest("[data-row]"));
});

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key; // as with Caps Lock
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) target.form.requestSubmit();
    if (key === "Escape") target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  // A key that is held down must not settle one message after another.
  else if (event.repeat || !press(key === "Enter" && target === current ? "o" : key)) return;
  event.preventDefault();
});

// An action comes back to the same screen. It then goes on from the same place, and a second
// click while it is under way does nothing.
let posted = false;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (posted) return event.preventDefault();
  posted = true;
  document.body.ariaBusy = "true";
  sessionStorage.place = JSON.stringify([location.pathname, scrollY, rows.indexOf(current)]);
});
addEventListener("pageshow", () => {
  posted = false;
  document.body.ariaBusy = null;
});
const [path, scrolled, at] = JSON.parse(sessionStorage.place ?? "[]");
delete sessionStorage.place;
if (path === location.pathname) {
  scrollTo(0, scrolled);
  rows[Math.min(at, rows.length - 1)]?.focus({ preventScroll: true });
  current?.scrollIntoView({ block: "nearest" });
}
if (!current) select(document.querySelector("[data-row=first]"));

// Choosing rows to act on.
for (const every of all("[data-choose-all]")) {
  const boxes = all("[name=id]", every.form);
  const count = () => {
    const chosen = boxes.filter((box) => box.checked).length;
    every.checked = chosen === boxes.length;
    every.indeterminate = chosen > 0 && !every.checked;
    every.nextElementSibling.textContent = chosen ? `${chosen} chosen` : "Choose all";
    for (const button of all("[data-needs-choice]", every.form)) button.disabled = !chosen;
  };
  every.addEventListener("input", () => boxes.forEach((box) => (box.checked = every.checked)));
  every.form.addEventListener("change", count);
  count();
}

// A file that is chosen, or dropped anywhere on the screen, is sent at once.
for (const input of all("[type=file]")) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  input.addEventListener("change", () => input.form.requestSubmit());
  document.addEventListener("dragleave", () => input.form.classList.remove("dropping"));
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    input.form.classList.add("dropping");
  });
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    input.files = event.dataTransfer.files;
    input.form.requestSubmit();
  });
}

for (const button of all("[data-opens]")) {
  button.addEventListener("click", () => document.getElementById(button.dataset.opens).showModal());
}
for (const button of all("[data-closes]")) {
  button.addEventListener("click", () => button.closest(".notice").remove());
}
for (const element of all("[data-scripted]")) element.hidden = false;
