// The board marks the reader's row, and keeps itself up to date.
"use strict";

{
  const POLL_MILLISECONDS = 2000;
  const FIRST_SCREEN = 10; // rows

  const markMine = () => {
    const codename = labboard.mine();
    if (!codename) return;
    const find = (selector) =>
      [...document.querySelectorAll(selector)].find((name) => name.textContent === codename);
    find(".plot circle title")?.parentNode.classList.add("mine");
    const name = find(".board tr:not(.baseline) bdi");
    const row = name?.closest("tr");
    document.getElementById("to-mine").hidden = !(row?.sectionRowIndex >= FIRST_SCREEN);
    if (!row || row.id === "mine") return;
    row.id = "mine";
    row.classList.add("mine");
    const tag = Object.assign(document.createElement("span"), { className: "tag on" });
    tag.textContent = "you";
    name.parentNode.append(" ", tag);
  };
  document.addEventListener("refresh", markMine);

  // Each part as the server sent it, before any script touched it.
  const parts = (page) => [...page.querySelectorAll("[data-live]")];
  const sent = new Map(parts(document).map((part) => [part.id, part.innerHTML]));

  const update = (page) => {
    const changed = parts(page).filter((part) => sent.get(part.id) !== part.innerHTML);
    if (!changed.length) return;
    const focused = document.activeElement.id;
    const opened = [...document.querySelectorAll("details[open]")].map((details) => details.id);
    for (const part of changed) {
      sent.set(part.id, part.innerHTML);
      document.getElementById(part.id).replaceWith(part);
    }
    for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    labboard.refresh();
    // A screen reader hears of a publication, but not of every live score.
    const title = document.querySelector("#summary h2")?.textContent ?? "Scores are sealed";
    const news = document.getElementById("news");
    if (news.textContent !== `Updated: ${title}`) news.textContent = `Updated: ${title}`;
  };

  const address = new URL(location);
  address.searchParams.delete("q"); // the search is done here, and the plain page is cached
  let version = null;

  const poll = async () => {
    // "no-cache" makes the browser send If-None-Match, so an unchanged board costs a 304.
    const reply = await fetch(address, { cache: "no-cache", signal: AbortSignal.timeout(30000) });
    if (reply.status === 404) location.reload(); // the round was withdrawn
    const etag = reply.headers.get("etag");
    if (!reply.ok || (etag && etag === version)) return reply.body?.cancel();
    update(labboard.parse(await reply.text()));
    version = etag;
  };

  const watch = async () => {
    // While the server is away, the board stays as it is.
    if (!document.hidden) await poll().catch(() => {});
    setTimeout(watch, POLL_MILLISECONDS);
  };
  setTimeout(watch, POLL_MILLISECONDS);
}
