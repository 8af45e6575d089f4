// Tells the viewer how a request went.

import { one } from "./dom.js";

const shownFor = 5000;

/**
 * A failure stays until it is dismissed or the next notice replaces it.
 * @param {string} text
 * @param {{failed?: boolean}} [options]
 */
export function notify(text, { failed = false } = {}) {
  const notice = document.createElement("p");
  const dismiss = Object.assign(document.createElement("button"), { className: "small ghost", textContent: "Dismiss" });
  dismiss.addEventListener("click", () => notice.remove());
  notice.classList.toggle("bad", failed);
  notice.append(text, dismiss);
  one(document, "#notices", HTMLElement).replaceChildren(notice);
  if (!failed) setTimeout(() => notice.remove(), shownFor);
}
