// The form of a connector's question. What is typed outlasts a reload, and a redrawn turn.
import { afterRequest, on } from "./events.js";

const FORM = "form[data-question]";
const fieldsOf = (form) => [...form.querySelectorAll("input, select, textarea")];
const propertyOf = (field) => (field.type === "checkbox" ? "checked" : "value");

// A server's times have a zone, and the field's are this browser's.
function asLocal(instant) {
  const time = new Date(instant);
  return Number.isNaN(+time) ? "" : new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

function restore() {
  for (const form of document.querySelectorAll(FORM)) {
    const draft = JSON.parse(sessionStorage.getItem(form.id));
    for (const [place, field] of fieldsOf(form).entries()) {
      const wanted = draft?.[place] ?? (field.dataset.instant ? asLocal(field.dataset.instant) : undefined);
      if (wanted !== undefined && field[propertyOf(field)] !== wanted) field[propertyOf(field)] = wanted;
    }
  }
}

on("input", (_, { target }) => {
  const form = target.closest(FORM);
  if (form) sessionStorage.setItem(form.id, JSON.stringify(fieldsOf(form).map((field) => field[propertyOf(field)])));
});

on("htmx:config:request", ({ ctx: { sourceElement: form, request } }) => {
  if (!form.matches(FORM)) return;
  for (const { name, value } of form.querySelectorAll("[data-instant]")) {
    if (value) request.body.set(name, new Date(value).toISOString());
  }
});

afterRequest(`${FORM}, ${FORM} button`, (ctx, ok) => ok && sessionStorage.removeItem(ctx.sourceElement.closest(FORM).id));
on("htmx:after:swap", restore);
on("turns:changed", restore);
restore();
