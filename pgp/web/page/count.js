// Count pills.

import { upload } from "./api.js";
import { button, el, heading, photoButtons, show } from "./dom.js";
import { markedPhoto, openPill, showable, withBox } from "./photo.js";

export function countScreen() {
  show(heading("Count pills"), el("p", {}, "Spread them out on a plain surface."), photoButtons(count));
}

async function count(file) {
  countScreen();
  const { width, height, pills } = await upload("count", { photo: file });
  const boxes = pills.map((pill) => pill.box).sort((a, b) => a[1] - b[1]);
  showCount({ url: await showable(file), width, height }, boxes, 0, boxes.length);
}

function showCount(photo, boxes, unmarked, found) {
  const redraw = (newBoxes, newUnmarked = unmarked) => showCount(photo, newBoxes, newUnmarked, found);
  const total = Math.max(boxes.length + unmarked, 0);
  const marks = boxes.map((box, index) => {
    const onchange = (changed) => redraw(withBox(boxes, index, changed));
    return { box, text: index + 1, look: "", onclick: () => openPill(photo, { title: `Pill ${index + 1}`, look: "", box, onchange }) };
  });
  show(
    el("div", { class: "notice" },
      heading(`${total} ${total === 1 ? "pill" : "pills"}`),
      el("p", {}, total === found ? "Tap a mark to correct it." : `You corrected this from ${found}.`)),
    markedPhoto(photo, marks, (box) => redraw([...boxes, box])),
    el("div", { class: "row" },
      button("One fewer", () => total > 0 && redraw(boxes, unmarked - 1)),
      button("One more", () => redraw(boxes, unmarked + 1))),
    photoButtons(count, "Take another photo"));
}
