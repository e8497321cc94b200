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
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  fitFormulas();
  addEventListener("resize", fitFormulas);
  addEventListener("toggle", fitFormulas, true);
});
