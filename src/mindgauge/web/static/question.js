// One question of the rubric, as the server drew it.

import { element } from "./dom.js";

export const CANNOT_RATE = "cannot rate";

export class Question {
  #radios;
  #box;
  #answer;
  #quotes = null;

  // `answer` is called with whichever of `value` and `quotes` the rater changed.
  constructor(root, answer) {
    this.root = root;
    this.field = root.id;
    this.title = root.querySelector("h2").textContent;
    this.needed = "needed" in root.dataset;
    this.#answer = answer;
    this.#radios = [...root.querySelectorAll("[type=radio]")];
    this.#box = root.querySelector("[type=text]");
    for (const radio of this.#radios) radio.onchange = () => answer({ value: valueOf(radio) });
    root.querySelector(".clear").onclick = () => this.clear();
    if (this.#box) this.#box.oninput = () => answer({ value: this.#boxed() });
  }

  focus() {
    const checked = this.#radios.find((radio) => radio.checked);
    (this.#box ?? checked ?? this.#radios[0]).focus({ preventScroll: true });
    this.#box?.select();
    this.root.scrollIntoView({ block: "nearest" });
  }

  clear() {
    this.reset();
    this.#answer({ value: null });
    this.focus();
  }

  reset() {
    if (this.#box) this.#box.value = "";
  }

  // Return the value that these keys give, if any, and whether more keys could give another.
  read(keys) {
    const fits = this.#radios.filter((radio) => radio.dataset.key.startsWith(keys));
    const exact = fits.find((radio) => radio.dataset.key === keys);
    return fits.length ? { value: exact && valueOf(exact), open: fits.length > 1 || !exact } : null;
  }

  show({ value, quotes }) {
    for (const radio of this.#radios) radio.checked = valueOf(radio) === value;
    const inBox = this.#box && typeof value === "number";
    if (this.#box) {
      if (this.#boxed() !== (inBox ? value : null) || value === CANNOT_RATE) {
        this.#box.value = inBox ? value : "";
      }
      this.#box.ariaInvalid = String(this.#box.value !== "" && value === null);
    }
    // A file can hold what the page does not offer, such as 7.5 or "unsure".
    const offered = value === null || inBox || this.#radios.some((radio) => radio.checked);
    this.root.querySelector(".other").textContent = offered ? "" : `You gave: ${value}`;
    this.root.classList.toggle("answered", value !== null);
    if (JSON.stringify(quotes) !== this.#quotes) this.#showQuotes(quotes);
  }

  #showQuotes(quotes) {
    this.#quotes = JSON.stringify(quotes);
    const items = quotes.map((quote) => {
      const onclick = () => {
        this.#answer({ quotes: quotes.filter((other) => other !== quote) });
        this.focus();
      };
      const remove = { className: "plain", ariaLabel: `Unmark: ${quote}`, onclick };
      return element("li", {}, element("q", { dir: "auto" }, quote), element("button", remove, "×"));
    });
    this.root.querySelector(".quotes").replaceChildren(...items);
  }

  // Off the scale is no answer, or 150 of 100 would leave the 15 that was typed on the way.
  #boxed() {
    const { value, dataset } = this.#box;
    const number = /^\s*-?\d+\s*$/.test(value) ? Number(value) : NaN;
    return number >= dataset.low && number <= dataset.high ? number : null;
  }
}

const valueOf = (radio) => (radio.value === CANNOT_RATE ? CANNOT_RATE : Number(radio.value));
