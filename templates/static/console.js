// The console selects groups in bulk, and keeps what was typed when a form is refused.
"use strict";

{
  const groups = document.getElementById("groups");
  groups?.addEventListener("change", ({ target }) => {
    if (target.id === "select-all") {
      for (const box of groups.querySelectorAll("tbody [type=checkbox]")) {
        box.checked = target.checked && !box.closest("[hidden]");
      }
    }
    const count = groups.querySelectorAll("tbody :checked").length;
    document.getElementById("selected").textContent = `${count} selected`;
  });

  document.addEventListener("click", ({ target }) => {
    if (target.dataset.fill) document.getElementById(target.dataset.fill).value = target.value;
  });

  const zone = document.querySelector("[data-guess-zone] [name=timezone]");
  if (zone) zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;

  // A function of scikit-learn often needs arguments, whose field is folded away.
  document.getElementById("field-metric")?.addEventListener("change", ({ target }) => {
    if (target.value !== "sklearn:") return;
    document.getElementById("field-metric_args").closest("details").open = true;
  });

  // A new challenge needs its labels, unless it says how many will come later.
  const labels = document.getElementById("field-labels");
  const rows = document.getElementById("field-rows");
  if (labels && rows) {
    const requireLabels = () => (labels.required = !rows.value.trim());
    rows.addEventListener("input", requireLabels);
    requireLabels();
  }

  /** Returns what went wrong, or goes where the server says. */
  const send = async (form, body) => {
    const headers = { Accept: "text/html", "X-In-Place": "yes" };
    const reply = await fetch(form.action, { method: "POST", body, headers });
    const page = labboard.parse(await reply.text());
    if (reply.ok) return location.assign(reply.url);
    if (reply.status === 401) return "You are signed out. Sign in in another tab, then try again.";
    return page.getElementById("problem")?.textContent ?? `The server answered ${reply.status}.`;
  };

  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!("inPlace" in form.dataset)) return;
    event.preventDefault();
    const body = new FormData(form, event.submitter);
    const button = form.querySelector("button:not([type=button])");
    form.querySelector(".refused")?.remove();
    button.disabled = true;
    const problem = await send(form, body).catch(() => "No answer came. Please try again.");
    button.disabled = false;
    if (!problem) return;
    button.focus();
    form.appendChild(labboard.refused(problem)).scrollIntoView({ block: "nearest" });
  });
}
