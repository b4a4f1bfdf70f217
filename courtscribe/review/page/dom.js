// DOM helpers. Strings are always inserted as text nodes, never parsed as HTML.

export const getElement = (id) => document.getElementById(id);

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== null && child !== undefined));
  return element;
}

export function formatTime(seconds) {
  const padTwoDigits = (value) => String(Math.floor(value) % 60).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${padTwoDigits(seconds / 60)}:${padTwoDigits(seconds)}`;
}

export function showStatus(message, isError = false) {
  getElement("status").textContent = message;
  getElement("status").className = isError ? "error" : "";
}

// Resolves to the fields' values by name, or to null on Escape.
export function showDialog(heading, fields, submitLabel = "OK", body = null, canCancel = !body) {
  const controls = fields.map(({ name, value = "", choices, suggestions = [] }) => {
    if (choices) {
      const options = choices.map((choice) =>
        createElement("option", { selected: choice === value }, choice),
      );
      return [createElement("select", { name }, ...options)];
    }
    const input = createElement("input", { name, value, autocomplete: "off", spellcheck: false });
    input.setAttribute("list", `for-${name}`);
    return [
      input,
      createElement(
        "datalist",
        { id: `for-${name}` },
        ...suggestions.map((suggestion) => createElement("option", {}, suggestion)),
      ),
    ];
  });
  const dialog = getElement("dialog");
  const rows = fields.map((field, index) =>
    createElement("label", {}, field.label, ...controls[index]),
  );
  const cancel = createElement(
    "button",
    { type: "button", onclick: () => dialog.close() },
    "Cancel",
  );
  const form = createElement(
    "form",
    {},
    createElement("h2", {}, heading),
    body,
    ...rows,
    createElement("button", {}, submitLabel),
    canCancel ? cancel : null,
  );
  dialog.replaceChildren(form);
  dialog.showModal();
  controls[0]?.[0].select?.();
  return new Promise((resolve) => {
    const closeDialog = (values) => {
      dialog.onclose = null;
      dialog.close();
      getElement("pages").focus();
      resolve(values);
    };
    form.onkeydown = (event) => {
      if (event.key === "Enter" && event.target.tagName === "SELECT") {
        event.preventDefault();
        event.stopPropagation();
        form.requestSubmit();
      }
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      closeDialog(Object.fromEntries(new FormData(form)));
    };
    // The previous dialog's close event can arrive after this dialog has opened.
    dialog.onclose = () => dialog.open || closeDialog(null);
  });
}
