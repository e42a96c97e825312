"use strict";
// Set before the rows are parsed, so that the browser never lays out ten thousand of them.
document.documentElement.classList.add("scripted");

addEventListener("DOMContentLoaded", () => {
  const PAGE = 100;
  const [board, search, count, empty, more] = ["board", "search", "count", "empty", "more"].map(
    (id) => document.getElementById(id),
  );
  const buttons = [...document.querySelectorAll("[data-filter]")];
  const rows = [...board.querySelectorAll(".row")].map((element) => ({
    element,
    standing: element.dataset.standing,
    review: "review" in element.dataset,
    words: `${element.firstElementChild.textContent} ${element.dataset.words}`.toLowerCase(),
  }));
  let filter = "all";
  let shown = [];

  function update(limit = PAGE) {
    const wanted = search.value.toLowerCase().split(/\s+/);
    const matches = rows.filter(
      (row) =>
        (filter === "all" || filter === row.standing || (filter === "review" && row.review)) &&
        wanted.every((word) => row.words.includes(word)),
    );
    for (const row of shown) row.element.classList.remove("shown");
    shown = matches.slice(0, limit);
    for (const row of shown) row.element.classList.add("shown");
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.filter === filter);
    const all = matches.length.toLocaleString("en");
    more.hidden = shown.length === matches.length;
    count.textContent = more.hidden ? `${all} shown` : `${shown.length} of ${all} shown`;
    empty.hidden = matches.length > 0;
  }

  for (const button of buttons) {
    button.addEventListener("click", () => {
      filter = filter === button.dataset.filter ? "all" : button.dataset.filter;
      update();
    });
  }
  search.addEventListener("input", () => update());
  more.addEventListener("click", () => {
    const next = shown.length;
    update(next + PAGE);
    shown[next].element.firstElementChild.focus();
  });
  // The text of a <noscript> is the template's own markup, with every value already escaped.
  board.addEventListener(
    "toggle",
    ({ target }) => {
      const receipt = target.querySelector(":scope > noscript");
      if (receipt) receipt.outerHTML = receipt.textContent;
    },
    true,
  );
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      search.focus();
    }
  });
  update();
});
