// Zooms and scrolls the picture, so that a slide's subject is in view and can be read from afar.

const TEXT_SIZE = 12; // of all text in the picture, at a scale of 1
const MARGIN = 8; // pixels around the parts in view

// Returns whether the whole picture would be as easy to read as a close view.
function aim(frame, subject, lit, showAll) {
  const svg = frame.querySelector("svg");
  const before = svg.getScreenCTM().a;
  const scaleToFit = ({ left, right, top, bottom }) =>
    before * Math.min(frame.clientWidth / (right - left), frame.clientHeight / (bottom - top));
  const scaleLike = (element) => parseFloat(getComputedStyle(element).fontSize) / TEXT_SIZE;

  // Close in on the lit parts, until their text is as large as the page's. It may get as small
  // as the frame's, but no smaller: what does not fit then, scrolls.
  const close = clamp(scaleToFit(boxAround(lit)), scaleLike(frame), scaleLike(document.body));
  const whole = Math.min(scaleToFit(boxAround([svg])), scaleLike(document.body));
  const scale = showAll ? whole : Math.max(close, whole);
  svg.style.width = `${svg.viewBox.baseVal.width * scale}px`;
  svg.style.height = "auto";

  // Put the lit parts in the middle, as far as that leaves the subject in view.
  const [view, all, own] = [frame.getBoundingClientRect(), boxAround(lit), boxAround([subject])];
  const shift = (start, end, length) =>
    clamp((all[start] + all[end] - length) / 2, own[end] - length, own[start]) - view[start];
  const glide = Math.abs(scale - before) < 0.01 && !matchMedia("(prefers-reduced-motion)").matches;
  // This scrolls the picture alone: scrollIntoView would move a notebook too.
  frame.scrollBy({
    left: shift("left", "right", frame.clientWidth),
    top: shift("top", "bottom", frame.clientHeight),
    behavior: glide ? "smooth" : "instant",
  });
  return whole >= close;
}

function boxAround(parts) {
  const boxes = parts.map((part) => part.getBoundingClientRect());
  const sides = (side) => boxes.map((box) => box[side]);
  return {
    left: Math.min(...sides("left")) - MARGIN,
    top: Math.min(...sides("top")) - MARGIN,
    right: Math.max(...sides("right")) + MARGIN,
    bottom: Math.max(...sides("bottom")) + MARGIN,
  };
}

function clamp(x, low, high) {
  return Math.min(Math.max(x, low), high);
}
