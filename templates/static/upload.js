// The upload form takes a dropped file, says whose it will be, and answers in place.
"use strict";

{
  const find = (id) => document.getElementById(id);
  const same = (a, b) => a.normalize("NFKC").toLowerCase() === b.normalize("NFKC").toLowerCase();

  /** Only a preview: the server reads the name again, and has the last word. */
  const codenameIn = (filename) => {
    const packed = /(?:\.tsv|\.txt)?\.(?:gz|gzip|bz2|xz|zip)/.source;
    const ending = String.raw`(?:\.npy|\.csv|(?:\.snappy)?\.parquet|\.rds|${packed})`;
    const endings = String.raw`(?:\s*(?:${ending}|\(\d{1,3}\)|- copy))*${ending}`;
    const bare = new RegExp(`^pred_(.*?)${endings}$`, "i").exec(filename.trim())?.[1].trim() ?? "";
    return bare.replace(/^\{(.*)\}$/, "$1").trim();
  };

  /** What to say of the chosen file, and whether that is a warning. */
  const reading = (form, file) => {
    const { codename: group, personal, keyed, enrolment } = find("upload").dataset;
    const named = form.elements.codename?.value.trim() || codenameIn(file.name);
    const quoted = (name) => `“\u2068${name}\u2069”`;
    if (file.size > Number(form.dataset.maxBytes)) {
      return ["This is too large for this challenge's predictions. Is it the right file?", true];
    }
    if (personal === "True" && !group) {
      if (named) return [`Codename: ${quoted(named)}, if it is free`, false];
      return ["Your group is given a codename, which you can change.", false];
    }
    if (personal !== "True" && group && named && !same(group, named)) {
      const clash = `The file is named for ${quoted(named)}, but this browser uploads for`;
      return [`${clash} ${quoted(group)}. If that is not your group, forget the key first.`, true];
    }
    if (group) return [`Codename: ${quoted(group)}`, false];
    if (form.elements.key?.value.trim()) return ["It goes to the group whose key is below.", false];
    if (keyed !== "True" && enrolment !== "open") {
      return ["With no key, it counts only if your instructor accepts it.", true];
    }
    if (named) return [`Codename: ${quoted(named)}`, false];
    return ["Its name holds no codename. Rename it like pred_otter.npy, or type one below.", true];
  };

  const describe = () => {
    const file = find("file")?.files[0];
    if (!find("file")) return;
    const [text, warning] = file ? reading(find("upload-form"), file) : ["", false];
    if (find("reading").textContent !== text) find("reading").textContent = text;
    find("reading").classList.toggle("warning", warning);
  };
  document.addEventListener("input", describe);
  document.addEventListener("change", describe);

  // Anywhere on the page: a near miss would make the browser open the file instead.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!find("file") || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      find("file").parentNode.classList.toggle("over", type === "dragover");
      if (type !== "drop" || !event.dataTransfer.files.length) return;
      const first = new DataTransfer();
      first.items.add(event.dataTransfer.files[0]);
      find("file").files = first.files;
      find("file").focus();
      describe();
    });
  }

  /** With this, the same file sent again gets a key if the first reply was lost. It lasts as long
      as the tab, so the next student at this computer has another. Storage may be switched off. */
  const secret = (() => {
    const bytes = [...crypto.getRandomValues(new Uint8Array(16))];
    const fresh = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
    try {
      return (sessionStorage.labboardSecret ??= fresh);
    } catch {
      return fresh;
    }
  })();
  // Everyone gets the same page, so only a script can put a secret into the lines to paste.
  for (const line of document.querySelectorAll("#curl-first, #windows-first")) {
    line.textContent = line.textContent.replace(" -F ", ` -H "Idempotency-Key: ${secret}" -F `);
  }

  const show = (request) => {
    const page = labboard.parse(request.responseText);
    const panel = page.getElementById("upload");
    if (!panel) {
      const lost =
        "No answer came, so the upload may or may not have arrived. Choose the file and send it" +
        " again: the same file twice does no harm.";
      const problem = page.getElementById("problem")?.textContent ?? lost;
      find("outcome").replaceChildren(labboard.refused(problem));
    } else if (panel.dataset.accepted || panel.dataset.keyed !== find("upload").dataset.keyed) {
      find("upload").replaceWith(panel);
    } else {
      find("outcome").replaceWith(page.getElementById("outcome")); // the file and fields stay
    }
    labboard.refresh();
    find("outcome").focus({ preventScroll: true });
    find("outcome").scrollIntoView({ block: "nearest" });
  };

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form.id !== "upload-form") return;
    event.preventDefault();
    const data = new FormData(form, event.submitter);
    const progress = form.querySelector("progress");
    const busy = (on) => {
      progress.hidden = !on;
      for (const button of form.querySelectorAll("button")) button.disabled = on;
    };
    const request = new XMLHttpRequest(); // fetch tells nothing of an upload's progress
    request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / (total || 1));
    request.onloadend = () => {
      busy(false);
      show(request);
    };
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "text/html");
    request.setRequestHeader("Idempotency-Key", secret);
    request.send(data);
    progress.value = 0;
    busy(true);
  });
}
