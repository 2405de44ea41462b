// Builds the page. Strings become text nodes, so a drug's name can never be markup.

const DRAWN = new Set(["svg", "image", "g", "rect", "text"]);

export function el(tag, attributes, ...children) {
  const node = DRAWN.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), guarded(value));
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

export const button = (text, onclick, look = "") => el("button", { type: "button", class: look, onclick }, text);
export const link = (text, href, look = "") => el("a", { href, class: `button ${look}` }, text);
export const heading = (text) => el("h1", { tabindex: -1 }, text);
export const list = (lines) => lines.length > 0 && el("ul", {}, lines.map((line) => el("li", {}, line)));

export function show(...children) {
  document.querySelector("main").replaceChildren(...present(children));
  document.querySelector("h1").focus();
  scrollTo(0, 0);
}

/** The camera, or a file. */
export function photoButtons(onphoto, take = "Take a photo", choose = "Choose a file") {
  const onchange = ({ target }) => {
    const [file] = target.files;
    target.value = "";
    return file && onphoto(file);
  };
  const picker = (text, look, extra) =>
    el("label", { class: `button ${look}` }, text, el("input", { type: "file", onchange, ...extra }));
  return [
    picker(take, "main", { accept: "image/*", capture: "environment" }),
    picker(choose, "", { accept: "image/*,.heic,.heif" }),
  ];
}

/** Whatever goes wrong in an action is said in words. */
export function guarded(action) {
  return async (event) => {
    const problem = document.querySelector("#problem");
    problem.hidden = true;
    try {
      await action(event);
    } catch (error) {
      problem.textContent = error.message;
      problem.hidden = false;
    }
  };
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
