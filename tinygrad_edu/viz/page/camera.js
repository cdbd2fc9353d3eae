// Zooms and scrolls the picture, so that the lit parts are in view and can be read from afar.

const MARGIN = 10; // around the lit parts, in the picture's own units
const TEXT_SIZE = 13; // of the picture's numbers, in those units

function aim(frame, parts, showAll) {
  const svg = frame.querySelector("svg");
  const whole = svg.viewBox.baseVal;
  const focus = boxAround(svg, parts);
  const scrollbars = 14;
  const [width, height] = [frame.offsetWidth - scrollbars, frame.offsetHeight - scrollbars];
  const fit = (box) => Math.min(width / box.width, height / box.height);

  // Close in until the numbers are as large as the page's text, but never past the lit parts.
  const legible = parseFloat(getComputedStyle(document.body).fontSize) / TEXT_SIZE;
  const close = Math.min(legible, fit(focus));
  const allIsLegible = fit(whole) > 0.75 * close; // then a steady picture is worth more
  const scale = showAll || allIsLegible ? Math.min(fit(whole), 2 * legible) : close;

  const before = svg.style.width;
  svg.style.width = `${whole.width * scale}px`;
  svg.style.height = `${whole.height * scale}px`;
  const glide = before === svg.style.width && !matchMedia("(prefers-reduced-motion)").matches;
  // This scrolls the picture alone: scrollIntoView would move a notebook too.
  frame.scrollTo({
    left: (focus.x + focus.width / 2) * scale - frame.clientWidth / 2,
    top: (focus.y + focus.height / 2) * scale - frame.clientHeight / 2,
    behavior: glide ? "smooth" : "instant",
  });
}

function boxAround(svg, parts) {
  if (!parts.length) return svg.viewBox.baseVal;
  const shift = svg.querySelector(".graph").transform.baseVal.consolidate().matrix;
  const boxes = parts.map((part) => part.getBBox());
  const left = Math.min(...boxes.map((box) => box.x)) - MARGIN;
  const top = Math.min(...boxes.map((box) => box.y)) - MARGIN;
  const right = Math.max(...boxes.map((box) => box.x + box.width)) + MARGIN;
  const bottom = Math.max(...boxes.map((box) => box.y + box.height)) + MARGIN;
  return { x: left + shift.e, y: top + shift.f, width: right - left, height: bottom - top };
}

