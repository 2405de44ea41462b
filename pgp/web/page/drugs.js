// Add a drug from a photo of each side, and list the drugs.

import { about, call, named, pictureOf, upload } from "./api.js";
import { button, el, heading, link, list, photoButtons, show } from "./dom.js";
import { showable } from "./photo.js";

const MOST_SHOWN = 200;

export function addScreen() {
  const name = el("input", { type: "text", required: "", maxlength: 300, placeholder: "Metformin 500" });
  const photos = new Map();
  const side = (title) => {
    const preview = el("div", { class: "row" });
    const onphoto = async (file) => {
      photos.set(title, new File([file], `The photo of the ${title.toLowerCase()}`));
      preview.replaceChildren(el("img", { src: await showable(file), alt: "" }), el("b", {}, "✓ Photo taken"));
    };
    return el("fieldset", { class: "stack" }, el("legend", {}, title), preview, photoButtons(onphoto));
  };
  const save = async (force) => {
    if (photos.size === 0) throw Error("Take a photo of the pill first.");
    insist.hidden = false;
    showAdded(await upload("drugs", { name: name.value, photos: [...photos.values()], force }), () => save(true));
  };
  const insist = button("These photos are right: keep them", () => save(true));
  insist.hidden = true;
  const onsubmit = (event) => {
    event.preventDefault();
    return save(false);
  };
  show(
    heading("Add a drug"),
    el("form", { onsubmit },
      el("label", {}, "Its name and strength", name),
      el("p", {}, "Lay one pill on a plain surface, and come close enough to read it."),
      side("Front"), side("Back"),
      el("button", { class: "main" }, "Save the drug"), insist));
}

function showAdded({ name, stored, failed, warnings }, insist) {
  const notes = [...failed, ...warnings];
  show(
    el("div", { class: `notice stack ${notes.length ? "unsure" : "match"}` },
      heading(`Added ${name}`), el("p", {}, `${stored} ${stored === 1 ? "photo" : "photos"} stored.`), list(notes)),
    failed.length > 0 && button("These photos are right: keep them", insist),
    button("Add another drug", addScreen, "main"),
    link("Check a dose", "#doses"));
}

export async function drugsScreen() {
  const { drugs } = await about();
  const row = (drug) => {
    const onclick = async () => {
      if (!confirm(`Remove ${drug}?`)) return;
      await call("DELETE", named("drugs", drug));
      await drugsScreen();
    };
    return el("fieldset", {}, el("legend", {}, drug),
      el("div", { class: "row" },
        el("img", { src: pictureOf(drug), alt: `Photo of ${drug}`, loading: "lazy" }),
        el("button", { type: "button", "aria-label": `Remove ${drug}`, onclick }, "Remove")));
  };
  show(
    heading("My drugs"),
    drugs.slice(0, MOST_SHOWN).map(row),
    drugs.length > MOST_SHOWN && el("p", {}, `And ${drugs.length - MOST_SHOWN} more.`),
    link("Add a drug", "#add", "main"));
}
