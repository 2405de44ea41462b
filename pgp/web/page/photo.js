// A photo with its pills marked, and the means to correct the marks.

import { upload } from "./api.js";
import { button, el } from "./dom.js";

const CROWD = 30; // pills, past which numbers would hide them

/** A URL that this browser can show. */
export async function showable(file) {
  const image = new Image();
  image.src = URL.createObjectURL(file);
  try {
    await image.decode();
    return image.src;
  } catch {
    URL.revokeObjectURL(image.src);
    return URL.createObjectURL(await upload("preview", { photo: file }, "blob"));
  }
}

/** `photo` has a url, a width and a height. Each mark has a box, a text, a look and an onclick. */
export function markedPhoto(photo, marks, onadd) {
  const { width, height } = photo;
  const size = Math.max(width, 0.7 * height) / 17;
  const drawn = marks.map(({ box: [left, top, right, bottom], text, look, onclick }) =>
    el("g", { class: look, onclick: () => !isAdding() && onclick() },
      el("rect", { x: left, y: top, width: right - left, height: bottom - top }),
      marks.length <= CROWD &&
        el("text", { x: (left + right) / 2, y: Math.max(top - size / 5, size), "font-size": size, "text-anchor": "middle" }, text)));
  const isAdding = () => svg.classList.contains("adding");
  const onclick = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    const sides = marks.map(({ box }) => Math.max(box[2] - box[0], box[3] - box[1])).sort((a, b) => a - b);
    const half = (sides[sides.length >> 1] ?? width / 8) / 2;
    return isAdding() && onadd([x - half, y - half, x + half, y + half]);
  };
  const svg = view(photo, [0, 0, width, height], { class: "photo", "aria-label": "Your photo, with each pill marked", onclick }, drawn);
  const adder = button("Add a missed pill", () => {
    adder.textContent = svg.classList.toggle("adding") ? "Tap the missed pill, or here to stop" : "Add a missed pill";
    svg.scrollIntoView({ block: "center" });
  });
  return [svg, adder];
}

/** One pill, close up. `content` goes beside and under it; `onchange` gets its new box, or null if it is no pill. */
export function openPill(photo, { title, look, box, beside, content, onchange }) {
  let current = box;
  const closeUp = el("figure", {});
  const draw = () => {
    const [left, top, right, bottom] = current;
    const side = 1.35 * Math.max(right - left, bottom - top);
    const frame = el("rect", { x: left, y: top, width: right - left, height: bottom - top });
    const area = [(left + right - side) / 2, (top + bottom - side) / 2, side, side];
    closeUp.replaceChildren(view(photo, area, { class: "photo", "aria-label": "This pill" }, frame), el("figcaption", {}, "Your pill"));
  };
  const resize = (share) => () => {
    const [x, y] = [share * (current[2] - current[0]), share * (current[3] - current[1])];
    current = [current[0] - x, current[1] - y, current[2] + x, current[3] + y];
    draw();
  };
  const onclose = () => {
    dialog.remove();
    return current !== box && onchange(current);
  };
  const dismiss = () => {
    current = null;
    dialog.close();
  };
  const dialog = el("dialog", { class: look, "aria-label": title, onclose },
    el("h2", { tabindex: -1, autofocus: "" }, title),
    el("div", { class: "compared" }, closeUp, beside),
    content,
    el("div", { class: "row" }, button("Smaller box", resize(-0.06)), button("Larger box", resize(0.07))),
    el("div", { class: "row" }, button("Not a pill", dismiss), button("Done", () => dialog.close())));
  draw();
  document.body.append(dialog);
  dialog.showModal();
}

export const withBox = (boxes, index, box) => boxes.flatMap((old, place) => (place !== index ? [old] : box ? [box] : []));

function view({ url, width, height }, area, attributes, over) {
  const image = el("image", { href: url, width, height, preserveAspectRatio: "none" });
  return el("svg", { viewBox: area.join(" "), role: "img", ...attributes }, image, over);
}
