// The answers are in the page, on each form. This checks them and keeps the progress.
"use strict";

const STORE = `labboard:${location.pathname}`;
const questions = [...document.querySelectorAll(".question")];
const byId = (id) => document.getElementById(id);
const boxes = (question) => [...question.querySelectorAll(".checklist input")];

// By question: {result: "right" or "missed", answer, ticks}.
let progress = load();
// Answered wrongly or given away since it was last asked. Getting it right now proves little.
const spoiled = new Set();

function load() {
  try {
    return { ...JSON.parse(localStorage.getItem(STORE)) };
  } catch {
    return {};
  }
}

function save() {
  try {
    if (Object.keys(progress).length) localStorage.setItem(STORE, JSON.stringify(progress));
    else localStorage.removeItem(STORE);
  } catch {
    // Storage is blocked or full, so progress lasts only as long as the page.
  }
}

function record(question, changes) {
  progress[question.id] = { ...progress[question.id], ...changes };
  save();
  showProgress();
}

const resultOf = (question) => progress[question.id]?.result;
const having = (result) => questions.filter((question) => resultOf(question) === result);

function showProgress() {
  const missed = having("missed").length;
  const summary = `${having("right").length} of ${questions.length} right.` +
    (missed ? ` ${missed} to try again.` : "");
  // A screen reader announces every change, and typing a plan calls this for each letter.
  if (byId("progress").textContent !== summary) byId("progress").textContent = summary;
  byId("retry").hidden = !missed;
  byId("all").hidden = !questions.some((question) => question.hidden);
  for (const question of questions) {
    const tag = question.querySelector(".tag");
    const right = resultOf(question) === "right";
    tag.hidden = !resultOf(question);
    tag.textContent = right ? "Right" : "Try again";
    tag.className = right ? "tag on" : "tag warning";
  }
}

function say(question, text, tone = "") {
  const verdict = question.querySelector(".verdict");
  verdict.textContent = text;
  verdict.className = `verdict ${tone}`;
}

// Takes 0.5, .5, 0,5 and 50%.
function readNumber(text) {
  const match = text.trim().replace(",", ".").match(/^(-?(?:\d+\.?\d*|\.\d+))\s*(%?)$/);
  return match ? match[1] / (match[2] ? 100 : 1) : NaN;
}

function check(question, form) {
  const answer = form.elements.answer.value;
  const { choice, number, within, max = Infinity } = form.dataset;
  const value = readNumber(answer);
  // A slip of the keyboard is not a wrong answer.
  if (choice && !answer) return say(question, "Choose an answer first.");
  if (number && Number.isNaN(value)) return say(question, "Type a number, such as 12 or 0.25.");
  if (number && value > max) return say(question, `Type a number from 0 to ${max}.`);

  if (!(choice ? answer === choice : Math.abs(value - number) <= within)) {
    spoiled.add(question);
    record(question, { result: "missed" });
    say(question, `Not ${choice ? "that one" : answer.trim()}. Open a hint and try again.`, "bad");
  } else if (spoiled.has(question)) {
    record(question, { result: "missed" });
    say(question, "Right. It will come back, for you to get at the first try.", "good");
  } else {
    record(question, { result: "right", answer });
    say(question, "Right.", "good");
  }
}

function compare(question, form) {
  if (!form.elements.answer.value.trim()) return say(question, "Write your own plan first.");
  say(question, "Read the worked solution, then tick what your own plan does.");
  question.querySelector(".solution").open = true;
}

function tick(question) {
  const ticks = boxes(question).map((box) => box.checked);
  const count = ticks.filter(Boolean).length;
  const complete = count === ticks.length;
  record(question, { result: complete ? "right" : "missed", ticks });
  say(question, `Your plan has ${count} of the ${ticks.length} points.`, complete ? "good" : "");
}

// Only right answers are filled in again, so a missed question comes back blank. A plan is kept,
// to be improved.
function ask(question) {
  const { result, answer = "", ticks = [] } = progress[question.id] ?? {};
  const form = question.querySelector("form");
  form.reset();
  if (result === "right" || boxes(question).length) form.elements.answer.value = answer;
  boxes(question).forEach((box, index) => (box.checked = Boolean(ticks[index])));
  for (const details of question.querySelectorAll("details")) details.open = false;
  spoiled.delete(question);
  say(question, "");
}

function show(chosen) {
  for (const question of questions) question.hidden = !chosen.includes(question);
  showProgress();
  chosen[0].querySelector("h2").focus();
}

for (const question of questions) {
  const form = question.querySelector("form");
  const solution = question.querySelector(".solution");
  const written = boxes(question).length > 0;
  const tag = Object.assign(document.createElement("span"), { className: "tag" });
  question.querySelector("h2").append(" ", tag);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    (written ? compare : check)(question, form);
  });
  if (written) {
    form.addEventListener("input", () => record(question, { answer: form.elements.answer.value }));
    solution.addEventListener("change", () => tick(question));
  } else {
    solution.addEventListener("toggle", () => {
      if (!solution.open || resultOf(question) === "right") return;
      spoiled.add(question);
      record(question, { result: "missed" });
    });
  }
  ask(question);
}
showProgress();

byId("retry").addEventListener("click", () => {
  having("missed").forEach(ask);
  show(having("missed"));
});
byId("all").addEventListener("click", () => show(questions));
byId("clear").addEventListener("click", () => {
  if (!confirm("Clear your answers and your written plan?")) return;
  progress = {};
  save();
  questions.forEach(ask);
  show(questions);
});
