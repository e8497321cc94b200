// Shrink a displayed formula that is a little too wide for the screen. One that would become
// illegible scrolls instead.
const SMALLEST_FORMULA = 0.72;

function fitFormulas() {
  for (const box of document.querySelectorAll("div.math")) {
    box.style.fontSize = "";
    const share = (box.clientWidth - 2) / box.scrollWidth;
    if (box.scrollWidth > box.clientWidth) {
      box.style.fontSize = `${Math.max(share, SMALLEST_FORMULA)}em`;
    }
  }
  // An inline formula scrolls only if no line can hold it: a scrolling box shows a scrollbar for
  // the least overhang of a letter.
  const inline = [...document.querySelectorAll("span.math")];
  const wide = inline.map(
    span => span.querySelector("mjx-math")?.offsetWidth > span.closest("p, body").clientWidth);
  inline.forEach((span, i) => span.classList.toggle("wide", wide[i]));
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  fitFormulas();
  addEventListener("resize", fitFormulas);
  addEventListener("toggle", fitFormulas, true);
});
