const everything = selector => [...document.querySelectorAll(selector)];
const overflows = box => box.scrollWidth > box.clientWidth + 1;

// Shrink a displayed formula that is a little too wide for the screen. One that would become
// illegible scrolls instead.
const SMALLEST_FORMULA = 0.72;

function fitFormulas() {
  for (const box of everything("div.math")) {
    box.style.fontSize = "";
    const share = (box.clientWidth - 2) / box.scrollWidth;
    if (box.scrollWidth > box.clientWidth) {
      box.style.fontSize = `${Math.max(share, SMALLEST_FORMULA)}em`;
    }
  }
  // An inline formula scrolls only if no line can hold it: a scrolling box shows a scrollbar for
  // the least overhang of a letter.
  const inline = everything("span.math");
  const wide = inline.map(
    span => span.querySelector("mjx-math")?.offsetWidth > span.closest("p, body").clientWidth);
  inline.forEach((span, i) => span.classList.toggle("wide", wide[i]));
}

// A table that is too wide shows each row as a list, in which every cell has its column's heading.
function fitTables() {
  for (const box of everything(".pst-scrollable-table-container:has(thead)")) {
    box.classList.remove("stacked");
    if (!overflows(box)) continue;
    box.classList.add("stacked");
    const headings = box.querySelectorAll("thead th");
    for (const cell of box.querySelectorAll("td:not(:has(.heading))")) {
      const innerHTML = headings[cell.cellIndex].innerHTML;
      cell.prepend(Object.assign(document.createElement("div"), {className: "heading", innerHTML}));
    }
  }
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  const fit = () => { fitTables(); fitFormulas(); };
  fit();
  addEventListener("resize", fit);
  addEventListener("toggle", fit, true);
});

// Sphinx's search finds a result's name only letter for letter, and quotes nothing from its anchor.
document.addEventListener("DOMContentLoaded", () => {
  if (typeof Search === "undefined") return;
  const search = Search._performSearch;
  const words = text => (text.toLowerCase().match(/[\p{L}\p{N}_]+(\.\d+)*/gu) ?? [])
    .filter(word => !stopwords.includes(word)).sort().join();
  Search._performSearch = (query, ...terms) => {
    const names = Object.keys(Search._index.indexentries), wanted = words(query);
    const alike = names.filter(name => wanted && words(name) === wanted);
    return search(alike.includes(query.toLowerCase()) ? query : alike[0] ?? query, ...terms);
  };
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    const section = anchor && page.getElementById(anchor.slice(1))?.closest("section[id]");
    page.querySelectorAll(".headerlink, .cell_input, script, style").forEach(node => node.remove());
    return (section || page.querySelector("article")).textContent;
  };
}, true);
