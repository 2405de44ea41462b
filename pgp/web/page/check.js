// Check a photo against a saved dose.

import { about, call, pictureOf, upload } from "./api.js";
import { button, el, heading, link, list, photoButtons, show } from "./dom.js";
import { markedPhoto, openPill, showable, withBox } from "./photo.js";

const SYMBOLS = { match: "✓", mismatch: "✗", unsure: "?" };
const VERDICTS = { match: "Match: the pills look right", mismatch: "Mismatch: not the right pills", unsure: "Unsure: not confirmed" };
const STATUSES = { match: "right", mismatch: "wrong", unsure: "not sure" };

export async function checkScreen(name) {
  const [{ caution, can_enrol }, doses] = await Promise.all([about(), call("GET", "doses")]);
  const dose = doses.find((each) => each.name === name);
  if (!dose) throw Error(`There is no saved dose "${name}".`);
  const invite = () =>
    show(
      heading(`Check: ${name}`),
      list(Object.entries(dose.counts).map(([drug, count]) => `${count} × ${drug}`)),
      el("p", {}, "Lay the pills apart on a plain surface, imprints up, and come close."),
      photoButtons(take),
      link("Change this list", `#edit/${encodeURIComponent(name)}`));
  const take = async (file) => {
    invite(); // should this photo fail, the last one's verdict must not pass for its own
    const result = await upload("check", { photo: file, dose: name });
    const photo = { url: await showable(file), width: result.width, height: result.height };
    const correct = async (boxes) => {
      invite();
      showCheck({ ...job, isCorrected: true }, await upload("check", { photo: file, dose: name, boxes: JSON.stringify(boxes) }));
    };
    const job = { name, photo, caution, hasPictures: can_enrol, take, correct };
    showCheck(job, result);
  };
  invite();
}

function showCheck(job, { pills, check }) {
  const boxes = pills.map((pill) => pill.box);
  const marks = pills.map((pill, index) => {
    const { status, taken_for, reason } = check.findings[index];
    const drug = status === "mismatch" ? pill.name : (taken_for ?? pill.name);
    const what = status === "unsure" ? `${drug ?? "Unknown"}?` : (drug ?? "Unknown");
    const title = `${SYMBOLS[status]} ${index + 1}. ${what} (${STATUSES[status]})`;
    const onclick = () =>
      openPill(job.photo, {
        title,
        look: status,
        box: pill.box,
        beside: job.hasPictures && drug && [0, 1].map((number) => enrolled(drug, number)),
        content: [
          el("p", {}, reason ?? "It matches this drug, and no other."),
          list([pill, ...pill.runners_up].map((each) => `${each.name ?? "None of your drugs"}: ${percentage(each.confidence)}`)),
        ],
        onchange: (box) => job.correct(withBox(boxes, index, box)),
      });
    return { box: pill.box, text: `${SYMBOLS[status]}${index + 1}`, look: status, title, onclick };
  });
  const [photo, adder] = markedPhoto(job.photo, marks, (box) => job.correct([...boxes, box]));
  show(
    el("div", { class: `notice stack ${check.verdict}` },
      heading(`${SYMBOLS[check.verdict]} ${VERDICTS[check.verdict]}`),
      el("p", {}, `For ${job.name}${job.isCorrected ? ", with your corrections" : ""}.`),
      list(check.reasons)),
    photo,
    marks.map(({ title, look, onclick }) => button(title, onclick, `pill ${look}`)),
    adder,
    photoButtons(job.take, "Take another photo"),
    el("small", {}, job.caution));
}

function enrolled(drug, number) {
  const image = el("img", { src: pictureOf(drug, number), alt: `Enrolled photo of ${drug}` });
  const figure = el("figure", {}, image, el("figcaption", {}, "Enrolled"));
  image.onerror = () => figure.remove();
  return figure;
}

const percentage = (share) => (share > 0.99 ? "over 99%" : `${Math.round(100 * share)}%`);
