export const byId = (id) => document.getElementById(id);

// Strings among the children become text, and never markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A live region is read out again whenever it is set, even to the same words.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export function warn(id, text) {
  setText(byId(id), text);
  byId(id).hidden = !text;
}

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
