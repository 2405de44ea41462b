// The first screen. The address after # names the screen, so the phone's Back button works.

import { about } from "./api.js";
import { checkScreen } from "./check.js";
import { countScreen } from "./count.js";
import { el, guarded, heading, link, show } from "./dom.js";
import { dosesScreen, editScreen } from "./doses.js";
import { addScreen, drugsScreen } from "./drugs.js";

const SCREENS = new Map(Object.entries({
  count: countScreen, add: addScreen, drugs: drugsScreen, doses: dosesScreen, edit: editScreen, check: checkScreen,
}));

async function startScreen() {
  const { can_enrol, caution } = await about();
  show(
    heading("What would you like to do?"),
    link("Check a dose", "#doses", "main"),
    link("Count pills", "#count", "main"),
    can_enrol && [link("Add a drug", "#add", "main"), link("My drugs", "#drugs")],
    el("small", {}, caution));
}

const route = guarded(() => {
  const [screen, name = ""] = location.hash.slice(1).split("/");
  document.querySelector("dialog")?.remove();
  document.querySelector("main").replaceChildren();
  document.querySelector("nav").hidden = !SCREENS.has(screen);
  return (SCREENS.get(screen) ?? startScreen)(decodeURIComponent(name));
});

addEventListener("hashchange", route);
route();
