export const find = (selector, parent = document) => parent.querySelector(selector);
export const findAll = (selector, parent = document) => [...parent.querySelectorAll(selector)];
export const fromTemplate = (selector) => find(selector).content.firstElementChild.cloneNode(true);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Text that is set again would lose the reader's selection.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Browsers offer navigator.clipboard only over HTTPS and on localhost.
function copyBySelection(text) {
  const field = document.createElement("textarea");
  Object.assign(field, { className: "clipboard", value: text, readOnly: true });
  document.body.append(field);
  field.select();
  const isCopied = document.execCommand("copy");
  field.remove();
  return isCopied;
}

export function copyOnClick(button, getText) {
  const label = button.textContent;
  let timer;
  button.addEventListener("click", async () => {
    const text = getText();
    const isCopied = navigator.clipboard
      ? await navigator.clipboard.writeText(text).then(() => true, () => copyBySelection(text))
      : copyBySelection(text);
    button.focus();
    button.textContent = isCopied ? "Copied" : "Copy it by hand";
    clearTimeout(timer);
    timer = setTimeout(() => (button.textContent = label), 2000);
  });
}
