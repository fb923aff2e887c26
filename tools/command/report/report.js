// Shows a chart's values at once, to a pointer, a finger or the keyboard. Without this script the
// same values are the browser's own tooltips.
"use strict";
(() => {
  const values = document.getElementById("values");
  const GAP_PX = 14;
  let current = null;

  // Beside (x, y), on whichever side has room.
  function show(spot, x, y) {
    current?.classList.remove("current");
    current = spot;
    values.hidden = !spot;
    if (!spot) return;
    spot.classList.add("current");
    if (values.textContent !== spot.dataset.values) values.textContent = spot.dataset.values;
    const { offsetWidth: width, offsetHeight: height } = values;
    const room = document.documentElement.clientWidth - width - GAP_PX / 2;
    const left = x + GAP_PX <= room ? x + GAP_PX : Math.max(GAP_PX / 2, x - GAP_PX - width);
    const top = y - GAP_PX - height >= 0 ? y - GAP_PX - height : y + GAP_PX;
    values.style.left = `${left + scrollX}px`;
    values.style.top = `${top + scrollY}px`;
  }

  function showAtTop(spot) {
    const box = spot.getBoundingClientRect();
    show(spot, box.left + box.width / 2, box.top);
  }

  for (const spot of document.querySelectorAll(".spot")) {
    spot.dataset.values = spot.title;
    spot.removeAttribute("title");
  }
  for (const type of ["pointermove", "pointerdown"])
    document.addEventListener(type, (event) =>
      show(event.target.closest?.(".spot"), event.clientX, event.clientY));

  // A chart is one stop for Tab, and the arrow keys move within it.
  const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
  for (const chart of document.querySelectorAll(".chart")) {
    const spots = [...chart.querySelectorAll(".spot")];
    chart.tabIndex = 0;
    chart.addEventListener("focus", () => spots.includes(current) || showAtTop(spots[0]));
    chart.addEventListener("blur", () => spots.includes(current) && show(null));
    chart.addEventListener("keydown", (event) => {
      if (event.key === "Escape") show(null);
      if (!(event.key in STEPS) || event.altKey) return;
      event.preventDefault();
      showAtTop(spots[spots.indexOf(current) + STEPS[event.key]] ?? current ?? spots[0]);
    });
  }

  // Paper cannot be unfolded.
  addEventListener("beforeprint", () => {
    const folded = document.querySelectorAll("details:not([open])");
    for (const details of folded) details.open = true;
    addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), {
      once: true,
    });
  });
})();
