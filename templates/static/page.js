// What any page may have: times in the reader's zone, copy buttons and a search box.
"use strict";

const labboard = {
  /** Brings the page up to date, after a part of it was replaced. */
  refresh() {
    document.dispatchEvent(new Event("refresh"));
  },

  parse(html) {
    return new DOMParser().parseFromString(html, "text/html");
  },

  refused(text) {
    const notice = document.createElement("p");
    notice.className = "notice refused lines";
    notice.setAttribute("role", "alert");
    notice.textContent = text;
    return notice;
  },

  /** The codename whose key this browser has. The board is the same for everyone, so pages that
      know it leave it here. Storage may be switched off. */
  mine() {
    const name = `labboard codename ${document.querySelector("main").dataset.challenge}`;
    const known = document.querySelector("[data-codename]")?.dataset.codename;
    try {
      if (known) localStorage.setItem(name, known);
      if (known === "") localStorage.removeItem(name);
      return localStorage.getItem(name);
    } catch {
      return null;
    }
  },
};

{
  const showTimes = () => {
    const date = { day: "numeric", month: "short", year: "numeric", timeZoneName: "short" };
    const minutes = { ...date, hour: "numeric", minute: "2-digit" };
    const formats = {
      minutes: new Intl.DateTimeFormat(undefined, minutes),
      seconds: new Intl.DateTimeFormat(undefined, { ...minutes, second: "2-digit" }),
    };
    for (const time of document.querySelectorAll("time[data-local]:not([title])")) {
      time.title = time.textContent;
      time.textContent = formats[time.dataset.local].format(new Date(time.dateTime));
    }
  };

  const timeLeft = (seconds) => {
    const days = Math.floor(seconds / 86400);
    const hours = Math.floor(seconds / 3600);
    const minutes = Math.floor(seconds / 60);
    if (days >= 2) return `${days} days`;
    if (hours) return `${hours} h ${minutes % 60} min`;
    return minutes ? `${minutes} min` : `${Math.floor(seconds)} s`;
  };

  const countDown = () => {
    for (const span of document.querySelectorAll("[data-until]")) {
      const seconds = (new Date(span.dataset.until) - Date.now()) / 1000;
      const text = seconds > 0 ? `(in ${timeLeft(seconds)})` : "";
      if (span.textContent !== text) span.textContent = text;
    }
  };

  const search = document.querySelector("[data-filter]");
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const filter = () => {
    if (!search) return;
    const wanted = plain(search.querySelector("[type=search]").value.trim());
    const rows = [...document.querySelectorAll(`${search.dataset.filter} tbody tr`)];
    for (const row of rows) {
      const names = () => [...row.querySelectorAll("bdi")].map((name) => name.textContent);
      row.toggleAttribute("hidden", wanted !== "" && !plain(names().join("\n")).includes(wanted));
    }
    document.getElementById("no-match").hidden = !rows.length || rows.some((row) => !row.hidden);
  };
  search?.addEventListener("input", filter);
  search?.addEventListener("submit", (event) => event.preventDefault());

  // A double click would drop the reply that signs in, and then find the link used up.
  let sentAt = -Infinity;
  document.querySelector("form[data-once]")?.addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < 10000) event.preventDefault();
    else sentAt = event.timeStamp;
  });

  document.addEventListener("click", async ({ target }) => {
    const button = target.closest("[data-copy]");
    if (!button) return;
    const source = document.getElementById(button.dataset.copy);
    let copied = true;
    try {
      await navigator.clipboard.writeText(source.textContent);
    } catch {
      // Plain HTTP, as on a classroom's network, has no clipboard API.
      getSelection().selectAllChildren(source);
      copied = document.execCommand("copy");
    }
    button.dataset.label ??= button.textContent;
    button.textContent = copied ? "Copied" : "Press Ctrl+C";
    setTimeout(() => (button.textContent = button.dataset.label), 2000);
  });

  for (const step of [showTimes, countDown, filter, labboard.mine]) {
    document.addEventListener("refresh", step);
  }
  // By then the other deferred scripts are listening too.
  document.addEventListener("DOMContentLoaded", labboard.refresh);
  setInterval(countDown, 1000);
}
