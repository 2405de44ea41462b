// The saved doses, and the form that changes one.

import { about, call, named } from "./api.js";
import { button, el, heading, link, show } from "./dom.js";

const MOST_SHOWN = 30; // drugs, past which they are searched for

export async function dosesScreen() {
  const doses = await call("GET", "doses");
  show(
    heading("Which dose?"),
    doses.length === 0 && el("p", {}, "First make a list of the pills in one dose, such as Morning."),
    doses.map(({ name }) => link(name, `#check/${encodeURIComponent(name)}`, "main")),
    link("Make a new list", "#edit"));
}

export async function editScreen(oldName = "") {
  const [{ drugs }, doses] = await Promise.all([about(), call("GET", "doses")]);
  if (drugs.length === 0) return show(heading("No drugs yet"), link("Add a drug", "#add", "main"));
  const counts = new Map(Object.entries(doses.find((dose) => dose.name === oldName)?.counts ?? {}));
  const name = el("input", { type: "text", value: oldName, required: "", maxlength: 100, placeholder: "Morning" });
  const rows = el("div", { class: "stack" });
  const fill = (wanted = "") => {
    const found = drugs.filter((drug) => drug.toLowerCase().includes(wanted.toLowerCase())).slice(0, MOST_SHOWN);
    const chosen = [...counts.keys()].filter((drug) => counts.get(drug));
    rows.replaceChildren(...[...new Set([...chosen, ...found])].map((drug) => counter(drug, counts)));
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    const replaces = doses.find((dose) => dose.name !== oldName && key(dose.name) === key(name.value));
    if (replaces && !confirm(`Replace the list ${replaces.name}?`)) return;
    const saved = await call("PUT", "doses", { name: name.value, counts: Object.fromEntries([...counts].filter(([, n]) => n)) });
    if (oldName && key(oldName) !== key(saved.name)) await call("DELETE", named("doses", oldName));
    location.hash = `check/${encodeURIComponent(saved.name)}`;
  };
  const remove = async () => {
    if (!confirm(`Delete the list ${oldName}?`)) return;
    await call("DELETE", named("doses", oldName));
    location.hash = "doses";
  };
  fill();
  show(
    heading("The pills in one dose"),
    el("form", { onsubmit },
      el("label", {}, "Name of the list", name),
      drugs.length > MOST_SHOWN &&
        el("label", {}, "Find a drug", el("input", { type: "search", oninput: ({ target }) => fill(target.value) })),
      rows,
      el("button", { class: "main" }, "Save the list")),
    oldName && button("Delete this list", remove, "mismatch"));
}

function counter(drug, counts) {
  const oninput = () => counts.set(drug, Number(field.value));
  const field = el("input", { type: "number", min: 0, step: 0.25, value: counts.get(drug) ?? 0, "aria-label": `Number of ${drug}`, oninput });
  const stepper = (text, label, step) => {
    const onclick = () => {
      field.value = Math.max(Number(field.value) + step, 0);
      oninput();
    };
    return el("button", { type: "button", "aria-label": `${label} ${drug}`, onclick }, text);
  };
  return el("fieldset", {}, el("legend", {}, drug),
    el("div", { class: "row" }, stepper("−", "One fewer", -1), field, stepper("+", "One more", 1)));
}

const key = (name) => name.normalize("NFKC").toUpperCase().trim().replace(/\s+/g, " ");
